"""No method gets less accurate on real data than these floors."""

import pandas as pd
import pytest

import graphcf
from benchmarks import side_data
from graphcf.methods import METHODS, default_method
from tests.datasets import data_file

# The least NDCG@20 and the most RMSE on MovieLens latest-small.
FLOORS = {
    "popular": (0.17, 0.87),
    "ridge": (0.338, None),
    "hybrid": (0.338, None),
    "slim": (0.33, None),
    "ease": (0.32, None),
    "rp3beta": (0.27, None),
    "pagerank": (0.28, None),
    "katz": (0.25, None),
    "itemrank": (0.22, None),
    "item-knn": (0.285, 0.835),
    "user-knn": (0.28, 0.845),
    "unified": (0.30, 0.835),
    "horting": (0.20, 0.855),
    "user-regression": (0.21, 0.855),
    "item-regression": (0.24, 0.86),
    "combined-regression": (0.255, 0.85),
    "joint-interpolation": (0.205, 0.895),
    "factors": (0.315, 0.818),
    "blend": (0.315, 0.815),
    "content": (0.09, 0.875),
}

# That set knows nothing of its users. A trial, its data, and which figure must be the higher.
ELSEWHERE = {
    "demographic": (side_data.demographic, "ml-100k", "`demographic`", "popularity"),
    "social": (side_data.social, "filmtrust", "RMSE biases", "RMSE `social`"),
}


@pytest.fixture(scope="module")
def movielens():
    train, test = (
        graphcf.RatingGraph.read(data_file(f"ml-latest-small/{part}.csv.gz"))
        for part in ("train", "test")
    )
    return train.with_items(data_file("ml-latest-small/movies.csv")), test


def test_every_method_has_a_floor():
    assert METHODS.keys() == FLOORS.keys() | ELSEWHERE.keys()


@pytest.mark.parametrize("name", FLOORS)
def test_accuracy_holds(name, movielens):
    method, (ndcg, rmse) = default_method("rating") if name == "blend" else name, FLOORS[name]
    row = graphcf.evaluate(method, *movielens, criteria="accuracy")[0]
    assert row.ndcg >= ndcg
    assert rmse is None or row.rmse <= rmse


@pytest.mark.parametrize("name", ELSEWHERE)
def test_side_data_beats_its_baseline(name):
    trial, data, higher, lower = ELSEWHERE[name]
    data_file(data)
    means = pd.DataFrame(trial(validation=False)).mean()
    assert means[higher] > means[lower]


def test_the_default_predictor_on_the_folds_of_movielens_100k():
    folds = (
        [data_file(f"ml-100k/u{at}.{part}") for part in ("base", "test")] for at in range(1, 6)
    )
    errors = [
        graphcf.evaluate(None, *fold, task="rating", criteria="accuracy")[0].rmse for fold in folds
    ]
    assert sum(errors) / 5 <= 0.905
