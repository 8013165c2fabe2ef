"""`graphcf serve` under load, on loopback.

    python -m benchmarks.load [--neo4j] [--seconds 10] [--rate-only]

First wrk asks for lists, with default options. Then clients read and write through two workers,
while the model is replaced and a worker is killed.
It fails if any request does, or if an acknowledged event is missing or doubled after a last kill.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

import graphcf
from benchmarks.common import data_file, markdown_table, run_graphcf
from tests.server.hosts import as_a_command
from tools.neo4j_server import Neo4jServer

CONNECTIONS = 16
CLIENTS = 8
NEO4J_WARM_UP = 20  # seconds, in which Java compiles what the queries use
WRITTEN_SHARE = 0.1
FIRST_NEW_USER = 1_000_000

RANDOM_USERS = """
request = function() return wrk.format("GET", "/recommend?user=" .. math.random(%d)) end
"""


def wrk(address: str, script: Path, warm_up: int, seconds: int) -> tuple[float, str, str, int]:
    """Lists a second, the median and the 99th percentile of their times, and the failures."""
    command = ["wrk", "-t1", f"-c{CONNECTIONS}", "--timeout", "30s", "--latency", "-s", script]
    subprocess.run([*command, f"-d{warm_up}s", address], check=True, capture_output=True)
    report = subprocess.check_output([*command, f"-d{seconds}s", address], text=True)
    median, slowest = (re.findall(rf" {share}%\s+(\S+)", report)[0] for share in (50, 99))
    failures = re.findall(r"(?:connect|read|write|timeout|responses:) (\d+)", report)
    rate = float(re.findall(r"Requests/sec:\s+(\S+)", report)[0])
    return rate, median, slowest, sum(map(int, failures))


@dataclass
class Shopper:
    """Asks for lists, and records views for a user of its own."""

    address: str
    user: int
    graph: graphcf.RatingGraph
    outcomes: Counter[str] = field(default_factory=Counter)
    acknowledged: list[str] = field(default_factory=list)

    def shop(self, until: float) -> None:
        rng = random.Random(self.user)
        with closing(HTTPConnection(self.address.removeprefix("http://"), timeout=60)) as http:
            while time.monotonic() < until:
                if rng.random() > WRITTEN_SHARE:
                    self._post(http, "/recommend", {"user": rng.choice(self.graph.users)})
                    continue
                name = f"{self.user}-{self.outcomes.total()}"
                event = {"user": self.user, "item": rng.choice(self.graph.items), "id": name}
                if self._post(http, "/events", [{**event, "event": "view"}]):
                    self.acknowledged.append(name)

    def _post(self, http: HTTPConnection, path: str, body: Any) -> bool:
        """A killed worker takes its connections along, so a request is sent once more."""
        for failure in ("sent again", "errors"):
            try:
                http.request(
                    "POST", path, json.dumps(body).encode(), {"Content-Type": "application/json"}
                )
                reply = http.getresponse()
                succeeded = bool(reply.read()) and reply.status == 200
            except (OSError, HTTPException):
                http.close()
                self.outcomes[failure] += 1
            else:
                self.outcomes["answered" if succeeded else "errors"] += 1
                return succeeded
        return False


def endure(source: str, replace: list[object], graph: graphcf.RatingGraph, seconds: int) -> bool:
    with as_a_command(source, "--workers", 2) as server, ThreadPoolExecutor(CLIENTS) as pool:
        shoppers = [Shopper(server.address, FIRST_NEW_USER + at, graph) for at in range(CLIENTS)]
        until = time.monotonic() + 3 * seconds
        shopping = [pool.submit(shopper.shop, until) for shopper in shoppers]
        time.sleep(seconds / 4)
        server.workers()[0].kill()
        run_graphcf(*replace)
        for shopper in shopping:
            shopper.result()
    if "://" in source:
        with graphcf.Neo4jStore.connect(source) as store:
            events = store.read().events
    else:
        events = graphcf.load(source).graph.events
    kept = Counter(events["id"].dropna())
    acknowledged = [name for shopper in shoppers for name in shopper.acknowledged]
    wrong = sum(kept[name] != 1 for name in acknowledged)
    outcomes = sum((shopper.outcomes for shopper in shoppers), Counter[str]())
    print(
        f"\nThrough a new model and the kill of a worker: {outcomes['answered']:,} requests "
        f"answered, {outcomes['sent again']} sent again, {outcomes['errors']} errors. After a kill "
        f"of all, {wrong} of {len(acknowledged):,} acknowledged events were missing or doubled."
    )
    return not wrong and not outcomes["errors"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--neo4j", action="store_true", help="serve from a server of its own")
    parser.add_argument("--seconds", type=int, default=10, help="for each run of wrk")
    parser.add_argument("--rate-only", action="store_true", help="stop after wrk")
    options = parser.parse_args()
    data = data_file(f"ml-1m/{'ordered' if options.neo4j else 'train'}.csv.gz").resolve()
    graph = graphcf.RatingGraph.read(data)
    for name in [name for name in os.environ if name.startswith("NEO4J_")]:
        del os.environ[name]

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (script := folder / "users.lua").write_text(RANDOM_USERS % len(graph.users))
        source = saved = str(folder / "home.graphcf")
        run_graphcf(*(replace := ["fit", data, "-o", saved]))
        if options.neo4j:
            neo4j = stack.enter_context(Neo4jServer(folder / "neo4j"))
            os.environ.update(neo4j.environment)
            source, replace = neo4j.uri, ["neo4j", "publish", "home", "--from", saved]
            run_graphcf("neo4j", "import", data)
            run_graphcf(*replace)
        with as_a_command(source) as server:
            warm_up = NEO4J_WARM_UP if options.neo4j else options.seconds // 2 + 1
            rate, *times, errors = wrk(server.address, script, warm_up, options.seconds)
        headings = ["Lists a second", "Median", "p99", "Errors"]
        print(markdown_table(headings, [[f"{rate:,.0f}", *times, errors]]))
        endured = options.rate_only or endure(source, replace, graph, options.seconds)
    sys.exit(0 if endured and not errors else 1)


if __name__ == "__main__":
    main()
