"""Events become edges: one for each pair of a user and an item.

A pair's events are taken in order of time, and grouped by situation and type. In a group the
latest rating counts, and other events add up. A return cancels only what came before it, and a
dislike cancels all that did. An edge is its rating if it has one, and else the worth of its groups.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphcf.events.columns import Runs, Selection, sorted_by
from graphcf.events.counting import Meanings, Verdicts, time_order
from graphcf.events.feedback import Feedback
from graphcf.events.table import GUEST, EventTable
from graphcf.events.types import DISLIKE, RATING, EventType
from graphcf.types import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class EdgeTypes:
    """For each edge, what its events add to its value."""

    table: tuple[EventType, ...]
    codes: Ints  # of the leading type, as a place in `table`
    strengths: Floats  # the total worth; NaN for an edge that has a rating
    occasions: Ints  # at how many different times an event of the leading type took place

    def at(self, places: Selection) -> "EdgeTypes":
        return EdgeTypes(
            self.table, self.codes[places], self.strengths[places], self.occasions[places]
        )

    def has_at(self, places: Selection) -> Bools:
        return np.array([meaning.has for meaning in self.table], bool)[self.codes[places]]


class Fold(NamedTuple):
    """The edges of a table, sorted by pair."""

    users: Ints
    items: Ints
    values: Floats
    times: Floats
    types: EdgeTypes
    counted: Ints  # the rows of the table that the edges rest on, returns aside
    counted_types: Ints  # their places in `types.table`

    def is_plain(self, feedback: Feedback) -> bool:
        """Whether the values say it all: they are ratings, or counts of the data's own type."""
        if feedback.scale:
            return bool(np.isnan(self.types.strengths).all())
        is_own = np.array([meaning == plain_type(feedback) for meaning in self.types.table], bool)
        once = self.types.occasions.max(initial=1) == 1
        is_unweighted = np.array_equal(self.types.strengths, self.values)
        return bool(is_own[self.types.codes].all() and once and is_unweighted)


def plain_type(feedback: Feedback) -> EventType:
    """Return the type of the edges of a graph that stores none."""
    return RATING if feedback.scale else feedback.type_of(None)


def fold(
    table: EventTable, feedback: Feedback, calendar: bool, preferred: Bools | None = None
) -> Fold:
    """Of a pair's ratings, those in `preferred` situations count if it has any."""
    meanings = Meanings.of(table, feedback)
    types, amounts, names = meanings.codes, meanings.amounts, meanings.names
    rated = ~np.isnan(table.ratings)
    rows = _in_time_order(table, meanings, Verdicts.of(table, feedback, calendar), calendar)
    kinds = table.situations[rows].astype(np.int64) * (len(names) + 1) + names[types[rows]]
    by_kind = sorted_by(table.pairs[rows], kinds)
    rows = rows[by_kind]

    groups = Runs.of(table.pairs[rows], kinds[by_kind])
    totals, starts = _balances(amounts[rows], groups)
    kept, last = totals > 0, rows[groups.lasts]
    added = rows[(np.arange(len(rows)) >= starts[groups.numbers]) & (amounts[rows] > 0)]
    added = added[~rated[added]]
    counted = np.append(added, last[rated[last]])
    group_types = groups.reduced(np.maximum, types[rows])[kept]
    last, totals = last[kept], totals[kept]

    pairs = Runs.of(table.pairs[last])
    leading = pairs.reduced(np.maximum, group_types)
    worths = np.array([meaning.worth for meaning in meanings.types])
    strengths = pairs.reduced(np.add, worths[group_types] * totals)
    if feedback.scale:
        ratings = _mean_ratings(table.ratings[last], table.situations[last], pairs, preferred)
        values = np.where(np.isnan(ratings), feedback.implied_ratings(strengths), ratings)
        strengths[~np.isnan(ratings)] = np.nan
    else:
        values = pairs.reduced(
            np.add, totals * (names[group_types] == names[leading][pairs.numbers])
        )
    ends = last[pairs.firsts]
    edges = table.pairs[ends].searchsorted(table.pairs[counted])
    times = np.full(len(ends), -np.inf)
    np.maximum.at(times, edges, np.fmax(table.times[counted], -np.inf))
    leads = (names[types[counted]] == names[leading][edges]) & ~np.isnan(strengths[edges])
    occasions = _distinct_times(edges[leads], table.times[counted[leads]], len(ends))
    return Fold(
        users=table.users[ends],
        items=table.items[ends],
        values=values,
        times=np.where(times > -np.inf, times, np.nan),
        types=EdgeTypes(meanings.types, leading, strengths, occasions),
        counted=counted,
        counted_types=types[counted],
    )


def _in_time_order(
    table: EventTable, meanings: Meanings, verdicts: Verdicts, calendar: bool
) -> Ints:
    """The rows that count, by pair and time. At one moment, what cancels comes last."""
    amounts = meanings.amounts
    counts = verdicts.in_force & (table.users != GUEST) & (amounts != 0)
    rows = np.flatnonzero(counts & meanings.each("is_evidence").astype(bool))
    is_dislike = np.array([meaning.name == DISLIKE.name for meaning in meanings.types], bool)
    is_dislike = is_dislike[meanings.codes]
    keys = (*time_order(table, calendar), is_dislike, amounts < 0)
    rows = rows[sorted_by(table.pairs[rows], *(key[rows] for key in keys))]
    if not is_dislike.any():
        return rows
    pairs, turns = Runs.of(table.pairs[rows]), np.arange(len(rows))
    since = pairs.reduced(np.maximum, turns * (is_dislike & (amounts > 0))[rows])
    return rows[(turns >= since[pairs.numbers]) | is_dislike[rows]]


def _balances(amounts: Floats, groups: Runs) -> tuple[Floats, Ints]:
    """Each group's total, which never falls below zero, and its first row since it last was."""
    totals, starts, lasts = groups.reduced(np.add, amounts), groups.firsts.copy(), groups.lasts
    for group in np.flatnonzero(groups.reduced(np.minimum, amounts) < 0).tolist():
        total, first = 0.0, starts.item(group)
        for row, amount in enumerate(amounts[first : lasts[group] + 1].tolist(), first):
            if (total := total + amount) <= 0:
                total, starts[group] = 0.0, row + 1
        totals[group] = total
    return totals, starts


def _distinct_times(edges: Ints, times: Floats, size: int) -> Ints:
    """For each edge, and at least 1. Each unknown time is one of its own."""
    order = sorted_by(edges, times)
    firsts = order[Runs.of(edges[order], times[order]).firsts]
    return np.maximum(np.bincount(edges[firsts], minlength=size), 1).astype(np.int32)


def _mean_ratings(
    ratings: Floats, situations: Ints, pairs: Runs, preferred: Bools | None
) -> Floats:
    """Over the situations that each pair was rated in; NaN if there is none."""
    used = ~np.isnan(ratings)
    if preferred is not None:
        fits = used & preferred[situations]
        used &= fits | ~pairs.reduced(np.logical_or, fits)[pairs.numbers]
    counts = pairs.reduced(np.add, used.astype(np.intp))
    sums = pairs.reduced(np.add, np.where(used, ratings, 0.0))
    return np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)
