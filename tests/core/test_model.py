import csv

import numpy as np
import pandas as pd
import pytest

import graphcf
from graphcf import ItemKNN, RatingGraph, UserKNN
from graphcf.model.results import RatedItem
from tests.graphs import SAMPLE, TEXTBOOK_EDGES, edges

FILMS = {
    "x": {"title": "Alien", "genre": ["Horror", "Sci-Fi"], "year": 1979},
    "y": {"title": "Up", "genre": ["Comedy"], "year": 2009},
    "z": {"title": "Moon", "genre": ["Sci-Fi"], "year": 2009},
    "t": {"title": "Solaris", "genre": ["Sci-Fi"], "year": 1972},
}


def films(text, **options):
    return RatingGraph.from_edges(edges(text), **options).with_items(FILMS)


@pytest.mark.parametrize(
    ("own", "options", "sentence"),
    [
        ("x=5,y=4.5", {}, "because you liked Alien (5★) and Up (4.5★)"),
        ("x=5,y=3,z=1", {}, "because you liked Alien (5★), and you rated Up (3★)"),
        ("x=9", {"scale": (1, 10)}, "because you liked Alien (9/10)"),
        ("x=3,y=1", {"kind": "counts"}, "because you picked Alien and Up"),
    ],
)
def test_a_reason_reads_as_people_say_it(own, options, sentence):
    model = ItemKNN().fit(films(f"a{{{own}}} b{{x=5,y=5,z=5,t=5}}", **options))
    assert str(model.explain("a", "t")) == f"Solaris is recommended {sentence}."


def test_neighbours_stay_anonymous():
    model = UserKNN().fit(films("a{x=5} bo{x=5,t=5} cy{x=5,t=4}"))
    assert str(model.recommend("a")[0]) == "Solaris: because people like you liked it (5★, 4★)"


def test_a_dislike_leads_nowhere():
    model = ItemKNN().fit(films("a{x=1} b{x=5,t=5}"))
    assert all(result.fallback for result in model.recommend("a"))
    assert (
        str(model.explain("a", "t"))
        == "Nothing in your history leads to Solaris, so it can only be a fallback."
    )


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({"genre": "Sci-Fi"}, {"t", "z"}),
        ({"genre": ["Comedy", "Western"]}, {"y"}),
        ({"year": "2009"}, {"y", "z"}),
        ({"year": {"min": 1972, "max": 2000}, "genre": "Sci-Fi"}, {"t"}),
    ],
)
def test_where_is_a_hard_requirement(where, expected):
    model = ItemKNN().fit(films("a{x} b{x,y,z}"))
    assert {result.item for result in model.recommend("a", where=where)} == expected


def test_a_mistyped_filter_is_refused():
    model = ItemKNN().fit(films("a{x} b{x,y,z}"))
    with pytest.raises(graphcf.InputError, match="did you mean 'genre'"):
        model.recommend("a", where={"genres": "Comedy"})
    with pytest.raises(graphcf.InputError, match="did you mean 'exclude'"):
        model.recommend("a", excluded=["y"])


def test_bulk_predictions_keep_their_order_and_may_meet_strangers():
    model = ItemKNN(task="rating").fit(SAMPLE)
    pairs = pd.DataFrame({"item": [101, 999, 100], "user": ["u09", "u00", "new"]})
    with pytest.raises(graphcf.UnknownIdError, match="new"):
        model.predict_many(pairs)
    predictions = model.predict_many(pairs, strict=False)
    assert predictions[0] == model.predict("u09", 101)
    assert [p.fallback for p in predictions[1:]] == [True, True]
    assert "new" not in model.graph.users and len(model.predict_many([])) == 0


def test_completing_a_huge_matrix_is_refused_at_once():
    model = graphcf.Popular().fit([(n, n, 3) for n in range(300_000)])
    with pytest.raises(graphcf.TooLargeError, match=r"720\.0 GB"):
        model.complete()


@pytest.mark.parametrize("name", ["all.csv", "all.csv.gz", "all.parquet"])
def test_all_lists_stream_to_a_file(name, tmp_path):
    model = ItemKNN().fit([(user, item) for user in range(99) for item in range(user % 7, 9, 2)])
    model.recommend_all(3, to=tmp_path / name)
    read = pd.read_parquet if name.endswith("parquet") else pd.read_csv
    pd.testing.assert_frame_equal(read(tmp_path / name), model.recommend_all(3))


def test_exported_text_is_not_a_formula(tmp_path):
    ItemKNN().fit([("@a", "x"), ("b", "x"), ("b", "=1+1")]).recommend_all(to=tmp_path / "all.csv")
    _, row = csv.reader((tmp_path / "all.csv").read_text().splitlines())
    assert row[:3] == ["'@a", "1", "'=1+1"]


def test_requirements_follow_new_attributes_and_new_items():
    model = graphcf.Popular().fit([("a", "x"), ("a", "y")]).with_items({"x": {"size": 1}, "y": "Y"})
    small = {"history": [], "where": {"size": {"max": 2}}}
    assert [one.item for one in model.recommend(**small)] == ["x"]
    model = model.with_items({"x": {"size": 3}, "y": {"size": 2}})
    assert [one.title for one in model.recommend(**small)] == ["Y"]
    model.rate("b", "z")
    assert [one.item for one in model.recommend(**small)] == ["y"]
    with pytest.raises(graphcf.InputError, match="attributes are such as"):
        model.with_items({"x": 3})


@pytest.mark.parametrize(
    "history",
    [
        [[100, 5], [102, 5]],
        np.array([100, 102]),
        pd.Series([100, 102]),
        pd.Series([100, 102], index=[7, 3], name="movieId"),
        pd.Series([5, 5], index=pd.Index([100, 102], name="item")),
        pd.Series({"100": 5, "102": 5}),
        [RatedItem(100, 5, None), RatedItem(102, 5, None)],
    ],
)
def test_a_history_may_come_in_any_usual_form(history):
    model = graphcf.ItemKNN().fit(SAMPLE)
    assert model.recommend(history=history) == model.recommend(history={100: 5, 102: 5})


@pytest.mark.parametrize(
    "columns", [["movieId", "userId"], ["item", "who"], ["what", "customer"]], ids=str
)
def test_a_frames_pairs_are_found_by_their_names(columns):
    model = graphcf.UserKNN().fit(TEXTBOOK_EDGES)
    predictions = model.predict_many(pd.DataFrame([[1, 3]], columns=columns))
    assert list(predictions) == [model.predict(3, 1)]


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda m: m.recommend("u00", exclude=m.recommend("u00")), "an id, not Recommendation"),
        (lambda m: m.recommend(history=[{"item": 100}]), "an id, not dict"),
        (lambda m: m.recommend(history=pd.Series({100: 5})), "items or ratings"),
        (lambda m: m.recommend(history=pd.DataFrame({"item": [100]})), "not a data frame"),
        (lambda m: m.recommend("u00", where="genre=War"), "where is such as"),
        (lambda m: m.recommend("u00", where={"year": lambda year: True}), "a list or a range"),
        (lambda m: m.predict("u00", [100, 101]), "an id, not list"),
        (lambda m: m.predict_many([("u00", 100), "u01"]), "pairs"),
        (lambda m: m.predict_many(pd.DataFrame({"user": ["u00"]})), "pairs"),
        (lambda m: m.rate(("a", "b"), 100), "an id, not tuple"),
    ],
)
def test_a_question_in_the_wrong_form_is_refused(ask, message):
    with pytest.raises(graphcf.InputError, match=message):
        ask(graphcf.ItemKNN().fit(SAMPLE))
