"""The three rules that decide which events count, and the order in which they do.

1. Two live events: `retries`.
2. Two imports: `upsert`.
3. A live event and an import: `Verdicts.superseded`.

`calendar` says whether the imported times are dates, and not only an order. Rows that an earlier
format stored have no time of arrival: they count from their own time, and supersede nothing.
"""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphcf.events.columns import Runs, sorted_by
from graphcf.events.feedback import Feedback
from graphcf.events.table import RATE, RECORDED, UNDO, UNRATE, EventTable, pair_keys
from graphcf.events.types import RATING, EventType
from graphcf.types import Bools, Floats, Ints

DAY = 86_400
WINDOW = 26 * 3600  # a day's export in any time zone lies this close to its live events
KEEP_SUPERSEDED = 30 * DAY  # so long, a late retry is still known
MOST_LOST = 0.2  # of the rows, when an import replaces all others
FIRST_DATE = 1e8  # March 1973; a smaller time is a place in an order


class Meanings(NamedTuple):
    """What the rows of a table are. All ratings have one type, whatever their events are called."""

    types: tuple[EventType, ...]  # by precedence, and none of them cancels
    codes: Ints  # each row's place in `types`
    amounts: Floats  # negative for a return
    names: Ints  # for each of `types`, a number that types of one name share

    @classmethod
    def of(cls, table: EventTable, feedback: Feedback) -> "Meanings":
        spelled = [feedback.type_of(str(label)) for label in table.types.labels]
        spelled.append(feedback.type_of(None))  # for the code -1
        amounts = np.where(np.isnan(table.amounts), 1.0, table.amounts)
        cancels = np.array([meaning.cancels for meaning in spelled])[table.types.codes]
        amounts[cancels] = -np.abs(amounts[cancels])

        added = [meaning.added for meaning in spelled]
        used = added if table.types.codes.min(initial=0) < 0 else added[:-1]
        types = sorted(set(used), key=lambda meaning: meaning.precedence)
        places = {meaning: place for place, meaning in enumerate(types)}
        codes = np.array([places.get(meaning, 0) for meaning in added], np.int32)[table.types.codes]
        numbers: dict[str, int] = {}
        names = [numbers.setdefault(meaning.name, len(numbers)) for meaning in types]
        if feedback.scale:
            rated = ~np.isnan(table.ratings)
            codes[rated], amounts[rated] = len(types), 1.0
            types, names = [*types, RATING], [*names, len(numbers)]
        return cls(tuple(types), codes, amounts, np.array(names, np.int64))

    @property
    def signed_types(self) -> Ints:
        """Each row's type as the rules compare it: a return is another type than a purchase."""
        return 2 * self.names[self.codes] + np.signbit(self.amounts)  # also a return of 0

    def each(self, field: str) -> NDArray[Any]:
        """Return one field of `EventType` for each row."""
        return np.array([getattr(meaning, field) for meaning in self.types])[self.codes]


def dates_of(table: EventTable, calendar: bool) -> Floats:
    """Return each row's date, or NaN. An imported date with no time of day stands for its noon."""
    times, is_live = table.times, table.is_live
    if not calendar:
        return np.where(is_live & (np.abs(times) >= FIRST_DATE), times, np.nan)
    is_day = ~is_live & ~np.isnan(table.arrived) & (np.floor(times / DAY) * DAY == times)
    return np.where(is_day, times + DAY / 2, times)


def moments_of(table: EventTable, calendar: bool) -> Floats:
    """Return when each row counts from: its date, but no later than when it arrived.

    So a row with no date is as old as its import, and a date in the future silences nothing.
    """
    return np.fmax(np.fmin(dates_of(table, calendar), table.arrived), -np.inf)


def time_order(table: EventTable, calendar: bool) -> list[NDArray[Any]]:
    """Return the keys that sort events by time, first key first."""
    return [moments_of(table, calendar), np.fmax(table.times, -np.inf), table.is_live]


