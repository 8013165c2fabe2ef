"""A search for better settings, on a validation slice of the ratings that it is given."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from graphcf.arguments import as_tuple, count
from graphcf.errors import InputError, UnsupportedError, suggest
from graphcf.evaluation.accuracy import RANKING, Interval, Sample, accuracy, bootstrap, interval
from graphcf.evaluation.figures import FIGURES
from graphcf.evaluation.ranges import Choice, Span, ranges
from graphcf.evaluation.run import checked_length, holdouts_of, possible_tasks
from graphcf.evaluation.search import Search
from graphcf.evaluation.splits import SplitName, Splitting
from graphcf.evaluation.trial import Trial
from graphcf.graph import RatingGraph
from graphcf.methods import Method
from graphcf.methods.base import as_method
from graphcf.model.questions import checked_task
from graphcf.read.options import check
from graphcf.types import Task

# The default predictor is a blend, which has nothing of its own to tune: this is its main part.
TUNED_BY_DEFAULT = {"ranking": "ridge", "rating": "factors"}
TASKS: dict[str, Task] = {**dict.fromkeys(RANKING, "ranking"), "rmse": "rating", "mae": "rating"}


@dataclass(frozen=True)
class Tuning:
    """The best `method` that was found. All figures are from the validation slice."""

    method: Method
    settings: dict[str, Any]  # those that the search changed
    metric: str
    before: float
    after: float
    gain: Interval  # after - before; it flatters, as the same ratings chose the settings
    trials: int

    def __str__(self) -> str:
        before = f"Validation {FIGURES[self.metric].heading}: {self.before:.4f} at the start"
        trials = f"{self.trials:,} trial{'' if self.trials == 1 else 's'}"
        if not self.settings:
            return f"{before}, and no better after {trials}."
        margin = (self.gain.high - self.gain.low) / 2
        return f"{before}, {self.after:.4f} after {trials} ({self.gain.value:+.4f} ±{margin:.4f})."


def tune(
    method: Method | str | None,
    train: Any,
    *,
    task: Task | None = None,
    metric: str | None = None,
    at: int = 20,
    repeats: bool = False,
    seconds: float = 60,
    trials: int | None = None,
    vary: str | Iterable[str] | None = None,
    split: SplitName | None = None,
    seed: int = 0,
    **splitting: Any,
) -> Tuning:
    """Search for better settings, starting from the method's own.

    Args:
        method: A method or its name. None means ridge, or factors for ratings.
        train: A graph, a file, a frame or edges, out of which a validation slice is held.
        task: "ranking" or "rating".
        metric: The accuracy figure to improve, by default "ndcg" or "rmse".
        at: The length of the lists.
        repeats: Judge lists that may hold what a user already has.
        seconds: The time budget. A fit that has begun is finished.
        trials: Stop sooner, after this many fits.
        vary: The parameters to search; by default those that the method leaves at their defaults.
        split: How to hold the slice out; see `graphcf.split`.
        seed: Of every random choice.
        **splitting: `share`, `folds` or `cut`, as for `graphcf.split`.
    """
    start = None if method is None else as_method(method)
    metric = _metric(metric, task, getattr(start, "task", None))
    task, at = TASKS[metric], checked_length(at)
    start = start or as_method(TUNED_BY_DEFAULT[task])
    if not 0 < seconds < math.inf:
        raise InputError(f"the time to search must be a number of seconds above 0, not {seconds}")
    most = math.inf if trials is None else count("trials", trials)
    check(splitting, dict.fromkeys(["share", "folds", "cut"]))
    graph = RatingGraph.of(train).in_id_order()
    holdouts, _ = holdouts_of(graph, None, Splitting(split, seed=seed, **splitting), repeats)
    possible_tasks(holdouts, task)
    holdouts = [one for one in holdouts if one.can_judge(task)]
    resolved = start.resolve_defaults(holdouts[0].train, task)
    space = _space(start, resolved, vary)

    def measure(changes: dict[str, Any]) -> Sample:
        tried = replace(start, **changes)
        first, *others = (accuracy(Trial(tried, one, (task,), at))[metric] for one in holdouts)
        return sum(others, first)

    search = Search(space, measure, -1 if task == "rating" else 1, seed)
    search.run(seconds, most)
    before, (changes, after) = search.attempts[0].sample, search.best
    changes = changes and _carried_over(changes, resolved, start.resolve_defaults(graph, task))
    resampled = bootstrap([after, before], seed)
    gain = interval(after.value - before.value, np.subtract(*resampled))
    return Tuning(
        method=replace(start, **changes),
        settings=changes,
        metric=metric,
        before=before.value,
        after=after.value,
        gain=gain,
        trials=len(search.attempts) + search.failures,
    )


def _metric(metric: str | None, asked: Task | None, own: Task | None) -> str:
    if metric is None:
        return "rmse" if checked_task(asked or own or "ranking") == "rating" else "ndcg"
    if metric not in TASKS:
        raise InputError(f"unknown metric {metric!r}{suggest(metric, TASKS)}")
    if asked and checked_task(asked) != TASKS[metric]:
        raise InputError(f"{metric} measures the task {TASKS[metric]!r}, not {asked!r}")
    return metric


def _space(given: Method, resolved: Method, vary: Any) -> dict[str, Choice | Span]:
    space = ranges(resolved)
    names = [
        name.strip().replace("-", "_") for entry in as_tuple(vary) for name in entry.split(",")
    ]
    if unknown := set(names) - set(space):
        name = min(unknown)
        raise InputError(f"{given.name} has no {name!r} to tune{suggest(name, space)}")
    names = names or [name for name in space if name not in given.settings()]
    if not names:
        raise UnsupportedError(f"{given.name} has no parameter left to tune")
    return {name: space[name] for name in names}


def _carried_over(changes: dict[str, Any], on_slice: Method, on_all: Method) -> dict[str, Any]:
    """Where a default follows the data, what was found is a multiple of that default."""

    def carried(name: str, value: Any) -> Any:
        old, new = getattr(on_slice, name), getattr(on_all, name)
        follows_data = isinstance(value, float) and old and old != new
        return float(f"{value * new / old:.2g}") if follows_data else value

    return {name: carried(name, value) for name, value in changes.items()}
