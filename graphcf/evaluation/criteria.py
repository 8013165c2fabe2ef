"""What the textbook asks of a recommender besides accuracy (Aggarwal 2016, section 7.3)."""

import tracemalloc
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from time import perf_counter
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from graphcf.arguments import as_tuple
from graphcf.errors import InputError, suggest
from graphcf.evaluation import metrics
from graphcf.evaluation.metrics import NOTHING
from graphcf.evaluation.robustness import robustness, stability
from graphcf.evaluation.trial import Trial
from graphcf.sparse import divided, transposed, with_data
from graphcf.spill import counts_of
from graphcf.types import Ints, Task

Figures = Iterator[tuple[str, float]]

LISTS_FOR_DIVERSITY = 500
USERS_ASKED_SINGLY = 100
LEADING_REASONS = 3


def coverage(trial: Trial) -> Figures:
    if trial.ranks:
        yield "user_coverage", trial.lists.evidence.any(axis=1).mean()
        yield "catalogue_coverage", np.mean(exposure(trial) > 0).item()
        yield "gini", metrics.gini(exposure(trial))


def confidence(trial: Trial) -> Figures:
    if trial.predicts:
        yield "supported", np.mean(trial.predictions.support > 0).item()
        yield "support", trial.predictions.support.mean()


def novelty(trial: Trial) -> Figures:
    if trial.ranks and (listed := exposure(trial)).any():
        rows = trial.train.rows
        raters = counts_of(rows.indices.view(np.int32), len(listed))
        bits = metrics.self_information(raters, int(np.count_nonzero(rows.lengths)))
        yield "novelty", np.average(bits, weights=listed).item()


def serendipity(trial: Trial) -> Figures:
    if trial.ranks:
        obvious = metrics.also_in(trial.lists.items, (trial.baseline or trial).lists.items)
        yield "serendipity", (trial.hits & ~obvious).mean()


def diversity(trial: Trial) -> Figures:
    if not trial.ranks:
        return
    chosen = trial.lists.items[trial.sample(len(trial.lists.items), LISTS_FOR_DIVERSITY)]
    lists = [items[items != NOTHING] for items in chosen]
    raters = transposed(trial.train.evidence)
    if values := [_diversity(raters, items) for items in lists if len(items) > 1]:
        yield "diversity", np.mean(values).item()


def _diversity(raters: csr_array, items: Ints) -> float:
    listed = raters[items]
    norms = np.repeat(np.sqrt(listed.power(2).sum(axis=1)), np.diff(listed.indptr))
    return metrics.diversity(np.arange(len(items)), with_data(listed, divided(listed.data, norms)))


def scalability(trial: Trial) -> Figures:
    """Fits twice more: the first fit loaded the kernels, and tracing memory slows a fit down."""
    task: Task = "ranking" if trial.ranks else "rating"
    model = trial.ranker if trial.ranks else trial.predictor
    yield "fit_seconds", _seconds(trial.method.fit, trial.train, task)
    yield "fit_megabytes", _peak_bytes(trial.method.fit, trial.train, task) / 1e6
    if trial.ranks:
        times = [_seconds(model.recommend, user, trial.at) for user in _some_users(trial)]
    else:
        known = ((trial.holdout.users >= 0) & (trial.holdout.items >= 0))[trial.holdout.rated]
        pairs = (pair for pair, ok in zip(trial.holdout.questions(), known, strict=True) if ok)
        times = [_seconds(model.predict, *pair) for pair in islice(pairs, USERS_ASKED_SINGLY)]
    if times:
        yield "latency_ms", 1000 * np.median(times).item()


def interpretability(trial: Trial) -> Figures:
    if not trial.ranks:
        return
    options: Any = {"reasons": LEADING_REASONS, "fill": False, "repeats": trial.holdout.repeats}
    shares = [
        sum(reason.contribution for reason in result.because) / result.score
        for user in _some_users(trial)
        for result in trial.ranker.recommend(user, trial.at, **options)
    ]
    if shares:  # negative terms can leave the leading ones larger than the score
        yield "interpretability", np.clip(shares, 0, 1).mean()


QUICK = (coverage, confidence, novelty, serendipity, diversity)
SLOW = (robustness, stability, scalability, interpretability)
CRITERIA: dict[str, Callable[[Trial], Figures]] = {one.__name__: one for one in QUICK + SLOW}


def chosen_criteria(names: str | Iterable[str] | None) -> list[str]:
    """Accuracy is always measured, so naming it alone turns the others off."""
    asked = {name.strip() for entry in as_tuple(names) for name in str(entry).split(",")}
    groups = {"accuracy": (), "quick": QUICK, "all": QUICK + SLOW}
    if unknown := asked - {*CRITERIA, *groups}:
        name = min(unknown)
        raise InputError(f"unknown criterion {name!r}{suggest(name, [*groups, *CRITERIA])}")
    asked |= {one.__name__ for name in asked or ["quick"] for one in groups.get(name, ())}
    return [name for name in CRITERIA if name in asked]


def exposure(trial: Trial) -> Ints:
    """How many lists each item is in."""
    items = trial.lists.items
    return np.bincount(items[items != NOTHING], minlength=len(trial.train.items))


def _some_users(trial: Trial) -> list[Any]:
    scored = trial.holdout.scored
    return trial.train.users.at(scored[trial.sample(len(scored), USERS_ASKED_SINGLY)])


def _seconds(call: Callable[..., Any], *arguments: Any) -> float:
    start = perf_counter()
    call(*arguments)
    return perf_counter() - start


def _peak_bytes(call: Callable[..., Any], *arguments: Any) -> int:
    tracemalloc.start()
    try:
        tracemalloc.reset_peak()
        before, _ = tracemalloc.get_traced_memory()
        call(*arguments)
        return tracemalloc.get_traced_memory()[1] - before
    finally:
        tracemalloc.stop()