def retries(
    new: EventTable, earlier: EventTable, feedback: Feedback, is_checked: bool = False
) -> Bools:
    """Rule 1: mark the rows of a batch that repeat a live event.

    The same user, item, type and id is a retry. Without an id, so is the same basket and amount
    in another batch. A rating or a removal is a retry of one with the same time and value. With
    `is_checked`, the new rows are known not to repeat each other.
    """
    resets = _repeated_resets(new, earlier)
    earlier = earlier.take((earlier.marks == RECORDED) & np.isin(earlier.pairs, new.pairs))
    both = earlier + new
    meanings = Meanings.of(both, feedback)
    columns = (both.pairs, meanings.signed_types, both.ids.codes, both.baskets.codes)
    rows = zip(*(column.tolist() for column in (*columns, meanings.amounts)), strict=True)
    seen: set[Hashable] = set()
    found = []
    for place, (pair, type, id, basket, amount) in enumerate(rows):
        by_id, by_basket = (pair, type, id), (pair, type, basket, amount)
        found.append(by_id in seen if id >= 0 else basket >= 0 and by_basket in seen)
        if place < len(earlier):
            seen.update((by_id, by_basket))
        elif not is_checked:
            seen.add(by_id)
    return np.array(found[len(earlier) :], bool) | resets


def _repeated_resets(new: EventTable, earlier: EventTable) -> Bools:
    def keys(table: EventTable) -> list[Hashable]:
        values = np.where(np.isnan(table.ratings), table.amounts, table.ratings)
        values = np.where(table.marks == RATE, values, 0)
        columns = (table.pairs, table.marks, table.times, values, table.situations)
        return list(zip(*(column.tolist() for column in columns), strict=True))

    if not (is_reset := (new.marks == RATE) | (new.marks == UNRATE)).any():
        return is_reset
    undone = np.isin(earlier.keys, ~earlier.keys[earlier.marks == UNDO])
    known = set(keys(earlier.take(np.isin(earlier.times, new.times) & ~undone)))
    return is_reset & np.array([key in known for key in keys(new)], bool)


def upsert(
    old: EventTable, new: EventTable, feedback: Feedback, calendar: bool
) -> tuple[Bools, EventTable]:
    """Rule 2: mark the old rows that an import replaces, and return its rows as they are stored.

    It replaces those with the same user, item, type, time, basket and context. Rows that count
    from their arrival keep their old one, unless their value has changed.
    """
    candidates = np.flatnonzero(np.isin(old.pairs, new.pairs, kind="sort"))
    both = old.take(candidates).without("ids") + new.without("ids")
    is_new, meanings = np.arange(len(both)) >= len(candidates), Meanings.of(both, feedback)
    keys = (
        meanings.signed_types,
        np.fmax(both.times, -np.inf),
        both.baskets.codes,
        both.situations,
    )
    order = sorted_by(both.pairs, *keys)
    groups = Runs.of(both.pairs[order], *(key[order] for key in keys))
    is_new, last = is_new[order], order[groups.lasts]

    replaced = np.zeros(len(old), bool)
    replaced[candidates[order[~is_new & is_new[groups.lasts][groups.numbers]]]] = True

    old_rows = groups.reduced(np.add, (~is_new).astype(np.intp))
    old_last = order[groups.firsts + np.maximum(old_rows - 1, 0)]
    old_total, new_total = (
        groups.reduced(np.add, meanings.amounts[order] * side) for side in (~is_new, is_new)
    )
    is_same = np.where(
        np.isnan(both.ratings[last]),
        np.isclose(old_total, new_total, rtol=1e-12, atol=0),
        both.ratings[old_last] == both.ratings[last],
    )
    keeps = groups.reduced(np.logical_and, counts_from_arrival(both, calendar)[order] | is_new)
    if not (carried := ((old_rows > 0) & is_same & keeps)[groups.numbers] & is_new).any():
        return replaced, new
    arrived = np.array(new.arrived)
    # After a merge, a key's old rows may be from several imports.
    latest = groups.reduced(np.fmax, np.where(is_new, np.nan, both.arrived[order]))
    arrived[order[carried] - len(candidates)] = latest[groups.numbers[carried]]
    return replaced, replace(new, arrived=arrived)


def counts_from_arrival(table: EventTable, calendar: bool) -> Bools:
    """Mark the rows that have no date, or one that was in the future when they arrived."""
    dates = dates_of(table, calendar)
    return np.isnan(dates) | (dates > table.arrived)


