"""Race graphcf and its peers on the same data and threads, and print the tables of docs/speed.md.

    python -m benchmarks.speed [cosine slim latency ...]

Each contender runs in a process of its own, once on a small graph to compile or load what it
needs, and then for real. A race fails if the contenders did not compute the same thing.
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import graphcf
from benchmarks import contenders as entry
from benchmarks.common import ROOT, data_file, markdown_table, note
from benchmarks.measure import Measured, alone, duration, measured, size
from benchmarks.synthetic import write_ratings
from graphcf import RatingGraph
from graphcf.methods import default_method

SECONDS_OF_REPEATS = 3
SYNTHETIC = "synthetic 10M"


def same_numbers(ours: Any, theirs: Any) -> str:
    np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-5)  # peers use float32
    return "equal"


def no_higher_error(ours: float, theirs: float) -> str:
    assert ours <= theirs + 0.001, (ours, theirs)
    return f"RMSE {ours:.4f} / {theirs:.4f}"


def as_accurate(ours: float, theirs: float) -> str:
    assert ours >= theirs - 0.005, (ours, theirs)
    return f"NDCG {ours:.4f} / {theirs:.4f}"


class Race(NamedTuple):
    title: str
    data: list[str]
    ours: Callable[..., entry.Prepared]
    peers: dict[str, Callable[..., entry.Prepared]]
    check: Callable[[Any, Any], str] = same_numbers
    calls: tuple[int, int] = (1, 1)  # that our time, and the peer's, is divided by


RACES = {
    "cosine": Race(
        "Item cosine graph, 100 links",
        ["ml-1m", "gowalla", SYNTHETIC],
        entry.our_cosine,
        {
            "similaripy": entry.similaripy_cosine,
            "implicit": entry.implicit_cosine,
            "sparse_dot_topn": entry.sparse_dot_topn_cosine,
        },
    ),
    "predict": Race(
        "Item kNN, fit and predict",
        ["ml-1m"],
        partial(entry.our_predictions, graphcf.ItemKNN(task="rating")),
        {"Surprise": entry.surprise_predictions},
        no_higher_error,
    ),
    "predictor": Race(
        "The default predictor, fit and predict",
        ["ml-1m"],
        partial(entry.our_predictions, default_method("rating")),
        {"Surprise item kNN": entry.surprise_predictions},
        no_higher_error,
    ),
    "slim": Race(
        "SLIM",
        ["ml-1m"],
        partial(entry.our_ranker, "slim"),
        {
            "irspack": partial(
                entry.irspack_ranker, "SLIMRecommender", {"alpha": 0.01, "l1_ratio": 0.05}
            )
        },
        as_accurate,
    ),
    "default": Race(
        "The default's fit",
        ["ml-latest-small"],
        partial(entry.our_ranker, "ridge"),
        {"irspack EASE": partial(entry.irspack_ranker, "DenseSLIMRecommender", {"reg": 100})},
        as_accurate,
    ),
    "all": Race(
        "Top 10, all users",
        ["ml-1m", "gowalla"],
        entry.our_lists,
        {"implicit": entry.implicit_lists},
    ),
    "one": Race(
        "Top 10, one user",
        ["ml-1m", "gowalla"],
        entry.our_list,
        {"implicit": entry.implicit_list},
        calls=(entry.USERS_ONE_BY_ONE, entry.USERS_ONE_BY_ONE),
    ),
    "pagerank": Race(
        "PageRank, one user",
        ["ml-1m"],
        partial(entry.our_pagerank, 1),
        {"NetworkX": entry.networkx_pagerank},
    ),
    "pageranks": Race(
        "PageRank, all users, per user",
        ["ml-1m"],
        partial(entry.our_pagerank, 6040),
        {"scikit-network": entry.sknetwork_pagerank},
        calls=(6040, entry.PEERS_USERS),
    ),
}


def run(contender: Callable[..., entry.Prepared], files: list[Path]) -> Measured:
    warnings.simplefilter("ignore")
    train = RatingGraph.read(files[0], time=False)  # the splits are shuffled
    test = RatingGraph.read(files[1], time=False) if files[1:] else None
    small = RatingGraph.read(ROOT / "examples" / "ratings.csv")
    contender(small, small)[0]()
    work, figures = contender(train, test)
    measures = measured(work, SECONDS_OF_REPEATS)
    return measures._replace(result=figures(measures.result))


def race_rows(race: Race, scratch: Path) -> Iterator[list[str]]:
    for data in race.data:
        note(f"{race.title}: {data}")
        if data == SYNTHETIC:
            files = [write_ratings(scratch / "10m.parquet", 70_000, 10_700, 10_000_000)]
        else:
            files = [data_file(f"{data}/{part}.csv.gz") for part in ("train", "test")]
        ours = alone(run, race.ours, files)
        peers = {name: alone(run, peer, files) for name, peer in race.peers.items()}
        checks = {name: race.check(ours.result, peer.result) for name, peer in peers.items()}
        name = min(peers, key=lambda name: peers[name].seconds)
        mine, theirs = ours.seconds / race.calls[0], peers[name].seconds / race.calls[1]
        yield [
            f"{race.title}, {data}",
            name,
            f"{duration(mine)} / {duration(theirs)}",
            f"{theirs / mine:.1f}×",
            " / ".join(size(one.added_bytes) for one in (ours, peers[name])),
            checks[name],
        ]


def latency_rows(scratch: Path) -> Iterator[list[str]]:
    train, titles = data_file("ml-1m/train.csv.gz"), data_file("ml-1m/movies.dat")
    model = graphcf.fit(RatingGraph.read(train).with_items(titles))
    model.save(scratch / "model.graphcf")
    model.recommend(1)
    times = []
    for user in model.graph.users:
        start = time.perf_counter()
        model.recommend(user)
        times.append(time.perf_counter() - start)
    for name, share in (("median", 50), ("p99", 99)):
        yield [f"Top 10 with reasons, {name}", duration(np.percentile(times, share))]

    def command(*arguments: Any, runs: int = 5, **variables: str) -> str:
        line = [Path(sys.executable).with_name("graphcf"), *arguments]
        options = {"check": True, "capture_output": True, "env": os.environ | variables}
        return duration(
            min(measured(partial(subprocess.run, line, **options))[0] for _ in range(runs))
        )

    from_file = ("recommend", train, "--items", titles, "--user", "1")
    from_model = ("recommend", scratch / "model.graphcf", "--user", "1")
    yield ["`graphcf --help`", command("--help")]
    yield ["`graphcf recommend` from a saved model", command(*from_model)]
    warm = command(*from_file, runs=2)
    yield ["The same from the ratings and the catalogue, fit included", warm]
    cold = command(*from_file, runs=1, NUMBA_CACHE_DIR=str(scratch / "kernels"))
    yield ["The same on the first run, compiling included", cold]


def main() -> None:
    chosen = sys.argv[1:] or [*RACES, "latency"]
    with tempfile.TemporaryDirectory() as scratch:
        races = [RACES[name] for name in chosen if name != "latency"]
        if rows := [row for race in races for row in race_rows(race, Path(scratch))]:
            columns = ["Time, ours / peer", "Speed-up", "Added memory", "Results"]
            print(markdown_table(["Work", "Fastest peer", *columns], rows), end="\n\n")
        if "latency" in chosen:
            print(markdown_table(["The default on ml-1m", "Time"], latency_rows(Path(scratch))))


if __name__ == "__main__":
    main()
