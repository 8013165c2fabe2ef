"""The order in which settings are tried."""

import math
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from time import monotonic
from typing import Any, NamedTuple

from graphcf import progress
from graphcf.errors import GraphcfError, GraphcfWarning, UnsupportedError
from graphcf.evaluation.accuracy import Sample
from graphcf.evaluation.ranges import Choice, Span


class Attempt(NamedTuple):
    changes: dict[str, Any]
    merit: float  # on the users who choose the settings; more is better
    check: Sample  # of the other users


@dataclass
class Search:
    """First one parameter at a time, from the best point so far; then all together, with Optuna.

    In a dozen dimensions, a few dozen random points would all be worse than the defaults.
    """

    space: dict[str, Choice | Span]
    measure: Callable[[dict[str, Any]], Attempt]
    seed: int
    attempts: list[Attempt] = field(default_factory=list)
    failures: int = 0
    matter: set[str] = field(default_factory=set)  # parameters that were seen to move the figure

    @property
    def best(self) -> Attempt:
        return max(self.attempts, key=lambda attempt: round(attempt.merit, 9))

    def run(self, seconds: float, most: float) -> None:
        optuna, begun, shown = _optuna(), monotonic(), 0
        self.attempts.append(self.measure({}))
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
                    if self._try(best.changes | {name: value}) != best.merit:
                        self.matter.add(name)
                    yield True

    def _combine(self, optuna: Any) -> Iterator[bool]:
        sampler = optuna.samplers.TPESampler(seed=self.seed, n_startup_trials=1, multivariate=True)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        space = {name: span for name, span in self.space.items() if name in self.matter}

        def ask() -> tuple[Any, dict[str, Any]]:
            trial = study.ask()
            return trial, {name: space[name].suggested(trial, name) for name in space}

        for changes, merit, _ in self.attempts if space else ():
            study.enqueue_trial({name: changes.get(name, space[name].start) for name in space})
            study.tell(ask()[0], merit)
        while space:
            trial, values = ask()
            changes = {name: value for name, value in values.items() if value != space[name].start}
            study.tell(trial, self._try(changes))
            yield True

    def _try(self, changes: dict[str, Any]) -> float:
        try:
            with warnings.catch_warnings(action="ignore", category=GraphcfWarning):
                self.attempts.append(self.measure(changes))
        except GraphcfError:  # the method refuses these settings, together or on this graph
            self.failures += 1
            return -math.inf
        return self.attempts[-1].merit


def _optuna() -> Any:
    try:
        import optuna
    except ImportError:
        raise UnsupportedError("tuning needs Optuna: pip install 'graphcf[tune]'") from None
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    return optuna
