"""From events to edges, when they are read and when they are recorded."""

import math

import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest
from pytest import approx

import graphcf
from graphcf import InputError, RatingGraph
from graphcf.events.changes import Event, Hide, Merge, Rate, SetItems, Unrate
from graphcf.graph.time_decay import DAY, latest

MAY = 1_714_521_600


def log(*rows, columns=("user", "item", "event"), **options):
    return RatingGraph.from_frame(pd.DataFrame(rows, columns=columns), **options)


def weights(graph, user):
    span = graph.rows.span(graph.users.index(user))
    return dict(zip(graph.items.at(graph.rows.indices[span]), graph.weights_at(span), strict=True))


@pytest.fixture
def mugs():
    rows = [("ada", "mug", 122), ("bo", "mug", 1), ("bo", "tea", 3)]
    return graphcf.ItemKNN(similarity="jaccard").fit(RatingGraph.from_edges(rows, kind="counts"))


def test_a_rate_with_no_value_adds_one_to_a_count(mugs):
    mugs.rate("ada", "mug")
    assert mugs.graph.ratings_of("ada") == {"mug": 123}


def test_a_count_that_is_set_replaces_what_came_before_it(mugs):
    mugs.rate("ada", "mug", 5)
    mugs.record("ada", "mug", amount=2)
    mugs.record("ada", "mug", event="Refund")
    assert mugs.graph.ratings_of("ada") == {"mug": 6}
    assert mugs.graph.events["event"].dropna().tolist() == ["set", "Refund"]


def test_a_cart_that_was_undone_leads_nowhere():
    graph = log(
        *[(1, 10, "cart"), (1, 10, "remove_from_cart"), (1, 11, "purchase")],
        *[(2, 10, "view"), (2, 12, "view"), (3, 11, "purchase"), (3, 13, "purchase")],
        *[(4, 12, "view"), (4, 14, "view"), (5, 14, "cart")],
    )
    best = graphcf.fit(graph).recommend(1)[0]
    assert (best.item, best.because[0].node) == (13, ("item", 11))
    assert len(graph.events) == 10


def test_an_event_cancels_only_its_own_type():
    graph = log(
        *[("a", "x", kind) for kind in ("view", "cart", "uncart", "uncart", "buy", "return")]
    )
    assert weights(graph, "a") == {"x": approx(math.log2(1 + graph.feedback.type_of("view").worth))}
    assert not graph.has_at(slice(None)).any()


def test_the_value_counts_the_leading_type_and_the_weight_all_types():
    kinds = ["Viewed", "page-view", "AddToCart", "BUY", "transaction", "share"]
    graph = log(*[("a", "x", kind) for kind in kinds], worth={"view": 1, "cart": 2, "bought": 5})
    assert graph.ratings_of("a") == {"x": 2}
    assert weights(graph, "a") == {"x": approx(math.log2(1 + 2 + 2 + 10))}
    assert graph.types_at(slice(None))[0].verb == "bought"
    assert any("'share'" in note for note in graph.notes)


def test_what_was_only_viewed_may_be_recommended():
    rows = [("a", "x", "buy"), ("a", "y", "view"), ("b", "x", "buy"), ("b", "y", "buy")]
    assert [one.item for one in graphcf.fit(log(*rows)).recommend("a")] == ["y"]


def test_a_log_of_one_type_is_the_same_as_one_with_none():
    graph = log(("a", "x", "click"), ("a", "x", "click"), ("a", "y", "click"))
    assert weights(graph, "a") == {"x": math.log2(3), "y": 1}
    assert graph.has_at(slice(None)).all()


def test_a_rating_says_more_than_events_and_events_are_no_ratings():
    rows = [("a", "x", "buy", None), ("a", "x", "rating", 1), ("a", "y", "buy", None)]
    rows += [("b", "x", "rating", 5), ("b", "y", "rating", 3)]
    graph = log(*rows, columns=("user", "item", "event", "rating"))
    assert weights(graph, "a") == {"x": 0, "y": 1}
    assert graph.rated.ratings_of("a") == {"x": 1}
    viewed = graph.with_changes([Event(user="a", item="z", event="view")]).types_at(slice(None))
    assert [one.verb for one in viewed] == ["rated", "bought", "viewed", "rated", "rated"]


