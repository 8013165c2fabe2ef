"""How well the default predicts what comes next, beside baselines.

    python -m benchmarks.accuracy_next [--validation] [--data NAME ...] [--cornac PYTHON]
                                       [--uncapped]

Cornac needs another version of NumPy than graphcf, so it is given as the interpreter of an
environment that has it, pandas and pyarrow.
"""

import argparse
import subprocess
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pandas as pd

import graphcf
from benchmarks.common import ROOT, data_file, markdown_table, note
from benchmarks.next_splits import AT, CATALOGUES, Split
from graphcf.methods import ridge
from graphcf.methods.learning import evidence, questions
from graphcf.methods.solvers import following, low_rank, pruning

SPLITS = [
    Split("amazon-beauty", "papers"),
    Split("amazon-beauty dated", "next"),
    Split("amazon-beauty dated", "next", catalogue=True),
    Split("ml-1m", "papers"),
    Split("ml-latest-small", "next"),
    Split("ml-latest-small", "next", catalogue=True),
    Split("ml-100k", "cut"),
    Split("online-retail", "cut"),
    Split("online-retail", "basket"),
    Split("diginetica", "session"),
    Split("complete-journey", "cut", catalogue=True),
    Split("complete-journey", "basket"),
]
DEFAULT = "The default"
NO_CAP = 10**9


class Result(NamedTuple):
    ndcgs: pd.Series
    seconds: float  # of CPU, for the fit


def ours(method: graphcf.Method, split: Split) -> Result:
    graph = graphcf.RatingGraph.from_frame(split.train)
    if split.catalogue:
        graph = graph.with_items(data_file(CATALOGUES[split.data]))
    start = time.process_time()
    model = method.fit(graph)
    seconds = time.process_time() - start
    if split.sessions is None:
        lists = model.recommend_all(AT, users=split.users, repeats=split.repeats)
    else:
        ask = partial(model.recommend, n=AT, reasons=0, repeats=split.repeats)
        rows = [
            (user, best.item, rank)
            for user, session in split.sessions.items()
            for rank, best in enumerate(ask(session=session), start=1)
        ]
        lists = pd.DataFrame(rows, columns=["user", "item", "rank"])
    return Result(split.ndcgs(lists), seconds)


def tifu_knn(python: str, split: Split) -> Result:
    with TemporaryDirectory() as folder:
        output = Path(folder) / "lists.csv"
        command = [python, "-m", "benchmarks.next_peers", split.data, split.kind, str(output)]
        command += ["--validation"] if split.validation else []
        printed = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
        lists = pd.read_csv(output, dtype={"item": split.train.item.dtype})
    return Result(split.ndcgs(lists), float(printed.splitlines()[-1]))


def results(split: Split, cornac: str | None) -> Iterator[tuple[str, Result]]:
    yield DEFAULT, ours(graphcf.Ridge(), split)
    if split.sessions is None:
        yield "Recent popularity", ours(graphcf.Popular(recent=True), split)
    if split.kind == "basket":
        yield "The user's own most frequent", ours(graphcf.Popular(own=True), split)
    if cornac and split.kind == "basket":
        yield "Cornac's TIFU-kNN", tifu_knn(cornac, split)


def lift_caps() -> None:
    """Give the default all of the work that docs/scale.md says it leaves out."""
    for module in (ridge, following, evidence):
        module.MOST_EVENTS = NO_CAP
    low_rank.MOST_USERS = low_rank.MOST_RATINGS = pruning.FULL_ITEMS = questions.SAMPLE = NO_CAP
    ridge.BESIDE_TIME = replace(ridge.BESIDE_TIME, broad_items=NO_CAP)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--validation", action="store_true", help="split the training parts")
    parser.add_argument("--data", nargs="+", choices=sorted({split.data for split in SPLITS}))
    parser.add_argument("--cornac", metavar="PYTHON")
    parser.add_argument("--uncapped", action="store_true", help="lift the caps of a large fit")
    given = parser.parse_args()
    if given.uncapped:
        lift_caps()
    graphcf.fit(Split("ml-100k", "cut").train).recommend_all(AT)  # which compiles the kernels

    rows = []
    for split in SPLITS:
        if given.data and split.data not in given.data:
            continue
        for label, result in results(replace(split, validation=given.validation), given.cornac):
            ndcg = f"{result.ndcgs.mean():.4f} ± {result.ndcgs.sem():.4f}"
            rows.append(
                [str(split), label, f"{len(result.ndcgs):,}", ndcg, f"{result.seconds:.1f}"]
            )
            note(", ".join(rows[-1]))
    print(markdown_table(["Split", "Method", "Users", f"NDCG@{AT}", "CPU seconds to fit"], rows))


if __name__ == "__main__":
    main()
