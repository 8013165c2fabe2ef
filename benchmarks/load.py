"""A bounded load on `graphcf serve`, on loopback: reads, writes, new models, and then a kill.

    python -m benchmarks.load [--neo4j] [--seconds 15]

It fails if any request does, or if a rating that was acknowledged is missing after the restart.
"""

import argparse
import json
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import graphcf
from benchmarks.common import data_file, markdown_table, note
from tests.server.hosts import as_a_command
from tools.neo4j_server import USERNAME, Neo4jServer

CLIENTS = (1, 8, 32)
SHARES = {"list": 0.7, "basket": 0.1, "explain": 0.1, "rate": 0.1}
MOST_REQUESTS = 20_000  # in one row of the table


class Call(NamedTuple):
    kind: str
    body: dict[str, Any]
    seconds: float
    succeeded: bool


def connect(address: str) -> closing[HTTPConnection]:
    return closing(HTTPConnection(address.removeprefix("http://"), timeout=60))


def shopper(
    address: str, graph: graphcf.RatingGraph, users: list[Any], until: float, most: int
) -> list[Call]:
    """One request after another. No two shoppers share a user, so each pair has a last word."""
    rng, calls = random.Random(users[0]), list[Call]()
    with connect(address) as connection:
        while time.perf_counter() < until and len(calls) < most:
            (kind,) = rng.choices(list(SHARES), list(SHARES.values()))
            pair = {"user": rng.choice(users), "item": rng.choice(graph.items)}
            path, body = {
                "list": ("/recommend", {"user": pair["user"]}),
                "basket": ("/recommend", {"history": rng.sample(graph.items.labels, 5)}),
                "explain": ("/explain", pair),
                "rate": ("/rate", {**pair, "rating": rng.randint(1, 5)}),
            }[kind]
            started = time.perf_counter()
            try:
                headers = {"Content-Type": "application/json"}
                connection.request("POST", path, json.dumps(body).encode(), headers)
                reply = connection.getresponse()
                succeeded = bool(reply.read()) and reply.status == 200
            except (OSError, HTTPException):
                connection.close()
                succeeded = False
            calls.append(Call(kind, body, time.perf_counter() - started, succeeded))
    return calls


def load(
    address: str,
    graph: graphcf.RatingGraph,
    clients: int,
    seconds: float,
    publish: Callable[[], object],
) -> tuple[list[Call], float]:
    """The calls made, and how long they took. The model is published again on the way."""
    started = time.perf_counter()
    bounds = (started + seconds, MOST_REQUESTS // clients)
    with ThreadPoolExecutor(clients + 1) as pool:
        shoppers = [
            pool.submit(shopper, address, graph, graph.users[at::clients], *bounds)
            for at in range(clients)
        ]
        time.sleep(seconds / 5)
        publishing = pool.submit(publish)
        calls = [call for one in shoppers for call in one.result()]
        elapsed = time.perf_counter() - started
        publishing.result()
    return calls, elapsed


def row(clients: int, calls: list[Call], elapsed: float) -> list[object]:
    def percentiles(kind: str) -> list[str]:
        seconds = [call.seconds for call in calls if call.kind == kind] or [np.nan]
        return [f"{1000 * value:.1f}" for value in np.percentile(seconds, [50, 99])]

    errors = sum(not call.succeeded for call in calls)
    rate = f"{len(calls) / elapsed:.0f}"
    return [clients, f"{len(calls):,}", rate, *percentiles("list"), *percentiles("rate"), errors]


def lost(address: str, acknowledged: dict[tuple[Any, Any], float]) -> int:
    kept = {}
    with connect(address) as connection:
        for user in {user for user, _ in acknowledged}:
            connection.request("GET", f"/ratings?user={user}")
            kept |= {
                (user, one["item"]): one["rating"] for one in json.load(connection.getresponse())
            }
    return sum(kept.get(pair) != rating for pair, rating in acknowledged.items())


def home(
    stack: ExitStack, model: graphcf.Model, in_neo4j: bool
) -> tuple[str, Callable[[], object]]:
    """The source to serve, and how the model gets there."""
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    if not in_neo4j:
        return str(folder / "home.graphcf"), lambda: model.save(folder / "home.graphcf")
    server = stack.enter_context(Neo4jServer(folder))
    for name in [name for name in os.environ if name.startswith("NEO4J_")]:
        del os.environ[name]
    os.environ.update(server.environment)
    store = stack.enter_context(graphcf.Neo4jStore.connect(server.uri, USERNAME, server.password))
    store.write(model.graph)
    return server.uri, lambda: store.publish(model, "home")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--neo4j", action="store_true", help="serve from a server of its own")
    parser.add_argument("--seconds", type=float, default=15, help="for each row")
    options = parser.parse_args()
    data = "ml-100k/u.data" if options.neo4j else "ml-1m/train.csv.gz"
    model = graphcf.fit(data_file(data))

    rows, calls = [], []
    with ExitStack() as stack:
        source, publish = home(stack, model, options.neo4j)
        publish()
        with as_a_command(source) as address:
            for clients in CLIENTS:
                note(f"{clients} at once")
                made, elapsed = load(address, model.graph, clients, options.seconds, publish)
                rows.append(row(clients, made, elapsed))
                calls += made
        written = [call.body for call in calls if call.kind == "rate" and call.succeeded]
        acknowledged = {(body["user"], body["item"]): body["rating"] for body in written}
        with as_a_command(source) as address:
            missing = lost(address, acknowledged)

    times = [f"{kind} {share} (ms)" for kind in ("List", "Rate") for share in ("p50", "p99")]
    print(f"{model!r}, from {'Neo4j' if options.neo4j else 'a model file'}\n")
    print(markdown_table(["Clients", "Requests", "Per second", *times, "Errors"], rows))
    print(f"\nAfter a kill, {missing} of {len(acknowledged):,} acknowledged ratings were missing.")
    sys.exit(1 if missing or not all(call.succeeded for call in calls) else 0)


if __name__ == "__main__":
    main()
