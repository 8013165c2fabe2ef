"""Which items are popular of late, and which are rising."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from graphcf.graph import RatingGraph
from graphcf.graph.time_decay import DAY
from graphcf.methods.solvers.sequences import Sequences, ages_of
from graphcf.sparse import divided
from graphcf.types import Floats, Ints

# Age is measured in shares of all events, so a quiet month or a wild date stretches nothing.
HALF_LIVES = (0.05, 0.025, 0.0125, 0.00625)
SHORTEST_HALF_LIFE = 10  # events
HORIZON = 0.05  # the latest events, which a half-life must predict from those before
FEWEST_TO_CHOOSE = 10_000  # events
LARGEST_SHARE, FEWEST_CAPPED = 0.02, 20  # one user counts for at most that share, or that many
LEADERS = 100  # the most popular items of late, which alone have a baseline

_BY_EVENTS: WeakKeyDictionary[Sequences, "Trends"] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Visits:
    """The events that count towards a trend: a user's latest with each item."""

    events: Sequences
    edge_weights: Floats
    size: int  # the number of items

    @cached_property
    def ages(self) -> Floats:
        """For each tick, the share of all visits that are later, with half of its own."""
        events = self.events

        # Without the cap, one crawler's visits would make everyone else's look old.
        def masses(block: Sequences) -> NDArray[Any]:
            capped = _capped(np.ones(len(block)), block.users, len(events))
            return np.bincount(block.ticks, capped, len(events.clock))

        return ages_of(events.total(masses))

    def sums(self, factors: NDArray[Any], capped: bool = False) -> Floats:
        """Add up each item's visits, each multiplied by the factor of its tick."""
        total = float(factors @ self._weights_by_tick)

        def of_block(block: Sequences) -> NDArray[Any]:
            values = self._weights(block) * factors[block.ticks]
            values = _capped(values, block.users, total) if capped else values
            return np.bincount(block.items, values, self.size)

        return self.events.total(of_block)

    def recent_and_growth(self, half_life: float) -> tuple[Floats, Floats]:
        """Each item's decayed visits, and those over what its share of all visits would give."""
        recent = self.sums(np.exp2(-self.ages / half_life), capped=True)
        return recent, (recent + 1) / (self._shares * recent.sum() + 1)

    def _weights(self, block: Sequences) -> Floats:
        return np.minimum(self.edge_weights[block.edges], 1)

    @cached_property
    def _weights_by_tick(self) -> Floats:
        ticks = len(self.events.clock)
        return self.events.total(
            lambda block: np.bincount(block.ticks, self._weights(block), ticks)
        )

    @cached_property
    def _shares(self) -> Floats:
        return self.sums(np.ones(len(self.events.clock))) / self._weights_by_tick.sum()


@dataclass(frozen=True, eq=False)
class Trends:
    recent: Floats  # each item's users, of whom each counts half as much with each half-life
    growth: Floats  # `recent` over what the item's share of all events would give
    rise: Floats  # what a reason says of it: `growth`, as far as all events bear it out
    days: float | None  # how long the latest half-life lasted
    visits: Visits | None = None

    @classmethod
    def of(cls, graph: RatingGraph, events: Sequences) -> "Trends":
        """Without a calendar nothing is recent, and nothing grows."""
        size = len(graph.items)
        if not (graph.calendar and events.are_ordered):
            return cls(np.zeros(size), np.ones(size), np.ones(size), None)
        if events not in _BY_EVENTS:
            visits = Visits(events.latest, graph.weights.data, size)
            half_life = _half_life(visits)
            recent, growth = visits.recent_and_growth(half_life)
            rise = np.minimum(growth, _growth_of_events(events, half_life, size))
            since = events.clock[visits.ages >= min(half_life, visits.ages.max())].max()
            days = (events.clock[-1] - since) / DAY
            _BY_EVENTS[events] = cls(recent, growth, rise, days, visits)
        return _BY_EVENTS[events]

    @cached_property
    def leaders(self) -> Floats:
        """From 1 for the most popular item of late, down to 0 for all but the LEADERS."""
        floor = np.sort(self.recent)[-LEADERS - 1] if len(self.recent) > LEADERS else 0
        return divided(np.maximum(self.recent - floor, 0), self.recent.max() - floor)


def _capped(values: Floats, users: Ints, total: float) -> Floats:
    """The values, with those of each user scaled down to at most a small share of the total."""
    users = users - users[0]
    most = max(LARGEST_SHARE * total, FEWEST_CAPPED)
    return values * (most / np.maximum(np.bincount(users, values), most))[users]


def _growth_of_events(events: Sequences, half_life: float, size: int) -> Floats:
    """A staple's latest events are always recent, so here its earlier ones count too.

    A user still adds at most 1 to an item, both to what it has and to what is expected of it.
    """
    freshness = np.exp2(-events.ages / half_life)
    mean = events.total(lambda block: freshness[block.ticks].sum()) / len(events)

    def sums(block: Sequences) -> Floats:
        edges = block.edges - block.edges.min()
        items = np.zeros(edges.max() + 1, np.intp)
        items[edges] = block.items
        by_edge = np.bincount(edges, freshness[block.ticks]), np.bincount(edges) * mean
        return np.array([np.bincount(items, np.minimum(values, 1), size) for values in by_edge])

    recent, expected = events.total(sums)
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


def _half_life(visits: Visits) -> float:
    """The one under which earlier popularity looks most like that of the latest events."""
    if (count := len(visits.events)) < FEWEST_TO_CHOOSE:
        return max(HALF_LIVES[0], SHORTEST_HALF_LIFE / count)
    is_past = visits.ages > HORIZON
    future = visits.sums(1.0 - is_past)

    def likeness(half_life: float) -> float:
        past = visits.sums(is_past * np.exp2(-visits.ages / half_life))
        return float(divided(past @ future, np.linalg.norm(past)).round(6))

    return max(HALF_LIVES, key=likeness)
