"""Which items are popular of late, and which are rising."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphcf.graph import RatingGraph
from graphcf.graph.time_decay import DAY
from graphcf.methods.solvers.sequences import Sequences
from graphcf.sparse import divided
from graphcf.types import Floats, Ints

# Age is measured in shares of all events, so a quiet month or a wild date stretches nothing.
HALF_LIVES = (0.05, 0.025, 0.0125, 0.00625)
SHORTEST_HALF_LIFE = 10  # events
HORIZON = 0.05  # the latest events, which a half-life must predict from those before
FEWEST_TO_CHOOSE = 10_000  # events
LARGEST_SHARE, FEWEST_CAPPED = 0.02, 20  # one user counts for at most that share, or that many
LEADERS = 100  # the most popular items of late, which alone have a baseline


class Visits(NamedTuple):
    users: Ints
    items: Ints
    times: Floats
    weights: Floats
    ages: Floats  # the share of all visits that are later, with half of its own time's


@dataclass(frozen=True, eq=False)
class Trends:
    recent: Floats  # each item's users, of whom each counts half as much with each half-life
    growth: Floats  # `recent` over what the item's share of all events would give
    rise: Floats  # what a reason says of it: `growth`, as far as all events bear it out
    days: float | None  # how long the latest half-life lasted

    @classmethod
    def of(cls, graph: RatingGraph, sequences: Sequences) -> "Trends":
        """Without a calendar nothing is recent, and nothing grows."""
        size = len(graph.items)
        if not (graph.calendar and sequences.are_ordered):
            return cls(np.zeros(size), np.ones(size), np.ones(size), None)
        latest = visits(sequences, np.minimum(graph.weights.data[sequences.edges], 1))
        half_life = _half_life(latest, size)
        recent, growth = recent_and_growth(latest, half_life, size)
        since = latest.times[latest.ages >= min(half_life, latest.ages.max())].max()
        rise = np.minimum(growth, _growth_of_events(sequences, half_life, size))
        return cls(recent, growth, rise, (latest.times.max() - since) / DAY)

    @cached_property
    def leaders(self) -> Floats:
        """From 1 for the most popular item of late, down to 0 for all but the LEADERS."""
        floor = np.sort(self.recent)[-LEADERS - 1] if len(self.recent) > LEADERS else 0
        return divided(np.maximum(self.recent - floor, 0), self.recent.max() - floor)


def visits(sequences: Sequences, weights: Floats) -> Visits:
    """The events that count towards a trend: a user's latest with each item."""
    latest = np.full(sequences.edges.max() + 1, -1)
    np.maximum.at(latest, sequences.edges, np.arange(len(sequences)))
    is_latest = latest[sequences.edges] == np.arange(len(sequences))
    users, times = sequences.users[is_latest], sequences.times[is_latest]
    # Without the cap, one crawler's visits would make everyone else's look old.
    moments, masses = np.unique(times, return_inverse=True)[1], _capped(np.ones(len(users)), users)
    totals = np.bincount(moments, masses)
    ages = 1 - (np.cumsum(totals) - totals / 2) / totals.sum()
    return Visits(users, sequences.items[is_latest], times, weights[is_latest], ages[moments])


def _capped(values: Floats, users: Ints) -> Floats:
    """The values, with those of each user scaled down to at most a small share of the sum."""
    by_user = np.bincount(users, values)
    most = max(LARGEST_SHARE * by_user.sum(), FEWEST_CAPPED)
    return values * (most / np.maximum(by_user, most))[users]


def recent_and_growth(visits: Visits, half_life: float, size: int) -> tuple[Floats, Floats]:
    """Each item's decayed visits, and those over what its share of all visits would give."""
    weights = visits.weights
    freshness = _capped(weights * np.exp2(-visits.ages / half_life), visits.users)
    recent: Floats = np.bincount(visits.items, freshness, size).astype(np.float64)
    expected = np.bincount(visits.items, weights, size) * freshness.sum() / weights.sum()
    return recent, (recent + 1) / (expected + 1)


def _growth_of_events(sequences: Sequences, half_life: float, size: int) -> Floats:
    """A staple's latest events are always recent, so here its earlier ones count too.

    A user still adds at most 1 to an item, both to what it has and to what is expected of it.
    """
    freshness = np.exp2(-sequences.ages / half_life)
    counts = np.bincount(sequences.edges)
    items = np.zeros(len(counts), np.intp)
    items[sequences.edges] = sequences.items
    recent = np.bincount(items, np.minimum(np.bincount(sequences.edges, freshness), 1), size)
    expected = np.bincount(items, np.minimum(counts * freshness.mean(), 1), size)
    return (recent + 1) / (expected + 1)


def popularity(graph: RatingGraph) -> Floats:
    """What the fallback ranks by: recent events where they have dates, and else all weights."""
    totals: Floats = graph.weights.sum(axis=0)
    if not graph.calendar or graph.time_decay:
        return totals
    recent = Trends.of(graph, Sequences.of(graph)).recent
    if not recent.any():
        return totals
    undated = totals / totals.max() * recent[recent > 0].min() / 2  # below any that has a date
    return np.where(recent > 0, recent, undated)


def _half_life(visits: Visits, size: int) -> float:
    """The one under which earlier popularity looks most like that of the latest events."""
    items, ages, weights = visits.items, visits.ages, visits.weights
    if len(items) < FEWEST_TO_CHOOSE:
        return max(HALF_LIVES[0], SHORTEST_HALF_LIFE / len(items))
    is_past = ages > HORIZON
    future = np.bincount(items[~is_past], weights[~is_past], size)
    is_past &= ages < HORIZON + 8 * HALF_LIVES[0]  # older events count for next to nothing
    items, ages, weights = items[is_past], ages[is_past], weights[is_past]

    def likeness(half_life: float) -> float:
        past = np.bincount(items, weights * np.exp2(-ages / half_life), size)
        return float(divided(past @ future, np.linalg.norm(past)).round(6))

    return max(HALF_LIVES, key=likeness)
