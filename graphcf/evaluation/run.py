"""Run methods over holdouts, and gather their figures into a report."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np

from graphcf.errors import InputError, UnsupportedError
from graphcf.evaluation.accuracy import Sample, accuracy, bootstrap, interval
from graphcf.evaluation.compared_methods import Entrant, Methods, entrants, settings
from graphcf.evaluation.criteria import CRITERIA, chosen_criteria
from graphcf.evaluation.curves import curves
from graphcf.evaluation.figures import FIGURES
from graphcf.evaluation.holdout import Holdout, given, read_test
from graphcf.evaluation.report import Report, Row
from graphcf.evaluation.splits import SplitName, Splitting
from graphcf.evaluation.trial import Trial
from graphcf.graph import RatingGraph
from graphcf.methods import Popular
from graphcf.model.recommender import checked_task
from graphcf.model.request import count
from graphcf.types import Task


def evaluate(
    methods: Methods = None,
    train: Any = None,
    test: Any = None,
    *,
    task: Task | None = None,
    at: int = 20,
    criteria: str | Iterable[str] | None = None,
    split: SplitName | None = None,
    share: float | None = None,
    folds: int | None = None,
    cut: str | float | date | None = None,
    seed: int = 0,
) -> Report:
    """Fit each method, and popularity, on `train`, and judge it on `test` or on a `split` of it.

    With no `task`, lists of length `at` are judged, and predictions where there can be some.

    >>> likes = [("ada", "Dune"), ("bo", "Dune"), ("bo", "Solaris"), ("cy", "Up"), ("di", "Up")]
    >>> report = evaluate("item-knn", likes, [("ada", "Solaris")], at=1)
    >>> [(row.method, row.ndcg) for row in report]
    [('item-knn', 1.0), ('popular', 0.0)]
    """
    if train is None:
        raise InputError("give the methods, or None for the default, and then the ratings")
    at, seed, chosen = checked_length(at), count("seed", seed), chosen_criteria(criteria)
    holdouts, notes = holdouts_of(train, test, Splitting(split, share, folds, cut, seed))
    tasks = possible_tasks(holdouts, task)
    tallies = [_Tally(entrant) for entrant in entrants(methods, tasks)]
    for holdout in holdouts:
        baseline = Trial(Popular(), holdout, tasks, at, seed)
        for aggregate in tallies:
            _, method, own = aggregate.entrant
            # A fold of very few ratings may have nobody to rank for.
            if doable := tuple(one for one in own if one == "rating" or len(holdout.scored)):
                aggregate.add(Trial(method, holdout, doable, at, seed, baseline), chosen)
    census = _census(holdouts, tasks, at)
    report = Report([aggregate.row(census) for aggregate in tallies], [*notes, *_sentences(census)])
    measured = [name for name in FIGURES if any(name in row for row in report)]
    for row in report:
        row.entries |= {name: row.entries.pop(name, None) for name in measured}
    if "confidence" in chosen:
        _add_intervals(report, [aggregate.pooled() for aggregate in tallies], seed)
    return report


def checked_length(at: int) -> int:
    if count("at", at) == 0:
        raise InputError("at, the length of a list, must be 1 or more")
    return int(at)


def possible_tasks(holdouts: list[Holdout], asked: Task | None) -> tuple[Task, ...]:
    train, test = holdouts[0].train, holdouts[0].test
    rankable = any(len(holdout.scored) for holdout in holdouts)
    rated = bool(train.scale and test.scale)
    if asked and checked_task(asked) == "rating":
        if not rated and train.kind != "counts":
            part = "test part" if train.scale else "data"
            raise UnsupportedError(f"the {part} has events with no rating to predict")
        return ("rating",)
    if not any(holdout.warm.any() for holdout in holdouts):
        raise InputError("no user of the test part has a rating in the training part")
    if not rankable and (asked or not rated):
        raise InputError("no user with training ratings likes an item of the test part")
    possible: dict[Task, bool] = {"ranking": rankable, "rating": rated and not asked}
    return tuple(task for task in possible if possible[task])


@dataclass
class _Tally:
    """One entrant's results, with an entry for each holdout."""

    entrant: Entrant
    samples: dict[str, list[Sample]] = field(default_factory=lambda: defaultdict(list))
    figures: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    curves: dict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))

    def add(self, trial: Trial, criteria: list[str]) -> None:
        for name, sample in accuracy(trial).items():
            self.samples[name].append(sample)
        for name, curve in curves(trial).items():
            self.curves[name].append(curve)
        for criterion in criteria:
            for name, value in CRITERIA[criterion](trial):
                self.figures[name].append(value)

    def pooled(self) -> dict[str, Sample]:
        return {name: reduce(add, folds) for name, folds in self.samples.items()}

    def row(self, census: dict[str, int]) -> Row:
        label, method, _ = self.entrant
        entries = {"method": method.name, "label": label, "settings": settings(method), **census}
        entries |= {name: sample.value for name, sample in self.pooled().items()}
        entries |= {name: float(np.mean(folds)) for name, folds in self.figures.items()}
        return Row(entries, curves={name: np.mean(c, axis=0) for name, c in self.curves.items()})


