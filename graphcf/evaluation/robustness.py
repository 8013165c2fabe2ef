"""How far answers move when the training part is attacked, or resampled."""

import time as clock
from collections.abc import Iterator

import numpy as np

from graphcf.evaluation import metrics
from graphcf.evaluation.holdout import new_ids
from graphcf.evaluation.metrics import NOTHING
from graphcf.evaluation.trial import Trial
from graphcf.events.changes import Rate
from graphcf.graph import RatingGraph
from graphcf.types import Id, Ints

FAKE_SHARE = 0.02  # fake profiles for each real user
TARGETS = 5
DROPPED_SHARE = 0.1
USERS_WATCHED = 1000


def robustness(trial: Trial) -> Iterator[tuple[str, float]]:
    attacked, targets = attack(trial.train, trial.seed)
    watched = trial.sample(len(trial.holdout.scored), USERS_WATCHED)
    if trial.ranks:
        model = trial.method.fit(attacked, "ranking")
        before = trial.lists.items[watched]
        after = trial.lists_from(model, trial.holdout.scored[watched], trial.at).items
        gained = np.isin(after, targets) & ~metrics.also_in(after, before)
        yield "robustness", metrics.overlap(before, after)
        yield "attack_reach", gained.any(axis=1).mean()
    if trial.predicts:
        users = trial.train.users.at(trial.sample(len(trial.train.users), USERS_WATCHED))
        pairs = [(user, item) for user in users for item in trial.train.items.at(targets)]
        pushed = trial.method.fit(attacked, "rating").predict_many(pairs).values
        yield "attack_shift", np.mean(pushed - trial.predictor.predict_many(pairs).values).item()


def stability(trial: Trial) -> Iterator[tuple[str, float]]:
    train, holdout = trial.train, trial.holdout
    kept = np.ones(train.matrix.nnz, bool)
    kept[trial.sample(len(kept), int(DROPPED_SHARE * len(kept)))] = False
    resample = train.subgraph(kept)
    if trial.ranks:
        watched = trial.sample(len(holdout.scored), USERS_WATCHED)
        users = holdout.scored[watched]
        # A dropped rating's item would now be listed: ask for more, and pass over those.
        dropped = (train.rows.lengths - resample.rows.lengths)[users].max()
        model = trial.method.fit(resample, "ranking")
        after = trial.lists_from(model, users, trial.at + int(dropped)).items
        new = ~holdout.in_training(users[:, np.newaxis], after) | holdout.repeats
        after = np.where(new & (new.cumsum(axis=1) <= trial.at), after, NOTHING)
        yield "stability", metrics.overlap(trial.lists.items[watched], after)
    if trial.predicts:
        model = trial.method.fit(resample, "rating")
        predictions = model.predict_many(holdout.questions(), strict=False)
        yield "resample_shift", metrics.mae(predictions.values, trial.predictions.values)


def attack(graph: RatingGraph, seed: int) -> tuple[RatingGraph, Ints]:
    """The graph with fake users who push a few items of the long tail, and those items.

    Each gives the targets the top rating, and hides among real users by copying a typical number
    of ratings, drawn from all of them, so that popular items come up most.
    """
    random, rows = np.random.default_rng(seed), graph.rows
    raters = np.bincount(rows.indices, minlength=len(graph.items))
    tail = raters * (raters <= np.median(raters[rows.indices]))  # it holds half the ratings
    size = min(TARGETS, int(np.count_nonzero(tail)))
    targets = random.choice(len(tail), size, replace=False, p=tail / tail.sum())
    lengths = rows.lengths[rows.lengths > 0]
    latest = clock.time() if graph.times is None else float(np.fmax.reduce(graph.times))

    def profile(user: Id) -> list[Rate]:
        copied = random.integers(len(rows.data), size=int(np.median(lengths)))
        filler = zip(rows.indices[copied].tolist(), rows.data[copied].tolist(), strict=True)
        ratings = dict(filler) | dict.fromkeys(targets.tolist(), graph.feedback.top)
        return [Rate(user, graph.items[item], ratings[item], time=latest) for item in ratings]

    fakes = new_ids(graph.users, int(np.ceil(FAKE_SHARE * len(lengths))))
    return graph.with_changes([rate for user in fakes for rate in profile(user)]), targets
