"""The printed query on MovieLens 1M in order of time, beside that of the last release.

    python -m benchmarks.neo4j_speed

Each version imports, fits and publishes on a server of its own, and the two are asked in turn.
GRAPHCF_NEO4J_VERSION chooses the server. It fails if a list differs from the one in memory.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import neo4j
import numpy as np

import graphcf
from benchmarks.common import ROOT, SECOND_RELEASE, data_file, markdown_table, note, unpack_release
from tools.neo4j_server import USERNAME, VERSION, Neo4jServer

DATA = "ml-1m/ordered.csv.gz"
WARM_UP, USERS = 1200, 1000

_PUBLISH = """
import sys, graphcf
model = graphcf.fit(sys.argv[1])
model.save(sys.argv[2])
with graphcf.Neo4jStore.connect() as store:
    store.write(model.graph)
    print(store.publish(model, "home").cypher("recommend"))
"""


def publish_default(stack: ExitStack, code: Path, folder: Path) -> tuple[Neo4jServer, str]:
    """Return a new server where this code has published its default, and the query it prints."""
    server = stack.enter_context(Neo4jServer(folder))
    command = [sys.executable, "-c", _PUBLISH, data_file(DATA).resolve(), folder / "home.graphcf"]
    variables = {name: value for name, value in os.environ.items() if "NEO4J_" not in name}
    variables |= server.environment | {"PYTHONPATH": str(code)}
    return server, subprocess.check_output(command, cwd=code, env=variables, text=True)


def main() -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        release = unpack_release(folder / "release", SECOND_RELEASE)
        asked = {}
        for name, code in {"Last release": release, "This version": ROOT}.items():
            note(f"{name}: publishing")
            server, query = publish_default(stack, code, folder / name)
            driver = neo4j.GraphDatabase.driver(
                server.uri, auth=(USERNAME, server.password), telemetry_disabled=True
            )
            session = stack.enter_context(driver).session(notifications_min_severity="OFF")
            asked[name] = stack.enter_context(session), query

        note("Asking")
        model = graphcf.load(folder / "This version" / "home.graphcf")
        users = np.random.default_rng(0).permutation(model.graph.users.array)[: WARM_UP + USERS]
        times: dict[str, list[float]] = {name: [] for name in asked}
        lists = {}
        for user in users.tolist():
            for name, (session, query) in asked.items():
                start = time.perf_counter()
                rows = list(session.run(query, model="home", user=user))
                times[name].append(1000 * (time.perf_counter() - start))
            lists[user] = [row["item"] for row in rows]
        differing = sum(
            items != [result.item for result in model.recommend(user, reasons=0)]
            for user, items in lists.items()
        )

    figures = {name: np.percentile(own[WARM_UP:], [50, 99]) for name, own in times.items()}
    table = [
        [name, *(f"{figure:.1f}" for figure in (*own, *figures["Last release"] / own))]
        for name, own in figures.items()
    ]
    headings = ["median ms", "p99 ms", "times as fast, median", "at p99"]
    print(markdown_table([f"Neo4j {VERSION}, {USERS:,} users", *headings], table))
    print(f"\n{differing} of {len(lists):,} lists differ from those in memory.")
    sys.exit(1 if differing else 0)


if __name__ == "__main__":
    main()
