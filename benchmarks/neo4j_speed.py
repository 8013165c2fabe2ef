"""The printed query on MovieLens 1M in order of time.

    python -m benchmarks.neo4j_speed

It starts a server of its own, which GRAPHCF_NEO4J_VERSION chooses, and fails if a list differs from
the one in memory.
"""

import time

import numpy as np

import graphcf
from benchmarks.common import data_file, markdown_table, note
from benchmarks.neo4j_server import run
from tools.neo4j_server import VERSION

WARM_UP, USERS = 1200, 1000


def compare(store: graphcf.Neo4jStore) -> str:
    note("Publishing")
    model = graphcf.fit(data_file("ml-1m/ordered.csv.gz"))
    store.write(model.graph)
    query = store.publish(model, "home").cypher("recommend")
    note("Asking")
    users = np.random.default_rng(0).permutation(model.graph.users.array)[: WARM_UP + USERS]
    times, lists = [], {}
    with store.driver.session(notifications_min_severity="OFF") as session:
        for user in users.tolist():
            start = time.perf_counter()
            rows = list(session.run(query, model="home", user=user))
            times.append(1000 * (time.perf_counter() - start))
            lists[user] = [row["item"] for row in rows]
    for user, items in lists.items():
        expected = [result.item for result in model.recommend(user, reasons=0)]
        assert items == expected, f"the list of user {user} differs from the one in memory"
    figures = [f"{figure:.1f}" for figure in np.percentile(times[WARM_UP:], [50, 99])]
    return markdown_table(
        [f"Neo4j {VERSION}", "median ms", "p99 ms"], [[f"{USERS:,} users", *figures]]
    )


if __name__ == "__main__":
    run(compare)
