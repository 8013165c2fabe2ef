"""Time and peak memory as graphs grow, from a Parquet file on: the table of docs/scale.md.

python -m benchmarks.scale [1M 10M 25M 100M catalogue hubs]
"""

import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import graphcf
from benchmarks.common import ROOT, markdown_table, note
from benchmarks.measure import alone, duration, measured, size
from benchmarks.synthetic import write_ratings
from graphcf.methods import named


class Size(NamedTuple):
    users: int
    items: int
    ratings: int
    methods: tuple[str, ...] = ("item-knn", "ridge")


SIZES = {
    "1M": Size(6_400, 6_000, 1_000_000),
    "10M": Size(64_000, 30_000, 10_000_000),
    "25M": Size(160_000, 60_000, 25_000_000),
    "100M": Size(640_000, 100_000, 100_000_000),
    "catalogue": Size(500_000, 1_000_000, 10_000_000, ("item-knn",)),
    "hubs": Size(100_000, 120_000, 2_000_000),
}


def add_hubs(path: Path, users: int) -> None:
    """One user with 100,000 ratings, and one item that everyone rated."""
    keen = pd.DataFrame({"user": -1, "item": np.arange(100_000), "rating": 5})
    famous = pd.DataFrame({"user": np.arange(users), "item": -1, "rating": 5})
    pd.concat([pd.read_parquet(path), keen, famous], ignore_index=True).to_parquet(path)


def run(path: Path, name: str) -> list[str]:
    method = named(name)
    method.fit(ROOT / "examples" / "ratings.csv").recommend_all()
    reading = measured(lambda: graphcf.RatingGraph.read(path))
    fitting = measured(lambda: method.fit(reading.result))
    listing = measured(lambda: fitting.result.recommend_all(to=path.with_name("lists.parquet")))
    graph, steps = reading.result, (reading, fitting, listing)
    paths = np.square(np.diff(graph.evidence.indptr), dtype=float).sum()
    return [
        f"{graph.matrix.nnz / 1e6:.0f}M, {len(graph.users):,} × {len(graph.items):,}",
        f"{paths / 1e9:.1f}G",
        f"`{name}`",
        *(duration(step.seconds) for step in steps),
        size(max(step.peak_bytes for step in steps)),
    ]


def main() -> None:
    rows = []
    for label in sys.argv[1:] or SIZES:
        users, items, ratings, methods = SIZES[label]
        with tempfile.TemporaryDirectory() as scratch:
            path = write_ratings(Path(scratch) / "ratings.parquet", users, items, ratings)
            if label == "hubs":
                add_hubs(path, users)
            for name in methods:
                rows.append(alone(run, path, name))
                rows[-1][0] += ", with hubs" * (label == "hubs")
                note(" | ".join(rows[-1]))
    headings = ["Ratings", "Paths", "Method", "Read", "Fit", "Top 10 for all", "Peak memory"]
    print(markdown_table(headings, rows))


if __name__ == "__main__":
    main()