@pytest.mark.parametrize("worth", [{"view": -1}, {"view": "much"}, {"return": 1}, [1]])
def test_a_wrong_worth_is_refused(worth):
    with pytest.raises(InputError, match="worth"):
        log(("a", "x", "view"), worth=worth)


def test_one_row_for_each_pair_is_stored_once(mugs):
    assert mugs.graph.types is None
    assert np.shares_memory(mugs.graph.history.amounts, mugs.graph.matrix.data)
    assert mugs.graph.events.to_numpy().tolist()[0] == ["ada", "mug", 122]


@pytest.mark.parametrize("name", [{"id": "e1"}, {"basket": 7}])
def test_a_retry_counts_once(mugs, name):
    for _ in range(3):
        mugs.record("ada", "mug", amount=2, **name)
    mugs.record("ada", "mug", amount=2, event="return", **name)
    mugs.record("ada", "tea", **name)
    assert mugs.graph.ratings_of("ada") == {"mug": 122, "tea": 1}


def test_a_batch_may_hold_one_line_of_a_basket_twice(mugs):
    for _ in range(2):
        mugs.apply([Event(user="ada", item="tea", basket=7)] * 2)
    assert mugs.graph.ratings_of("ada")["tea"] == 2


def test_an_event_that_the_export_brought_first_counts_once():
    columns = ("user", "item", "time", "event_id")
    graph = log(
        ("a", "x", MAY + 5, "e1"), ("a", "x", MAY + 5, "e1"), columns=columns, id="event_id"
    )
    late, new = Event(user="a", item="x", time=MAY + 5), Event(user="a", item="x", id="e1")
    assert graph.with_changes([late]).ratings_of("a") == {"x": 1}
    assert graph.with_changes([new]).ratings_of("a") == {"x": 2}  # an export's id is no retry key


@pytest.mark.parametrize(
    "wrong",
    [
        Event(user="ada", item="\0"),
        Event(user="a\ud800", item="mug"),
        Event(user="ada", item="x" * 2000),
        Event(user="ada", item="mug", amount=math.inf),
        Event(user="ada", item="mug", time=math.nan),
        Event(user="ada", item="mug", rating=4),
        Event(user="ada", item="mug", context={"mood": "sad"}),
        Rate("ada", "mug", -1),
        Unrate("nobody", "mug"),
        Merge("nobody", "ada"),
        Hide((None,)),
        SetItems({"mug": {"size": {"cm": 9}}}),
    ],
)
def test_one_wrong_change_refuses_its_whole_batch(mugs, wrong):
    before = mugs.graph
    with pytest.raises(graphcf.GraphcfError):
        mugs.apply([Event(user="ada", item="tea"), wrong])
    assert mugs.graph is before


def test_a_date_in_the_future_silences_nothing_that_is_said_now():
    stars = RatingGraph.from_edges([("a", "x", 1, 4e9), ("a", "y", 5, MAY)])
    assert stars.with_rating("a", "x", 4).ratings_of("a")["x"] == 4
    counts = RatingGraph.from_edges([("a", "x", 9, 4e9)], kind="counts").without_rating("a", "x")
    assert counts.with_changes([Event(user="a", item="x")]).ratings_of("a") == {"x": 1}


def test_a_text_id_joins_whole_numbers_and_they_stay_so():
    model = graphcf.Popular().fit([(1, 12), (2, 12), (2, 13)])
    model.record("guest", "POST")
    assert list(model.graph.items) == [12, 13, "POST"]
    assert [one.item for one in graphcf.Popular().fit(model.graph).recommend("1")] == ["POST", 13]


def test_the_timeline_and_the_baskets_follow_live_events():
    rows = [("a", "y", MAY + 2, 1), ("a", "x", MAY + 2, 1), ("a", "y", MAY + 1, 2)]
    rows += [("b", "x", MAY, 3), (None, "x", MAY, 4), (None, "z", MAY, 4)]
    graph = log(*rows, columns=("user", "item", "time", "basket")).with_changes(
        [Event(user="b", item="z", basket=3), Event(user="b", item="y", event="view", basket=3)]
    )
    line = graph.timeline()
    assert (line.indptr.tolist(), graph.items.at(line.items)) == ([0, 3, 6], list("yxyxzy"))
    assert line.has.tolist() == [True] * 5 + [False]
    assert graph.occasions_at(line.places).tolist() == [2, 1, 2, 1, 1, 1]
    assert sorted(graph.baskets.toarray().tolist()) == [[0, 1, 0], [1, 0, 1], [1, 0, 1], [1, 1, 0]]
    assert graph.without_rating("a", "y").baskets.sum(axis=0).tolist() == [3, 0, 2]


