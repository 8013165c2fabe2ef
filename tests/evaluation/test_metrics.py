from itertools import combinations

import numpy as np
import pytest
from pytest import approx
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist
from sklearn import metrics as reference

from graphcf.evaluation import metrics
from graphcf.evaluation.accuracy import RANKING


@pytest.mark.parametrize(
    ("hits", "relevant", "expected"),
    [
        ([0, 0, 1, 0, 0], 1, {"precision": 0.2, "recall": 1, "ndcg": 0.5, "mrr": 1 / 3}),
        ([1], 3, {"recall": 1 / 3, "map": 1, "hit_rate": 1}),
        ([1, 0, 1], 4, {"ndcg": 1.5 / 2.13092975, "map": (1 + 2 / 3) / 3, "recall": 0.5}),
        ([0, 1, 1, 0], 2, {"map": (1 / 2 + 2 / 3) / 2, "mrr": 0.5}),
        ([0, 0], 1, dict.fromkeys(RANKING, 0)),
    ],
)
def test_values_worked_by_hand(hits, relevant, expected):
    arrays = np.array([hits], bool), np.array([relevant])
    assert {name: RANKING[name](*arrays)[0] for name in expected} == approx(expected)


@pytest.mark.parametrize("length", [1, 7, 20, 300])
def test_a_perfect_list_has_an_ndcg_of_exactly_one(length):
    assert metrics.ndcg(np.ones((1, length), bool), np.array([length + 2]))[0] == 1


def test_ranking_measures_agree_with_scikit_learn():
    random = np.random.default_rng(1)
    truth, scores = random.random((40, 30)) < 0.25, random.random((40, 30))
    truth[:, 0] = True
    order = np.argsort(-scores)
    hits, relevant = np.take_along_axis(truth, order, 1), truth.sum(axis=1)
    listed, top = np.argsort(order) < 8, (hits[:, :8], relevant)
    assert metrics.ndcg(*top).mean() == approx(reference.ndcg_score(truth, scores, k=8))
    for ours, theirs in [
        (metrics.recall, reference.recall_score),
        (metrics.precision, reference.precision_score),
    ]:
        assert ours(*top).mean() == approx(theirs(truth, listed, average="samples"))
    precisions = list(map(reference.average_precision_score, truth, scores))
    assert metrics.average_precision(hits, relevant) == approx(precisions)


def test_errors_agree_with_scikit_learn():
    values = np.random.default_rng(2).random((2, 50))
    assert metrics.rmse(*values) == approx(reference.root_mean_squared_error(*values))
    assert metrics.mae(*values) == approx(reference.mean_absolute_error(*values))


def test_gini_is_half_the_relative_mean_difference():
    counts = [0, 7, 1, 1, 0, 12]
    differences = sum(abs(a - b) for a, b in combinations(counts, 2))
    assert metrics.gini(counts) == approx(differences / (len(counts) * sum(counts)))
    assert [metrics.gini(one) for one in ([3, 3], [0, 0], [0, 0, 0, 9])] == [0, 0, 0.75]


def test_diversity_is_the_mean_cosine_distance():
    vectors = np.random.default_rng(3).random((9, 6))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    items = np.array([7, 2, 4, 0])
    expected = pdist(vectors[items], "cosine").mean()
    assert metrics.diversity(items, csr_array(vectors)) == approx(expected)


def test_overlap_is_by_row_and_ignores_the_ends_of_short_lists():
    before, after = np.array([[1, 2, -1], [3, 4, 5]]), np.array([[2, 3, -1], [5, 1, -1]])
    assert metrics.overlap(before, after) == approx(2 / 5)
