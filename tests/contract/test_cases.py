"""Small inputs on which recommenders are known to go wrong."""

import math
from functools import cache

import pytest

import graphcf
from tests.contract.checks import assert_same, items_of
from tests.graphs import edges


@cache
def graph(text, scale=None):
    """One object for all entries, so that Neo4j is filled once."""
    return graphcf.RatingGraph.from_edges(edges(text), scale=scale)


INTEGER_IDS = graphcf.RatingGraph.from_edges([(7, 10, 5), (8, 10, 5), (8, 11, 1)])


def test_zero_is_a_rating(entry, serve):
    model = serve(entry.fit(graph("a{x=0,y=0} b{x=4,z=2}", scale=(0, 5))))
    assert items_of(model.recommend("a")) == ["z"]
    assert "you liked" not in str(model.explain("a", "z"))


def test_an_id_may_be_asked_for_as_text(entry, serve):
    model = serve(entry.fit(INTEGER_IDS))
    assert items_of(model.recommend("7")) == [11]
    assert_same(model.recommend("7"), model.recommend(7))
    assert_same(model.explain("7", "11"), model.explain(7, 11))


def test_constant_and_missing_ratings_give_no_nan(entry, serve):
    model = serve(entry.fit(graph("a{v=2.3,w=2.3,x=2.3} b{v=1,w=3,x=5,y=4} c{x=2,y=NaN}")))
    results = model.recommend("a") + model.recommend("c")
    assert sorted(items_of(results)) == ["v", "w", "y", "y"]
    assert all(math.isfinite(result.score) for result in results)
    if model.about.predicts:
        assert model.complete().notna().all(axis=None)


def test_shared_raters_outweigh_popularity(entry, serve):
    model = serve(entry.fit(graph("a{x} b{x,y,z} c{x,z} d{y} e{y}")))
    assert items_of(model.recommend("a", fill=False))[0] == "z"


@pytest.mark.parametrize("low", [4, 5])
def test_high_ratings_are_all_likes(entry, serve, low):
    model = serve(entry.fit(graph(f"a{{x={low}}} b{{x=5,y={low}}} c{{y=5,z=5}}")))
    best = model.recommend("a")[0]
    assert (best.item, best.fallback) == ("y", False)
    assert all(model.feedback.verb(reason.rating) == "liked" for reason in best.because)


def test_nothing_seen_or_invented_pads_a_list(entry, serve):
    model = serve(entry.fit(graph("a{x,y} bot{x,y,z}")))
    assert items_of(model.recommend("a", 3)) == ["z"]
    assert model.recommend("bot") == []
    assert model.recommend_all(3)[["user", "item"]].to_numpy().tolist() == [["a", "z"]]


def test_a_single_rating_fits(entry):
    assert entry.fit(edges("a{x=3}")).recommend("a") == []


def test_bool_int_and_float_are_the_same_data(entry):
    likes = edges("a{x=1,y=0} b{x=1,y=1,z=1} c{x=0,z=1,w=1}")
    first, *others = (
        entry.fit([(user, item, kind(value)) for user, item, value in likes]).recommend("a")
        for kind in (bool, int, float)
    )
    assert others == [first, first]
