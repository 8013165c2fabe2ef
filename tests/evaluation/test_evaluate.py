import math

import pandas as pd
import pytest
from pytest import approx

import graphcf
from graphcf import InputError, ItemKNN, RatingGraph, UnsupportedError, evaluate
from graphcf.methods import default_method
from tests.datasets import data_file
from tests.graphs import edges
from tests.roster import ROSTER

# For a, popularity lists y and then z.
EVENTS = edges("a{x} b{x,y,z} c{x,y}")
STARS = edges("a{x=5} b{x=5,y=5,z=4} c{x=1,y=5}")


def popular(train, test, **options):
    return evaluate("popular", train, test, **options)[0]


def test_figures_equal_those_from_asking_user_by_user(parts):
    train, test = parts
    ranker, predictor = (ItemKNN().fit(train, task) for task in ("ranking", "rating"))
    recalls, gains, errors = [], [], []
    for user in test.users:
        ratings = test.ratings_of(user)
        errors += [predictor.predict(user, item).value - ratings[item] for item in ratings]
        if liked := {item for item in ratings if ratings[item] >= 4}:
            ranks = [at for at, one in enumerate(ranker.recommend(user, 5), 1) if one.item in liked]
            ideal = sum(1 / math.log2(rank + 1) for rank in range(1, min(len(liked), 5) + 1))
            recalls.append(len(ranks) / len(liked))
            gains.append(sum(1 / math.log2(rank + 1) for rank in ranks) / ideal)
    row = evaluate([ItemKNN()], train, test, at=5)[0]
    assert (row.users, row.ratings) == (len(recalls), len(errors))
    assert row.recall == approx(sum(recalls) / len(recalls))
    assert row["ndcg"] == approx(sum(gains) / len(gains))
    assert row.rmse == approx(math.sqrt(sum(error**2 for error in errors) / len(errors)))
    assert row.mae == approx(sum(map(abs, errors)) / len(errors))


def test_the_published_rows_for_gowalla_are_reproduced():
    """Those of Anelli et al., RecSys 2023."""
    files = [data_file(f"gowalla/{part}.csv.gz") for part in ("train", "test")]
    method = graphcf.RP3Beta(alpha=0.5664, beta=0.0011, links=777, incoming=777)
    walks, baseline = evaluate(method, *files, criteria="accuracy")
    assert (walks.recall, walks.ndcg) == approx((0.1829, 0.1520), abs=2e-4)
    assert (baseline.recall, baseline.ndcg) == approx((0.0416, 0.0316), abs=2e-4)


def test_a_disliked_item_is_no_hit():
    assert popular(STARS, edges("a{y=1,z=5}"), at=1).hit_rate == 0


def test_a_repeated_truth_counts_once():
    row = popular(EVENTS, edges("a{y,y,y}"), at=2)
    assert (row.precision, row.recall) == (0.5, 1)


def test_an_empty_list_is_a_miss_and_no_truth_is_a_skip():
    row = popular(STARS, edges("a{y=5} b{w=5} c{z=1}"))
    assert (row.hit_rate, row.users, row.skipped_users, row.user_coverage) == (0.5, 2, 1, 0.5)


@pytest.mark.parametrize("stranger", [9, "guest"])
def test_users_and_items_that_only_the_test_part_has_are_counted(stranger):
    train = [(1, 10, 5), (2, 10, 4), (2, 11, 5)]
    report = evaluate("item-knn", train, [(1, 11, 5), (1, stranger, 5), (stranger, 10, 3)])
    row = report[0]
    assert (row.users, row.new_users, row.ratings, row.recall) == (1, 1, 3, 0.5)
    assert "skipped 1 with no training rating" in str(report)
    assert math.isfinite(row.rmse)


def test_the_test_part_takes_the_training_parts_id_types():
    assert popular([("007", "1"), ("7", "2"), ("007", "x")], [(7, 1)]).recall == 1


@pytest.mark.parametrize("form", [list, RatingGraph.from_edges, pd.DataFrame, iter])
def test_the_test_part_takes_the_training_parts_scale(form):
    train = edges("a{x=10} b{x=9,y=10,z=8} c{x=2,y=9}")
    row = popular(train, form(edges("a{y=5} c{z=4}")))
    assert row.ndcg is None and row.rmse > 2  # alone, 4 and 5 would pass for likes


