"""Seeded ratings and events with long-tailed degrees on both sides, written as Parquet."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from graphcf.files.export import Columns, write_table

TASTES = 50
STARS = [0.06, 0.11, 0.26, 0.35, 0.22]  # the shares of 1 to 5, about as in MovieLens
DAY, FIRST_DAY = 86_400, 1_704_067_200  # 1 January 2024
BASKET = 3  # events, on average
RATINGS_AT_ONCE = 2_000_000


def write_ratings(path: Path, users: int, items: int, ratings: int, seed: int = 0) -> Path:
    """About `ratings` of them. Histories are log-normal in length and items follow Zipf's law;
    half of a user's items come from one of fifty tastes."""
    write_table(_blocks(users, items, ratings, np.random.default_rng(seed)), path)
    return path


def _blocks(users: int, items: int, ratings: int, rng: np.random.Generator) -> Iterator[Columns]:
    lengths = rng.lognormal(0, 1.1, users)
    lengths = np.clip(np.rint(lengths * ratings / lengths.sum()), 1, items // 4).astype(int)
    names, head = rng.permutation(items), max(items / 350, 1)
    for block in np.array_split(np.arange(users), -(-ratings // RATINGS_AT_ONCE)):
        pairs, missing = np.empty(0, np.int64), lengths[block]
        while missing.any():  # a repeated pair is drawn again
            who = np.repeat(block, missing)
            rank = (head * ((items / head + 1) ** rng.random(len(who)) - 1)).astype(int)
            to_taste = rank - rank % TASTES + who % TASTES
            rank = np.where((rng.random(len(who)) < 0.5) & (to_taste < items), to_taste, rank)
            pairs = np.sort(np.concatenate([pairs, who * items + rank]), kind="stable")
            pairs = pairs[np.diff(pairs, prepend=-1) != 0]
            missing = lengths[block] - np.bincount(pairs // items - block[0], minlength=len(block))
        stars = rng.choice(np.arange(1, 6, dtype=np.int8), len(pairs), p=STARS)
        yield {"user": pairs // items, "item": names[pairs % items], "rating": stars}


def write_events(
    path: Path, users: int, items: int, events: int, days: range = range(365), seed: int = 0
) -> Path:
    """Write a shop's dated order lines, in the order of time and a batch at a time.

    Users' activity is log-normal and items follow Zipf's law. Half of a basket's items come from
    its user's taste, and a fifth go with the item before. Another `seed` has the same users.
    """
    write_table(_orders(users, items, events, days, seed), path)
    return path


def _orders(users: int, items: int, events: int, days: range, seed: int) -> Iterator[Columns]:
    shop, rng = np.random.default_rng(0), np.random.default_rng([seed, days.start])
    activity, names = shop.lognormal(0, 1.1, users).cumsum(), shop.permutation(items)
    head, batches = max(items / 350, 1), -(-events // RATINGS_AT_ONCE)
    ends = np.linspace(days.start, days.stop, batches + 1) * DAY + FIRST_DAY
    for batch in range(batches):
        size = (events + batch) // batches
        baskets = np.append(0, (rng.random(size - 1) < 1 / BASKET).cumsum())
        count = baskets[-1] + 1
        owners = rng.permutation(activity.searchsorted(np.sort(rng.random(count)) * activity[-1]))
        unseen = np.arange(batch, 0 if days.start else users, batches)[:count]  # all order once
        owners[rng.permutation(count)[: len(unseen)]] = unseen
        times = np.sort(rng.integers(int(ends[batch]), int(ends[batch + 1]), count))
        who = owners[baskets]
        rank = (head * ((items / head + 1) ** rng.random(size) - 1)).astype(int)
        to_taste = rank - rank % TASTES + who % TASTES
        rank = np.where((rng.random(size) < 0.5) & (to_taste < items), to_taste, rank)
        follows = (rng.random(size) < 0.2) & (baskets == np.roll(baskets, 1))
        rank = np.where(follows, (np.roll(rank, 1) + rng.geometric(0.5, size)) % items, rank)
        yield {
            "user": who,
            "item": names[rank],
            "time": times[baskets],
            "order_id": baskets + int(ends[batch]) * RATINGS_AT_ONCE,
            "quantity": rng.geometric(0.7, size).astype(np.int16),
        }
