"""Requirements, hiding, utilities, places, contexts and time, for each shape in both homes."""

from datetime import date
from decimal import Decimal
from functools import cache
from itertools import product

import numpy as np
import pytest
from pytest import approx

import graphcf
from tests.contract.checks import answers, assert_same, items_of
from tests.graphs import SAMPLE

DAY = 86_400
SHAPES = {
    "item links": graphcf.ItemKNN,
    "user links": graphcf.UserKNN,
    "walk": graphcf.PageRank,
    "blend": lambda **options: graphcf.Blend(["factors", "popular"], weights=[9, 1], **options),
}
every_shape = pytest.mark.parametrize("method", SHAPES.values(), ids=SHAPES)

# Along the equator, a degree apart: 111.32 km.
SHOP = {
    100 + at: {"genre": ["odd" if at % 2 else "even", "any"], "profit": at - 3, "lat": 0, "lon": at}
    for at in range(23)
}


CATALOGUED = graphcf.RatingGraph.from_edges(SAMPLE).with_items(SHOP)


@cache
def fitted(method):
    return method().fit(CATALOGUED)


@pytest.fixture
def shop(method, serve):
    return serve(fitted(method))


def scores(results):
    return {result.item: result.score for result in results if not result.fallback}


def total(result):
    return result.baseline + sum(r.contribution for r in result.because) + result.remainder


@every_shape
def test_requirements_apply_before_the_cut(shop):
    everything = items_of(shop.recommend("u00", 100))
    wanted = [item for item in everything if item % 2 and 105 <= item <= 119]
    where = {"genre": "odd", "profit": {"min": 2, "max": 16}}
    assert items_of(shop.recommend("u00", 3, where=where)) == wanted[:3]
    assert sorted(items_of(shop.recommend(where={"profit": [0, 5]}))) == [103, 108]
    alike = [one.item for one in shop.similar_items(100, 100) if one.item in SHOP]
    cheap = [item for item in alike if SHOP[item]["profit"] <= 9]
    assert items_of(shop.similar_items(100, 3, where={"profit": {"max": 9}})) == cheap[:3]


@pytest.mark.parametrize(
    ("value", "wanted"),
    [
        (("a", "b"), "a"),
        ({"a", "b"}, "b"),
        (np.array([1, 2]), 2),
        (np.int64(3), {"min": np.int64(3), "max": None}),
        (3, np.array([3, 4])),
        (Decimal("2.5"), {"max": 2.5}),
        (date(2020, 1, 31), "2020-01-31"),
        *product([True, np.True_, "TRUE", 1], [True, "true"]),
    ],
)
def test_a_requirement_is_met_by_any_type_that_says_so(serve, value, wanted):
    attributes = {100: {"x": value}, 101: {"x": None}, 102: {"x": False if value is True else "-"}}
    graph = graphcf.RatingGraph.from_edges(SAMPLE).with_items(attributes)
    assert items_of(serve(graphcf.Popular().fit(graph)).recommend(where={"x": wanted})) == [100]


@every_shape
def test_hidden_items_leave_every_list_at_once(shop):
    before, alike = shop.recommend("u00", 100), shop.similar_items(100, 100)
    gone = sorted({before[0].item, before[-1].item, alike[0].item})
    shop.hide(gone)
    assert shop.hidden == gone
    assert_same(shop.recommend("u00", 100), [one for one in before if one.item not in gone])
    assert_same(shop.similar_items(100, 100), [one for one in alike if one.item not in gone])
    assert not {*gone} & {*shop.recommend_all(30, users=["u07"])["item"]}
    assert shop.explain("u00", before[0].item).score == approx(before[0].score)
    shop.unhide(gone)
    assert_same(shop.recommend("u00", 100), before)


@every_shape
def test_a_utility_multiplies_the_score_and_its_terms(shop):
    plain = scores(shop.recommend("u00", 100))
    results = shop.recommend("u00", 100, utility="profit", reasons=2)
    expected = {item: score * (item - 103) for item, score in plain.items() if 103 < item < 123}
    assert scores(results) == approx(expected)
    assert list(scores(results)) == sorted(expected, key=lambda item: -expected[item])
    assert [total(one) for one in results] == approx([one.score for one in results])
    best = results[0]
    assert best.sentence.endswith(f"; × {best.item - 103} for profit")
    why = shop.explain("u00", best.item, 2, utility="profit")
    assert_same([why.score, why.reasons, why.weighing], [best.score, best.because, best.weighing])


@every_shape
def test_a_place_limits_and_weighs_by_distance(shop):
    plain = scores(shop.recommend("u00", 100))
    near = shop.recommend("u00", 100, near=(0, 10), radius=500, repeats=True)
    assert sorted(items_of(near)) == list(range(106, 115))
    faded = shop.recommend("u00", 100, near=(0, 10), decay=2 * 111.31954)
    halved = {item: score * 0.5 ** (abs(item - 110) / 2) for item, score in plain.items()}
    assert scores(faded) == approx({i: s for i, s in halved.items() if i in SHOP}, rel=1e-5)
    assert faded[0].weighing.distance == approx(111.32 * abs(faded[0].item - 110), rel=1e-4)
    assert items_of(shop.recommend(near=(0, 7), decay=30, n=1)) == [107]


