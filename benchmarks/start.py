"""The CPU time of short commands and of reading a CSV file, beside the releases'. Linux only.

    python -m benchmarks.start [--rounds 3]

The versions take turns. Each figure is a median, which leaves out the round that compiles kernels.
The first release needs `pip install typer`.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from statistics import median

import pandas as pd

from benchmarks.common import ROOT, SECOND_RELEASE, data_file, markdown_table, note, unpack_release
from benchmarks.measure import duration

COMMANDS = {
    "`--help`": "--help",
    "`recommend --help`": "recommend --help",
    "One list from a small model": "recommend small.graphcf --user ada",
    "One list from the default on ml-1m": "recommend large.graphcf --user 1",
    "`info` of a small file": "info small.csv",
    "`info` of a million rows": "info large.csv",
}
READS = {"`RatingGraph.read`, small": "small.csv", "`RatingGraph.read`, a million": "large.csv"}
READ_AGAIN = """import sys, time, graphcf
graphcf.RatingGraph.read("small.csv")
start = time.process_time()
graphcf.RatingGraph.read(sys.argv[1])
print(time.process_time() - start)"""


def run(source: Path, folder: Path, *arguments: str) -> tuple[float, str]:
    """Run Python on one version, and return its CPU time and what it printed."""
    path = os.pathsep.join([str(source), os.environ.get("PYTHONPATH", "")])
    variables = os.environ | {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": ""}
    line, pipe = [sys.executable, *arguments], subprocess.PIPE
    with subprocess.Popen(
        line, cwd=folder, env=variables, stdout=pipe, stderr=subprocess.STDOUT, text=True
    ) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(arguments)} failed in {source}: {printed}")
    return usage.ru_utime + usage.ru_stime, printed


def seconds(source: Path, folder: Path, label: str) -> float:
    if label in READS:
        return float(run(source, folder, "-c", READ_AGAIN, READS[label])[1].split()[-1])
    return run(source, folder, "-m", "graphcf", *COMMANDS[label].split())[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    events = pd.read_csv(data_file("ml-1m/ordered.csv.gz")).rename(columns={"position": "time"})
    with tempfile.TemporaryDirectory() as scratch:
        sources = (
            {"First release": unpack_release(Path(scratch, "1"))} if find_spec("typer") else {}
        )
        sources["Second release"] = unpack_release(Path(scratch, "2"), SECOND_RELEASE)
        sources["This version"] = ROOT
        folders = {name: Path(scratch, name) for name in sources}
        for name, folder in folders.items():
            note(f"Fitting with: {name}")
            folder.mkdir()
            events.to_csv(folder / "large.csv", index=False)
            (folder / "small.csv").write_bytes((ROOT / "examples/ratings.csv").read_bytes())
            for size in ("small", "large"):
                fit = f"-m graphcf fit {size}.csv -o {size}.graphcf"
                run(sources[name], folder, *fit.split())
        rows = []
        for label in [*COMMANDS, *READS]:
            turns = [
                [seconds(sources[name], folders[name], label) for name in sources]
                for _ in range(rounds)
            ]
            rows.append([label, *(duration(median(times)) for times in zip(*turns, strict=True))])
            note(" | ".join(rows[-1]))
    print(markdown_table(["CPU time", *sources], rows))


if __name__ == "__main__":
    main()
