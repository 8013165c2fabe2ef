"""Naive Bayes and boosted stumps against references that share no code with them."""

import numpy as np
import pytest
from pytest import approx
from sklearn.naive_bayes import BernoulliNB

from graphcf.methods import NaiveBayes, Stumps
from tests.methods.linear import links_of, random_weights

SHAPES = pytest.mark.parametrize(
    "weights", [random_weights(20, 45), random_weights(45, 20)], ids=["wide", "tall"]
)


def log_odds(has, smoothing):
    """Column t holds what each item adds to the log-odds of scikit-learn's classifier for t."""
    users, items = has.shape
    imaginary = np.tile(has.sum(axis=0) / (users + 1), (2, 1))
    columns = []
    for target in range(items):
        classifier = BernoulliNB(alpha=0, binarize=None).fit(
            np.vstack([has, imaginary]),
            [*has[:, target], 0, 1],
            sample_weight=[*[1] * users, smoothing, smoothing],
        )
        logs = classifier.predict_joint_log_proba(np.vstack([np.zeros(items), np.eye(items)]))
        odds = logs[:, 1] - logs[:, 0]
        columns.append(odds[1:] - odds[0])
    return np.array(columns).T * (1 - np.eye(items))


@SHAPES
def test_naive_bayes_keeps_the_best_features_of_a_bernoulli_classifier(weights):
    has = 1.0 * (weights > 0)
    shared, odds = has.T @ has, log_odds(has, smoothing=3)
    expected = np.where((shared > 0) & (odds > 1e-9), odds, 0)
    assert 0.2 < (expected > 0).mean() < 0.7
    assert links_of(NaiveBayes(smoothing=3), weights) == approx(expected, abs=1e-9)

    places = np.argsort(-(expected * shared).round(9), axis=0, kind="stable").argsort(axis=0)
    assert links_of(NaiveBayes(smoothing=3, links=4), weights) == approx(expected * (places < 4))


def boosted(has, target, rounds, learning_rate, penalty):
    """Try every stump on the users' residuals, and add the one with the least penalised error."""
    links, residuals = np.zeros(has.shape[1]), 1.0 * has[:, target]
    by_popularity = np.argsort(-has.sum(axis=0), kind="stable")
    questions = [j for j in by_popularity if j != target and (has[:, j] & has[:, target]).any()]
    for _ in range(rounds):
        values = {j: residuals[has[:, j]].sum() / (has[:, j].sum() + penalty) for j in questions}
        errors = {
            j: round(np.sum((residuals - value * has[:, j]) ** 2) + penalty * value**2, 11)
            for j, value in values.items()
        }
        best = min(questions, key=errors.get)
        links[best] += learning_rate * values[best]
        residuals -= learning_rate * values[best] * has[:, best]
    return links


def test_stumps_are_boosted_on_the_residuals_of_each_item():
    weights = random_weights(150, 40)  # enough users that no two stumps tie, and two blocks
    settings = {"rounds": 15, "learning_rate": 0.7, "penalty": 2.3}
    expected = np.array([boosted(weights > 0, target, **settings) for target in range(40)]).T
    assert expected.min() < 0 < expected.max()
    assert links_of(Stumps(**settings), weights) == approx(expected, abs=1e-9)
