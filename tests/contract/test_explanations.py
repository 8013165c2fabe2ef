"""Explanations are the terms of the score, and their paths exist."""

from itertools import pairwise, product

import pytest
from pytest import approx

import graphcf
from tests.contract.checks import ITEMS, USERS, assert_same


def total(reasons):
    return sum(reason.contribution for reason in reasons)


def test_reasons_add_up_to_the_listed_score(model):
    for user in USERS:
        for result in model.recommend(user, 2, fill=False, reasons=2):
            whole = model.explain(user, result.item, limit=None)
            assert (whole.remainder, whole.adjustment) == (0, 0)
            assert whole.baseline + total(whole.reasons) == approx(result.score, abs=1e-9)
            assert whole.score == approx(result.score, abs=1e-9)
            assert len({reason.node for reason in whole.reasons}) == len(whole.reasons)
            assert_same(result.because, whole.reasons[:2])
            assert result.remainder == approx(total(whole.reasons[2:]), abs=1e-9)
            assert str(whole).startswith(f"{result.item} is recommended")
            assert "u0" not in str(whole) and "u1" not in str(whole)


def test_reasons_add_up_to_the_prediction(model):
    if not model.about.predicts:
        with pytest.raises(graphcf.UnsupportedError, match="item-knn"):
            model.predict("u00", 101)
        return
    pairs = list(product(USERS, ITEMS))
    for pair, prediction in zip(pairs, model.predict_many(pairs), strict=True):
        whole = model.explain(*pair, limit=None, task="rating")
        assert whole.remainder == 0
        assert whole.baseline + total(whole.reasons) + whole.adjustment == approx(whole.score)
        assert prediction.value == approx(whole.score if whole.level is None else whole.level)
        assert not whole.adjustment or prediction.value in (0.5, 5)
    assert_same(model.predict(*pairs[-1]), prediction)


def test_every_edge_on_a_path_exists(model, reference):
    view = reference.nx
    tasks = ["ranking", "rating"] if model.about.predicts else ["ranking"]
    for (user, item), task in product(zip(USERS, ITEMS, strict=True), tasks):
        for reason in model.explain(user, item, task=task).reasons:
            assert reason.paths
            for path in reason.paths:
                assert (path.nodes[0], path.nodes[-1]) == (("user", user), ("item", item))
                assert reason.node in path.nodes
                for edge, step in zip(pairwise(path.nodes), path.steps, strict=True):
                    assert view.edges[edge].get("rating") == step.rating
