"""What the benchmarks share: where the data is, and how results are printed."""

import os
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("GRAPHCF_DATA", ROOT.parent / "shared" / "data"))


def data_file(name: str) -> Path:
    """Such as "ml-1m/train.csv.gz". Ends the run if the file is not there."""
    if not (DATA / name).exists():
        sys.exit(f"{name} is not in {DATA}; set GRAPHCF_DATA to the folder that holds it")
    return DATA / name


def run_graphcf(*arguments: object) -> None:
    command = [sys.executable, "-m", "graphcf", *map(str, arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def markdown_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """The first column is aligned left, the others right. None is an empty cell."""
    lines = [headings, ["---", *["---:"] * (len(headings) - 1)], *rows]
    cells = (("" if cell is None else str(cell) for cell in line) for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def note(text: str) -> None:
    """Progress goes to stderr, so that stdout holds the tables alone."""
    print(text, file=sys.stderr, flush=True)
