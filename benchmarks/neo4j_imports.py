"""Imports into Neo4j: that they add up, that they outlast an outage, and how long they take.

    python -m benchmarks.neo4j_imports replay     Online Retail by the month, with a kill
    python -m benchmarks.neo4j_imports outage     each kind of write through 25 s with no server
    python -m benchmarks.neo4j_imports speed [FOLDER]    MovieLens 1M, beside another checkout

It starts a server of its own, and fails if a result is wrong.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd

import graphcf
from benchmarks.common import ROOT, data_file, markdown_table, note
from tools.neo4j_server import USERNAME, Neo4jServer
from tools.proxy import COMMIT, Proxy, nth

KILLED_MONTH = 6
OUTAGE_SECONDS = 25

TIMED_IMPORT = """
import sys, time, graphcf
graph = graphcf.RatingGraph.read(sys.argv[1])
with graphcf.Neo4jStore.connect() as store:
    start = time.perf_counter()
    store.write(graph)
    print(time.perf_counter() - start)
"""


def connect(server: Neo4jServer, uri: str | None = None) -> graphcf.Neo4jStore:
    return graphcf.Neo4jStore.connect(uri or server.uri, USERNAME, server.password)


def sorted_events(graph: graphcf.RatingGraph) -> pd.DataFrame:
    events = graph.events.astype(str)
    return events[sorted(events)].sort_values(sorted(events), ignore_index=True)


def replay(server: Neo4jServer) -> str:
    file = data_file("online-retail/online_retail.csv.gz")
    lines = pd.read_csv(file, dtype=str, keep_default_na=False)
    export, rows = server.home / "month.csv", []
    with connect(server) as store:
        for number, (month, part) in enumerate(lines.groupby(lines["InvoiceDate"].str[:7])):
            note(f"Importing {month}")
            part.to_csv(export, index=False)
            if number == KILLED_MONTH:
                import_and_kill(server, store, export)
            start = time.perf_counter()
            imported = store.write(export)
            seconds = time.perf_counter() - start
            rows.append([month, f"{imported.events:,}", f"{imported.added:,}", f"{seconds:.1f}"])
        start, again = time.perf_counter(), store.write(file)
        seconds = time.perf_counter() - start
        rows.append(["All again", f"{again.events:,}", again.added, f"{seconds:.1f}"])
        back, whole = store.read(), graphcf.RatingGraph.read(file)
        assert (again.added, store.status().unfinished_imports) == (0, 0)
    assert back.to_frame().equals(whole.to_frame()), "the edges differ from one read of the file"
    assert sorted_events(back).equals(sorted_events(whole)), "the events differ"
    return markdown_table(["Import", "events", "new", "seconds"], rows)


def import_and_kill(server: Neo4jServer, store: graphcf.Neo4jStore, export: Path) -> None:
    """Kill the command as soon as some of its events are in."""
    command = [sys.executable, "-m", "graphcf", "neo4j", "import", str(export)]
    before = store.status().ratings
    with subprocess.Popen(command, env=os.environ | server.environment) as importer:
        while importer.poll() is None and store.status().ratings == before:
            time.sleep(0.01)
        importer.kill()
    assert store.status().unfinished_imports == 1, "the import was done before it could be killed"


def outage(server: Neo4jServer) -> str:
    graph = graphcf.RatingGraph.read(ROOT / "examples" / "ratings.csv")
    model = graphcf.fit(graph)
    with Proxy(server.uri) as proxy, connect(server, proxy.uri) as store:
        writes: dict[str, Callable[[], object]] = {
            "Import": lambda: store.write(graph),
            "Publish": lambda: store.publish(model, "home"),
            "Record": lambda: store.open("home").record("ada", "New film", rating=5),
            "Update": lambda: store.open("home").update(),
        }
        rows = []
        for name, write in writes.items():
            note(f"{name}: the server goes away as it commits")
            proxy.lose_reply, proxy.outage = nth(1, COMMIT), OUTAGE_SECONDS
            start = time.perf_counter()
            write()
            rows.append([name, f"{time.perf_counter() - start:.1f}"])
        status = store.status()
    assert proxy.faults == len(writes)
    assert (status.ratings, status.models[0].leftovers) == (graph.matrix.nnz + 1, 0)
    return markdown_table([f"Through an outage of {OUTAGE_SECONDS} s", "seconds"], rows)


def speed(server: Neo4jServer, *others: str) -> str:
    def timed(checkout: str) -> float:
        with connect(server) as store, store.driver.session() as session:
            session.run("MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 50 ROWS")
        command = [sys.executable, "-c", TIMED_IMPORT, str(data_file("ml-1m/train.csv.gz"))]
        environment = os.environ | server.environment | {"PYTHONPATH": checkout}
        return float(subprocess.check_output(command, cwd=checkout, env=environment))

    note("Warming up")
    timed(str(ROOT))
    rows = [[checkout, f"{timed(checkout):.1f}"] for checkout in (*others, str(ROOT))]
    return markdown_table(["First import of 800,167 ratings", "seconds"], rows)


def main(name: str = "replay", *arguments: str) -> None:
    runs: dict[str, Callable[..., str]] = {"replay": replay, "outage": outage, "speed": speed}
    with tempfile.TemporaryDirectory() as home, Neo4jServer(Path(home)) as server:
        print(runs[name](server, *arguments))


if __name__ == "__main__":
    main(*sys.argv[1:])
