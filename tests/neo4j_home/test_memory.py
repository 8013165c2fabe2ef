"""Neo4j charges a query for a list again with each row or group that holds it."""

import pytest

import graphcf
from tests.graphs import as_edges, random_ratings
from tests.neo4j_home.test_queries import with_request

MEGABYTE = 10**6


@pytest.mark.parametrize(
    ("method", "query"), [(graphcf.ItemKNN(links=60), "recommend"), (graphcf.PageRank(), "walk")]
)
def test_a_long_history_and_a_long_filter_take_little_memory(store, method, query):
    ratings = as_edges(random_ratings(100, 1500, density=0.1))
    graph = graphcf.RatingGraph.from_edges(ratings + [(0, item, 5) for item in range(1000)])
    store.write(graph)
    store.publish(method.fit(graph), "home")
    request = {"edges": True} if query == "walk" else {"reasons": 5, "among": list(range(1500))}
    rows, summary, _ = store.driver.execute_query(
        "PROFILE " + with_request(query), model="home", user=0, request=request | {"n": 10}
    )
    assert len(rows) == 10
    assert summary.profile["args"]["GlobalMemory"] < 30 * MEGABYTE
