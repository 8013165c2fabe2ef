"""The default beside Spark's and implicit's ALS, from Parquet to a saved model, with accuracies.

    python -m benchmarks.scale_peers [EVENTS] [--folder FOLDER]

All run with their own defaults, in turn, on the shop of `benchmarks.scale`. They are judged by the
first purchases that a sample of its users make in the following week. Spark needs Java 17.
"""

import argparse
import os
import tempfile
import time
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

import graphcf
from benchmarks.common import markdown_table, note
from benchmarks.measure import alone, duration
from benchmarks.next_splits import AT, Split
from benchmarks.scale import ITEMS, millions
from benchmarks.synthetic import write_events
from graphcf.types import Floats

USERS = 10_000  # who are asked
WEEK = range(365, 372)
SPARK = {
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.memory": "12g",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
}


class NextWeek(Split):
    """Its `data` is the folder that holds the events."""

    @cached_property
    def parts(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        week = pd.read_parquet(Path(self.data, "week.parquet"))
        users = np.random.default_rng(0).permutation(week.user.unique())[:USERS]
        year = pd.read_parquet(Path(self.data, "year.parquet"), filters=[("user", "in", users)])
        return year, week[week.user.isin(users)]


def ours(folder: Path, split: Split) -> tuple[float, pd.DataFrame]:
    graphcf.fit(pd.read_parquet(folder / "week.parquet").head(100_000))  # which compiles
    start = time.perf_counter()
    model = graphcf.refit(folder / "year.parquet", folder / "shop.graphcf", memory="4G")
    return time.perf_counter() - start, model.recommend_all(AT, users=split.users)


def implicit_als(folder: Path, split: Split) -> tuple[float, pd.DataFrame]:
    from implicit.cpu.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    start = time.perf_counter()
    rows = pd.read_parquet(folder / "year.parquet", columns=["user", "item", "quantity"])
    matrix = csr_matrix((rows.quantity.astype(np.float32), (rows.user, rows.item)))
    with threadpool_limits(1, "blas"):  # as its manual asks
        model = AlternatingLeastSquares(random_state=0)
        model.fit(matrix, show_progress=False)
    model.save(folder / "implicit.npz")
    seconds = time.perf_counter() - start
    return seconds, top_lists(model.user_factors[split.users], model.item_factors, split)


def spark_als(folder: Path, split: Split) -> tuple[float, pd.DataFrame]:
    from pyspark.ml.recommendation import ALS
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = SPARK | {"spark.local.dir": str(folder / "spark")}
    with SparkSession.builder.master("local[*]").config(map=settings).getOrCreate() as spark:
        start = time.perf_counter()
        rows = spark.read.parquet(str(folder / "year.parquet"))
        model = ALS(ratingCol="quantity", implicitPrefs=True, seed=0).fit(rows)
        model.save(str(saved := folder / "spark-als"))
        seconds = time.perf_counter() - start

    def factors(side: str, ids: list[int] | range) -> Floats:
        found = pd.read_parquet(saved / f"{side}Factors").set_index("id").features
        return np.stack([found.get(node, np.zeros(len(found.iloc[0]))) for node in ids])

    return seconds, top_lists(factors("user", split.users), factors("item", range(ITEMS)), split)


def top_lists(users: Floats, items: Floats, split: Split) -> pd.DataFrame:
    """Return the best items that each of the split's users has not had."""
    had, rows = split.parts[0].groupby("user").item.agg(list), []
    for start in range(0, len(users), 500):
        block = users[start : start + 500] @ items.T
        for user, scores in zip(split.users[start : start + 500], block, strict=True):
            scores[had[user]] = -np.inf
            best = np.argpartition(-scores, AT)[:AT]
            rows += [
                (user, item, rank) for rank, item in enumerate(best[np.argsort(-scores[best])], 1)
            ]
    return pd.DataFrame(rows, columns=["user", "item", "rank"])


CONTENDERS = {"The default": ours, "implicit's ALS": implicit_als, "Spark's ALS": spark_als}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("events", nargs="?", default="25M", type=millions)
    parser.add_argument("--folder", default=".", help="on a disk")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=given.folder) as scratch:
        folder, events, rows = Path(scratch).resolve(), given.events, []
        write_events(folder / "year.parquet", events // 10, ITEMS, events)
        write_events(folder / "week.parquet", events // 10, ITEMS, events * 7 // 365, WEEK)
        split = NextWeek(str(folder), "cut")
        for name, contender in CONTENDERS.items():
            seconds, lists = alone(contender, folder, split)
            ndcgs = split.ndcgs(lists)
            rows.append([name, duration(seconds), f"{ndcgs.mean():.4f} ± {ndcgs.sem():.4f}"])
            note(" | ".join(rows[-1]))
    print(markdown_table([f"{events:,} events", "Time", f"NDCG@{AT}"], rows))


if __name__ == "__main__":
    main()
