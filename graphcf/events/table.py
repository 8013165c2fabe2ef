"""Events as columns. A column that the data lacks is a constant, and takes no memory."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from graphcf.events.changes import Covered, Event, PairChange, Rate, Unrate
from graphcf.events.contexts import Contexts
from graphcf.id_index import Ids
from graphcf.types import Bools, Floats, Ints

Objects: TypeAlias = NDArray[np.object_]

GUEST = -1  # in place of a user's index
EVENT, RATE, UNRATE, COVERED = range(4)  # the marks of rows

_MARKS = {Event: EVENT, Rate: RATE, Unrate: UNRATE, Covered: COVERED}
_ABSENT: dict[str, NDArray[Any]] = {
    **dict.fromkeys(("times", "amounts", "ratings"), np.array(np.nan)),
    **dict.fromkeys(("types", "baskets", "ids"), np.array(None)),
    "situations": np.array(0, np.int32),
    "marks": np.array(EVENT, np.int8),
}


class Labels(Protocol):
    """What a log's numbers stand for. A graph is one."""

    @property
    def users(self) -> Ids: ...
    @property
    def items(self) -> Ids: ...
    @property
    def contexts(self) -> Contexts | None: ...
    @property
    def scale(self) -> tuple[float, float] | None: ...


@dataclass(frozen=True, eq=False)
class EventLog:
    """One row for each event. An unknown number is NaN, and an unknown name is None."""

    users: Ints
    items: Ints
    times: Floats
    amounts: Floats
    ratings: Floats
    types: Objects  # as they were spelled
    baskets: Objects
    ids: Objects
    situations: Ints  # places in the graph's contexts
    marks: Ints

    @classmethod
    def of(cls, users: Ints, items: Ints, **columns: NDArray[Any] | None) -> EventLog:
        """From the columns that the data has."""
        filled = {
            name: constant(absent, len(users)) if (given := columns.get(name)) is None else given
            for name, absent in _ABSENT.items()
        }
        return cls(users.astype(np.int32, copy=False), items.astype(np.int32, copy=False), **filled)

    @classmethod
    def of_changes(
        cls, changes: Sequence[PairChange], graph: Labels, situations: Sequence[int] | None
    ) -> EventLog:
        """From changes to the graph's nodes. Without a scale, `Rate` gives an amount."""

        def column(name: str, dtype: type) -> NDArray[Any]:
            return np.array([getattr(change, name, None) for change in changes], dtype)

        amounts, ratings = column("amount", float), column("rating", float)
        marks = np.array([_MARKS[type(change)] for change in changes], np.int8)
        return cls.of(
            graph.users.indices(change.user for change in changes),
            graph.items.indices(change.item for change in changes),
            times=column("time", float),
            amounts=amounts if graph.scale else np.where(marks == RATE, ratings, amounts),
            ratings=ratings if graph.scale else None,
            types=column("event", object),
            baskets=column("basket", object),
            ids=column("id", object),
            situations=None if situations is None else np.array(situations, np.int32),
            marks=marks,
        )

    def changes(self, graph: Labels) -> list[PairChange]:
        """The rows as values. A guest's id is empty."""
        changes: list[PairChange] = []
        for row in zip(*(column.tolist() for column in self._columns()), strict=True):
            who, what, time, amount, rating, event, basket, id, situation, mark = row
            user, item = "" if who == GUEST else graph.users.labels[who], graph.items.labels[what]
            context = graph.contexts.context(situation) if graph.contexts else {}
            if mark == UNRATE:
                changes.append(Unrate(user, item, time))
            elif mark == RATE:
                changes.append(Rate(user, item, rating if graph.scale else amount, context, time))
            else:
                changes.append(
                    (Covered if mark == COVERED else Event)(
                        user=user,
                        item=item,
                        event=event,
                        amount=None if math.isnan(amount) else amount,
                        rating=None if math.isnan(rating) else rating,
                        time=time,
                        basket=basket,
                        id=id,
                        context=context,
                    )
                )
        return changes

    @cached_property
    def pairs(self) -> Ints:
        return pair_keys(self.users, self.items)

    def take(self, rows: Ints | Bools | slice) -> EventLog:
        size = len(self.users[rows])
        return self._mapped(lambda one: constant(one[:1], size) if is_constant(one) else one[rows])

    def by_pair(self) -> EventLog:
        """Sorted by user and item. A pair's events stay in their order."""
        return self.take(np.argsort(self.pairs, kind="stable"))

    def of_pairs(self, pairs: Ints) -> EventLog:
        return self.take(np.flatnonzero(np.isin(self.pairs, pairs, kind="sort")))

    def between(self, low: Ints, high: Ints) -> EventLog:
        """Of a log that is sorted by pair, the rows in these closed ranges of keys."""
        starts, stops = self.pairs.searchsorted(low), self.pairs.searchsorted(high, "right")
        return self.take(ranges(starts, stops))

    def renumbered(self, users: Ints, items: Ints) -> EventLog:
        """With each node's index looked up. The events of one that gets -1 are dropped."""
        new_users, new_items = np.append(users, GUEST)[self.users], items[self.items]
        log = replace(self, users=new_users.astype(np.int32), items=new_items.astype(np.int32))
        return log.take(((new_users >= 0) | (self.users == GUEST)) & (new_items >= 0))

    def __add__(self, later: EventLog) -> EventLog:
        if not len(later) or not len(self):
            return self if len(self) else later
        return EventLog(*map(_joined, self._columns(), later._columns()))

    def __len__(self) -> int:
        return len(self.users)

    def _columns(self) -> list[NDArray[Any]]:
        return [getattr(self, column.name) for column in fields(self)]

    def _mapped(self, function: Callable[[NDArray[Any]], NDArray[Any]]) -> EventLog:
        return EventLog(*map(function, self._columns()))


def pair_keys(users: Ints, items: Ints) -> Ints:
    """One number for each pair, which sorts as the graph stores its edges."""
    return (users.astype(np.int64) << 32) + items


def ranges(starts: Ints, stops: Ints) -> Ints:
    """The numbers of several ranges, one range after another."""
    lengths = stops - starts
    return np.repeat(stops - lengths.cumsum(), lengths) + np.arange(lengths.sum())


def constant(value: NDArray[Any], size: int) -> NDArray[Any]:
    return np.broadcast_to(value, (size,))


def is_constant(column: NDArray[Any]) -> bool:
    return column.strides == (0,) and len(column) > 1


def factorised(column: Objects) -> tuple[list[Any], Ints]:
    """The distinct values in the order of their first rows, and each row's place among them."""
    if is_constant(column):
        return [column[0]], np.zeros(len(column), np.int32)
    values = column.tolist()
    places = {value: place for place, value in enumerate(dict.fromkeys(values))}
    return list(places), np.fromiter(map(places.__getitem__, values), np.int32, len(values))


def _joined(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
    if is_constant(first) or len(first) == 1:
        value = first[0]
        if (second == value).all() or (value != value and np.isnan(second).all()):
            return constant(first[:1], len(first) + len(second))
    return np.concatenate([first, second])


NO_EVENTS = EventLog.of(np.empty(0, np.int32), np.empty(0, np.int32))
