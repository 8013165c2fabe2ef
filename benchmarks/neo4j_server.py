"""A server of their own for the benchmarks of Neo4j."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import graphcf
from tools.neo4j_server import USERNAME, Neo4jServer


def run(benchmark: Callable[[graphcf.Neo4jStore], str]) -> None:
    """Print what a benchmark finds on an empty database."""
    with (
        tempfile.TemporaryDirectory() as home,
        Neo4jServer(Path(home)) as server,
        graphcf.Neo4jStore.connect(server.uri, USERNAME, server.password) as store,
    ):
        print(benchmark(store))
