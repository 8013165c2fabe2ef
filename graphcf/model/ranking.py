"""Scores, and the one way from scores to lists."""

from typing import NamedTuple, TypeAlias

import numpy as np

from graphcf.graph import Ids
from graphcf.sparse import Rows
from graphcf.types import Floats, Ints


class Product(NamedTuple):
    """The scores `left @ right`, left unmultiplied so that ranking never holds them all."""

    left: Rows
    right: Rows


Scores: TypeAlias = Floats | Product  # askers × items


class Ranked(NamedTuple):
    """Lists as columns, row by row and best first. A score of 0 marks a fallback."""

    rows: Ints
    columns: Ints
    scores: Floats


_NO_ROWS = Rows.single([], [])
_NO_SCORES = np.empty((0, 0))
NO_FILL = np.empty(0, np.intp)


def dense(scores: Scores, width: int) -> Floats:
    from graphcf.kernels.product import multiply

    return multiply(*scores, width) if isinstance(scores, Product) else scores


def rank(scores: Scores, seen: Rows, gains: Floats, ids: Ids, fill: Ints, n: int) -> Ranked:
    """The n best of each row, ties by id, leaving out what is `seen` or has a gain of 0."""
    from graphcf.kernels.rank import best_columns

    if isinstance(scores, Product):
        source = (*scores, _NO_SCORES)
    else:
        source = (_NO_ROWS, _NO_ROWS, np.ascontiguousarray(scores, np.float64))
    n = min(n, len(ids))
    if n == 0:
        return Ranked(NO_FILL, NO_FILL, np.empty(0))
    rows, columns, values, keys, ties = best_columns(*source, seen, gains, ids.ranks, fill, n)
    order = np.lexsort((ties, -keys, rows))
    return Ranked(rows[order], columns[order], values[order])


def by_strength(columns: Ints, scores: Floats, ids: Ids) -> Ints:
    """The order of scores of either sign: descending to nine digits, ties by id."""
    return np.lexsort((ids.ranks[columns], -np.floor(scores * 1e9 + 0.5)))
