"""No method gets less accurate on real data. Each floor is within 1% of the measured figure."""

import pandas as pd
import pytest

import graphcf
from benchmarks import accuracy_next, side_data
from benchmarks.next_splits import Split
from graphcf.methods import METHODS, default_method
from tests.datasets import data_file

# The least NDCG@20 and the most RMSE on a shuffled split of MovieLens latest-small.
FLOORS = {
    "popular": (0.1705, 0.868),
    "ridge": (0.3394, None),
    "hybrid": (0.3394, None),
    "slim": (0.3352, None),
    "ease": (0.3271, None),
    "rp3beta": (0.2787, None),
    "pagerank": (0.2903, None),
    "katz": (0.2597, None),
    "itemrank": (0.229, None),
    "naive-bayes": (0.2766, None),
    "stumps": (0.3165, None),
    "item-knn": (0.2919, 0.832),
    "user-knn": (0.2885, 0.843),
    "unified": (0.3088, 0.832),
    "horting": (0.2082, 0.852),
    "user-regression": (0.218, 0.854),
    "item-regression": (0.2487, 0.859),
    "combined-regression": (0.2648, 0.85),
    "joint-interpolation": (0.2131, 0.894),
    "factors": (0.3223, 0.816),
    "blend": (0.3223, 0.813),
    "content": (0.0831, 0.866),
}

# The least NDCG@10 of the default on what comes next.
NEXT_FLOORS = {
    Split("online-retail", "cut"): 0.1172,
    Split("ml-100k", "cut"): 0.281,
    Split("ml-latest-small", "next"): 0.08,
    Split("amazon-beauty", "next"): 0.0607,
    Split("online-retail", "basket"): 0.312,
}

# That set knows nothing of its users. A trial, its data, and which figure must be the higher.
ELSEWHERE = {
    "demographic": (side_data.demographic, "ml-100k", "`demographic`", "popularity"),
    "social": (side_data.social, "filmtrust", "RMSE biases", "RMSE `social`"),
}


@pytest.fixture(scope="module")
def movielens():
    train, test = (
        graphcf.RatingGraph.read(data_file(f"ml-latest-small/{part}.csv.gz"), time=False)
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


@pytest.mark.parametrize("split", NEXT_FLOORS, ids=str)
def test_the_default_predicts_what_comes_next(split):
    data_file(split.data)
    assert accuracy_next.ours(default_method(), split).ndcgs.mean() >= NEXT_FLOORS[split]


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
    assert sum(errors) / 5 <= 0.89
