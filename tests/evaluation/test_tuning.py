import itertools
from dataclasses import replace

import numpy as np
import pytest

import graphcf
from graphcf import GraphcfError, ItemKNN, Popular, tune
from graphcf.evaluation import search, tuning
from graphcf.evaluation.accuracy import Sample, accuracy
from graphcf.evaluation.holdout import Holdout
from graphcf.evaluation.ranges import Span, ranges
from graphcf.evaluation.trial import Trial
from tests.graphs import as_edges, random_ratings
from tests.roster import ROSTER

STARVED = ItemKNN(links=1, task="ranking")


@pytest.mark.parametrize("entry", ROSTER, ids=lambda entry: entry.label)
def test_every_range_holds_its_start_and_only_valid_values(entry, graph):
    method = entry.method.resolve_defaults(graph, None)
    for name, one in ranges(method).items():
        values = [one.low, one.high] if isinstance(one, Span) else one.values
        assert one.low <= one.start <= one.high if isinstance(one, Span) else one.start in values
        for value in [*values, *one.probes()]:
            changed = type(method).from_presets(method.settings(), **{name: value})
            assert getattr(changed, name) == value


def test_a_poor_setting_is_mended_and_the_figures_can_be_had_again(graph, parts):
    found = tune(STARVED, graph, vary="links", trials=6, at=5)
    assert found.settings["links"] > 1 and found.trials == 6
    assert found.method == replace(STARVED, **found.settings)
    holdout = Holdout.of(*parts, repeats=False)
    before, after = (
        accuracy(Trial(method, holdout, ("ranking",), 5))["ndcg"].halves(0)[1].value
        for method in (STARVED, found.method)
    )
    assert (found.before, found.after) == (before, after)
    assert found.gain.value == after - before > 0


def test_settings_that_differ_only_by_luck_show_no_gain(graph, monkeypatch):
    """On the users who chose it, the best of 12 draws would gain about 0.02."""
    random = np.random.default_rng(0)
    luck = lambda _: {"ndcg": Sample(random.random(1000), np.ones(1000))}  # noqa: E731
    monkeypatch.setattr(tuning, "accuracy", luck)
    runs = [tune("item-knn", graph, trials=12, seed=seed) for seed in range(12)]
    assert abs(np.mean([found.gain.value for found in runs])) < 0.01
    assert sum("gain is beyond chance" in str(found) for found in runs) <= 1


def test_one_user_cannot_both_choose_and_check():
    with pytest.raises(GraphcfError, match="at least two users"):
        tune("item-knn", [("a", 1), ("a", 2), ("b", 1), ("c", 2)])


def test_an_error_is_brought_down(graph):
    found = tune(ItemKNN(task="rating", k=1), graph, vary=["k", "damping"], trials=10)
    assert found.metric == "rmse" and found.after < found.before


def test_given_settings_stay_and_idle_ones_are_not_changed(graph):
    first, again = (tune(ItemKNN(links=5), graph, trials=45, at=5) for _ in range(2))
    assert first.settings == again.settings != {} and first.gain == again.gain
    assert not {"links", "k", "damping", "normalisation"} & set(first.settings)


def test_no_trial_starts_that_would_pass_the_budget(graph, monkeypatch):
    monkeypatch.setattr(search, "monotonic", itertools.count().__next__)  # a second a trial
    assert tune("item-knn", graph, seconds=5.5).trials == 5


def test_settings_that_the_method_refuses_are_passed_over(graph):
    found = tune(graphcf.Katz(fraction=0.9), graph, vary="beta", trials=4)
    assert found.trials == 4 and found.method.fit(graph).recommend(0)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        (Popular(recent=True), {}, "no parameter left"),
        ("item-knn", {"vary": "link"}, "did you mean 'links'"),
        ("item-knn", {"metric": "ncdg"}, "did you mean 'ndcg'"),
        ("item-knn", {"metric": "rmse", "task": "ranking"}, "measures the task 'rating'"),
        ("item-knn", {"seconds": 0}, "above 0"),
        ("item-knn", {"test": []}, "no option 'test'"),
    ],
)
def test_a_mistake_is_named(graph, method, options, message):
    with pytest.raises(GraphcfError, match=message):
        tune(method, graph, **options)


def test_with_no_method_the_default_predictors_main_part_is_tuned():
    found = graphcf.tune(None, as_edges(random_ratings(40, 30)), task="rating", trials=2)
    assert found.method.name == "factors"
