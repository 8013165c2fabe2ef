"""What a method says of its parameters, and which it refuses."""

import inspect
import re
from dataclasses import fields

import pytest

import graphcf
from graphcf import Blend, ItemKNN, Katz, PageRank, Unified, UserKNN, UserRegression
from graphcf.methods import METHODS, named
from tests.graphs import edges

RATINGS = edges("a{x=5,y=1,z=4} b{x=4,y=2,w=5} c{y=5,z=1,w=2}")


@pytest.mark.parametrize("name", METHODS)
def test_help_gives_the_meaning_of_every_parameter(name):
    documented = re.findall(r"^    (\w+): \S", METHODS[name].__doc__, re.MULTILINE)
    assert sorted(documented) == sorted(field.name for field in fields(METHODS[name]))


@pytest.mark.parametrize(
    ("method", "settings", "message"),
    [
        (ItemKNN, {"restart": 0.3}, "restart of item-knn applies only to the similarity pagerank"),
        (ItemKNN, {"similarity": "jaccard", "norms": "all"}, "norms"),
        (ItemKNN, {"similarity": "svd", "shrinkage": 5}, "shrinkage"),
        (ItemKNN, {"combine": "vote", "damping": 1}, "damping .* combine='mean'"),
        (ItemKNN.textbook, {"asymmetry": 0.2}, "asymmetric-cosine"),
        (UserKNN, {"similarity": "pearson", "dimensions": 5}, "dimensions"),
        (UserKNN, {"similarity": "pearson", "means": "shared", "norms": "all"}, "norms"),
        (UserKNN, {"similarity": "katz", "clusters": 2}, "clusters"),
        (UserKNN, {"similarity": "simrank", "depth": 4, "tolerance": 0.1}, "tolerance"),
        (Unified, {"means": "shared"}, "means of unified"),
        (UserRegression, {"beta": 0.01}, "beta of user-regression"),
        (PageRank, {"links": 5, "time_limit": 1}, "time_limit"),
        (Katz, {"beta": 0.01, "fraction": 0.5}, "fraction"),
    ],
)
def test_a_parameter_that_would_do_nothing_is_refused(method, settings, message):
    with pytest.raises(graphcf.InputError, match=message):
        method(**settings).fit(RATINGS)


@pytest.mark.parametrize(
    "method",
    [
        ItemKNN(similarity="svd", combine="vote"),
        UserKNN.textbook(similarity="pagerank", depth=4),
        UserRegression(similarity="pca"),
        Katz(fraction=0.3),
    ],
    ids=repr,
)
def test_derived_parameters_are_ones_that_apply(method):
    about = method.fit(RATINGS).about
    assert named(about.method, **about.parameters).fit(RATINGS).about.parameters == about.parameters


def test_the_signature_shows_the_defaults():
    assert str(inspect.signature(graphcf.EASE)).endswith(", penalty=200, links=200)")
    assert str(inspect.signature(Blend)).startswith("(methods=(), *, ")


def test_settings_are_what_was_given():
    blend = Blend([ItemKNN(k=3), "ease"], weights="2,1")
    methods = [{"method": "item-knn", "k": 3}, {"method": "ease"}]
    assert blend.fit(RATINGS).about.settings == {"methods": methods, "weights": [2, 1]}
    assert named("blend", **blend.settings()) == blend
