"""Operations on the columns of a table. They keep a constant column constant."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from graphcf.memory import is_many
from graphcf.packed import ColumnAppender, PackedIds, are_many, constant, is_constant
from graphcf.spill import Appender, blocks, collected, taken, zeros
from graphcf.types import Bools, Id, Ints

Selection: TypeAlias = Ints | Bools | slice

SHORT = 1000  # so few rows are not worth saving as a constant

_NO_CODE = np.array(-1, np.int32)


@dataclass(frozen=True, eq=False)
class DictionaryColumn:
    """Ids or names, each as its place among the distinct `labels`, or -1 where there is none.

    >>> joined = DictionaryColumn.joined([DictionaryColumn.of(c) for c in (["a", None], [7, "a"])])
    >>> joined.tolist(), joined.codes.tolist()
    (['a', None, 7, 'a'], [0, -1, 1, 0])
    """

    labels: Sequence[Id]
    codes: Ints

    @classmethod
    def of(cls, values: Sequence[Id | None]) -> DictionaryColumn:
        by_text: dict[str, tuple[int, Id]] = {}  # as in `joined`
        places = {
            value: -1 if value is None else by_text.setdefault(str(value), (len(by_text), value))[0]
            for value in dict.fromkeys(values)
        }
        codes = np.fromiter(map(places.__getitem__, values), np.int32, len(values))
        return cls([label for _, label in by_text.values()], codes)

    @classmethod
    def missing(cls, size: int) -> DictionaryColumn:
        return cls((), constant(_NO_CODE, size))

    @classmethod
    def joined(cls, columns: Sequence[DictionaryColumn]) -> DictionaryColumn:
        labelled = [column.labels for column in columns if len(column.labels)]
        if all(labels is labelled[0] for labels in labelled):
            return cls(labelled[0] if labelled else (), joined([part.codes for part in columns]))
        # By their text, since one order such as C17 makes a whole export's numbers text.
        parts = [
            part.compacted() if len(part.labels) > len(part.codes) else part for part in columns
        ]
        if are_many(sum(len(part.labels) for part in parts)):
            return reduce(cls._followed_by, parts)
        places: dict[str, tuple[int, Id]] = {}
        codes = []
        for part in parts:
            new = [places.setdefault(str(id), (len(places), id))[0] for id in part.labels]
            is_same = new == list(range(len(new)))
            codes.append(
                part.codes if is_same else taken(np.array([*new, -1], np.int32), part.codes)
            )
        return cls([label for _, label in places.values()], joined(codes))

    def _followed_by(self, later: DictionaryColumn) -> DictionaryColumn:
        known, others = PackedIds.of(self.labels), PackedIds.of(later.labels)
        places = np.append(known.places_of(others), _NO_CODE)
        new = np.flatnonzero(places[:-1] < 0)
        places[new] = np.arange(len(known), len(known) + len(new))
        labels = PackedIds.joined([known, others.take(new)])
        return DictionaryColumn(labels, joined([self.codes, taken(places, later.codes)]))

    def compacted(self) -> DictionaryColumn:
        """Return the column without the labels that no row has."""
        if not len(labels := self.labels):
            return self
        if len(self.codes) * 10 < len(labels) and not is_many(len(self.codes)):
            found, inverse = np.unique(np.append(_NO_CODE, self.codes), return_inverse=True)
            used, codes = found[1:], inverse[1:].astype(np.int32) - 1
        else:
            places = zeros(len(labels) + 1, np.int32)
            for block in blocks(len(self.codes)):
                places[self.codes[block]] = 1
            if places[:-1].all():
                return self
            used = collected(np.flatnonzero(places[b]) + b.start for b in blocks(len(labels)))
            np.cumsum(places, out=places)
            places -= 1
            places[-1] = -1
            codes = taken(places, self.codes)
        if isinstance(labels, PackedIds) and (len(used) > SHORT or are_many(len(used))):
            return DictionaryColumn(labels.take(used), codes)
        return DictionaryColumn([labels[code] for code in used.tolist()], codes)

    def tolist(self) -> list[Id | None]:
        column = self.compacted()
        return list(map([*column.labels, None].__getitem__, column.codes.tolist()))


class Runs(NamedTuple):
    """The runs of equal keys in sorted columns."""

    firsts: Ints
    numbers: Ints  # of each row's run

    @classmethod
    def of(cls, *columns: NDArray[Any]) -> Runs:
        starts = np.zeros(len(columns[0]), bool)
        starts[:1] = True
        for column in columns:
            starts[1:] |= column[1:] != column[:-1]
        return cls(np.flatnonzero(starts), starts.cumsum() - 1)

    @property
    def lasts(self) -> Ints:
        return np.append(self.firsts, len(self.numbers))[1:] - 1

    def reduced(self, function: np.ufunc, values: NDArray[Any]) -> NDArray[Any]:
        return function.reduceat(values, self.firsts)


def selected(column: NDArray[Any], rows: Selection, size: int) -> NDArray[Any]:
    """Return the `size` rows of a column that are asked for."""
    if size <= SHORT:
        return column[rows]
    return constant(column[:1], size) if is_constant(column) else taken(column, rows)


def joined(columns: Sequence[NDArray[Any]]) -> NDArray[Any]:
    if len(columns[0]) <= SHORT and not is_many(sum(map(len, columns))):
        return np.concatenate(columns)
    whole = (ColumnAppender if is_constant(columns[0]) else Appender)(np.result_type(*columns))
    for column in columns:
        whole.append(column)
    return whole.finish()


def pair_order(users: Ints, items: Ints) -> Ints:
    """Return the stable order by user and item."""
    lowest = int(users.min(initial=2**31 - 1))
    widths = [int(top).bit_length() for top in (items.max(initial=0), len(items))]
    keys = ((users.astype(np.int64) - lowest) << widths[0]) + items
    if int(keys.max(initial=0)).bit_length() + widths[1] > 63:
        return np.argsort(keys, kind="stable")
    # Sorting numbers that end in their place is several times as fast as finding their order.
    return np.sort((keys << widths[1]) + np.arange(len(keys))) & ((1 << widths[1]) - 1)


def sorted_by(groups: Ints, *keys: NDArray[Any]) -> Ints:
    """Return the stable order by group, and within a group by the keys, first key first.

    Most groups have one row and the groups are nearly in order, so only the rest is sorted.
    """
    order = np.argsort(groups, kind="stable")
    in_order = groups[order]
    is_tied = in_order[1:] == in_order[:-1]
    tied = np.flatnonzero(np.append(is_tied, False) | np.append(False, is_tied))
    if len(tied):
        rows = order[tied]
        columns = (key[rows] for key in reversed(keys))
        varying = [column for column in columns if (column != column[0]).any()]
        order[tied] = rows[np.lexsort([*varying, in_order[tied]])]
    return order


def ranges(starts: Ints, stops: Ints) -> Ints:
    """Return the numbers of several ranges, one range after another."""
    lengths = stops - starts
    return np.repeat(stops - lengths.cumsum(), lengths) + np.arange(lengths.sum())
