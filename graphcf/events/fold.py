"""Events become edges: one for each pair of a user and an item.

A pair's events are grouped by situation and type. In a group the latest rating counts, and other
events add up, less those that cancel them. An edge is its rating if it has one, and else the
worth of its groups.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphcf.events.feedback import Feedback
from graphcf.events.table import COVERED, GUEST, RATE, UNRATE, EventLog, factorised, pair_keys
from graphcf.events.types import RATING, EventType
from graphcf.types import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class EdgeTypes:
    """For each edge, what its events add to its value."""

    table: tuple[EventType, ...]
    codes: Ints  # of the leading type, as a place in `table`
    strengths: Floats  # the total worth; NaN for an edge that has a rating
    occasions: Ints  # at how many different times an event of the leading type took place

    def at(self, places: Ints | Bools) -> "EdgeTypes":
        return EdgeTypes(
            self.table, self.codes[places], self.strengths[places], self.occasions[places]
        )

    def has_at(self, places: Ints | slice) -> Bools:
        return np.array([one.has for one in self.table], bool)[self.codes[places]]


class Edges(NamedTuple):
    """The fold of a log, sorted by pair."""

    users: Ints
    items: Ints
    values: Floats
    times: Floats
    types: EdgeTypes
    counted: Ints  # the rows of the log that the edges rest on, returns aside
    counted_types: Ints  # their places in `types.table`

    def are_plain(self, feedback: Feedback) -> bool:
        """Whether the values say it all: they are ratings, or counts of the data's own type."""
        if feedback.scale:
            return bool(np.isnan(self.types.strengths).all())
        same_type = set(self.types.table) <= {plain_type(feedback)}
        once = self.types.occasions.max(initial=1) == 1
        return same_type and once and np.array_equal(self.types.strengths, self.values)


def plain_type(feedback: Feedback) -> EventType:
    """The type of the edges of a graph that stores none."""
    return RATING if feedback.scale else feedback.type_of(None)


def fold(log: EventLog, feedback: Feedback, preferred: Bools | None = None) -> Edges:
    """Of a pair's ratings, those in `preferred` situations count if it has any."""
    table, types, amounts = typed_amounts(log, feedback)
    rated = ~np.isnan(log.ratings)
    names = np.unique([one.name for one in table], return_inverse=True)[1]
    kinds = log.situations.astype(np.int64) * (len(table) + 1) + np.where(
        rated, 0, names[types] + 1
    )
    rows = np.flatnonzero(in_force(log, feedback) & (log.users != GUEST))
    rows = rows[np.lexsort((_moments(log)[rows], kinds[rows], log.pairs[rows]))]

    groups = _Runs.of(log.pairs[rows], kinds[rows])
    last = rows[groups.lasts]
    totals = groups.reduced(np.add, amounts[rows])
    kept = rated[last] | (totals > 0) | (groups.reduced(np.minimum, amounts[rows]) >= 0)
    added = rows[kept[groups.numbers] & (amounts[rows] > 0) & ~rated[rows]]
    counted = np.sort(np.append(added, last[rated[last]]))
    group_types = groups.reduced(np.maximum, types[rows])[kept]
    last, totals = last[kept], totals[kept]

    pairs = _Runs.of(log.pairs[last])
    leading = pairs.reduced(np.maximum, group_types)
    strengths = pairs.reduced(np.add, np.array([one.worth for one in table])[group_types] * totals)
    if feedback.scale:
        ratings = _mean_ratings(log.take(last), pairs, preferred)
        values = np.where(np.isnan(ratings), feedback.implied_ratings(strengths), ratings)
        strengths[~np.isnan(ratings)] = np.nan
    else:
        values = pairs.reduced(
            np.add, totals * (names[group_types] == names[leading][pairs.numbers])
        )
    ends = last[pairs.firsts]
    edges = log.pairs[ends].searchsorted(log.pairs[added])
    leads = (names[types[added]] == names[leading][edges]) & ~np.isnan(strengths[edges])
    occasions = _distinct_times(edges[leads], log.times[added[leads]], len(ends))
    return Edges(
        users=log.users[ends],
        items=log.items[ends],
        values=values,
        times=pairs.reduced(np.fmax, log.times[last]),
        types=EdgeTypes(table, leading, strengths, occasions),
        counted=counted,
        counted_types=types[counted],
    )


