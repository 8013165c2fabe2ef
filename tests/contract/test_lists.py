"""What holds for every list."""

import pytest
from pytest import approx

import graphcf
from tests.contract.checks import ITEMS, USERS, assert_same, items_of
from tests.graphs import SAMPLE

RATED = {(user, item): rating for user, item, rating in SAMPLE}


def test_a_list_is_ordered_unseen_and_a_prefix_of_longer_ones(model):
    for user in USERS:
        everything = model.recommend(user, 100)
        assert set(items_of(everything)) == {i for i in range(100, 124) if (user, i) not in RATED}
        evidence = [result for result in everything if not result.fallback]
        assert evidence == everything[: len(evidence)]
        assert evidence == sorted(evidence, key=lambda r: (-round(r.score, 9), r.item))
        assert all(result.score > 0 for result in evidence)
        assert all(r.score == 0 and not r.because for r in everything[len(evidence) :])
        assert_same(model.recommend(user, 100, fill=False), evidence)
        assert_same(model.recommend(user, 3), everything[:3])
    assert model.recommend(USERS[0], 0) == []


def test_filters_apply_before_the_cut(model):
    first, second, third, fourth, *rest = items_of(model.recommend("u00", 100))
    assert items_of(model.recommend("u00", 2, exclude=[first, second])) == [third, fourth]
    assert items_of(model.recommend("u00", among=[rest[-1], 100, second])) == [second, rest[-1]]
    assert model.recommend("u00", among=[]) == []
    assert len(model.recommend("u00", 100, repeats=True)) == 24


def test_finds_the_planted_tastes(model):
    best = model.recommend_all(1)
    suited = best["user"].str[1:].astype(int) % 2 == best["item"] % 2
    assert len(best) == 24
    assert suited.mean() >= 0.8


def test_all_at_once_equals_one_at_a_time(model):
    frame = model.recommend_all(4, users=USERS, exclude=[104])
    single = [
        [user, rank, result.item, approx(result.score), result.fallback]
        for user in USERS
        for rank, result in enumerate(model.recommend(user, 4, exclude=[104]), start=1)
    ]
    assert frame.to_numpy().tolist() == single


def test_the_audience_is_those_for_whom_an_item_scores_highest(model, reference):
    item = ITEMS[-1]
    unaware = [user for user in reference.graph.users if (user, item) not in RATED]
    scores = {user: reference.explain(user, item).score for user in unaware}
    expected = sorted((u for u in unaware if scores[u] > 0), key=lambda u: -round(scores[u], 9))
    audience = model.audience(item, 4)
    assert [result.user for result in audience] == expected[:4]
    assert [result.score for result in audience] == approx([scores[user] for user in expected[:4]])


def test_a_history_stands_in_for_a_user(model, reference):
    history = reference.graph.ratings_of("u07")
    if not model.about.takes_history:
        with pytest.raises(graphcf.UnsupportedError, match="item-knn"):
            model.recommend(history=history)
        return
    known = model.recommend("u07")
    with pytest.warns(graphcf.GraphcfWarning, match="999"):
        visitor = model.recommend(history={**history, 999: 5})
    assert visitor.skipped == [999]
    assert items_of(visitor) == items_of(known)
    assert [r.score for r in visitor] == approx([r.score for r in known])
    assert_same(model.recommend(history=[100, "102"]), model.recommend(history={100: 5, 102: 5}))

    popular = reference.graph.weights.sum(axis=0).round(9)
    by_popularity = sorted(range(100, 124), key=lambda item: -popular[item - 100])
    fallback = model.recommend(history=[], n=3, exclude=by_popularity[:1])
    assert [(r.item, r.fallback) for r in fallback] == [(i, True) for i in by_popularity[1:4]]


def test_mistakes_are_named(model):
    for call in [
        lambda: model.recommend("nobody"),
        lambda: model.recommend("u00", exclude=["nobody"]),
        lambda: model.explain("nobody", 100),
        lambda: model.explain("u00", "nobody"),
        lambda: model.similar_items("nobody"),
        lambda: model.similar_users("nobody"),
        lambda: model.audience("nobody"),
        lambda: model.unrate("nobody", 100),
    ]:
        with pytest.raises(graphcf.UnknownIdError, match="nobody"):
            call()
    with pytest.raises(graphcf.InputError, match=r"6 is outside the scale 0\.5 to 5"):
        model.rate("u00", 100, 6)
    with pytest.raises(graphcf.InputError, match="-1"):
        model.recommend("u00", -1)