class Verdicts(NamedTuple):
    """Why rows do not count."""

    voided: Bools  # by a reset or an undo, or because the row itself is a removal or an undo
    superseded: Bools  # by an import

    @classmethod
    def of(cls, table: EventTable, feedback: Feedback, calendar: bool) -> "Verdicts":
        voided, superseded = np.zeros(len(table), bool), np.zeros(len(table), bool)
        if (is_live := table.is_live).any():
            rows = np.flatnonzero(np.isin(table.pairs, table.pairs[is_live], kind="sort"))
            theirs = table.take(rows)
            voided[rows] = void = _voided(theirs, feedback, calendar)
            superseded[rows] = _superseded(theirs, void, feedback, calendar)
        return cls(voided, superseded)

    @property
    def in_force(self) -> Bools:
        return ~(self.voided | self.superseded)


def _voided(table: EventTable, feedback: Feedback, calendar: bool) -> Bools:
    """A removal voids all that came before it, and a set count all in its own context."""
    marks = table.marks
    if marks.max() <= (RATE if feedback.scale else RECORDED):
        return np.zeros(len(table), bool)
    undone = (marks == UNDO) | np.isin(table.keys, ~table.keys[marks == UNDO])
    turns = np.argsort(np.lexsort(time_order(table, calendar)[::-1]))
    pairs = np.unique(table.pairs, return_inverse=True)[1]
    situated = np.unique(pair_keys(pairs, table.situations), return_inverse=True)[1]
    voided = undone | (marks == UNRATE)
    set_counts = (marks == RATE) & (feedback.scale is None)
    for resets, scopes in ((marks == UNRATE, pairs), (set_counts, situated)):
        since = np.zeros(len(table), np.intp)
        np.maximum.at(since, scopes[resets & ~undone], turns[resets & ~undone])
        voided |= turns < since[scopes]
    return voided


def _superseded(table: EventTable, voided: Bools, feedback: Feedback, calendar: bool) -> Bools:
    """Rule 3: each imported row supersedes its pair's live events of its type within a period.

    For a dated row that is 26 hours either way, but only up to the row's arrival. An undated row
    cannot show that it holds an event, so it supersedes only those that arrived before it, whatever
    their times. A rating supersedes the earlier ratings of its context.
    """
    found, is_live = np.zeros(len(table), bool), table.is_live
    imported = ~is_live & ~voided & ~np.isnan(table.arrived)
    if not imported.any():
        return found
    dates, moments = dates_of(table, calendar), moments_of(table, calendar)
    is_rating, is_dated = ~np.isnan(table.ratings), ~np.isnan(dates)
    types = np.where(is_rating, ~table.situations, Meanings.of(table, feedback).signed_types)
    pairs = np.unique(table.pairs, return_inverse=True)[1]
    groups = np.unique(pair_keys(pairs, types), return_inverse=True)[1]
    before_arrival = np.nextafter(table.arrived, -np.inf)

    turns = np.where(is_rating, moments, table.came)
    windows = (dates - WINDOW, np.minimum(dates + WINDOW, before_arrival))
    all_time = (np.full(len(table), -np.inf), np.where(is_rating, moments, before_arrival))
    for rows, (starts, ends), events, times in (
        (imported & is_dated & ~is_rating, windows, (table.marks == RECORDED) & is_dated, dates),
        (imported & (~is_dated | is_rating), all_time, is_live & (table.marks <= RATE), turns),
    ):
        if rows.any():
            periods = (groups[rows], starts[rows], ends[rows])
            found[events] |= _in_a_period(groups[events], times[events], *periods)
    return found


def _in_a_period(groups: Ints, times: Floats, of: Ints, starts: Floats, ends: Floats) -> Bools:
    """Whether each time lies in one of its group's closed periods."""

    def paired(first: Ints, second: Floats) -> NDArray[Any]:
        return np.column_stack([first, second]).view(complex).ravel()  # sorts by both parts

    order = np.lexsort((starts, of))
    furthest = np.maximum.accumulate(paired(of, ends)[order])
    started = paired(of, starts)[order].searchsorted(paired(groups, times), "right")
    return (started > 0) & (furthest[started - 1] >= paired(groups, times))
