"""The edges from users to items, stored by user."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from graphcf.events.columns import ranges
from graphcf.events.feedback import Feedback
from graphcf.events.fold import EdgeTypes, Fold, plain_type
from graphcf.events.table import pair_keys
from graphcf.events.types import EventType
from graphcf.sparse import Rows, from_lengths
from graphcf.spill import Appender, blocks, collected, taken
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

    @classmethod
    def stacked(cls, parts: Iterable[Edges], feedback: Feedback) -> Edges:
        """Put the edges of consecutive users one under another, holding one part at a time."""
        lengths, items, codes, occasions = (Appender(np.int32) for _ in range(4))
        values, times, strengths = (Appender(np.float64) for _ in range(3))
        table: dict[EventType, int] = {}

        def add(types: EdgeTypes) -> None:
            places = [table.setdefault(meaning, len(table)) for meaning in types.table]
            codes.append(np.array(places, np.int32)[types.codes])
            strengths.append(types.strengths)
            occasions.append(types.occasions)

        is_timed = False
        for part in parts:
            if part.types and not table:  # the parts before it needed no types
                earlier, values = values.finish(), Appender(np.float64)
                values.append(earlier)
                for block in blocks(len(earlier)) if len(earlier) else ():
                    add(_plain_types(earlier[block], feedback))
            if part.types or table:
                add(part.types or _plain_types(part.values, feedback))
            lengths.append(np.diff(part.indptr))
            items.append(part.items)
            values.append(part.values)
            if is_timed := part.times is not None:
                times.append(part.times)
        rows = from_lengths(lengths.finish(), items.finish().view(np.uint32), values.finish())
        types = EdgeTypes(tuple(table), codes.finish(), strengths.finish(), occasions.finish())
        return cls.of_rows(rows, times.finish() if is_timed else None, types if table else None)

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
        kept = collected(np.flatnonzero(keep[block]) + block.start for block in blocks(len(keep)))
        return self.at(np.diff(kept.searchsorted(self.indptr)), kept)

    def at(self, lengths: Ints, places: Ints) -> Edges:
        """Return the edges that are stored at these places, in rows of these lengths."""
        items = taken(self.items, places).view(np.uint32)
        rows = from_lengths(lengths, items, taken(self.values, places))
        times = None if self.times is None else taken(self.times, places)
        if types := self.types:
            columns = (types.codes, types.strengths, types.occasions)
            types = EdgeTypes(types.table, *(taken(column, places) for column in columns))
        return Edges.of_rows(rows, times, types)

    def with_rows_of(self, other: Edges, users: Ints, feedback: Feedback) -> Edges:
        """Take these users' rows from `other`, which has as many rows."""
        both = Edges.stacked([self, other], feedback)
        starts, lengths = self.indptr[:-1].astype(np.intp), self.rows.lengths
        starts[users] = other.indptr[users].astype(np.intp) + len(self.items)
        lengths[users] = other.rows.lengths[users]
        return both.at(lengths, ranges(starts, starts + lengths))


def _plain_types(values: Floats, feedback: Feedback) -> EdgeTypes:
    strengths = np.full(len(values), np.nan) if feedback.scale else values
    first, once = np.zeros(len(values), np.int32), np.ones(len(values), np.int32)
    return EdgeTypes((plain_type(feedback),), first, strengths, once)
