"""What pruning a walk to item links costs in accuracy, and saves in time: for docs/speed.md.

    python -m benchmarks.walks

It starts a Neo4j server of its own.
"""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import graphcf
from benchmarks.common import data_file, markdown_table
from benchmarks.measure import duration
from tools.neo4j_server import USERNAME, Neo4jServer

WARM_UP, USERS = 3, 9


def parts(name: str) -> list[graphcf.RatingGraph]:
    return [graphcf.RatingGraph.read(data_file(f"{name}/{p}.csv.gz")) for p in ("train", "test")]


def latency(model: graphcf.Recommender, users: list) -> str:
    """The median for a top 10 with reasons."""
    times = []
    for user in users:
        start = time.perf_counter()
        model.recommend(user)
        times.append(time.perf_counter() - start)
    return duration(float(np.median(times[WARM_UP:])))


def walk_rows(store: graphcf.Neo4jStore) -> Iterator[list[str]]:
    train, test = parts("ml-latest-small")
    users = train.users.at(np.random.default_rng(0).choice(len(train.users), WARM_UP + USERS))
    store.write(train)
    for method in (graphcf.PageRank(), graphcf.PageRank(links=200)):
        ndcg = graphcf.evaluate(method, train, test, criteria="accuracy")[0].ndcg
        model = method.fit(train)
        homes = (model, store.publish(model, "walk"))
        yield [f"`{method!r}`", f"{ndcg:.4f}", *(latency(home, users) for home in homes)]


def walks() -> str:
    with (
        tempfile.TemporaryDirectory() as home,
        Neo4jServer(Path(home)) as server,
        graphcf.Neo4jStore.connect(server.uri, USERNAME, server.password) as store,
    ):
        return markdown_table(["ml-latest-small", "NDCG@20", "Memory", "Neo4j"], walk_rows(store))


if __name__ == "__main__":
    print(walks())
