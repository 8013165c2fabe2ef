"""Run methods over holdouts, and gather their figures into a report."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np

from graphcf.arguments import count
from graphcf.errors import InputError, UnsupportedError
from graphcf.evaluation.accuracy import Sample, accuracy, bootstrap, interval
from graphcf.evaluation.census import head_counts, size_of, who_was_scored
from graphcf.evaluation.compared_methods import (
    ComparedMethod,
    Methods,
    compared_methods,
    given_methods,
)
from graphcf.evaluation.criteria import CRITERIA, QUICK, chosen_criteria
from graphcf.evaluation.curves import curves
from graphcf.evaluation.figures import FIGURES
from graphcf.evaluation.finished import Finished, FinishedTrial
from graphcf.evaluation.holdout import Holdout, notes_on, read_test, sample_of
from graphcf.evaluation.report import Report
from graphcf.evaluation.row import Row
from graphcf.evaluation.splits import ENOUGH_USERS, SplitName, Splitting
from graphcf.evaluation.trial import Trial
from graphcf.graph import RatingGraph
from graphcf.methods import Popular
from graphcf.model.questions import checked_task
from graphcf.types import Task


def evaluate(
    methods: Methods = None,
    train: Any = None,
    test: Any = None,
    *,
    task: Task | None = None,
    at: int = 20,
    repeats: bool = False,
    criteria: str | Iterable[str] | None = None,
    split: SplitName | None = None,
    share: float | None = None,
    folds: int | None = None,
    cut: str | float | date | None = None,
    seed: int = 0,
) -> Report:
    """Fit each method and the baselines on one part of the data, and judge them on the other.

    >>> likes = [("ada", "Dune"), ("bo", "Dune"), ("bo", "Solaris"), ("cy", "Up"), ("di", "Up")]
    >>> report = evaluate("item-knn", likes, [("ada", "Solaris")], at=1)
    >>> [(row.method, row.ndcg) for row in report]
    [('item-knn', 1.0), ('popular', 0.0)]

    Args:
        methods: A method or its name, a list of them or a dict by label. None means the defaults.
            A fitted model or another system's lists may stand for a method, and is not fitted.
            Lists are a frame or a file with user, item and rank or score, or items by user.
        train: A graph, a file, a frame or edges. Beside a `test` part and a fitted model, it is
            that model's own graph by default.
        test: The held-out part, in any of those forms. Without it, `train` is split.
        task: "ranking" or "rating". By default both are judged, where they apply.
        at: The length of the lists.
        repeats: List what a user already has too, and count it as relevant: the next basket.
        criteria: What to measure besides accuracy: names, "quick" (the default) or "all".
        split: How to split; see `graphcf.split`, also for the next three.
        share: How much to hold out.
        folds: How many folds to make.
        cut: The date after which events are held out.
        seed: Of every random choice.
    """
    if train is None and test is None:
        raise InputError("give the methods, or None for the default, and then the ratings")
    given = given_methods(methods)
    finished = [entry for entry in given.values() if isinstance(entry, Finished)]
    if train is None:
        train = next((entry.model.graph for entry in finished if entry.model), None)
    if test is None and cut is None and any(entry.model is None for entry in finished):
        raise InputError(
            "the methods come first; to judge lists, give the events that came after them as "
            "test= (--test) or by cut= (--cut)"
        )
    if train is None:
        raise InputError("give the training part too; only a fitted model has its own")
    at, seed, chosen = checked_length(at), count("seed", seed), chosen_criteria(criteria)
    splitting = Splitting(name=split, share=share, folds=folds, cut=cut, seed=seed)
    holdouts, notes = holdouts_of(train, test, splitting, repeats)
    tasks = possible_tasks(holdouts, task)
    results = [_Results(compared) for compared in compared_methods(given, tasks, holdouts[0])]
    for holdout in holdouts:
        # A fold of very few ratings may have nobody to rank for.
        baseline = Trial(Popular(), holdout, tuple(filter(holdout.can_judge, tasks)), at, seed)
        for own in results:
            label, method, wanted = own.compared
            if not (doable := tuple(filter(holdout.can_judge, wanted))):
                continue
            if isinstance(method, Finished):
                trial = FinishedTrial(label, method, baseline)
                own.add(trial, [name for name in chosen if CRITERIA[name] in QUICK])
                notes += trial.notes()
            else:
                own.add(Trial(method, holdout, doable, at, seed, baseline), chosen)
    counts = head_counts(holdouts, tasks, at)
    rows = [own.row(counts) for own in results]
    measured = [name for name in FIGURES if any(name in row for row in rows)]
    for row in rows:
        row.entries |= {name: row.entries.pop(name, None) for name in measured}
    if "confidence" in chosen:
        _add_intervals(rows, [own.pooled() for own in results], seed)
    return Report(rows, [*notes, *who_was_scored(counts, holdouts[0])], holdouts[0].train.notes)


def checked_length(at: int) -> int:
    if count("at", at) == 0:
        raise InputError("at, the length of a list, must be 1 or more")
    return int(at)


def holdouts_of(
    train: Any, test: Any, splitting: Splitting, repeats: bool
) -> tuple[list[Holdout], list[str]]:
    """The holdouts, and sentences on what they hold."""
    if not isinstance(repeats, bool):
        raise InputError(f"repeats must be True or False here, not {repeats!r}")
    graph, notes = RatingGraph.of(train), []
    if test is None:
        resolved = splitting.resolve_defaults(graph)
        parts = list(resolved.parts(graph))
        notes.append(f"Held out {resolved.described(graph)}.")
        if splitting.name is None and resolved.name == "latest" and graph.calendar:
            notes.append(
                f"One cut in time would leave under {ENOUGH_USERS} users to score, "
                "so the fits see some of other users' future."
            )
    elif splitting != Splitting(seed=splitting.seed):
        raise InputError("give either a test part or a way to split, not both")
    else:
        test = list(test) if isinstance(test, Iterator) else test
        parts = [(graph.in_id_order(), read_test(partial(RatingGraph.of, test), graph.feedback))]
    if len(parts) == 1:
        notes += map(size_of, ("Training part", "Test part"), parts[0])
    tests, on_sample = sample_of([test for _, test in parts], splitting.seed)
    holdouts = [Holdout.of(own, test, repeats) for (own, _), test in zip(parts, tests, strict=True)]
    if not any(holdout.test.matrix.nnz for holdout in holdouts):
        raise InputError(
            "every pair of the test part is in the training part too; "
            "repeats=True (--repeats) judges such pairs"
        )
    return holdouts, [*notes, *on_sample, *notes_on(holdouts)]


def possible_tasks(holdouts: list[Holdout], asked: Task | None) -> tuple[Task, ...]:
    train, test = holdouts[0].train, holdouts[0].test
    rankable = any(holdout.can_judge("ranking") for holdout in holdouts)
    predictable = any(holdout.can_judge("rating") for holdout in holdouts)
    rated = bool(train.scale and test.scale and predictable)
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
class _Results:
    """One method's results, with an entry for each holdout."""

    compared: ComparedMethod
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

    def row(self, counts: dict[str, int]) -> Row:
        label, method, _ = self.compared
        entries = {"method": method.name, "label": label, "settings": method.settings(), **counts}
        entries |= {name: sample.value for name, sample in self.pooled().items()}
        entries |= {name: float(np.mean(folds)) for name, folds in self.figures.items()}
        return Row(entries, curves={name: np.mean(c, axis=0) for name, c in self.curves.items()})


def _add_intervals(rows: list[Row], samples: list[dict[str, Sample]], seed: int) -> None:
    """A gap is the difference from the first row that has the figure."""
    resampled = iter(bootstrap([one for row in samples for one in row.values()], seed))
    firsts: dict[str, Row] = {}
    for row, names in zip(rows, samples, strict=True):
        row.resampled = {name: next(resampled) for name in names}
        row.entries["intervals"] = {
            name: interval(row[name], row.resampled[name]) for name in names
        }
        later = [name for name in names if firsts.setdefault(name, row) is not row]
        row.entries["gaps"] = {name: row.minus(firsts[name], name) for name in later}
