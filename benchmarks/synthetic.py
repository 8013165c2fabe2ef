"""Seeded rating graphs with long-tailed degrees on both sides, written as Parquet."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from graphcf.files.export import Columns, write_table

TASTES = 50
STARS = [0.06, 0.11, 0.26, 0.35, 0.22]  # the shares of 1 to 5, about as in MovieLens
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
