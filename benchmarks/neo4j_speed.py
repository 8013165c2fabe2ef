"""Importing MovieLens 1M into Neo4j and serving from it, beside the usual hand-written Cypher.

    python -m benchmarks.neo4j_speed

It starts a server of its own; GRAPHCF_NEO4J_VERSION chooses the release.
"""

import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

import graphcf
from benchmarks.common import data_file, markdown_table, note
from graphcf.types import Floats, Id
from tools.neo4j_server import USERNAME, VERSION, Neo4jServer

USERS = 300
WARM_UP_ROWS = 100_000

MERGE = """
UNWIND $rows AS row
MERGE (user:PlainUser {id: row.user}) MERGE (item:PlainItem {id: row.item})
MERGE (user)-[rated:PLAIN_RATED]->(item) SET rated.rating = row.rating
"""

# At its best: seen items are dropped after counting, not path by path. It gives no reasons.
THREE_HOPS = """
MATCH (user:User {userId: $user})-[:RATED]->()<-[:RATED]-()-[:RATED]->(item)
WITH user, item, count(*) AS paths WHERE NOT EXISTS { (user)-[:RATED]->(item) }
RETURN item.itemId, paths ORDER BY paths DESC LIMIT 10
"""


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def milliseconds(ask: Callable[[Id], object], users: Sequence[Id]) -> Floats:
    return np.array([1000 * seconds(ask, user) for user in users])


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


def serving(store: graphcf.Neo4jStore, graph: graphcf.RatingGraph) -> str:
    rng = np.random.default_rng(0)
    warm_up, users = (graph.users.at(part) for part in rng.choice(len(graph.users), (2, USERS)))
    # The three-hop query takes seconds, so it gets only the users at the quartiles of activity.
    by_activity = np.argsort(graph.rows.lengths)
    quartiles = graph.users.at(by_activity[len(by_activity) * np.arange(1, 4) // 4])

    def three_hops(user: Id) -> object:
        return store.driver.execute_query(THREE_HOPS, user=user)

    note("Asking the three-hop query")
    three_hops(graph.users[by_activity[0]])
    theirs = milliseconds(three_hops, quartiles).mean()
    rows = [["Three hops, no reasons", None, None, f"{theirs:,.0f}", "1"]]

    stages = {
        "the default model": {"home": graphcf.fit(graph)},
        "with two more models published": {
            "items": graphcf.ItemKNN().fit(graph),
            "users": graphcf.UserKNN().fit(graph),
        },
    }
    for stage, models in stages.items():
        for name, model in models.items():
            note(f"Published {name} in {seconds(store.publish, model, name):.0f} s")
        recommend = store.open("home").recommend
        milliseconds(recommend, warm_up)
        median, slowest = np.percentile(milliseconds(recommend, users), [50, 99])
        ours = milliseconds(recommend, quartiles * 10).mean()
        figures = [f"{figure:,.0f}" for figure in (median, slowest, ours, theirs / ours)]
        rows.append([f"`recommend` with reasons, {stage}", *figures])
    headings = ["Top 10", "median ms", "p99 ms", "mean ms, quartile users", "times as fast"]
    return markdown_table(headings, rows)


def main() -> None:
    parts = [pd.read_csv(data_file(f"ml-1m/{part}.csv.gz")) for part in ("train", "test")]
    graph = graphcf.RatingGraph.from_frame(pd.concat(parts))
    with (
        tempfile.TemporaryDirectory() as home,
        Neo4jServer(Path(home)) as server,
        graphcf.Neo4jStore.connect(server.uri, USERNAME, server.password) as store,
    ):
        print(f"Neo4j {VERSION}\n\n{importing(store, graph)}\n", flush=True)
        print(serving(store, graph))


if __name__ == "__main__":
    main()
