"""A search for better settings, on a validation slice of the ratings that it is given."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from graphcf.arguments import as_tuple, count
from graphcf.errors import InputError, UnsupportedError, suggest
from graphcf.evaluation.accuracy import RANKING, Interval, accuracy, bootstrap, interval
from graphcf.evaluation.figures import FIGURES
from graphcf.evaluation.ranges import Choice, Span, ranges
from graphcf.evaluation.run import checked_length, holdouts_of, possible_tasks
from graphcf.evaluation.search import Attempt, Search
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
    """The best `method` that was found, and how it does on users who had no part in choosing it."""

    method: Method
    settings: dict[str, Any]  # those that the search changed
    metric: str
    before: float
    after: float
    gain: Interval  # after - before
    trials: int

    def __str__(self) -> str:
        trials = f"{self.trials:,} trial{'' if self.trials == 1 else 's'}"
        figure = f"{FIGURES[self.metric].heading} is {self.before:.4f}"
        if not self.settings:
            return f"{trials} found no better settings. {figure}."
        margin = (self.gain.high - self.gain.low) / 2
        low, high = self.gain.low, self.gain.high
        better = high < 0 if TASKS[self.metric] == "rating" else low > 0
        verdict = "The gain is beyond chance" if better else "That shows no gain beyond chance"
        return (
            f"On users who did not choose the settings, {figure} at the start and "
            f"{self.after:.4f} after {trials} ({self.gain.value:+.4f} ±{margin:.4f}). {verdict}."
        )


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

    Half of the validation slice's users choose the settings, and the other half measure the gain.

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
    holdouts = [holdout for holdout in holdouts if holdout.can_judge(task)]
    resolved = start.resolve_defaults(holdouts[0].train, task)
    space = _space(start, resolved, vary)

    def measure(changes: dict[str, Any]) -> Attempt:
        tried = replace(start, **changes)
        first, *others = (accuracy(Trial(tried, part, (task,), at))[metric] for part in holdouts)
        choosing, checking = sum(others, first).halves(seed)
        if not len(checking.counts):
            raise InputError("tuning needs at least two users with something held out")
        return Attempt(changes, -choosing.value if task == "rating" else choosing.value, checking)

    search = Search(space, measure, seed)
    search.run(seconds, most)
    before, (changes, _, after) = search.attempts[0].check, search.best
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
