"""Rebuild the tables on shuffled splits of docs/accuracy.md, peers included.

    python -m benchmarks.accuracy [--data ml-1m ...] [--method ridge irspack ...]

A peer that is not installed is left out, with a note. So are the slowest pairs of a method and a
data set, unless --method asks for that method.
"""

import argparse
import time
from collections.abc import Callable
from functools import cache, partial
from importlib.metadata import PackageNotFoundError, version
from typing import Any, NamedTuple

import numpy as np

import graphcf
from benchmarks import accuracy_peers as peers
from benchmarks.common import data_file, markdown_table, note
from graphcf.evaluation import metrics
from graphcf.evaluation.holdout import Holdout
from graphcf.methods import default_method, named
from graphcf.types import Task

AT = 20
USERS_AT_ONCE = 256
FOLDS = {
    "ml-latest-small": [("train.csv.gz", "test.csv.gz")],
    "ml-100k": [(f"u{fold}.base", f"u{fold}.test") for fold in range(1, 6)],
    "ml-1m": [("train.csv.gz", "test.csv.gz")],
    "gowalla": [("train.csv.gz", "test.csv.gz")],
}
DATA_SETS: dict[Task, list[str]] = {
    "ranking": ["ml-latest-small", "ml-1m", "gowalla"],
    "rating": ["ml-100k", "ml-1m"],
}
HEADINGS = {"ranking": f"Recall@{AT} / NDCG@{AT}", "rating": "RMSE"}


class Contender(NamedTuple):
    package: str
    label: str
    model: graphcf.Method | Callable[..., Any]
    slow_on: str = ""

    @property
    def title(self) -> str:
        ours = self.package == "graphcf"
        return self.label if ours else f"{self.package} {version(self.package)}, {self.label}"


def ours(name: str, slow_on: str = "") -> Contender:
    return Contender("graphcf", f"`{name}`", named(name), slow_on)


def default(task: Task) -> Contender:
    method = default_method(task)
    return Contender("graphcf", f"**`{method.name}`, the default**", method)


def irspack(label: str, model: str, slow_on: str = "", **settings: Any) -> Contender:
    ranker = partial(peers.irspack_ranker, f"{model}Recommender", **settings)
    return Contender("irspack", label, ranker, slow_on)


def surprise(label: str, model: str, slow_on: str = "", **settings: Any) -> Contender:
    predictor = partial(peers.surprise_predictor, model, **settings)
    return Contender("scikit-surprise", label, predictor, slow_on)


def lenskit(label: str, model: str, slow_on: str = "", **settings: Any) -> Contender:
    return Contender("lenskit", label, partial(peers.lenskit_predictor, model, **settings), slow_on)


CONTENDERS: dict[Task, list[Contender]] = {
    "ranking": [
        default("ranking"),
        ours("ease", slow_on="gowalla"),
        *map(ours, ["slim", "rp3beta", "item-knn", "user-knn", "factors"]),
        *(ours(walk, slow_on="gowalla") for walk in ["pagerank", "katz", "itemrank"]),
        ours("popular"),
        Contender(
            "graphcf",
            "`rp3beta`, as published for Gowalla",
            graphcf.RP3Beta(alpha=0.5664, beta=0.0011, links=777, incoming=777),
            "ml-latest-small ml-1m",
        ),
        irspack("dense EASE, λ = 100", "DenseSLIM", "gowalla", reg=100),
        irspack("dense EASE, λ = 300", "DenseSLIM", "gowalla", reg=300),
        irspack("cosine kNN", "CosineKNN", top_k=100, shrinkage=10, normalize=True),
        Contender(
            "implicit", "ALS", partial(peers.implicit_als, factors=64, regularization=30, alpha=5)
        ),
    ],
    "rating": [
        default("rating"),
        *map(ours, ["factors", "item-knn", "user-knn", "unified"]),
        *(ours(f"{side}-regression", slow_on="ml-1m") for side in ["item", "user", "combined"]),
        ours("joint-interpolation", slow_on="ml-1m"),
        ours("horting", slow_on="ml-1m"),
        ours("popular"),
        surprise(
            "item kNN with baselines",
            "KNNBaseline",
            sim_options={"name": "pearson_baseline", "user_based": False},
        ),
        surprise("user kNN with means", "KNNWithMeans", "ml-1m", sim_options={"name": "pearson"}),
        surprise("SVD", "SVD", random_state=0),
        lenskit("item kNN", "ItemKNNScorer"),
        lenskit("biased ALS", "BiasedMFScorer"),
    ],
}


@cache
def holdouts(data: str) -> list[Holdout]:
    """Times are left out: a shuffled split asks for gaps in the past, not for what comes next."""
    read = graphcf.RatingGraph.read
    return [
        Holdout.of(*(read(data_file(f"{data}/{part}"), time=False) for part in parts), False)
        for parts in FOLDS[data]
    ]


def figures(model: Any, task: Task, holdout: Holdout) -> list[float]:
    train, test = holdout.train, holdout.test
    if isinstance(model, graphcf.Method):
        row = graphcf.evaluate(model, train, test, task=task, at=AT, criteria="accuracy")[0]
        return [row.rmse] if task == "rating" else [row.recall, row.ndcg]
    if task == "rating":
        return [metrics.rmse(model(train, test.to_frame()), holdout.ratings)]
    scorer, lists = model(train), []
    for users in np.array_split(holdout.scored, len(holdout.scored) // USERS_AT_ONCE + 1):
        scores, seen = np.array(scorer(users), np.float32), train.rows.take(users)
        scores[seen.owners(), seen.indices] = -np.inf
        best = np.argpartition(-scores, AT)[:, :AT]
        lists.append(np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, 1)), 1))
    hits = holdout.hits(np.vstack(lists))
    return [measure(hits, holdout.relevant).mean() for measure in (metrics.recall, metrics.ndcg)]


def cell(contender: Contender, task: Task, data: str) -> str:
    start = time.perf_counter()
    means = np.mean([figures(contender.model, task, fold) for fold in holdouts(data)], axis=0)
    text = " / ".join(f"{mean:.4f}" for mean in means)
    note(f"{data}, {contender.title}: {text} ({time.perf_counter() - start:.0f} s)")
    return text


def chosen(task: Task, words: list[str]) -> list[Contender]:
    contenders = []
    for one in CONTENDERS[task]:
        if not words or any(word.lower() in f"{one.package} {one.label}".lower() for word in words):
            try:
                version(one.package)
                contenders.append(one)
            except PackageNotFoundError:
                note(f"Left out {one.package}'s {one.label}: it is not installed.")
    return contenders


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", nargs="+", choices=FOLDS, default=list(FOLDS))
    parser.add_argument("--method", nargs="+", default=[], help="words in a row's name")
    arguments = parser.parse_args()
    for task, all_sets in DATA_SETS.items():
        sets, rows = [data for data in all_sets if data in arguments.data], []
        for one in chosen(task, arguments.method) if sets else ():
            skipped = [] if arguments.method else one.slow_on.split()
            cells = [None if data in skipped else cell(one, task, data) for data in sets]
            rows += [[one.title, *cells]] if any(cells) else []
        if rows:
            print(markdown_table([HEADINGS[task], *sets], rows), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