def typed_amounts(log: EventLog, feedback: Feedback) -> tuple[tuple[EventType, ...], Ints, Floats]:
    """The types by precedence, each row's place among them, and its amount with its sign."""
    spellings, codes = factorised(log.types)
    meanings = [feedback.type_of(spelling) for spelling in spellings]
    amounts = np.where(np.isnan(log.amounts), 1.0, log.amounts)
    cancels = np.array([one.cancels for one in meanings], bool)[codes]
    amounts = np.where(cancels, -np.abs(amounts), amounts)

    meanings = [replace(one, cancels=False) for one in meanings]
    table = sorted(set(meanings), key=lambda one: one.precedence)
    places = {one: place for place, one in enumerate(table)}
    types = np.array([places[one] for one in meanings], np.int32)[codes]
    if feedback.scale:  # a rating leads, whatever the type of its event
        rated = ~np.isnan(log.ratings)
        types[rated], amounts[rated] = len(table), 1.0
        table.append(RATING)
    return tuple(table), types, amounts


class _Runs(NamedTuple):
    """The runs of equal keys in sorted columns."""

    firsts: Ints
    numbers: Ints  # of each row's run

    @classmethod
    def of(cls, *columns: NDArray[Any]) -> "_Runs":
        starts = np.ones(len(columns[0]), bool)
        starts[1:] = np.logical_or.reduce([column[1:] != column[:-1] for column in columns])
        return cls(np.flatnonzero(starts), starts.cumsum() - 1)

    @property
    def lasts(self) -> Ints:
        return np.append(self.firsts, len(self.numbers))[1:] - 1

    def reduced(self, function: np.ufunc, values: NDArray[Any]) -> NDArray[Any]:
        return function.reduceat(values, self.firsts)


def _moments(log: EventLog) -> Floats:
    """An event with no time came before all that have one."""
    return np.where(np.isnan(log.times), -np.inf, log.times)


def in_force(log: EventLog, feedback: Feedback) -> Bools:
    """The events that no later removal or set count has replaced."""
    counts_still = (log.marks != UNRATE) & (log.marks != COVERED)
    removals, counts = log.marks == UNRATE, (log.marks == RATE) & (feedback.scale is None)
    if not (removals | counts).any():
        return counts_still
    turns = np.argsort(np.argsort(_moments(log), kind="stable"))
    pairs = np.unique(log.pairs, return_inverse=True)[1]
    situated = np.unique(pair_keys(pairs, log.situations), return_inverse=True)[1]
    for resets, scopes in ((removals, pairs), (counts, situated)):
        since = np.zeros(len(log), np.intp)
        np.maximum.at(since, scopes[resets], turns[resets])
        counts_still &= turns >= since[scopes]
    return counts_still


def _distinct_times(edges: Ints, times: Floats, size: int) -> Ints:
    """For each edge, and at least 1. Each unknown time is one of its own."""
    order = np.lexsort((times, edges))
    firsts = order[_Runs.of(edges[order], times[order]).firsts]
    return np.maximum(np.bincount(edges[firsts], minlength=size), 1).astype(np.int32)


def _mean_ratings(latest: EventLog, pairs: _Runs, preferred: Bools | None) -> Floats:
    """Over the situations that each pair was rated in; NaN if there is none."""
    used = ~np.isnan(latest.ratings)
    if preferred is not None:
        fits = used & preferred[latest.situations]
        used &= fits | ~pairs.reduced(np.logical_or, fits)[pairs.numbers]
    counts = pairs.reduced(np.add, used.astype(np.intp))
    sums = pairs.reduced(np.add, np.where(used, latest.ratings, 0.0))
    return np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)
