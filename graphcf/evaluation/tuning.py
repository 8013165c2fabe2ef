"""A search for better settings, on a validation slice of the ratings that it is given."""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from graphcf import progress
from graphcf.arguments import as_tuple
from graphcf.errors import GraphcfError, GraphcfWarning, InputError, UnsupportedError, suggest
from graphcf.evaluation.accuracy import RANKING, Interval, Sample, accuracy, bootstrap, interval
from graphcf.evaluation.compared_methods import settings
from graphcf.evaluation.figures import FIGURES
from graphcf.evaluation.ranges import Choice, Span, ranges
from graphcf.evaluation.run import checked_length, holdouts_of, possible_tasks
from graphcf.evaluation.splits import SplitName, Splitting
from graphcf.evaluation.trial import Trial
from graphcf.graph import RatingGraph
from graphcf.io.options import check
from graphcf.methods import Method
from graphcf.methods.base import as_method
from graphcf.model.recommender import checked_task
from graphcf.model.request import count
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
        trials = f"{self.trials:,} trial{'s' * (self.trials != 1)}"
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
    seconds: float = 60,
    trials: int | None = None,
    vary: str | Iterable[str] | None = None,
    split: SplitName | None = None,
    seed: int = 0,
    **splitting: Any,
) -> Tuning:
    """Search for `seconds`, or for at most `trials` fits, from the method's own settings.

    The parameters to `vary` are by default those that the method leaves at their defaults.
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
    holdouts, _ = holdouts_of(graph, None, Splitting(split, seed=seed, **splitting))
    possible_tasks(holdouts, task)
    holdouts = [one for one in holdouts if task == "rating" or len(one.scored)]
    resolve_defaults = start.resolve_defaults(holdouts[0].train, task)
    space = _space(start, resolve_defaults, vary)

    def measure(changes: dict[str, Any]) -> Sample:
        tried = replace(start, **changes)
        first, *others = (accuracy(Trial(tried, one, (task,), at))[metric] for one in holdouts)
        return sum(others, first)

    search = _Search(space, measure, -1 if task == "rating" else 1, seed)
    search.run(seconds, most)
    before, (changes, after) = search.attempts[0].sample, search.best
    changes = changes and _carried_over(
        changes, resolve_defaults, start.resolve_defaults(graph, task)
    )
    resampled = bootstrap([after, before], seed)
    gain = interval(after.value - before.value, np.subtract(*resampled))
    figures = (metric, before.value, after.value, gain, len(search.attempts) + search.failures)
    return Tuning(replace(start, **changes), changes, *figures)


class _Attempt(NamedTuple):
    changes: dict[str, Any]
    sample: Sample


@dataclass
class _Search:
    """First one parameter at a time, from the best point so far; then all together, with Optuna.

    In a dozen dimensions, a few dozen random points would all be worse than the defaults.
    """

    space: dict[str, Choice | Span]
    measure: Callable[[dict[str, Any]], Sample]
    sign: int
    seed: int
    attempts: list[_Attempt] = field(default_factory=list)
    failures: int = 0
    matter: set[str] = field(default_factory=set)  # parameters that were seen to move the figure

    @property
    def best(self) -> _Attempt:
        return max(self.attempts, key=lambda one: round(self.sign * one.sample.value, 9))

    def run(self, seconds: float, most: float) -> None:
        optuna, begun, shown = _optuna(), monotonic(), 0
        self.attempts.append(_Attempt({}, self.measure({})))
        steps = (step for phase in (self._probe(), self._combine(optuna)) for step in phase)
        with progress.step("Tuning", 100) as advance:
            while (tried := len(self.attempts) + self.failures) < most:
                spent = monotonic() - begun
                # The first fit loaded the kernels, so it says little of how long the next takes.
                if spent * (1 + (tried > 1) / tried) > seconds or not next(steps, False):
                    break
                done = int(100 * max(spent / seconds, tried / most))
                advance(done - shown)
                shown = done

    def _probe(self) -> Iterator[bool]:
        names = sorted(self.space, key=lambda name: isinstance(self.space[name], Choice))
        moves = ([(name, value) for value in self.space[name].probes()] for name in names)
        for turn, some in enumerate(zip_longest(*moves)):
            for name, value in filter(None, some):
                if turn < 2 or name in self.matter:
                    best = self.best
                    if self._try(best.changes | {name: value}) != self.sign * best.sample.value:
                        self.matter.add(name)
                    yield True

    def _combine(self, optuna: Any) -> Iterator[bool]:
        sampler = optuna.samplers.TPESampler(seed=self.seed, n_startup_trials=1, multivariate=True)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        space = {name: one for name, one in self.space.items() if name in self.matter}

        def ask() -> tuple[Any, dict[str, Any]]:
            trial = study.ask()
            return trial, {name: one.suggested(trial, name) for name, one in space.items()}

        for changes, sample in self.attempts if space else ():
            study.enqueue_trial({name: changes.get(name, one.start) for name, one in space.items()})
            study.tell(ask()[0], self.sign * sample.value)
        while space:
            trial, values = ask()
            changes = {name: value for name, value in values.items() if value != space[name].start}
            study.tell(trial, self._try(changes))
            yield True

    def _try(self, changes: dict[str, Any]) -> float:
        try:
            with warnings.catch_warnings(action="ignore", category=GraphcfWarning):
                self.attempts.append(_Attempt(changes, self.measure(changes)))
        except GraphcfError:  # the method refuses these settings, together or on this graph
            self.failures += 1
            return -math.inf
        return self.sign * self.attempts[-1].sample.value


def _metric(metric: str | None, asked: Task | None, own: Task | None) -> str:
    if metric is None:
        return "rmse" if checked_task(asked or own or "ranking") == "rating" else "ndcg"
    if metric not in TASKS:
        raise InputError(f"unknown metric {metric!r}{suggest(metric, TASKS)}")
    if asked and checked_task(asked) != TASKS[metric]:
        raise InputError(f"{metric} measures the task {TASKS[metric]!r}, not {asked!r}")
    return metric


def _space(given: Method, resolve_defaults: Method, vary: Any) -> dict[str, Choice | Span]:
    space = ranges(resolve_defaults)
    names = [
        name.strip().replace("-", "_") for entry in as_tuple(vary) for name in entry.split(",")
    ]
    for name in set(names) - set(space):
        raise InputError(f"{given.name} has no {name!r} to tune{suggest(name, space)}")
    names = names or [name for name in space if name not in settings(given)]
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


def _optuna() -> Any:
    try:
        import optuna
    except ImportError:
        raise UnsupportedError("tuning needs Optuna: pip install 'graphcf[tune]'") from None
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    return optuna
