"""No method gets less accurate on real data than the roster says."""

import pytest

import graphcf
from graphcf.methods import METHODS
from tests.datasets import data_file
from tests.roster import ROSTER

FLOORED = [entry for entry in ROSTER if entry.ndcg or entry.rmse]


@pytest.fixture(scope="module")
def movielens():
    train, test = (
        graphcf.RatingGraph.read(data_file(f"ml-latest-small/{part}.csv.gz"))
        for part in ("train", "test")
    )
    return train.with_items(data_file("ml-latest-small/movies.csv")), test


def test_every_method_has_a_floor():
    assert set(METHODS) <= {entry.method.name for entry in FLOORED}


@pytest.mark.parametrize("entry", FLOORED, ids=lambda entry: entry.label)
def test_accuracy_holds(entry, movielens):
    task = "ranking" if not entry.rmse else "rating" if not entry.ndcg else None
    row = graphcf.evaluate(entry.method, *movielens, task=task, criteria="accuracy")[0]
    if entry.ndcg:
        assert row.ndcg >= entry.ndcg
    if entry.rmse:
        assert row.rmse <= entry.rmse