@pytest.mark.parametrize("method", [graphcf.ItemKNN])
def test_mistaken_requests_are_named(shop):
    for options, cause in [
        ({"where": {"Genre": "odd"}}, "did you mean 'genre'"),
        ({"where": {"genre": {"min": 1}}}, "holds text"),
        ({"utility": "margin"}, "no item has the attribute 'margin'"),
        ({"utility": "genre"}, "holds text"),
        ({"near": (0, 0)}, "a radius, a decay or both"),
        ({"near": (91, 0), "radius": 1}, "in degrees"),
        ({"near": (0, 0), "decay": 0}, "above 0"),
        ({"context": {"day": "off"}}, "no context 'day'"),
    ]:
        with pytest.raises(graphcf.InputError, match=cause):
            shop.recommend("u00", **options)
    shop.hide([100, 999])  # an item may be hidden before it arrives
    assert shop.hidden == [100, 999]


def test_a_weight_halves_with_each_half_life(serve):
    days = [("a", "x", 0), ("a", "y", 20), ("a", "z", 40), ("b", "x", 30), ("b", "t", 30)]
    rows = [
        (user, item, 5, day * DAY) for user, item, day in [*days, ("b", "y", 30), ("b", "z", 30)]
    ]
    model = serve(graphcf.ItemKNN(half_life=10, now="1970-01-31").fit(rows))
    weights = {r.node[1]: r.paths[0].steps[0].weight for r in model.explain("a", "t").reasons}
    assert weights == approx({"x": 1 / 8, "y": 1 / 2, "z": 1})


@every_shape
def test_fading_is_the_same_in_both_homes(method, publish):
    rows = [(*row, 1.7e9 + at * 37 % 100 * DAY) for at, row in enumerate(SAMPLE)]
    reference = method(half_life=30).fit(rows)
    assert scores(reference.recommend("u00")) != approx(scores(method().fit(rows).recommend("u00")))
    model = publish(reference)
    for one in (model, reference):
        one.rate("u00", 102, 5)
    assert_same(answers(model), answers(reference))


def in_contexts(rows):
    import pandas as pd

    frame = pd.DataFrame(rows, columns=["user", "item", "rating", "mood", "with"])
    return graphcf.RatingGraph.from_frame(frame, context=["mood", "with"])


def test_a_context_leaves_out_the_ratings_of_others(serve):
    rows = [
        ("a", "x", 1, "sad", None),  # replaced by the next
        ("a", "x", 5, "sad", None),
        ("a", "x", 3, "glad", "kids"),
        ("a", "x", 4, None, None),
        ("a", "y", 5, "glad", None),
        ("a", "z", 5, None, "kids"),
        *(("b", item, 5, None, None) for item in "xyzt"),
    ]
    model = serve(graphcf.ItemKNN().fit(in_contexts(rows)))

    def counted(**context):
        return {r.node[1]: r.rating for r in model.explain("a", "t", context=context).reasons}

    assert counted() == {"x": 4, "y": 5, "z": 5}
    assert counted(mood="sad") == {"x": 5, "z": 5}
    assert counted(mood="glad") == {"x": 3, "y": 5, "z": 5}
    assert items_of(model.recommend("a", context={"mood": "sad"})) == ["t"]
    model.rate("a", "y", 3, context={"mood": "sad"})
    model.rate("a", "y", 4, context={"mood": "sad"})
    assert (counted(mood="sad")["y"], counted(mood="glad")["y"], counted()["y"]) == (4, 5, 4.5)
    assert model.graph.in_context({"mood": "sad"}).ratings_of("a") == {"x": 5, "y": 4, "z": 5}
    model.unrate("a", "x")
    assert counted(mood="glad") == {"y": 5, "z": 5}
    with pytest.warns(graphcf.GraphcfWarning, match="did you mean 'sad'"):
        counted(mood="Sad")


@every_shape
def test_contexts_are_the_same_in_both_homes(method, publish):
    moods = ["sad", "glad", None]
    rows = [(*row, moods[at % 3], "kids") for at, row in enumerate(SAMPLE)]
    rows += [(user, item, 5.5 - rating, "bored", None) for user, item, rating in SAMPLE[::4]]
    reference = method().fit(in_contexts(rows))
    model, context = publish(reference), {"context": {"mood": "sad"}}
    assert_same(answers(model), answers(reference))
    listed = reference.recommend("u00", **context)
    assert scores(listed) != approx(scores(reference.recommend("u00")))
    assert_same(model.recommend("u00", **context), listed)
    assert model.recommend_all(users=["u00"], **context)["item"].tolist() == items_of(listed)
    if model.about.predicts:
        pairs = [("u07", item) for item in range(100, 110)]
        assert_same(model.predict_many(pairs, **context), reference.predict_many(pairs, **context))
