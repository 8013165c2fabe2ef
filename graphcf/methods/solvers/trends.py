"""Which items are popular of late, and which are rising."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphcf.graph import RatingGraph
from graphcf.graph.time_decay import DAY
from graphcf.methods.solvers.sequences import Sequences
from graphcf.sparse import divided
from graphcf.types import Floats

# Age is measured in shares of all events, so a quiet month or a wild date stretches nothing.
HALF_LIVES = (0.05, 0.025, 0.0125, 0.00625)
SHORTEST_HALF_LIFE = 10  # events
HORIZON = 0.05  # the latest events, which a half-life must predict from those before
FEWEST_TO_CHOOSE = 10_000  # events
LEADERS = 100  # the most popular items of late, which alone have a baseline


@dataclass(frozen=True, eq=False)
class Trends:
    recent: Floats  # each item's events, of which each counts half as much with each half-life
    growth: Floats  # `recent` over what the item's share of all events would give
    days: float | None  # how long the latest half-life lasted

    @classmethod
    def of(cls, graph: RatingGraph, sequences: Sequences) -> "Trends":
        """Without a calendar nothing is recent, and nothing grows."""
        size = len(graph.items)
        if not (graph.calendar and sequences.are_ordered):
            return cls(np.zeros(size), np.ones(size), None)
        weights = np.minimum(graph.weights.data[sequences.edges], 1)
        half_life = _half_life(sequences, weights, size)
        freshness = weights * np.exp2(-sequences.ages / half_life)
        recent: Floats = np.bincount(sequences.items, freshness, size).astype(np.float64)
        expected = np.bincount(sequences.items, weights, size) * freshness.sum() / weights.sum()
        since = sequences.times[sequences.ages >= min(half_life, sequences.ages.max())].max()
        return cls(recent, (recent + 1) / (expected + 1), (sequences.times.max() - since) / DAY)

    @cached_property
    def leaders(self) -> Floats:
        """From 1 for the most popular item of late, down to 0 for all but the LEADERS."""
        floor = np.sort(self.recent)[-LEADERS - 1] if len(self.recent) > LEADERS else 0
        return divided(np.maximum(self.recent - floor, 0), self.recent.max() - floor)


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


def _half_life(sequences: Sequences, weights: Floats, size: int) -> float:
    """The one under which earlier popularity looks most like that of the latest events."""
    items, ages = sequences.items, sequences.ages
    if len(sequences) < FEWEST_TO_CHOOSE:
        return max(HALF_LIVES[0], SHORTEST_HALF_LIFE / len(sequences))
    is_past = ages > HORIZON
    future = np.bincount(items[~is_past], weights[~is_past], size)
    is_past &= ages < HORIZON + 8 * HALF_LIVES[0]  # older events count for next to nothing
    items, ages, weights = items[is_past], ages[is_past], weights[is_past]

    def likeness(half_life: float) -> float:
        past = np.bincount(items, weights * np.exp2(-ages / half_life), size)
        return float(divided(past @ future, np.linalg.norm(past)).round(6))

    return max(HALF_LIVES, key=likeness)
