"""What a block costs on a Dask cluster, and what a worker holds.

python -m benchmarks.cluster
"""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from distributed import Client, LocalCluster, get_task_stream

import graphcf
from benchmarks.common import markdown_table
from benchmarks.measure import duration, forget_peak, measured, peak_bytes, size
from benchmarks.synthetic import write_ratings

LOOPBACK = "127.0.0.1:0"


def row(name: str, work: Callable[[], Any], client: Client) -> list[Any]:
    alone = measured(work).seconds
    client.run(forget_peak)
    with graphcf.cluster(client), get_task_stream(client) as stream:
        together = measured(work).seconds
    runs = [run for task in stream.data for run in task["startstops"] if run["action"] == "compute"]
    block = np.mean([run["stop"] - run["start"] for run in runs])
    peak = max(client.run(peak_bytes).values())
    return [name, duration(alone), duration(together), len(runs), duration(block), size(peak)]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        path = write_ratings(Path(scratch) / "ratings.parquet", 64_000, 30_000, 10_000_000)
        graph = graphcf.RatingGraph.read(path)
    small = graph.subgraph(graph.rows.owners() < 2000)
    addresses = {"dashboard_address": LOOPBACK, "worker_dashboard_address": LOOPBACK}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", **addresses) as workers,
        Client(workers) as client,
    ):
        with graphcf.cluster(client):  # so that every worker has its kernels
            graphcf.fit(small).recommend_all()
        model = graphcf.ItemKNN().fit(graph)
        works = {
            "`item-knn` fit": lambda: graphcf.ItemKNN().fit(graph),
            "Top 10 for all": model.recommend_all,
            "`ridge` fit": lambda: graphcf.fit(graph),
        }
        rows = [row(name, work, client) for name, work in works.items()]
    headings = ["10M ratings", "Two threads", "Two workers", "Blocks", "Each", "A worker's peak"]
    print(markdown_table(headings, rows))


if __name__ == "__main__":
    main()
