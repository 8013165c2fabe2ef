import math

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from graphcf import ItemKNN, evaluate
from graphcf.evaluation.accuracy import Sample, bootstrap, interval
from graphcf.evaluation.figures import FIGURES
from graphcf.evaluation.robustness import attack
from tests.graphs import edges

# Popularity lists y and z for a. The one path from a leads to z; none leaves f.
TRAIN = edges("a{x} b{x,z} c{y} d{y} e{y} f{w}")


def test_lists_are_judged_as_by_hand():
    knn, popular = evaluate("item-knn", TRAIN, edges("a{z} f{y}"), at=1)
    assert (knn.user_coverage, popular.user_coverage) == (0.5, 1)
    assert (knn.catalogue_coverage, popular.catalogue_coverage) == (0.5, 0.25)
    assert (knn.gini, popular.gini) == (0.5, 0.75)
    assert (knn.novelty, popular.novelty) == approx(((math.log2(6) + 1) / 2, 1))
    assert (knn.precision, knn.serendipity, popular.serendipity) == (1, 0.5, 0)


def test_diversity_compares_the_items_raters():
    row = evaluate("popular", edges("a{x} b{y,z} c{y}"), edges("a{y}"))[0]
    assert row.diversity == approx(1 - 1 / math.sqrt(2))


def test_support_is_that_of_the_predictions(parts):
    train, test = parts
    support = ItemKNN().fit(train, "rating").predict_many(test.to_frame()).support
    row = evaluate("item-knn", train, test)[0]
    assert (row.support, row.supported) == approx((support.mean(), np.mean(support > 0)))


def test_interpretability_is_the_share_of_three_reasons():
    train = edges("a{p,q,r,s} b{p,q,r,s,t}")
    knn, popular = evaluate("item-knn", train, edges("a{t}"), criteria="interpretability")
    assert (knn.interpretability, popular.interpretability) == approx((0.75, 0))


def test_an_interval_agrees_with_scipy():
    values = np.random.default_rng(0).exponential(size=300)
    ours = interval(values.mean(), bootstrap([Sample(values, np.ones(300))], seed=0)[0])
    theirs = stats.bootstrap([values], np.mean, method="percentile", rng=1).confidence_interval
    assert (ours.low, ours.high) == approx(tuple(theirs), abs=0.02)


def test_a_pairing_cancels_what_two_methods_share(parts):
    first, same, popular = evaluate({"a": "item-knn", "b": "item-knn"}, *parts)
    assert first.intervals["ndcg"].low < first.ndcg < first.intervals["ndcg"].high
    assert same.gaps["ndcg"] == same.gaps["rmse"] == (0, 0, 0)
    assert popular.gaps["ndcg"].high < 0 < first.minus(popular, "ndcg").low
    assert popular.gaps["ndcg"].value == approx(popular.ndcg - first.ndcg)


def test_fake_users_push_rare_items_and_change_no_real_rating(graph):
    attacked, targets = attack(graph, seed=0)
    fakes = attacked.users[len(graph.users) :]
    assert len(fakes) == 2 and len(targets) == 5
    assert all(attacked.ratings_of(user) == graph.ratings_of(user) for user in graph.users)
    assert {attacked.ratings_of(fake)[item] for fake in fakes for item in targets} == {5}
    raters = np.diff(graph.by_item.indptr)
    assert raters[targets].max() < raters.max()


def test_an_attack_and_a_resample_move_the_answers(parts):
    for row in evaluate("item-knn", *parts, at=5, criteria="robustness,stability"):
        assert 0.5 < row.robustness < 1 and 0.5 < row.stability < 1
        assert row.attack_reach > 0 and row.attack_shift > 0 and row.resample_shift > 0


def test_a_dropped_rating_does_not_count_as_a_moved_list():
    train = [(user, item) for user in range(40) for item in range(5)]
    train += [(user, 9) for user in range(40, 50)]
    test = [(user, 9) for user in range(40)]
    assert evaluate("popular", train, test, at=1, criteria="stability")[0].stability == 1


def test_slow_criteria_run_only_when_asked_for(parts):
    quick, full = (evaluate("item-knn", *parts, criteria=names)[0] for names in (None, "all"))
    assert all(math.isfinite(full[name]) for name in FIGURES)
    assert min(full.fit_seconds, full.fit_megabytes, full.latency_ms) > 0
    assert quick.novelty == full.novelty and quick.stability is quick.fit_seconds is None
    assert evaluate("item-knn", *parts, criteria="accuracy")[0].novelty is None


@pytest.mark.parametrize("task", [None, "ranking", "rating"])
def test_every_criterion_copes_with_three_ratings(task):
    report = evaluate("item-knn", edges("a{x=5,y=5} b{y=4}"), task=task, criteria="all", folds=2)
    assert "NaN" not in report.to_json() and "nan" not in report.to_html()
