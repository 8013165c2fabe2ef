"""Comparisons of conversion rates that stay valid however often one looks.

A usual interval reaches 1.96 standard errors to each side. These reach as far as Robbins's normal
mixture boundary, which a random walk ever crosses with a probability of at most `alpha`.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from scipy.special import betaincinv, gammaln, ndtr

ALPHA = 0.05
UNEVEN_ALPHA = 0.001
EFFECT_VARIANCE = 0.25  # of the mixture over log odds ratios; it affects only the power
SHARE_CONCENTRATION = 20  # likewise, of the mixture over the arms' shares


class Outcome(NamedTuple):
    """How many of an arm's users converted."""

    converted: float
    users: float

    @property
    def rate(self) -> float:
        return self.converted / self.users if self.users else 0.0


def interval(arm: Outcome, other: Outcome, alpha: float = ALPHA) -> tuple[float, float]:
    """Return a confidence sequence's present bounds on an arm's rate minus another's.

    Each rate has exact binomial limits, which hold for few conversions too, and Newcombe's rule
    combines them.
    """
    users = arm.users + other.users
    pooled = (arm.converted + other.converted + 0.5) / (users + 1)
    information = EFFECT_VARIANCE * pooled * (1 - pooled) * arm.users * other.users / max(users, 1)
    if not information:
        return -1.0, 1.0
    z = math.sqrt((1 + 1 / information) * (math.log1p(information) - 2 * math.log(alpha)))
    (below, above), (other_below, other_above) = _margins(arm, z), _margins(other, z)
    difference = arm.rate - other.rate
    return difference - math.hypot(below, other_above), difference + math.hypot(above, other_below)


def _margins(outcome: Outcome, z: float) -> tuple[float, float]:
    """Return how far Clopper and Pearson's limits lie below and above a rate."""
    tail, converted, others = ndtr(-z), outcome.converted, outcome.users - outcome.converted
    low = betaincinv(converted, others + 1, tail) if converted else 0.0
    high = 1 - betaincinv(others, converted + 1, tail) if others else 1.0
    return outcome.rate - float(low), float(high) - outcome.rate


def alpha_of_pair(arms: int) -> float:
    """Return the part of `ALPHA` that each pair of arms may spend, by Bonferroni's rule."""
    return ALPHA / max(math.comb(arms, 2), 1)


def winner(outcomes: Sequence[Outcome]) -> int | None:
    """Return the index of the arm that beats every other, if one does."""
    best = max(range(len(outcomes)), key=lambda index: outcomes[index].rate)
    others, alpha = [*outcomes[:best], *outcomes[best + 1 :]], alpha_of_pair(len(outcomes))
    beats_all = all(interval(outcomes[best], other, alpha)[0] > 0 for other in others)
    return best if others and beats_all else None


def growth_needed(leader: Outcome, other: Outcome, gap: float, alpha: float) -> float:
    """Return by what factor two arms must grow until a gap below the leader's rate would show."""

    def shows(factor: float) -> bool:
        users = factor * other.users
        ahead = Outcome(factor * leader.converted, factor * leader.users)
        return interval(ahead, Outcome(max(leader.rate - gap, 0) * users, users), alpha)[0] > 0

    factor = 1.0
    while not shows(factor):
        factor *= 1.05
    return factor


def is_uneven(users: Sequence[int], fractions: Sequence[float]) -> bool:
    """Return whether chance cannot explain the arms' sizes, by a Dirichlet mixture's evidence."""
    evidence = gammaln(SHARE_CONCENTRATION) - gammaln(SHARE_CONCENTRATION + sum(users))
    for count, fraction in zip(users, fractions, strict=True):
        prior = SHARE_CONCENTRATION * fraction
        evidence += gammaln(prior + count) - gammaln(prior) - count * math.log(fraction)
    return bool(evidence > -math.log(UNEVEN_ALPHA))
