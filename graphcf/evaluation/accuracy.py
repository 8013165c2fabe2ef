"""Accuracy user by user, which is what intervals and paired comparisons are drawn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphcf.evaluation import metrics
from graphcf.evaluation.trial import Trial
from graphcf.types import Floats, Ints

RANKING = {
    "recall": metrics.recall,
    "ndcg": metrics.ndcg,
    "precision": metrics.precision,
    "map": metrics.average_precision,
    "mrr": metrics.reciprocal_rank,
    "hit_rate": metrics.hit_rate,
}
RESAMPLES = 1000
MOST_CELLS = 2_000_000  # in the resamples that are held at once


class Interval(NamedTuple):
    """A figure with its 95% confidence interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Sample:
    """figure = (Σ totals / Σ counts)^power, with a total and a count for each test user."""

    totals: Floats
    counts: Floats
    power: float = 1.0

    @property
    def value(self) -> float:
        return float(self.totals.sum() / self.counts.sum()) ** self.power

    def __add__(self, other: "Sample") -> "Sample":
        """Pool two folds."""
        return Sample(self.totals + other.totals, self.counts + other.counts, self.power)

    def halves(self, seed: int) -> list["Sample"]:
        """Deal the scored users at random into two halves, alike for every method."""
        users = np.random.default_rng(seed).permutation(np.flatnonzero(self.counts))
        dealt = (users[::2], users[1::2])
        return [Sample(self.totals[half], self.counts[half], self.power) for half in dealt]


def accuracy(trial: Trial) -> dict[str, Sample]:
    holdout, samples = trial.holdout, {}
    owners, size = holdout.test.rows.owners(), len(holdout.test.users)

    def sample(users: Ints, values: Floats, power: float = 1.0) -> Sample:
        totals, counts = np.bincount(users, values, size), np.bincount(users, minlength=size)
        return Sample(totals.astype(np.float64), counts.astype(np.float64), power)

    if trial.ranks:
        in_test = np.zeros(len(trial.train.users), np.intp)
        in_test[holdout.users[holdout.warm]] = owners[holdout.warm]
        for name, measure in RANKING.items():
            samples[name] = sample(in_test[holdout.scored], measure(trial.hits, holdout.relevant))
    if trial.predicts:
        errors = trial.predictions.values - holdout.ratings
        raters = owners[holdout.rated]
        samples |= {"rmse": sample(raters, errors**2, 0.5), "mae": sample(raters, abs(errors))}
    return samples


def bootstrap(samples: Sequence[Sample], seed: int) -> Floats:
    """Samples × resamples: each figure again, on the same draws of users with replacement.

    Users are drawn, not ratings, because one user's errors are not independent.
    """
    columns = np.array([part for one in samples for part in (one.totals, one.counts)])
    columns = columns[:, columns.any(axis=0)]
    size, random = columns.shape[1], np.random.default_rng(seed)
    blocks = np.array_split(
        np.arange(RESAMPLES), min(RESAMPLES * size // MOST_CELLS + 1, RESAMPLES)
    )

    def draw() -> Ints:
        return np.bincount(random.integers(size, size=size), minlength=size)

    sums = np.hstack([columns @ np.array([draw() for _ in block], float).T for block in blocks])
    with np.errstate(invalid="ignore"):  # a draw from very few users may hold none who is scored
        return (sums[::2] / sums[1::2]) ** np.array([[one.power] for one in samples])


def interval(value: float, resampled: Floats) -> Interval:
    return Interval(value, *np.nanquantile(resampled, [0.025, 0.975]).tolist())
