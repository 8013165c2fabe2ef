"""What views and carts are worth, and how long one event takes: the figures of docs/events.md.

    python -m benchmarks.worths [--choose]

The task is to find held-out purchases on Retail Rocket. With --choose, a grid of worths is tried
on slices of the training part, and the test part is never looked at.
"""

import argparse
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

import graphcf
from benchmarks.common import data_file, markdown_table

AT = 10
HELD_OUT = 0.2
TASKS = {"The purchase alone is held out": False, "Among items that the user never met": True}
GRID = [(1, 1), (0.3, 0.7), (0.5, 0.7), (0.5, 0.9), (0.7, 0.9)]  # of a view and of a cart


class Split(NamedTuple):
    train: pd.DataFrame
    held: pd.DataFrame
    whole_pairs: bool  # a purchase is held out with its views and carts


def split(events: pd.DataFrame, seed: int, whole_pairs: bool) -> Split:
    held = events[events.event == "transaction"].sample(frac=HELD_OUT, random_state=seed)
    train = events.drop(held.index)
    if whole_pairs:
        pairs = train.set_index(["visitorid", "itemid"]).index
        train = train[~pairs.isin(held.set_index(["visitorid", "itemid"]).index)]
    return Split(train, held, whole_pairs)


def ndcg(parts: Split, worth: dict[str, float] | None) -> float:
    """Computed here, so that it shares nothing with graphcf's own evaluation."""
    train, held, whole_pairs = parts
    graph = graphcf.RatingGraph.from_frame(train, worth=worth)
    wanted = held[held.visitorid.isin(train.visitorid)].groupby("visitorid").itemid.agg(set)
    model, discounts = graphcf.fit(graph), 1 / np.log2(np.arange(AT) + 2)
    scores = []
    for user, items in wanted.items():
        met = list(graph.ratings_of(user)) if whole_pairs else []
        listed = model.recommend(user, n=AT, reasons=0, exclude=met)
        hits = np.array([one.item in items for one in listed])
        scores.append(discounts[: len(hits)][hits].sum() / discounts[: len(items)].sum())
    return float(np.mean(scores))


def choose(events: pd.DataFrame) -> Iterator[list[str]]:
    slices = [
        [split(split(events, 0, whole)[0], seed, whole) for seed in (1, 2)]
        for whole in TASKS.values()
    ]
    for view, cart in GRID:
        worth = {"view": view, "cart": cart}
        scores = [np.mean([ndcg(parts, worth) for parts in task]) for task in slices]
        yield [f"view {view}, cart {cart}", *(f"{score:.4f}" for score in scores)]


def report(events: pd.DataFrame) -> Iterator[list[str]]:
    tasks = [split(events, 0, whole) for whole in TASKS.values()]
    yield ["The default worths", *(f"{ndcg(parts, None):.4f}" for parts in tasks)]
    alike = {"view": 1.0, "cart": 1.0}
    yield ["Every worth 1", *(f"{ndcg(parts, alike):.4f}" for parts in tasks)]
    untyped = [ndcg(one._replace(train=one.train.drop(columns="event")), None) for one in tasks]
    yield ["No types, so a view is a purchase", *(f"{score:.4f}" for score in untyped)]


def milliseconds_to_record() -> float:
    """The median CPU time of one `record` on a million events of three types."""
    random, size = np.random.default_rng(0), 1_000_000
    events = {
        "user": random.integers(20_000, size=size),
        "item": random.integers(5_000, size=size),
        "event": random.choice(["view", "cart", "purchase"], size),
        "time": 1.6e9 + random.integers(10**7, size=size),
    }
    model = graphcf.Popular().fit(graphcf.RatingGraph.from_frame(pd.DataFrame(events)))
    spent = []
    for user in range(200):
        start = time.process_time()
        model.record(user, 7, event="purchase", id=user)
        spent.append(time.process_time() - start)
    return 1000 * float(np.median(spent))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--choose", action="store_true", help="try the grid on training slices")
    choosing = parser.parse_args().choose
    events = pd.read_csv(data_file("retailrocket/events.csv.gz"))
    rows = list(choose(events) if choosing else report(events))
    print(markdown_table([f"NDCG@{AT}", *TASKS], rows))
    if not choosing:
        print(f"\nOne record on a million events: {milliseconds_to_record():.1f} ms")


if __name__ == "__main__":
    main()
