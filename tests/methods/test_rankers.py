"""SLIM, EASE and RP3β against solvers and formulas that share no code with them."""

import tracemalloc

import numpy as np
import pytest
from pytest import approx
from sklearn.linear_model import ElasticNet
from sklearn.linear_model import Ridge as LeastSquares

import graphcf
from graphcf import EASE, SLIM, Ridge, RP3Beta
from tests.graphs import edges
from tests.methods.linear import largest, links_of, random_weights

WIDE, TALL = random_weights(20, 45), random_weights(45, 20)
SHAPES = pytest.mark.parametrize("weights", [WIDE, TALL], ids=["wide", "tall"])


def regress(weights, solver, sources=None):
    """Column t holds the coefficients of item t on the other items, or on `sources[t]`."""
    size = weights.shape[1]
    sources = ~np.eye(size, dtype=bool) if sources is None else sources
    links = np.zeros((size, size))
    for target, used in enumerate(sources):
        links[used, target] = solver.fit(weights[:, used], weights[:, target]).coef_
    return links


def elastic_net(users, l1, l2):
    """scikit-learn divides the squared error by 2·users, and the squared norm by 2."""
    strength = (l1 / 2 + l2) / users
    share = l1 / 2 / users / strength
    return ElasticNet(strength, l1_ratio=share, positive=True, fit_intercept=False, tol=1e-10)


@SHAPES
def test_slim_is_a_non_negative_elastic_net(weights):
    expected = regress(weights, elastic_net(len(weights), l1=0.8, l2=1.5))
    assert 0.1 < (expected > 0).mean() < 0.7
    assert links_of(SLIM.textbook(l1=0.8, l2=1.5), weights) == approx(expected, abs=1e-7)
    assert links_of(SLIM(l1=0.8, l2=1.5), weights) == approx(expected, abs=1e-3)


def test_slim_on_neighbours_uses_the_nearest_by_cosine():
    gram = TALL.T @ TALL
    near = largest(gram / np.sqrt(gram.diagonal() + 10), 6) > 0
    expected = regress(TALL, elastic_net(len(TALL), l1=0.8, l2=1.5), near)
    slim = SLIM(l1=0.8, l2=1.5, neighbours=6, tolerance=1e-9)
    assert links_of(slim, TALL) == approx(expected, abs=1e-6)


@SHAPES
def test_ease_is_a_ridge_regression_of_each_item_on_the_others(weights):
    expected = regress(weights, LeastSquares(2.5, fit_intercept=False))
    assert links_of(EASE(penalty=2.5, links="all"), weights) == approx(expected, abs=1e-10)
    pruned = largest(expected, 3)
    assert pruned.min() < 0
    assert links_of(EASE(penalty=2.5, links=3), weights) == approx(pruned, abs=1e-10)


def test_ease_names_a_penalty_that_rounding_swallows():
    with pytest.raises(graphcf.InputError, match="penalty of ease"):
        EASE(penalty=1e-300).fit(edges("a{x,y} b{x,y} c{x,y} d{x,y}"))


def walks(weights, alpha, beta):
    users, items = (np.maximum(weights.sum(axis), 1) for axis in (1, 0))
    links = np.zeros((len(items), len(items)))
    for user, row in enumerate(weights):
        for source in np.flatnonzero(row):
            for target in np.flatnonzero(row):
                chance = row[source] / items[source] * row[target] / users[user]
                links[source, target] += chance**alpha / items[target] ** beta
    return links


@pytest.mark.parametrize("alpha", [0, 0.7])
def test_rp3beta_sums_walks_then_prunes_normalises_and_prunes_again(alpha):
    settings = {"alpha": alpha, "beta": 0.4, "links": 7}
    expected = largest(walks(TALL, alpha, 0.4), 7)
    assert links_of(RP3Beta(**settings, normalise=False), TALL) == approx(expected)
    expected /= expected.sum(axis=1, keepdims=True)
    assert links_of(RP3Beta(**settings, normalise=True), TALL) == approx(expected)
    both = RP3Beta(**settings, normalise=True, incoming=4)
    assert links_of(both, TALL) == approx(largest(expected.T, 4).T)


@pytest.fixture(scope="module")
def strangers():
    return graphcf.RatingGraph.from_edges([(user, user) for user in range(100_000)])


@pytest.mark.parametrize("method", [Ridge(), SLIM(), RP3Beta()], ids=repr)
def test_strangers_take_little_memory(method, strangers):
    method.fit(edges("a{x,y}"))
    tracemalloc.start()
    model = method.fit(strangers)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.shape.links.matrix.nnz == 0
    assert peak < 100e6


@pytest.mark.parametrize("method", [EASE(), SLIM.textbook()], ids=["ease", "slim"])
def test_what_is_dense_refuses_with_its_size(method, strangers, monkeypatch):
    import psutil

    memory = psutil.virtual_memory()._replace(available=16e9)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    with pytest.raises(graphcf.TooLargeError, match=r"100,000 items needs 80\.0 GB.*; (use|set)"):
        method.fit(strangers)
