"""Operations on the columns of a table. They keep a constant column constant."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from graphcf.packed import constant, is_constant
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
        labels = [value for value in dict.fromkeys(values) if value is not None]
        places: dict[Id | None, int] = dict(zip([None, *labels], count(-1)))
        return cls(labels, np.fromiter(map(places.__getitem__, values), np.int32, len(values)))

    @classmethod
    def missing(cls, size: int) -> DictionaryColumn:
        return cls((), constant(_NO_CODE, size))

    @classmethod
    def joined(cls, columns: Sequence[DictionaryColumn]) -> DictionaryColumn:
        labelled = [column.labels for column in columns if len(column.labels)]
        if all(labels is labelled[0] for labels in labelled):
            return cls(labelled[0] if labelled else (), joined([part.codes for part in columns]))
        # By their text, since one order such as C17 makes a whole export's numbers text.
        places: dict[str, tuple[int, Id]] = {}
        codes = []
        for part in columns:
            column = part.compacted() if len(part.labels) > len(part.codes) else part
            new = [places.setdefault(str(id), (len(places), id))[0] for id in column.labels]
            codes.append(np.array([*new, -1], np.int32)[column.codes])
        return cls([label for _, label in places.values()], np.concatenate(codes))

    def compacted(self) -> DictionaryColumn:
        """Return the column without the labels that no row has."""
        if not len(self.labels):
            return self
        used, codes = np.unique(np.append(_NO_CODE, self.codes), return_inverse=True)
        if len(used) > len(self.labels):
            return self
        labels = self.labels if len(used) * 10 < len(self.labels) else list(self.labels)
        kept = [labels[code] for code in used[1:].tolist()]
        return DictionaryColumn(kept, codes[1:].astype(np.int32) - 1)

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


def taken(column: NDArray[Any], rows: Selection, size: int) -> NDArray[Any]:
    return constant(column[:1], size) if size > SHORT and is_constant(column) else column[rows]


def joined(columns: Sequence[NDArray[Any]]) -> NDArray[Any]:
    if len(first := columns[0]) > SHORT and is_constant(first):
        value = first[:1].tobytes()  # NaN equals itself as bytes
        if all(
            (is_constant(part) and part[:1].tobytes() == value)
            or part.tobytes() == value * len(part)
            for part in columns[1:]
        ):
            return constant(first[:1], sum(map(len, columns)))
    return np.concatenate(columns)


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
