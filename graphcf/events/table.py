"""Events as columns. A column that the data lacks is a constant, and takes no memory."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphcf.events.changes import Event, PairChange, Rate
from graphcf.events.columns import DictionaryColumn, Selection, joined, pair_order, ranges, selected
from graphcf.events.contexts import Contexts
from graphcf.memory import is_many, partition_size
from graphcf.packed import ColumnAppender, constant, is_constant
from graphcf.parallel.blocks import map_ahead
from graphcf.spill import Appender, blocks, computed, counted_rows, taken
from graphcf.types import Bools, Floats, Id, Ints

GUEST = -1  # in place of a user's index

# A row's mark. All but the first are live. An undo has the complement of its target's key.
IMPORTED, RECORDED, RATE, UNRATE, UNDO = range(5)

_MISSING: dict[str, NDArray[Any]] = {
    **dict.fromkeys(("times", "amounts", "ratings", "arrived"), np.array(np.nan)),
    "situations": np.array(0, np.int32),
    "marks": np.array(IMPORTED, np.int8),
    "keys": np.array(0, np.int64),
}
SAMPLES = 256  # for each partition, to find where to cut a table that is not sorted
_LABELLED = ("types", "baskets", "ids")


class EventRow(NamedTuple):
    """One live event in plain values, as a journal stores it. None is a missing value."""

    key: int
    mark: int
    user: Id
    item: Id
    type: str | None = None
    amount: float | None = None
    rating: float | None = None
    time: float | None = None
    basket: Id | None = None
    id: Id | None = None
    context: str | None = None  # as JSON
    arrived: float | None = None

    @classmethod
    def of(cls, change: PairChange, key: int, arrived: float | None, has_scale: bool) -> EventRow:
        """Make the row of a checked change. Without a scale, `Rate` gives an amount."""
        row = cls(key, UNRATE, change.user, change.item, time=change.time, arrived=arrived)
        if not isinstance(change, Event | Rate):
            return row
        context = json.dumps(dict(change.context), sort_keys=True) if change.context else None
        if isinstance(change, Rate):
            amount, rating = (None, change.rating) if has_scale else (change.rating, None)
            return row._replace(mark=RATE, amount=amount, rating=rating, context=context)
        details = (change.event, change.amount, change.rating, row.time, change.basket, change.id)
        return cls(key, RECORDED, row.user, row.item, *details, context, arrived)


@dataclass(frozen=True, eq=False)
class EventTable:
    """One row for each event. A missing number is NaN."""

    users: Ints
    items: Ints
    times: Floats
    amounts: Floats
    ratings: Floats
    types: DictionaryColumn  # as they were spelled
    baskets: DictionaryColumn
    ids: DictionaryColumn
    situations: Ints  # places in the graph's contexts
    marks: Ints
    arrived: Floats  # when its import began, or when a live event was accepted
    keys: Ints  # a random number that names a live row in every copy of it

    @classmethod
    def of(cls, users: Ints, items: Ints, **given: Any) -> EventTable:
        """Make a table from the columns that the data has. A number stands for a whole column."""
        columns: dict[str, Any] = {}
        for name, missing in _MISSING.items():
            column = np.asarray(missing if given.get(name) is None else given[name], missing.dtype)
            columns[name] = column if column.ndim else constant(column, len(users))
        for name in _LABELLED:
            columns[name] = given.get(name) or DictionaryColumn.missing(len(users))
        return cls(np.asarray(users, np.int32), np.asarray(items, np.int32), **columns)

    @classmethod
    def joined(cls, tables: Sequence[EventTable]) -> EventTable:
        """Return the tables' rows, one table after another."""
        filled = [table for table in tables if len(table)]
        if len(filled) < 2:
            return filled[0] if filled else NO_EVENTS
        columns = zip(*(table._columns() for table in filled), strict=True)
        return cls(*map(_joined, columns))

    @cached_property
    def pairs(self) -> Ints:
        return computed(pair_keys, self.users, self.items)

    @property
    def is_live(self) -> Bools:
        return self.marks != IMPORTED

    @property
    def came(self) -> Floats:
        """When each row arrived or, where that was not stored, its own time."""
        return np.where(np.isnan(self.arrived), self.times, self.arrived)

    def take(self, rows: Selection) -> EventTable:
        users = taken(self.users, rows)
        others = (_taken(column, rows, len(users)) for column in self._columns()[1:])
        return EventTable(users, *others)

    def by_pair(self) -> EventTable:
        """Sort by user and item. A pair's events stay in their order.

        A long table is sorted in runs, which are then merged a range of pairs at a time.
        """
        if not is_many(len(self)):
            return self._sorted(slice(None))
        users, items = self.users, self.items
        if not counted_rows(_are_swapped, users[:-1], items[:-1], users[1:], items[1:]):
            return self
        step = -(-partition_size() // SAMPLES)
        cuts = np.unique(np.sort(pair_keys(users[::step], items[::step]))[SAMPLES::SAMPLES])
        bounds = []

        def runs() -> Iterator[EventTable]:
            spans = blocks(len(self))
            for span, run in zip(spans, map_ahead(self._sorted, spans, "Sorting"), strict=True):
                bounds.append(span.start + np.r_[0, run.pairs.searchsorted(cuts), len(run)])
                yield run

        whole = self._collected(runs())
        merged = map_ahead(
            lambda ends: whole.take(ranges(*ends))._sorted(slice(None)),
            list(pairwise(np.transpose(bounds))),
            "Merging",
        )
        return self._collected(merged)

    def _sorted(self, rows: slice) -> EventTable:
        order = pair_order(self.users[rows], self.items[rows])
        return self.take(order + rows.start if rows.start else order)

    def _collected(self, tables: Iterable[EventTable]) -> EventTable:
        """Join tables that were taken from this one, holding one at a time."""
        columns = [
            (ColumnAppender if _is_constant(c) else Appender)(_array(c).dtype)
            for c in self._columns()
        ]
        for table in tables:
            for column, piece in zip(columns, table._columns(), strict=True):
                column.append(_array(piece))
        return EventTable(*map(_with_array, self._columns(), (new.finish() for new in columns)))

    def by_user(self) -> EventTable:
        return self.take(np.argsort(self.users, kind="stable"))

    def of_users(self, users: Ints) -> EventTable:
        """Return these users' rows of a table that is sorted by user."""
        users = users.astype(np.int32)  # with another type, NumPy would convert the whole column
        starts, stops = self.users.searchsorted(users), self.users.searchsorted(users, "right")
        if not np.count_nonzero(stops - starts):
            return NO_EVENTS
        return self.take(slice(starts[0], stops[0]) if len(users) == 1 else ranges(starts, stops))

    def between(self, start: int, stop: int) -> EventTable:
        """Return the rows of a range of users, counted from 0. Guests go with the first user."""
        first, last = self.users.searchsorted(np.array([start or GUEST, stop], np.int32))
        rows = self.take(slice(first, last))
        return replace(rows, users=rows.users - np.int32(start)) if start else rows

    def split_guests(self) -> tuple[EventTable, EventTable]:
        """Return the guests' rows of a table that is sorted by user, and all the others."""
        guests = int(self.users.searchsorted(np.int32(0)))
        return self.take(slice(guests)), self.take(slice(guests, None)) if guests else self

    def without(self, *names: str) -> EventTable:
        """Blank the baskets or the ids, whose many labels make joining tables slow."""
        if not any(len(getattr(self, name).labels) for name in names):
            return self
        return replace(self, **dict.fromkeys(names, DictionaryColumn.missing(len(self))))  # type: ignore[arg-type]

    def compacted(self) -> EventTable:
        """Return the table without the labels of rows that it no longer has."""
        return replace(self, **{name: getattr(self, name).compacted() for name in _LABELLED})

    def renumbered(self, users: Ints, items: Ints) -> EventTable:
        """Look up each node's new index. The events of a node that gets -1 are dropped."""
        new_users = taken(np.append(users, GUEST).astype(np.int32), self.users)
        table = replace(self, users=new_users, items=taken(items.astype(np.int32), self.items))
        kept = computed(
            lambda old, user, item: ((user >= 0) | (old == GUEST)) & (item >= 0),
            *(self.users, table.users, table.items),
        )
        return table if kept.all() else table.take(kept).compacted()

    def rows(
        self, users: Sequence[Id], items: Sequence[Id], contexts: Contexts | None
    ) -> Iterator[EventRow]:
        """Return the rows of a table with no guests, with the ids that its indices stand for."""
        return map(
            EventRow,
            self.keys.tolist(),
            self.marks.tolist(),
            DictionaryColumn(users, self.users).tolist(),
            DictionaryColumn(items, self.items).tolist(),
            self.types.tolist(),
            *map(_or_none, (self.amounts, self.ratings, self.times)),
            self.baskets.tolist(),
            self.ids.tolist(),
            map((contexts.as_json() if contexts else [None]).__getitem__, self.situations.tolist()),
            _or_none(self.arrived),
        )

    def __add__(self, later: EventTable) -> EventTable:
        return EventTable.joined([self, later])

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle would write a constant column out in full."""
        columns = [_taken(c, slice(1), 1) if _is_constant(c) else c for c in self._columns()]
        return _unpickled, (columns, len(self))

    def __len__(self) -> int:
        return len(self.users)

    def _columns(self) -> list[Any]:
        return [getattr(self, name) for name in _NAMES]


class LabelledEvents(NamedTuple):
    """A table whose users, items and situations are places in lists of its own."""

    table: EventTable
    users: Sequence[Id]
    items: Sequence[Id]
    contexts: list[dict[str, str]]

    @classmethod
    def of(cls, rows: Sequence[Sequence[Any]]) -> LabelledEvents:
        """Read rows that have the fields of `EventRow`."""
        columns = ([row[at] for row in rows] for at in range(len(EventRow._fields)))
        key, mark, user, item, type, amount, rating, time, basket, id, context, arrived = columns
        users, items, contexts = map(DictionaryColumn.of, (user, item, context))
        table = EventTable.of(
            users.codes,
            items.codes,
            times=time,
            amounts=amount,
            ratings=rating,
            types=DictionaryColumn.of(type),
            baskets=DictionaryColumn.of(basket),
            ids=DictionaryColumn.of(id),
            situations=contexts.codes + 1,
            marks=mark,
            arrived=arrived,
            keys=key,
        )
        named = [json.loads(str(text)) for text in contexts.labels]
        return cls(table, users.labels, items.labels, [{}, *named])


def user_ranges(history: EventTable, users: int, size: int | None = None) -> list[tuple[int, int]]:
    """Cut the users into ranges of about `size` events. One user's events are never parted."""
    if not size and not is_many(max(len(history), users)):
        return [(0, users)]
    size = size or partition_size()
    cuts = {0, *history.users[size::size].tolist(), *range(size, users, size)} - {GUEST}
    return list(pairwise([*sorted(cuts), users]))


def pair_keys(users: Ints, items: Ints) -> Ints:
    """Return one number for each pair, which sorts as the graph stores its edges."""
    return (users.astype(np.int64) << 32) + items


def _are_swapped(users: Ints, items: Ints, next_users: Ints, next_items: Ints) -> Bools:
    return (users > next_users) | ((users == next_users) & (items > next_items))


def _array(column: Any) -> NDArray[Any]:
    return column.codes if isinstance(column, DictionaryColumn) else column


def _with_array(column: Any, array: NDArray[Any]) -> Any:
    return replace(column, codes=array) if isinstance(column, DictionaryColumn) else array


def _is_constant(column: Any) -> bool:
    return is_constant(_array(column))


def _unpickled(columns: list[Any], size: int) -> EventTable:
    def full(column: Any) -> Any:
        if isinstance(column, DictionaryColumn):
            return replace(column, codes=full(column.codes))
        return column if len(column) == size else constant(column, size)

    return EventTable(*map(full, columns))


def _taken(column: Any, rows: Selection, size: int) -> Any:
    if isinstance(column, DictionaryColumn):
        return DictionaryColumn(column.labels, selected(column.codes, rows, size))
    return selected(column, rows, size)


def _joined(parts: Sequence[Any]) -> Any:
    return (
        DictionaryColumn.joined(parts) if isinstance(parts[0], DictionaryColumn) else joined(parts)
    )


def _or_none(numbers: Floats) -> list[float | None]:
    return [None if number != number else number for number in numbers.tolist()]


_NAMES = [column.name for column in fields(EventTable)]
NO_EVENTS = EventTable.of(np.empty(0, np.int32), np.empty(0, np.int32))
