"""The time and the memory to read files with one row for each pair, beside the first release.

python -m benchmarks.reading [--ratings 3000000]

Each read runs in a fresh process, and the best of three counts.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from benchmarks.common import ROOT, unpack_release
from benchmarks.measure import duration, size
from benchmarks.synthetic import write_ratings

READ = """
import json, re, sys, time
import pandas, pyarrow.compute
from graphcf import RatingGraph
start = time.process_time()
edges = RatingGraph.read(sys.argv[1]).matrix.nnz
peak = int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1]) * 1024
print(json.dumps([time.process_time() - start, peak, edges]))
"""


def write_files(folder: Path, ratings: int) -> dict[str, Path]:
    parquet = write_ratings(folder / "ratings.parquet", ratings // 100, 20_000, ratings)
    table = pyarrow.parquet.read_table(parquet)
    seconds = pa.array(np.random.default_rng(0).integers(10**9, 17 * 10**8, len(table)))
    files = {
        "CSV": (table, True),
        "CSV with seconds and no header": (table.append_column("time", seconds), False),
        "CSV with dates": (table.append_column("date", seconds.cast(pa.timestamp("s"))), True),
    }
    paths = {"Parquet": parquet}
    for name, (rows, has_header) in files.items():
        paths[name] = folder / f"{len(paths)}.csv"
        options = pyarrow.csv.WriteOptions(include_header=has_header)
        pyarrow.csv.write_csv(rows, paths[name], options)
    return paths


def read(source: Path, path: Path) -> tuple[float, int, int]:
    """The processor time, the peak memory and the number of edges."""
    command = [sys.executable, "-c", READ, str(path)]
    runs = [json.loads(subprocess.check_output(command, cwd=source)) for _ in range(3)]
    seconds, peak, edges = map(min, zip(*runs, strict=True))
    return seconds, peak, edges


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ratings", type=int, default=3_000_000)
    ratings = parser.parse_args().ratings
    with TemporaryDirectory() as name:
        folder = Path(name)
        release = unpack_release(folder / "release")
        print("| File | Processor time | The first release's | Peak memory | The first release's |")
        print("| --- | ---: | ---: | ---: | ---: |")
        for kind, path in write_files(folder, ratings).items():
            (now, peak, edges), (then, old_peak, old_edges) = read(ROOT, path), read(release, path)
            if edges != old_edges:
                raise SystemExit(f"{kind}: {edges:,} edges, and the release has {old_edges:,}")
            cells = [kind, duration(now), duration(then), size(peak), size(old_peak)]
            print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
