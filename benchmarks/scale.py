"""Time and private memory of each command as the events grow: the table of docs/scale.md.

python -m benchmarks.scale [EVENTS] [--memory 4G] [--method NAME] [--steps fit,add] [--workers 2]

There is a user for every ten events. A command that takes more private memory than it was given is
killed. The present folder, or --folder, needs about 500 bytes an event. Linux only.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np

import graphcf
from benchmarks.common import markdown_table, note
from benchmarks.measure import alone, duration, private_bytes, size
from benchmarks.synthetic import write_events
from graphcf.memory import VARIABLE, in_bytes

ITEMS = 200_000
STEPS = {
    "fit": ("The first night", "fit events.parquet -o shop.graphcf"),
    "record": ("The first live event", "record shop.graphcf --user newcomer --item 5"),
    "list": ("One list, by a command", "recommend shop.graphcf --user 5"),
    "refit": ("The second night", "fit both -o shop.graphcf"),
    "add": ("Adding a day", "fit next.parquet -o shop.graphcf --add"),
    "update": ("`update`", "update shop.graphcf"),
    "forget": ("`forget`", "forget shop.graphcf --user 7"),
    "all": ("Top 10 for all", "recommend shop.graphcf --all -o lists.parquet"),
    "evaluate": ("`evaluate`", "evaluate events.parquet"),
}


def millions(text: str) -> int:
    return int(float(text.removesuffix("M")) * 1e6)


def capped(command: list[str], folder: Path, memory: str, workers: list[int]) -> list[str]:
    """Run a command. Return its time, CPU time and private memory, and that of any workers."""
    start, peak, workers_peak = time.perf_counter(), 0, 0
    line = [sys.executable, "-m", "graphcf", *command]
    with subprocess.Popen(line, cwd=folder, stdout=subprocess.DEVNULL) as process:
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            if (peak := max(peak, private_bytes(process.pid))) > in_bytes(memory):
                process.kill()
            workers_peak = max([workers_peak, *map(private_bytes, workers)])
            time.sleep(0.02)
    _, status, usage = ended
    failure = "" if not status else ", killed" if peak > in_bytes(memory) else ", failed"
    seconds = (time.perf_counter() - start, usage.ru_utime + usage.ru_stime)
    others = f"; a worker {size(workers_peak)}" if workers else ""
    return [*map(duration, seconds), size(peak) + failure + others]


def start_cluster(stack: ExitStack, workers: int) -> tuple[list[str], list[int]]:
    """Return the option that names the cluster, and its workers' processes."""
    from distributed import Client, LocalCluster

    addresses = dict.fromkeys(["dashboard_address", "worker_dashboard_address"], "127.0.0.1:0")
    settings = {"threads_per_worker": 1, "memory_limit": 0, "host": "127.0.0.1", **addresses}
    cluster = stack.enter_context(LocalCluster(n_workers=workers, **settings))
    with Client(cluster) as client:
        return ["--scheduler", cluster.scheduler_address], [*client.run(os.getpid).values()]


def served(path: Path, users: int) -> tuple[float, list[float], int]:
    """As a server's worker: the seconds until its first list, those of each list, its memory."""
    start = time.perf_counter()
    model = graphcf.load(path, mapped=True)
    model.recommend(1)
    ready, times = time.perf_counter() - start, []
    for user in np.random.default_rng(0).integers(8, users, 20_000).tolist():
        start = time.perf_counter()
        model.recommend(user)
        times.append(time.perf_counter() - start)
    return ready, times, private_bytes(os.getpid())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("events", nargs="?", default="5M", type=millions, help="such as 100M")
    parser.add_argument("--memory", default="4G")
    parser.add_argument("--method")
    parser.add_argument("--items", type=int, default=ITEMS)
    parser.add_argument("--steps", default=",".join(STEPS))
    parser.add_argument("--folder", default=".", help="on a disk")
    parser.add_argument("--workers", type=int, help="fit on so many Dask workers, on loopback")
    given = parser.parse_args()
    events, rows = given.events, []
    users, method = events // 10, ["--method", given.method] if given.method else []
    with tempfile.TemporaryDirectory(dir=given.folder) as scratch, ExitStack() as stack:
        folder = Path(scratch).resolve()
        alone(write_events, folder / "events.parquet", users, given.items, events)
        for name, day in (("day", 365), ("next", 366)):  # with some new users
            arguments = (users + users // 100, given.items, events // 365, range(day, day + 1))
            alone(write_events, folder / f"{name}.parquet", *arguments)
        (folder / "both").mkdir()
        for name in ("events.parquet", "day.parquet"):
            (folder / "both" / name).hardlink_to(folder / name)
        os.environ |= {VARIABLE: given.memory, "TMPDIR": str(folder)}
        scheduler, workers = start_cluster(stack, given.workers) if given.workers else ([], [])
        for step in given.steps.split(","):
            label, line = STEPS[step]
            command = line.split() + (method if step in ("fit", "evaluate") else [])
            command += scheduler if step in ("fit", "refit", "add", "all") else []
            if step == "list":  # the first compiles the kernels for a model of this size
                capped(command, folder, given.memory, workers)
            rows.append([label, *capped(command, folder, given.memory, workers)])
            note(" | ".join(rows[-1]))
        print(markdown_table([f"{events:,} events", "Time", "CPU", "Private memory"], rows))
        if "record" in given.steps:  # it writes the snapshot, which a server's workers map
            model = folder / "shop.graphcf"
            ready, times, private = alone(served, model, users)
            # The early ones also wait for the disk, unless the system has the file in its cache.
            early, late = (duration(np.median(part)) for part in (times[:2000], times[-2000:]))
            print(
                f"\nThe model file has {size(model.stat().st_size)}. A worker gives its first list "
                f"after {duration(ready)}, and holds {size(private)}. Of 20,000 lists, the first "
                f"2,000 take {early} at the median, and the last 2,000 take {late}."
            )


if __name__ == "__main__":
    main()