def test_a_test_part_of_ones_holds_ratings_and_one_of_events_holds_likes():
    assert popular(STARS, edges("a{y=1}")).recall is None
    row = popular(STARS, iter(edges("a{y}")))
    assert (row.recall, row.rmse) == (1, None)


def test_small_counts_in_the_test_part_are_counts():
    train = RatingGraph.from_edges(STARS, kind="counts")
    assert popular(train, edges("a{y=1,z=2}")).recall == 1


def test_words_of_the_training_scale_are_read_in_the_test_part():
    words = ["poor", "fair", "good"]
    train = RatingGraph.from_edges([("a", "x", "good"), ("b", "y", "good")], scale=words)
    row = popular(train, [("a", "y", "good"), ("b", "x", "fair")])
    assert (row.users, row.skipped_users) == (1, 1)


def test_a_pair_that_the_training_part_has_is_not_a_test():
    report = evaluate("popular", STARS, edges("a{x=5,y=5,z=9}"))
    assert (report[0].ratings, report[0].recall) == (2, 1)
    assert "has their pair: 1." in str(report) and "scale, 1 to 5: 1." in str(report)


def test_given_methods_come_first_and_popularity_comes_once(parts):
    def labels(methods):
        return [row.label for row in evaluate(methods, *parts, criteria="accuracy")]

    assert labels(ItemKNN) == ["item-knn", "popular"]
    assert labels(["popular", "user-knn"]) == ["popular", "user-knn"]
    assert labels([ItemKNN(links=3), "item-knn"]) == ["item-knn links=3", "item-knn", "popular"]
    assert labels({"mine": ItemKNN()}) == ["mine", "popular"]


def test_with_no_method_each_task_gets_its_default(parts):
    report = evaluate(None, *parts)
    for row, task, name in zip(report, ["ranking", "rating"], ["ndcg", "rmse"], strict=False):
        assert row[name] == evaluate(default_method(task), *parts, task=task)[0][name]


def test_a_task_or_a_method_that_cannot_predict_leaves_figures_out(parts):
    assert evaluate("item-knn", *parts, task="ranking")[0].rmse is None
    assert evaluate("item-knn", *parts, task="rating")[0].ndcg is None
    walk, baseline = evaluate("pagerank", *parts)
    assert walk.rmse is None and walk.ndcg > baseline.ndcg and baseline.rmse > 0


def test_folds_are_pooled(graph):
    folds = [popular(*fold) for fold in graphcf.split(graph, folds=3)]
    pooled = popular(graph, None, folds=3)
    for figure, size in [("recall", "users"), ("mae", "ratings")]:
        total = sum(fold[figure] * fold[size] for fold in folds)
        assert pooled[figure] == approx(total / sum(fold[size] for fold in folds))


@pytest.mark.parametrize("entry", ROSTER, ids=lambda entry: entry.label)
def test_resolving_defaults_twice_changes_nothing(entry, graph):
    """An evaluation fits the method whose defaults it has resolved."""
    for task in ("ranking", "rating"):
        resolved = entry.method.resolve_defaults(graph, task)
        assert resolved.resolve_defaults(graph, task) == resolved


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("item-nn", STARS), {}, "did you mean 'item-knn'"),
        ((RatingGraph.from_edges(STARS),), {}, "give the methods"),
        ((STARS, STARS), {}, "the methods come first"),
        ((None, STARS, STARS), {}, "every pair"),
        ((None, STARS, edges("q{x=5}")), {}, "no user of the test part"),
        ((None, STARS, edges("a{y=1}")), {"task": "ranking"}, "likes an item"),
        ((None, STARS, [("a", "y", "nice"), ("a", "z", 3)]), {}, "nice"),
        ((None, STARS, edges("a{y=5}")), {"folds": 3}, "not both"),
        ((None, STARS), {"at": 0}, "1 or more"),
        ((None, STARS), {"task": "rank"}, "did you mean 'ranking'"),
        ((None, STARS), {"criteria": "novel"}, "did you mean 'novelty'"),
        ((None, EVENTS), {"task": "rating"}, "no rating to predict"),
        (("pagerank", STARS), {"task": "rating"}, "cannot predict"),
    ],
)
def test_a_mistake_is_named(arguments, options, message):
    with pytest.raises((InputError, UnsupportedError), match=message):
        evaluate(*arguments, **options)
