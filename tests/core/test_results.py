"""Calls and results as a Python user meets them: in a type checker, a console and a notebook."""

import copy
import pickle

import orjson
import pytest

import graphcf
from graphcf import options
from graphcf.model import keywords
from graphcf.model.serialisation import as_json
from tests.graphs import SAMPLE

MARKUP = "<b>Mug</b>"


@pytest.fixture(scope="module")
def model():
    return graphcf.ItemKNN().fit(SAMPLE).with_items({104: {"title": MARKUP}})


@pytest.mark.parametrize("kind", ["Score", "List", "Rerank", "Recommend"])
def test_a_type_checker_sees_the_options_that_are_declared(kind):
    declared = options.declared(getattr(options, f"{kind}Options"))
    assert getattr(keywords, f"{kind}Keywords").__optional_keys__ == declared.keys()


def test_results_are_short_in_a_console_and_tables_in_a_notebook(model):
    lists = [
        model.recommend("u00", 30, repeats=True),
        model.similar_items(100, 30),
        model.trending(30),
        model.ratings_of("u00"),
        model.search_items("mug"),
        model.audience(104),
        model.predict_many([("u00", 104)] * 500),
    ]
    for results in lists:
        assert len(results.to_frame()) == len(results) > 0
        assert len(repr(results)) < 1000
        assert MARKUP not in results._repr_html_()
    assert lists[0].to_frame().sentence.tolist() == [result.sentence for result in lists[0]]
    assert "&lt;b&gt;Mug" in model.search_items("mug")._repr_html_()
    why = model.explain("u00", 104)
    assert why.to_frame().contribution.sum() == pytest.approx(why.score)
    assert len(repr(why)) < 300


def test_dir_shows_only_public_names(model):
    assert {"recommend", "rerank", "graph", "about"} <= set(dir(model))
    assert not [name for name in dir(model) if name.startswith("_") or name in ("state", "of")]


def test_a_visitors_ratings_are_not_called_views(model):
    for named in ({"history": {100: 5}}, {"session": {100: 5}}, {"session": [(100, 5)]}):
        assert "liked 100 (5★)" in model.recommend(**named)[0].sentence
    assert "viewed 100" in model.recommend(session=[100])[0].sentence


def test_paths_that_nobody_has_read_are_copied_and_sent_like_any_other(model):
    def unread():
        return model.recommend("u00")[0].because

    expected = as_json(unread())
    assert expected[0]["paths"][0]["steps"]
    assert orjson.loads(orjson.dumps(unread())) == expected
    assert as_json(copy.deepcopy(unread())) == expected
    assert pickle.loads(stored := pickle.dumps(unread())) == unread() and len(stored) < 5000
    changed = copy.copy(model)
    reasons = changed.recommend("u00")[0].because
    changed.forget("u00")
    assert as_json(reasons) == expected
