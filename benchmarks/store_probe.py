"""The part of `benchmarks.store` that runs under either version of graphcf, and prints JSON.

    python store_probe.py WORK MODEL USERS ITEMS TIME

The model's users and items are numbered from 0, and its history ends at TIME.
"""

import json
import random
import sys
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from statistics import median

import graphcf

try:
    from graphcf.events.changes import Event
    from graphcf.store import LiveModel
except ImportError:  # as the second release has them
    from graphcf.graph.changes import Event
    from graphcf.journal import LiveModel

LIVE_EVENTS, BATCH = 500_000, 100_000


def median_seconds(work: Callable[[], object], within: float) -> float:
    """Return the median time of as many runs as start within so many seconds, and at least one."""
    times, start = [], time.perf_counter()
    while not times or time.perf_counter() - start < within:
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return median(times)


@dataclass
class Probe:
    path: str
    users: int
    items: int
    end: int

    def __post_init__(self) -> None:
        self.random = random.Random(0)

    def event(self, kind: str) -> Event:
        user, item = self.random.randrange(self.users), self.random.randrange(self.items)
        basket = f"live-{self.random.getrandbits(48)}" if kind == "purchase" else None
        when = self.end + 86_400 * self.random.random()
        return Event(user=user, item=item, event=kind, time=when, basket=basket)

    def add_live_views(self) -> dict[str, float]:
        with closing(LiveModel(self.path)) as live:
            for _ in range(LIVE_EVENTS // BATCH):
                live.apply([self.event("view") for _ in range(BATCH)])
        return {}

    def in_python(self) -> dict[str, float]:
        model = graphcf.load(self.path)

        def write_and_list() -> None:
            model.apply([event := self.event("purchase")])
            model.recommend(event.user)
            model.bought_together(event.item)

        write_and_list()
        found = {"python": median_seconds(write_and_list, 2)}
        with closing(LiveModel(self.path)) as follower, closing(LiveModel(self.path)) as writer:
            found["start"] = median_seconds(self._start, 1)
            writer.apply([self.event("purchase")])
            writer.update()

            def reload() -> None:
                if not follower.reload():
                    sys.exit("the update left no new model to take up")
                follower.current().recommend(0)

            found["reload"] = median_seconds(reload, 0)
        return found

    def start_with_live_events(self) -> dict[str, float]:
        # Kernels load at the first list. A copied file is also new to its store at the first start.
        self._start()
        return {"live start": median_seconds(self._start, 1)}

    def _start(self) -> None:
        with closing(LiveModel(self.path)) as live:
            live.current().recommend(0)


if __name__ == "__main__":
    work, path, *numbers = sys.argv[1:]
    print(json.dumps(getattr(Probe(path, *map(int, numbers)), work)()))
