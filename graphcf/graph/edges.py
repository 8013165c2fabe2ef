"""The edges from users to items, stored by user."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphcf.events.columns import ranges
from graphcf.events.feedback import Feedback
from graphcf.events.fold import EdgeTypes, Fold, plain_type
from graphcf.events.table import pair_keys
from graphcf.sparse import Rows, from_lengths
from graphcf.types import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Edges:
    """The edges of user u are at indptr[u]:indptr[u + 1], sorted by item. A zero is a rating."""

    indptr: Ints
    items: Ints
    values: Floats
    times: Floats | None = None  # in seconds; NaN where unknown
    types: EdgeTypes | None = None  # None where the values say it all

    @classmethod
    def of_rows(
        cls, rows: Rows, times: Floats | None = None, types: EdgeTypes | None = None
    ) -> Edges:
        return cls(rows.indptr, rows.indices.view(np.int32), rows.data, times, types)

    @classmethod
    def of_fold(cls, fold: Fold, users: int, feedback: Feedback, timed: bool) -> Edges:
        rows = from_lengths(np.bincount(fold.users, minlength=users), fold.items, fold.values)
        types = None if fold.is_plain(feedback) else fold.types
        return cls.of_rows(rows, fold.times if timed else None, types)

    @cached_property
    def rows(self) -> Rows:
        return Rows(self.indptr, self.items.view(np.uint32), self.values)

    def pairs(self) -> Ints:
        return pair_keys(self.rows.owners(), self.items)

    def grown(self, users: int) -> Edges:
        """Return the same edges, with empty rows for the users who came later."""
        later = users + 1 - len(self.indptr)
        return replace(self, indptr=np.pad(self.indptr, (0, later), "edge")) if later else self

    def between(self, start: int, stop: int) -> Edges:
        """Return the edges of a range of users, with no copy."""
        indptr = self.indptr[start : stop + 1]
        span = slice(indptr.item(0), indptr.item(-1))
        times = None if self.times is None else self.times[span]
        types = self.types and self.types.at(span)
        return Edges(indptr - indptr[0], self.items[span], self.values[span], times, types)

    def where(self, keep: Bools) -> Edges:
        return self.at(np.diff(np.flatnonzero(keep).searchsorted(self.indptr)), keep)

    def at(self, lengths: Ints, places: Ints | Bools) -> Edges:
        """Return the edges that are stored at these places, in rows of these lengths."""
        rows = from_lengths(lengths, self.items[places], self.values[places])
        times = None if self.times is None else self.times[places]
        return Edges.of_rows(rows, times, self.types and self.types.at(places))

    def with_rows_of(self, other: Edges, users: Ints, feedback: Feedback) -> Edges:
        """Take these users' rows from `other`, which has as many rows."""
        types = None
        if self.types or other.types:
            types = _joined_types(
                *(edges.types or edges._plain(feedback) for edges in (self, other))
            )

        def joined(name: str) -> NDArray[Any]:
            return np.concatenate([getattr(self, name), getattr(other, name)])

        times = None if self.times is None else joined("times")
        both = Edges(self.indptr, joined("items"), joined("values"), times, types)
        starts, lengths = self.indptr[:-1].astype(np.intp), self.rows.lengths
        starts[users] = other.indptr[users].astype(np.intp) + len(self.items)
        lengths[users] = other.rows.lengths[users]
        return both.at(lengths, ranges(starts, starts + lengths))

    def _plain(self, feedback: Feedback) -> EdgeTypes:
        size = len(self.values)
        strengths = np.full(size, np.nan) if feedback.scale else self.values
        first, once = np.zeros(size, np.int32), np.ones(size, np.int32)
        return EdgeTypes((plain_type(feedback),), first, strengths, once)


def _joined_types(first: EdgeTypes, second: EdgeTypes) -> EdgeTypes:
    table = (*first.table, *(meaning for meaning in second.table if meaning not in first.table))
    codes = np.array(list(map(table.index, second.table)), np.int32)[second.codes]
    return EdgeTypes(
        table,
        np.concatenate([first.codes, codes]),
        np.concatenate([first.strengths, second.strengths]),
        np.concatenate([first.occasions, second.occasions]),
    )