def test_events_are_cut_before_they_are_folded():
    graph = log(("a", "milk", MAY), ("a", "milk", MAY + DAY), columns=("user", "item", "time"))
    assert graph.with_events(graph.log.times <= MAY).to_frame().to_numpy().tolist() == [
        ["a", "milk", 1, MAY]
    ]


def test_a_basket_belongs_to_one_user():
    rows = [("a", "x", 1), ("a", "y", 1), ("b", "x", 1), ("b", "z", 1), ("c", "y", 1)]
    model = graphcf.Popular().fit(log(*rows, columns=("user", "item", "basket"), basket="basket"))
    assert [(found.item, found.baskets) for found in model.bought_together("y")] == [("x", 1)]


def test_an_unknown_type_counts_once_it_has_a_worth_or_stands_beside_no_known_one():
    rows = [("a", "x", "buy"), ("a", "y", "share")]
    assert log(*rows).ratings_of("a") == {"x": 1}
    given = log(*rows, worth={"share": 3})
    assert weights(given, "a") == {"x": 1, "y": 2}
    assert [meaning.verb for meaning in given.types_at(slice(None))] == ["bought", "picked"]
    assert log(("a", "x", "enrol"), ("a", "y", "share")).ratings_of("a") == {"x": 1, "y": 1}


@pytest.mark.parametrize("library", [pd.DataFrame, polars.DataFrame, pyarrow.table])
def test_a_frame_of_events_is_one_batch(mugs, library):
    columns = {
        "user": ["cy", "cy", "cy", "ada", "bo"],
        "item": ["mug", "mug", "tea", "mug", "tea"],
        "event": [None, None, "view", "set", "unrate"],
        "amount": [2, 2, None, 5, None],
        "id": [7, 7, None, None, None],
    }
    assert len(mugs.apply(library(columns))) == 4
    found = [mugs.graph.ratings_of(user) for user in ("cy", "ada", "bo")]
    assert found == [{"mug": 2, "tea": 1}, {"mug": 5}, {"mug": 1}]
    with pytest.raises(InputError, match="did you mean 'amount'"):
        mugs.apply(library({"user": ["cy"], "item": ["mug"], "amont": [1]}))


def test_a_graphs_own_events_make_the_same_graph_again(mugs):
    mugs.apply([Event(user="cy", item="tea", basket=1), Rate("ada", "mug", 4), Unrate("bo", "tea")])
    again = graphcf.Popular().fit(RatingGraph.from_edges([("zoe", "jug", 1)], kind="counts"))
    again.apply(mugs.graph.events.fillna({"time": MAY}))
    for user in mugs.graph.users:
        assert again.graph.ratings_of(user) == mugs.graph.ratings_of(user)


RECENT = [(user, item, 1, MAY + day * DAY) for user, item, day in [
    ("a", "x", 0), ("b", "x", 0), ("b", "y", 1), ("c", "x", 0), ("c", "y", 2),
    ("d", "w", 2), ("d", "v", 2), ("e", "w", 2), ("f", "w", 2), ("g", "w", 2),
]]  # fmt: skip


@pytest.mark.parametrize("half_life", [30, 0.5])
def test_a_dormant_user_keeps_their_taste(half_life):
    model = graphcf.Ridge(half_life=half_life).fit([*RECENT, ("old", "x", 1, MAY - 1096 * DAY)])
    best = model.recommend("old")[0]
    assert (best.item, best.fallback, best.because[0].node) == ("y", False, ("item", "x"))


@pytest.mark.parametrize("wild", [MAY + 800 * DAY, 4e9, 9e10])
def test_one_wild_date_changes_nobody_elses_list(wild):
    models = [
        graphcf.Ridge(half_life=30).fit([*RECENT, ("z", "q", 1, time)])
        for time in (wild, MAY + 2 * DAY)
    ]
    assert models[0].recommend("a") == models[1].recommend("a")


def test_a_pause_that_many_events_follow_is_not_wild():
    assert latest(MAY + DAY * np.array([*range(50), *range(900, 950)], float)) == MAY + 949 * DAY
