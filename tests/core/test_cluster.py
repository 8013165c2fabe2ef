"""A real Dask cluster of separate processes, on loopback."""

import os
import signal
import time
from collections import Counter
from contextlib import contextmanager, nullcontext
from pathlib import Path

import numpy as np
import pytest
from distributed import Client, LocalCluster

import graphcf
from benchmarks.synthetic import write_events
from graphcf import memory, progress
from graphcf.cli import main
from graphcf.parallel.blocks import map_blocks
from tests.graphs import as_edges, random_ratings

LOOPBACK = "127.0.0.1:0"
GRAPH = graphcf.RatingGraph.from_edges(as_edges(random_ratings(700, 600, density=0.05)))


@pytest.fixture(scope="module")
def client():
    addresses = {"dashboard_address": LOOPBACK, "worker_dashboard_address": LOOPBACK}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", **addresses) as workers,
        Client(workers) as client,
    ):
        yield client


def blocks_run(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


@pytest.mark.parametrize(
    "method", [graphcf.Ridge(), graphcf.ItemKNN(), graphcf.UserKNN(task="rating")], ids=repr
)
def test_a_cluster_gives_one_machines_result(client, method, monkeypatch):
    monkeypatch.setattr(
        "graphcf.methods.solvers.local_regression.FEWEST_CELLS", 500_000
    )  # so, several batches
    alone, counts = method.fit(GRAPH), [blocks_run(client)]
    with graphcf.cluster(client):
        together = method.fit(GRAPH)
        counts.append(blocks_run(client))
        lists = together.recommend_all()
        counts.append(blocks_run(client))
    assert counts[0] < counts[1] < counts[2]
    assert (together.shape.links.matrix != alone.shape.links.matrix).nnz == 0
    assert lists.equals(alone.recommend_all())


def test_workers_fold_and_fit_their_partitions_to_one_machines_model(client, tmp_path, monkeypatch):
    monkeypatch.setattr("graphcf.methods.learning.evidence.BLOCK", 4000)
    events, ran = write_events(tmp_path / "events.parquet", 300, 150, 4000), Counter()

    @contextmanager
    def count_blocks(label, total):
        before = blocks_run(client)
        yield lambda done: None
        ran[label] += blocks_run(client) - before

    alone = graphcf.fit(events)
    with graphcf.cluster(client), progress.shown_on(count_blocks):
        together = graphcf.refit(events, tmp_path / "shop.graphcf", memory="2M")
    assert alone.shape.learned
    assert ran["Folding"] == ran["Ordering events"] >= 4
    assert ran["Weighing links"] > 1
    assert together.about.parameters == alone.about.parameters
    assert together.recommend_all().equals(alone.recommend_all())


def test_no_worker_is_sent_more_than_the_memory(client, monkeypatch):
    monkeypatch.setattr("graphcf.parallel.cluster.shared", lambda *_: nullcontext())
    monkeypatch.setattr(memory, "SMALLEST_PROCESS", 0)
    numbers, refusal = np.arange(10**6), pytest.raises(graphcf.GraphcfError, match="can read")
    with memory.limited("4M"), graphcf.cluster(client), refusal:
        list(map_blocks(lambda start, stop: numbers[start:stop], 1000, "Slicing", portable=True))


def test_the_command_line_takes_a_scheduler(client, tmp_path):
    GRAPH.to_frame().to_csv(tmp_path / "ratings.csv", index=False)
    before, source = blocks_run(client), str(tmp_path / "ratings.csv")
    address = ["--scheduler", client.scheduler.address]
    assert main(["fit", source, "-o", str(tmp_path / "home.graphcf"), *address]) == 0
    assert blocks_run(client) > before


def test_workers_map_a_large_graph_from_the_shared_folder(client, tmp_path):
    (abandoned := tmp_path / ".graphcf-work-killed").write_text("of a fit that was killed")
    mapped = []

    def look(done):
        mapped.extend(client.run(lambda: Path("/proc/self/maps").read_text()).values())

    alone = graphcf.ItemKNN().fit(GRAPH)
    with (
        memory.limited("4M", beside=tmp_path / "model.graphcf"),
        graphcf.cluster(client),
        progress.shown_on(lambda *_: nullcontext(look)),
    ):
        together = graphcf.ItemKNN().fit(GRAPH.to_frame()[["user", "item", "rating"]])
    assert any(f"{tmp_path}/.graphcf-work-" in maps for maps in mapped)
    assert (together.shape.links.matrix != alone.shape.links.matrix).nnz == 0
    assert not abandoned.exists()
    assert not list(tmp_path.iterdir())


def test_workers_with_another_version_are_refused(client, monkeypatch):
    monkeypatch.setattr(client, "run", lambda *_, **__: {"tcp://127.0.0.1:1": "0.1.0"})
    with pytest.raises(graphcf.GraphcfError, match=r"has graphcf 0\.1\.0"), graphcf.cluster(client):
        pass


def test_a_worker_may_die_midway(client):
    victims = list(client.run(os.getpid).values())[:1]

    @contextmanager
    def kill_after_a_block(label, total):
        yield lambda done: victims and os.kill(victims.pop(), signal.SIGKILL)

    with graphcf.cluster(client), progress.shown_on(kill_after_a_block):
        survived = graphcf.ItemKNN().fit(GRAPH)
    assert not victims
    assert (survived.shape.links.matrix != graphcf.ItemKNN().fit(GRAPH).shape.links.matrix).nnz == 0


def test_the_last_holder_of_the_work_may_die(client):
    """While a fit idles, Dask's memory manager leaves the work on one worker alone."""
    client.wait_for_workers(2)
    killed = []

    def holders():
        return next(who for key, who in client.who_has().items() if key.startswith("_Parcel"))

    def kill_the_last_holder(done):
        while not killed and len(holders()) > 1:
            client.amm.run_once()
            time.sleep(0.05)
        if not killed:
            killed.extend(client.run(os.getpid, workers=holders()).values())
            os.kill(killed[0], signal.SIGKILL)

    assert client.amm.running()
    with graphcf.cluster(client), progress.shown_on(lambda *_: nullcontext(kill_the_last_holder)):
        blocks = list(map_blocks(range, 1000, "Counting", portable=True))
    assert killed
    assert [number for block in blocks for number in block] == list(range(1000))


def test_work_that_kills_its_workers_is_one_line(client, monkeypatch):
    client.wait_for_workers(1)
    monkeypatch.setattr(client.cluster.scheduler, "allowed_failures", 0)
    with pytest.raises(graphcf.GraphcfError, match="keep dying"), graphcf.cluster(client):
        list(map_blocks(lambda start, _: start or os._exit(1), 64, "Dying", portable=True))
