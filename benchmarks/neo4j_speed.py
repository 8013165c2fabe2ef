"""Serving MovieLens 1M from Neo4j, beside the first release on the same server in the same run.

    python -m benchmarks.neo4j_speed [--import]

It starts a server of its own; GRAPHCF_NEO4J_VERSION chooses which. With --import it times the
import beside the usual hand-written Cypher, and nothing else.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import graphcf
from benchmarks.common import ROOT, data_file, markdown_table, note, unpack_release
from tools.neo4j_server import USERNAME, VERSION, Neo4jServer

USERS = 200
WARM_UP_ROWS = 100_000

MERGE = """
UNWIND $rows AS row
MERGE (user:PlainUser {id: row.user}) MERGE (item:PlainItem {id: row.item})
MERGE (user)-[rated:PLAIN_RATED]->(item) SET rated.rating = row.rating
"""

# Both versions run this, each from its own source. It prints seconds: the first call's, then all.
MEASURE = """
import json, sys, time
import graphcf

name, data, (warm_up, users) = sys.argv[1], sys.argv[2], json.load(sys.stdin)
store = graphcf.Neo4jStore.connect()
served = store.publish(graphcf.fit(data), name)
session = store.driver.session(notifications_min_severity="OFF")
queries = {"recommend.cypher": store.schema.cypher("recommend")}
if hasattr(served, "cypher"):
    queries["the short query"] = served.cypher("recommend")
ways = {"recommend in Python": served.recommend} | {
    way: lambda user, query=query: list(session.run(query, model=name, user=user))
    for way, query in queries.items()
}

def seconds(ask, user):
    start = time.perf_counter()
    ask(user)
    return time.perf_counter() - start

times = {}
for way, ask in ways.items():
    session.run("CALL db.clearQueryCaches()").consume()
    first, *_ = [seconds(ask, user) for user in warm_up]
    times[way] = [first, *(seconds(ask, user) for user in users)]
print(json.dumps(times))
"""


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def merge_maps(store: graphcf.Neo4jStore, ratings: pd.DataFrame) -> None:
    for label in ("PlainUser", "PlainItem"):
        unique = f"CREATE CONSTRAINT IF NOT EXISTS FOR (n:{label}) REQUIRE n.id IS UNIQUE"
        store.driver.execute_query(unique)
    rows = ratings.to_dict("records")
    for start in range(0, len(rows), 10_000):
        store.driver.execute_query(MERGE, rows=rows[start : start + 10_000])


def importing(store: graphcf.Neo4jStore, graph: graphcf.RatingGraph) -> str:
    ratings = graph.to_frame()
    note("Warming up")
    merge_maps(store, ratings[:WARM_UP_ROWS])
    store.write(ratings[:WARM_UP_ROWS])
    with store.driver.session() as session:
        session.run("MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 50 ROWS").consume()
    note("Importing")
    ours, theirs = seconds(store.write, graph), seconds(merge_maps, store, ratings)
    return markdown_table(
        [f"Import of {len(ratings):,} ratings", "seconds", "relative"],
        [
            ["`store.write`", f"{ours:.1f}", "1.0"],
            ["`UNWIND … MERGE` of 10,000 maps at a time", f"{theirs:.1f}", f"{theirs / ours:.1f}"],
        ],
    )


def serving(server: Neo4jServer, graph: graphcf.RatingGraph, data: Path, release: Path) -> str:
    chosen = np.random.default_rng(0).choice(len(graph.users), (2, USERS), replace=False)
    users = json.dumps([graph.users.at(part) for part in chosen])
    figures = {}
    for version, source in {"First release": release, "This version": ROOT}.items():
        note(f"{version}: publishing and asking")
        printed = subprocess.check_output(
            [sys.executable, "-c", MEASURE, version, data],
            input=users,
            cwd=source,
            env=os.environ | server.environment,
            text=True,
        )
        for way, (first, *times) in json.loads(printed).items():
            figures[version, way] = 1000 * np.array([*np.percentile(times, [50, 99]), first])

    rows = []
    for (version, way), own in figures.items():
        before = figures["First release", way if "Python" in way else "recommend.cypher"]
        ratios = [f"{ratio:.1f}" for ratio in (before / own)[:2]]
        rows.append([f"{version}, {way}", *(f"{figure:,.0f}" for figure in own), *ratios])
    headings = ["median ms", "p99 ms", "first call ms", "times as fast, median", "at p99"]
    return markdown_table([f"Top 10 with reasons, {USERS} users", *headings], rows)


def main() -> None:
    data = data_file("ml-1m/train.csv.gz")
    graph = graphcf.RatingGraph.read(data)
    with (
        tempfile.TemporaryDirectory() as home,
        tempfile.TemporaryDirectory() as release,
        Neo4jServer(Path(home)) as server,
        graphcf.Neo4jStore.connect(server.uri, USERNAME, server.password) as store,
    ):
        print(f"Neo4j {VERSION}\n", flush=True)
        if "--import" in sys.argv:
            print(importing(store, graph))
            return
        note(f"Imported in {seconds(store.write, graph):.0f} s")
        print(serving(server, graph, data, unpack_release(Path(release))))


if __name__ == "__main__":
    main()
