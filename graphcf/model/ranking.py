"""Scores, and the one way from scores to lists."""

from typing import NamedTuple, TypeAlias

import numpy as np

from graphcf.graph import Ids
from graphcf.rounding import significant
from graphcf.sparse import Rows
from graphcf.types import Floats, Ints


class Product(NamedTuple):
    """The scores `left @ right`, left unmultiplied so that ranking never holds them all."""

    left: Rows
    right: Rows


Scores: TypeAlias = Floats | Product  # users × items


class Ranked(NamedTuple):
    """A list in each row, best first. A score of 0 marks a fallback, a column of -1 the end."""

    columns: Ints
    scores: Floats

    def entries(self) -> tuple[Ints, Ints, Ints]:
        """The row, the place in it and the column of everything listed."""
        rows, places = np.nonzero(self.columns >= 0)
        return rows, places, self.columns[rows, places]

    def with_row(self, row: int, single: "Ranked") -> "Ranked":
        """Return these lists with one of them replaced. Their arrays may change."""
        length, (columns, scores) = single.columns.shape[1], self
        if (more := length - columns.shape[1]) > 0:
            columns = np.pad(columns, ((0, 0), (0, more)), constant_values=-1)
            scores = np.pad(scores, ((0, 0), (0, more)))
        columns[row] = -1
        columns[row, :length], scores[row, :length] = single.columns[0], single.scores[0]
        return Ranked(columns, scores)

    def first(self) -> tuple[Ints, list[float]]:
        columns = self.columns[0]
        if len(columns) and columns.item(-1) < 0:
            columns = columns[columns >= 0]
        return columns, self.scores[0, : len(columns)].tolist()


_NO_ROWS = Rows.single([], [])
_NO_SCORES = np.empty((0, 0))
NO_FILL = np.empty(0, np.intp)
NO_GAINS = np.empty(0)  # stands for a gain of 1 everywhere


def dense(scores: Scores, width: int) -> Floats:
    from graphcf.kernels.product import multiply

    return multiply(*scores, width) if isinstance(scores, Product) else scores


def rank(scores: Scores, seen: Rows, gains: Floats, ids: Ids, fill: Ints, n: int) -> Ranked:
    """The n best of each row, ties by id, leaving out what is `seen` or has a gain of 0."""
    from graphcf.kernels.rank import best_columns
    from graphcf.kernels.workspace import workspace

    if isinstance(scores, Product):
        source = (*scores, _NO_SCORES)
    else:
        source = (_NO_ROWS, _NO_ROWS, np.ascontiguousarray(scores, np.float64))
    ranks = ids.ranks
    shape = (seen.height, min(n, len(ranks)))
    ranked = Ranked(np.empty(shape, np.intp), np.empty(shape))
    if n:
        best_columns(*source, seen, gains, ranks, fill, workspace(len(ranks)), *ranked)
    return ranked


def by_strength(columns: Ints, scores: Floats, ids: Ids) -> Ints:
    """The order of scores of either sign: descending, ties by id."""
    return np.lexsort((ids.ranks[columns], -significant(scores)))
