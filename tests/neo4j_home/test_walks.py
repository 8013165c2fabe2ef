"""The walks that anyone can paste, and the end of one that is too slow."""

import pytest
from pytest import approx

import graphcf
from tests.graphs import SAMPLE, as_edges, random_ratings


@pytest.mark.parametrize(
    ("query", "method"), [("katz", graphcf.Katz), ("random_walk", graphcf.PageRank)]
)
def test_three_hops_need_no_model(store, query, method):
    graph = graphcf.RatingGraph.from_edges([(u, i, max(r, 1)) for u, i, r in SAMPLE])
    store.write(graph)
    rows = store.driver.execute_query(store.schema.cypher(query), user="u07").records
    expected = method(depth=3).fit(graph).recommend("u07", fill=False)
    assert [(row["item"], row["score"]) for row in rows] == [
        (one.item, approx(one.score)) for one in expected
    ]


def test_a_walk_past_its_time_limit_points_to_the_fast_form(store):
    graph = graphcf.RatingGraph.from_edges(as_edges(random_ratings(150, 150)))
    store.write(graph)
    served = store.publish(graphcf.PageRank(depth=9999, time_limit=0.5).fit(graph), "deep")
    with pytest.raises(TimeoutError, match=r"time_limit of 0\.5 s; fit it with links=200"):
        served.recommend(0)
