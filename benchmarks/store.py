"""What a write, a list, a worker and a start cost as the history grows, beside the second release.

    python -m benchmarks.store [--events 500000 5000000] [--method ridge] [--cache FOLDER]

The data is a seeded year of dated purchases: 2,000 items at every size, 50 events a user and five
a basket on average. A server has one worker and four clients, and its memory is the sum of its
processes' PSS, so this needs Linux. A start or a reload ends with the first list, and leaves out
Python's imports. The run fails if a request does.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil

from benchmarks.common import ROOT, SECOND_RELEASE, markdown_table, note, unpack_release
from benchmarks.load import run_graphcf
from benchmarks.measure import duration, size
from benchmarks.store_probe import LIVE_EVENTS, median_seconds
from tests.server.hosts import Command, as_a_command

ITEMS, TASTES = 2_000, 20
EVENTS_A_USER, EVENTS_A_BASKET = 50, 5
END, YEAR = 1_735_689_600, 365 * 86_400  # the history ends with 2024
CLIENTS, SECONDS = 4, 3

ROWS: dict[str, tuple[str, Callable[[float], str]]] = {
    "python": ("An event, `recommend` and `bought_together`, in Python", duration),
    "http": ("The same over HTTP", duration),
    "recommend": ("`/recommend` a second", "{:,.0f}".format),
    "together": ("`/together` a second", "{:,.0f}".format),
    "mixed": ("Requests a second: nine `/recommend` to an event", "{:,.1f}".format),
    "mixed lists": ("Requests a second: nine lists of both kinds to an event", "{:,.1f}".format),
    "first worker": ("Memory with one worker", size),
    "second worker": ("Memory that a second worker adds", size),
    "start": ("A start", duration),
    "reload": ("A reload", duration),
    "live start": (f"A start with {LIVE_EVENTS:,} live events", duration),
}


def write_orders(path: Path, events: int) -> None:
    """Items follow Zipf's law, and half of a user's items come from one of a few tastes."""
    rng, users, baskets = (
        np.random.default_rng(0),
        events // EVENTS_A_USER,
        events // EVENTS_A_BASKET,
    )
    activity = rng.lognormal(0, 0.8, users)
    buyers = rng.choice(users, baskets, p=activity / activity.sum())
    buyers[:users] = np.arange(users)
    times = np.sort(rng.integers(END - YEAR, END, baskets))
    basket = np.sort(np.append(np.arange(baskets), rng.integers(0, baskets, events - baskets)))
    user, head = rng.permutation(buyers)[basket], ITEMS / 100
    item = (head * ((ITEMS / head + 1) ** rng.random(events) - 1)).astype(int)
    item = np.where(rng.random(events) < 0.5, item - item % TASTES + user % TASTES, item)
    columns = {"user": user, "item": item, "quantity": rng.integers(1, 4, events), "basket": basket}
    pd.DataFrame(columns | {"time": pd.to_datetime(times[basket], unit="s")}).to_parquet(path)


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


@dataclass
class Trial:
    """One version at one size. Its fitted files are kept in `cache`, and each use is on a copy."""

    code: Path
    orders: Path
    users: int
    method: str
    cache: Path
    has_live_events: bool  # the release needs a minute for that figure, so one size has it

    def prepare(self) -> None:
        if self.cache.exists():
            return
        with tempfile.TemporaryDirectory(dir=self.cache.parent) as folder:
            draft = Path(folder, "draft")
            (plain := draft / "plain").mkdir(parents=True)
            fit = ["fit", self.orders, "--method", self.method, "-o", plain / "shop.graphcf"]
            run_graphcf(self.code, *fit)
            if self.has_live_events:
                live = shutil.copytree(plain, draft / "live")
                self._probe("add_live_views", live / "shop.graphcf")
            draft.rename(self.cache)

    def measure(self) -> dict[str, float]:
        with self._copy("plain") as path:
            found = self._probe("in_python", path)
        if (self.cache / "live").exists() and self.has_live_events:
            with self._copy("live") as path:
                found |= self._probe("start_with_live_events", path)
        with self._copy("plain") as path:
            return found | self._over_http(path)

    def _over_http(self, path: Path) -> dict[str, float]:
        recommend, together, record = Client.recommend, Client.together, Client.record
        found = {}
        with as_a_command(path, cwd=self.code):
            pass  # the first start on a copied file sets up its store, so the next two are alike
        with as_a_command(path, "--workers", 2, cwd=self.code) as server:
            both = self._memory(server)
        with as_a_command(path, "--workers", 1, cwd=self.code) as server:
            found["first worker"] = self._memory(server)
            found["second worker"] = both - found["first worker"]
            found["recommend"] = self._rate(server, [recommend])
            found["together"] = self._rate(server, [together])
            with closing(Client(server, self.users, 0)) as client:
                client.record_and_list()
                found["http"] = median_seconds(client.record_and_list, SECONDS)
            found["mixed"] = self._rate(server, [record, *[recommend] * 9])
            found["mixed lists"] = self._rate(
                server, [record, *[recommend, together] * 4, recommend]
            )
        return found

    def _memory(self, server: Command) -> int:
        """Return the server's memory once each of its workers has given the same lists."""
        workers = server.workers()
        for worker in workers or [None]:
            others = [other for other in workers if other != worker]
            for other in others:  # so that this one takes the connection
                other.suspend()
            with closing(Client(server, self.users, 0)) as client:
                for _ in range(200):
                    client.recommend()
                    client.together()
            for other in others:
                other.resume()
        parent = psutil.Process(server.process.pid)
        return sum(process.memory_full_info().pss for process in [parent, *parent.children()])

    def _rate(self, server: Command, calls: list[Callable[[Client], object]]) -> float:
        """Return the requests a second of clients that each repeat these calls."""
        start = time.perf_counter()

        def repeat(seed: int) -> int:
            rounds = 0
            with closing(Client(server, self.users, seed)) as client:
                while time.perf_counter() - start < SECONDS:
                    for call in calls:
                        call(client)
                    rounds += 1
            return rounds

        with ThreadPoolExecutor(CLIENTS) as pool:
            return (
                len(calls) * sum(pool.map(repeat, range(CLIENTS))) / (time.perf_counter() - start)
            )

    @contextmanager
    def _copy(self, name: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.cache.parent) as folder:
            yield shutil.copytree(self.cache / name, Path(folder, name)) / "shop.graphcf"

    def _probe(self, work: str, path: Path) -> dict[str, float]:
        script = ROOT / "benchmarks" / "store_probe.py"
        command = [sys.executable, *map(str, [script, work, path, self.users, ITEMS, END])]
        environment = os.environ | {"PYTHONPATH": str(self.code)}
        return json.loads(subprocess.check_output(command, env=environment))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, nargs="+", default=[500_000, 5_000_000])
    parser.add_argument("--method", default="ridge")
    parser.add_argument("--cache", type=Path, help="keeps the data and each commit's fitted files")
    parser.add_argument("--only", choices=["release", "current"], help="leave the other out")
    parser.add_argument("--prepare", action="store_true", help="fill the cache and measure nothing")
    options = parser.parse_args()
    head = subprocess.check_output(["git", "rev-parse", "--short", "HEAD"], cwd=ROOT, text=True)

    with tempfile.TemporaryDirectory() as folder:
        (cache := (options.cache or Path(folder)).resolve()).mkdir(exist_ok=True)
        versions = {
            "release": (SECOND_RELEASE, unpack_release(cache / "release", SECOND_RELEASE)),
            "current": (head.strip(), ROOT),
        }
        columns = {}
        for events in options.events:
            if not (orders := cache / f"orders-{events}.parquet").exists():
                write_orders(orders, events)
            for name in [options.only] if options.only else versions:
                (commit, code), began = versions[name], time.perf_counter()
                fitted = cache / f"{commit}-{options.method}-{events}"
                users, is_largest = events // EVENTS_A_USER, events == max(options.events)
                trial = Trial(code, orders, users, options.method, fitted, is_largest)
                trial.prepare()
                heading = f"{name.capitalize()}, {events / 1e6:g}M"
                note(f"{heading}: prepared in {time.perf_counter() - began:.0f} s")
                if not options.prepare:
                    columns[heading] = trial.measure()
    rows = [
        [label, *(show(found[key]) if key in found else None for found in columns.values())]
        for key, (label, show) in ROWS.items()
    ]
    if columns:
        print(markdown_table(["", *columns], rows))


if __name__ == "__main__":
    main()
