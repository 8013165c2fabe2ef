"""How long it takes to import MovieLens 1M into an empty database, and to read it back.

    python -m benchmarks.neo4j_imports

It starts a server of its own, and fails if the graph comes back changed.
"""

import time

import graphcf
from benchmarks.common import data_file, markdown_table, note
from benchmarks.neo4j_server import run

EMPTY = "MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 50 ROWS"


def compare(store: graphcf.Neo4jStore) -> str:
    graph = graphcf.RatingGraph.read(data_file("ml-1m/train.csv.gz"))
    note("Warming up")
    store.write(graph)
    with store.driver.session() as session:
        session.run(EMPTY).consume()
    start = time.perf_counter()
    store.write(graph)
    written = time.perf_counter()
    back = store.read()
    rows = [["Import", f"{written - start:.1f}"], ["Read", f"{time.perf_counter() - written:.1f}"]]
    assert back.to_frame().equals(graph.to_frame()), "the graph has changed"
    return markdown_table([f"{len(graph.history):,} ratings", "seconds"], rows)


if __name__ == "__main__":
    run(compare)
