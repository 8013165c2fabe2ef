"""The default's time for a fit and for a list on dated data, beside another version of graphcf.

    python -m benchmarks.default_speed [--beside FOLDER]

FOLDER holds the other version's `graphcf` package. Each figure is the best of three runs.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import graphcf
from benchmarks.common import ROOT, markdown_table
from benchmarks.next_splits import events

SETS = ["ml-100k", "ml-latest-small", "online-retail", "amazon-beauty"]
CLOCKS = {"wall": time.perf_counter, "cpu": time.process_time}
RUNS, USERS = 3, 300


def measured(data: str, clock: Callable[[], float]) -> list[float]:
    """Seconds for a fit, and milliseconds for a list with its reasons."""
    fits, lists = [], []
    for _ in range(RUNS):
        graph = graphcf.RatingGraph.from_frame(events(data))
        start = clock()
        model = graphcf.fit(graph)
        fits.append(clock() - start)
        users = list(graph.users)[:USERS]
        model.recommend(users[0])
        start = clock()
        list(map(model.recommend, users))
        lists.append(1000 * (clock() - start) / USERS)
    return [min(fits), min(lists)]


def of_other_version(folder: Path, clock: str) -> list[list[float]]:
    """Run this benchmark in a folder where the name `graphcf` leads to the other package."""
    with TemporaryDirectory() as scratch:
        Path(scratch, "graphcf").symlink_to(folder.resolve() / "graphcf")
        Path(scratch, "benchmarks").symlink_to(ROOT / "benchmarks")
        command = [sys.executable, "-m", __spec__.name, "--json", "--clock", clock]
        return json.loads(subprocess.check_output(command, cwd=scratch))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--beside", metavar="FOLDER")
    parser.add_argument("--clock", choices=CLOCKS, default="wall")
    parser.add_argument("--json", action="store_true", help="print this version's figures alone")
    given = parser.parse_args()
    figures = {"This version": [measured(data, CLOCKS[given.clock]) for data in SETS]}
    if given.json:
        print(json.dumps(figures["This version"]))
        return
    if given.beside:
        figures["The other"] = of_other_version(Path(given.beside), given.clock)
    rows = [
        [version, *(f"{fit:.2f} s / {each:.2f} ms" for fit, each in found)]
        for version, found in figures.items()
    ]
    print(markdown_table(["A fit / a list", *SETS], rows))


if __name__ == "__main__":
    main()
