"""What a write, a list, a worker and a start cost as the history grows.

    python -m benchmarks.store [--events 500000 5000000]

The data is a seeded year of dated purchases, with 2,000 items at every size and 50 events a user. A
server has one worker and four clients, and its memory is the sum of its processes' PSS, so this
needs Linux. A start or a reload ends with the first list, and leaves out Python's imports. The run
fails if a request does.
"""

import argparse
import json
import random
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from typing import Any

import psutil

import graphcf
from benchmarks.common import markdown_table, run_graphcf
from benchmarks.measure import alone, duration, size
from benchmarks.synthetic import DAY, FIRST_DAY, write_events
from graphcf.events.changes import Event
from graphcf.store import LiveModel
from tests.server.hosts import Command, as_a_command

ITEMS, EVENTS_A_USER = 2_000, 50
END = FIRST_DAY + 365 * DAY
CLIENTS, SECONDS = 4, 3

ROWS: dict[str, tuple[str, Callable[[float], str]]] = {
    "python": ("An event, `recommend` and `bought_together`, in Python", duration),
    "http": ("The same over HTTP", duration),
    "recommend": ("`/recommend` a second", "{:,.0f}".format),
    "together": ("`/together` a second", "{:,.0f}".format),
    "mixed": ("Requests a second, when every tenth is an event", "{:,.0f}".format),
    "first worker": ("Memory with one worker", size),
    "second worker": ("Memory that a second worker adds", size),
    "start": ("A start, up to the first list and without Python's imports", duration),
    "reload": ("A reload, in which the system also deletes the old file", duration),
}


class Client:
    """One connection. Each call is about a random user or item."""

    def __init__(self, server: Command, users: int, seed: int) -> None:
        self._http = HTTPConnection(server.address.removeprefix("http://"), timeout=120)
        self._users, self._random = users, random.Random(seed)

    def recommend(self, user: int | None = None) -> None:
        self._ask(
            f"/recommend?user={self._random.randrange(self._users) if user is None else user}"
        )

    def together(self, item: int | None = None) -> None:
        self._ask(f"/together?item={self._random.randrange(ITEMS) if item is None else item}")

    def record(self) -> tuple[int, int]:
        user, item = self._random.randrange(self._users), self._random.randrange(ITEMS)
        event = {"user": user, "item": item, "basket": f"live-{time.time_ns()}", "time": END + 60}
        self._ask("/events", [event])
        return user, item

    def record_and_list(self) -> None:
        user, item = self.record()
        self.recommend(user)
        self.together(item)

    def close(self) -> None:
        self._http.close()

    def _ask(self, path: str, body: Any = None) -> None:
        if body is None:
            self._http.request("GET", path)
        else:
            headers = {"Content-Type": "application/json"}
            self._http.request("POST", path, json.dumps(body).encode(), headers)
        reply = self._http.getresponse()
        content = reply.read()
        if reply.status != 200:
            raise RuntimeError(f"{path}: {reply.status} {content!r}")


def median_seconds(work: Callable[[], object], within: float) -> float:
    """Return the median time of as many runs as start within so many seconds, and at least one."""
    times, start = [], time.perf_counter()
    while not times or time.perf_counter() - start < within:
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return median(times)


def in_python(path: Path, users: int) -> dict[str, float]:
    model, rng = graphcf.load(path), random.Random(0)

    def purchase() -> Event:
        user, item, basket = rng.randrange(users), rng.randrange(ITEMS), f"live-{rng.random()}"
        return Event(user=user, item=item, time=END + DAY * rng.random(), basket=basket)

    def write_and_list() -> None:
        model.apply([event := purchase()])
        model.recommend(event.user)
        model.bought_together(event.item)

    def start() -> None:
        with closing(LiveModel(path)) as live:
            live.current().recommend(0)

    def reload() -> None:
        assert follower.reload(), "the update left no new model to take up"
        follower.current().recommend(0)

    write_and_list()
    found = {"python": median_seconds(write_and_list, 2)}
    with closing(LiveModel(path)) as follower, closing(LiveModel(path)) as writer:
        found["start"] = median_seconds(start, 1)
        writer.apply([purchase()])
        writer.update()
        return found | {"reload": median_seconds(reload, 0)}


def over_http(path: Path, users: int) -> dict[str, float]:
    with as_a_command(path, "--workers", 2) as server:
        both = memory(server, users)
    with as_a_command(path, "--workers", 1) as server:
        found = {"first worker": (first := memory(server, users)), "second worker": both - first}
        found["recommend"] = rate(server, users, [Client.recommend])
        found["together"] = rate(server, users, [Client.together])
        with closing(Client(server, users, 0)) as client:
            client.record_and_list()
            found["http"] = median_seconds(client.record_and_list, SECONDS)
        return found | {"mixed": rate(server, users, [Client.record, *[Client.recommend] * 9])}


def memory(server: Command, users: int) -> float:
    """Return the server's memory once each of its workers has given the same lists."""
    workers = server.workers()
    for worker in workers or [None]:
        others = [other for other in workers if other != worker]
        for other in others:  # so that this one takes the connection
            other.suspend()
        with closing(Client(server, users, 0)) as client:
            for _ in range(200):
                client.recommend()
                client.together()
        for other in others:
            other.resume()
    parent = psutil.Process(server.process.pid)
    return sum(process.memory_full_info().pss for process in [parent, *parent.children()])


def rate(server: Command, users: int, calls: list[Callable[[Client], object]]) -> float:
    """Return the requests a second of clients that each repeat these calls."""
    start = time.perf_counter()

    def repeat(seed: int) -> int:
        rounds = 0
        with closing(Client(server, users, seed)) as client:
            while time.perf_counter() - start < SECONDS:
                for call in calls:
                    call(client)
                rounds += 1
        return rounds

    with ThreadPoolExecutor(CLIENTS) as pool:
        return len(calls) * sum(pool.map(repeat, range(CLIENTS))) / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, nargs="+", default=[500_000, 5_000_000])
    columns = {}
    for events in parser.parse_args().events:
        with tempfile.TemporaryDirectory() as folder:
            users, path = events // EVENTS_A_USER, Path(folder, "shop.graphcf")
            orders = write_events(Path(folder, "orders.parquet"), users, ITEMS, events)
            run_graphcf("fit", orders, "-o", path)
            columns[f"{events / 1e6:g}M events"] = alone(in_python, path, users) | over_http(
                path, users
            )
    rows = [
        [label, *(show(found[key]) for found in columns.values())]
        for key, (label, show) in ROWS.items()
    ]
    print(markdown_table(["", *columns], rows))


if __name__ == "__main__":
    main()
