import itertools
from dataclasses import replace

import pytest

import graphcf
from graphcf import GraphcfError, ItemKNN, Popular, evaluate, tune
from graphcf.evaluation import search
from graphcf.evaluation.ranges import Span, ranges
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


def test_a_poor_setting_is_mended_and_the_figures_can_be_had_again(graph):
    found = tune(STARVED, graph, vary="links", trials=6, at=5)
    assert found.settings["links"] > 1 and found.trials == 6
    assert found.method == replace(STARVED, **found.settings)
    before, after, _ = evaluate([STARVED, found.method], graph, at=5)
    assert (found.before, found.after) == (before.ndcg, after.ndcg)
    assert found.gain.value == after.ndcg - before.ndcg > 0


def test_an_error_is_brought_down(graph):
    found = tune(ItemKNN(task="rating", k=1), graph, vary=["k", "damping"], trials=10)
    assert found.metric == "rmse" and found.after < found.before


def test_given_settings_stay_and_idle_ones_are_not_changed(graph):
    first, again = (tune(ItemKNN(links=5), graph, trials=45, at=5) for _ in range(2))
    assert first.settings == again.settings and first.after > first.before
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
