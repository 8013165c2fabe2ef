"""The walks that anyone can paste, and the end of one that is too slow."""

import pytest
from pytest import approx

import graphcf
from tests.graphs import SAMPLE, as_edges, random_ratings
from tests.neo4j_home.database import query_file, run


@pytest.mark.parametrize(
    ("query", "method"), [("katz", graphcf.Katz), ("random_walk", graphcf.PageRank)]
)
def test_three_hops_need_no_model(store, query, method):
    graph = graphcf.RatingGraph.from_edges([(u, i, max(r, 1)) for u, i, r in SAMPLE])
    store.write(graph)
    expected = method(depth=3).fit(graph).recommend("u07", fill=False)
    for name in (query, f"simple/{query}"):
        assert [
            (row["item"], row["score"]) for row in run(store, query_file(name), user="u07")
        ] == [(result.item, approx(result.score)) for result in expected]


def test_a_published_walk_leaves_out_hidden_items(store):
    store.write(SAMPLE)
    served = store.publish(graphcf.PageRank().fit(SAMPLE), "walk")
    first, *others = served.recommend("u07", 11, fill=False)
    served.hide(first.item)
    rows = run(store, query_file("walk"), model="walk", user="u07")
    assert [(row["id"], row["score"]) for row in rows] == [
        (r.item, approx(r.score)) for r in others
    ]


def test_a_walk_past_its_time_limit_points_to_the_fast_form(store):
    graph = graphcf.RatingGraph.from_edges(as_edges(random_ratings(150, 150)))
    store.write(graph)
    served = store.publish(graphcf.PageRank(depth=9999, time_limit=0.5).fit(graph), "deep")
    with pytest.raises(TimeoutError, match=r"time_limit of 0\.5 s; fit it with links=200"):
        served.recommend(0)