def holdouts_of(train: Any, test: Any, splitting: Splitting) -> tuple[list[Holdout], list[str]]:
    graph = RatingGraph.of(train)
    if test is None:
        splitting = splitting.resolve_defaults(graph)
        return [Holdout(*parts) for parts in splitting.parts(graph)], [f"Held out {splitting}."]
    if splitting != Splitting(seed=splitting.seed):
        raise InputError("give either a test part or a way to split, not both")
    test = list(test) if isinstance(test, Iterator) else test
    holdout, notes = given(graph, read_test(partial(RatingGraph.of, test), graph.feedback))
    return [holdout], notes


def _census(holdouts: list[Holdout], tasks: tuple[Task, ...], at: int) -> dict[str, int]:
    """Who was scored. Every test user is one of `users`, `skipped_users` and `new_users`."""
    everyone = {user for one in holdouts for user in one.test_users()}
    warm = {user for one in holdouts for user in one.test_users(one.warm)}
    census = {"users": len(everyone), "new_users": len(everyone - warm)}
    if "ranking" in tasks:
        scored = {user for one in holdouts for user in one.test_users(one.warm & one.liked)}
        census |= {"users": len(scored), "skipped_users": len(warm - scored), "at": at}
    if "rating" in tasks:
        census["ratings"] = sum(len(one.ratings) for one in holdouts)
    return census


def _sentences(census: dict[str, int]) -> Iterator[str]:
    def counted(name: str, noun: str) -> str:
        return f"{census[name]:,} {noun}{'s' * (census[name] != 1)}"

    if "at" in census:
        reasons = {"skipped_users": "no liked test item", "new_users": "no training rating"}
        skipped = [f"{census[name]:,} with {why}" for name, why in reasons.items() if census[name]]
        ending = f"; skipped {' and '.join(skipped)}." if skipped else "."
        yield f"Scored the top {census['at']:,} of {counted('users', 'user')}{ending}"
    if "ratings" in census:
        people = "" if "at" in census else f" by {counted('users', 'user')}"
        new = f", those of {counted('new_users', 'new user')} included" * (census["new_users"] > 0)
        yield f"Predicted {counted('ratings', 'rating')}{people}{new}."


def _add_intervals(report: Report, samples: list[dict[str, Sample]], seed: int) -> None:
    """A gap is the difference from the first row that has the figure."""
    resampled = iter(bootstrap([one for row in samples for one in row.values()], seed))
    firsts: dict[str, Row] = {}
    for row, names in zip(report, samples, strict=True):
        row.resampled = {name: next(resampled) for name in names}
        row.entries["intervals"] = {
            name: interval(row[name], row.resampled[name]) for name in names
        }
        later = [name for name in names if firsts.setdefault(name, row) is not row]
        row.entries["gaps"] = {name: row.minus(firsts[name], name) for name in later}
