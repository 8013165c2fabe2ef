"""How well the default predicts what comes next, beside baselines and sequential peers.

    python -m benchmarks.accuracy_next [--validation] [--rectools PYTHON] [--cornac PYTHON]

RecTools and Cornac need other versions of NumPy than graphcf and each other, so each is given as
the interpreter of an environment that has it and pandas. Without them the run takes two minutes.
"""

import argparse
import json
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd

import graphcf
from benchmarks.common import ROOT, markdown_table, note
from benchmarks.next_splits import AT, Split

SPLITS = [
    ("online-retail", "cut"),
    ("ml-100k", "cut"),
    ("ml-100k", "next"),
    ("ml-latest-small", "next"),
    ("amazon-beauty", "next"),
    ("online-retail", "basket"),
]
DEFAULT = "**The default**"


class Result(NamedTuple):
    ndcgs: pd.Series
    seconds: float  # of CPU, for the fit


def ours(method: graphcf.Method, split: Split) -> Result:
    graph = graphcf.RatingGraph.from_frame(split.train)
    start = time.process_time()
    model = method.fit(graph)
    seconds = time.process_time() - start
    lists = model.recommend_all(AT, users=split.users, repeats=split.repeats)
    return Result(split.ndcgs(lists), seconds)


def peer(python: str, name: str, split: Split, seconds: float) -> Result:
    with TemporaryDirectory() as folder:
        output = Path(folder) / "lists.csv"
        command = [python, "-m", "benchmarks.next_peers", name, split.data, split.kind, str(output)]
        command += ["--seconds", str(seconds), *(["--validation"] if split.validation else [])]
        printed = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
        lists = pd.read_csv(output, dtype={"item": split.train.item.dtype})
    report = json.loads(printed.splitlines()[-1])
    note(f"{split}, {name}: {report['description']}")
    return Result(split.ndcgs(lists), report["seconds"])


def results(split: Split, given: argparse.Namespace) -> Iterator[tuple[str, Result]]:
    yield DEFAULT, ours(graphcf.Ridge(), split)
    yield "The default with `time=False`", ours(graphcf.Ridge(time=False), split)
    yield "Recent popularity", ours(graphcf.Popular(recent=True), split)
    if split.repeats:
        yield "The user's own most frequent", ours(graphcf.Popular(own=True), split)
    if given.rectools and split.data in ("amazon-beauty", "ml-100k"):
        yield "RecTools' SASRec", peer(given.rectools, "sasrec", split, given.seconds)
    if given.cornac and split.repeats:
        yield "Cornac's TIFU-kNN", peer(given.cornac, "tifu-knn", split, given.seconds)


def as_in_papers() -> list[list[str]]:
    """Amazon Beauty, fitted without each user's last two items, and asked with all but the last."""
    split = Split("amazon-beauty", "next")
    model = graphcf.fit(Split("amazon-beauty", "next", validation=True).train)
    known = split.train[split.train.item.isin(list(model.graph.items))].sort_values("time")
    sessions, rows = known.groupby("user").item.agg(list), []
    for label, repeats in [("left out", False), ("kept in the list", True)]:
        lists = [
            (user, best.item, rank)
            for user, session in sessions.items()
            for rank, best in enumerate(
                model.recommend(session=session, n=AT, reasons=0, repeats=repeats), start=1
            )
        ]
        ndcg = split.ndcgs(pd.DataFrame(lists, columns=["user", "item", "rank"])).mean()
        rows.append([f"The default, with a user's earlier items {label}", f"{ndcg:.4f}"])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--validation", action="store_true", help="split the training parts")
    parser.add_argument("--rectools", metavar="PYTHON")
    parser.add_argument("--cornac", metavar="PYTHON")
    parser.add_argument("--seconds", type=float, default=300, help="of CPU, for each SASRec")
    given = parser.parse_args()
    splits = [Split(data, kind, given.validation) for data, kind in SPLITS]
    graphcf.fit(splits[1].train).recommend_all(AT)  # so that no fit's time includes compiling

    ndcgs: dict[str, dict[Split, str]] = {"Users": {one: f"{len(one.users):,}" for one in splits}}
    seconds: dict[str, dict[Split, str]] = {}
    for split in splits:
        found = dict(results(split, given))
        for label, result in found.items():
            differences = result.ndcgs - found[DEFAULT].ndcgs
            error = "" if label == DEFAULT else f" ± {np.nan_to_num(differences.sem()):.3f}"
            ndcgs.setdefault(label, {})[split] = f"{result.ndcgs.mean():.4f}{error}"
            seconds.setdefault(label, {})[split] = f"{result.seconds:.1f}"
            note(f"{split}, {label}: {ndcgs[label][split]} in {seconds[label][split]} s")
    for heading, table in [(f"NDCG@{AT}", ndcgs), ("CPU seconds to fit", seconds)]:
        rows = [[label, *map(cells.get, splits)] for label, cells in table.items()]
        print(markdown_table([heading, *map(str, splits)], rows), end="\n\n")
    if not given.validation:
        print(markdown_table(["The papers' protocol", f"NDCG@{AT}"], as_in_papers()))


if __name__ == "__main__":
    main()
