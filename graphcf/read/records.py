"""What every reader hands to the graph: one row for each event, repeats and all."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from graphcf.ids import id_order
from graphcf.spill import counted_rows, taken
from graphcf.types import Attributes, Bools, Floats, Friends, Id, Ints

FIRST_CALENDAR_TIME = 1e8  # March 1973


@dataclass(frozen=True)
class Coded:
    """A column as its distinct values, sorted, and each row's position among them, or -1."""

    labels: Sequence[Id]
    codes: Ints

    def select(self, rows: Bools | Ints) -> "Coded":
        return Coded(self.labels, taken(self.codes, rows))

    def find(self, label: Id) -> int | None:
        at = bisect_left(self.labels, id_order(label), key=id_order)
        return at if at < len(self.labels) and self.labels[at] == label else None


@dataclass(frozen=True)
class Records:
    """Rows in their original order. A label without a row is a node without an edge."""

    users: Coded  # code -1 for a guest, whose row has a basket
    items: Coded
    values: Floats | None = None  # ratings or counts; NaN for an event that has none
    times: Floats | None = None  # seconds since 1970 or places in an order; NaN where unknown
    counted: bool = False  # the header says that the values are counts
    rated: bool = False  # the header says that they are ratings
    unrated_given: bool = False  # the caller has said which value, if any, means no rating
    lacks_ratings: bool = False  # it has a column for them, which is empty
    amounts: Floats | None = None  # only where `values` holds ratings beside them
    types: Coded | None = None  # of the events, as the source spells them
    implied_type: str | None = None  # of rows with no type: a column of plays implies "play"
    baskets: Coded | None = None
    ids: Coded | None = None  # of the events
    context: dict[str, Coded] = field(default_factory=dict)
    item_attributes: Attributes = field(default_factory=dict)
    user_attributes: Attributes = field(default_factory=dict)
    friends: Friends = field(default_factory=dict)
    layout: str = ""  # which column was taken for what, in words
    notes: tuple[str, ...] = ()  # a sentence on each kind of row that was left out
    locate: Callable[[int], str] | None = None  # a row's place in its source, for a message

    @cached_property
    def calendar(self) -> bool:
        """Whether the times are dates, and not only an order."""
        return self.times is not None and is_calendar(self.times)

    def select(self, rows: Bools) -> "Records":
        """These rows alone, with all the labels."""
        if rows.all():
            return self
        locate = self.locate
        return replace(
            self,
            users=self.users.select(rows),
            items=self.items.select(rows),
            values=None if self.values is None else taken(self.values, rows),
            times=None if self.times is None else taken(self.times, rows),
            amounts=None if self.amounts is None else taken(self.amounts, rows),
            types=self.types and self.types.select(rows),
            baskets=self.baskets and self.baskets.select(rows),
            ids=self.ids and self.ids.select(rows),
            context={name: column.select(rows) for name, column in self.context.items()},
            locate=locate and (lambda row: locate(int(np.flatnonzero(rows)[row]))),
        )


def is_calendar(times: Floats) -> bool:
    """Small numbers, such as positions or order numbers, give an order and no calendar."""
    dates = counted_rows(lambda some: np.abs(some) >= FIRST_CALENDAR_TIME, times)
    return dates > counted_rows(np.isfinite, times) / 2
