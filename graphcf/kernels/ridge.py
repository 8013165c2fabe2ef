"""Many small positive definite systems, solved one after another."""

import numpy as np

from graphcf.kernels.compile import kernel
from graphcf.sparse import Rows
from graphcf.types import Floats, Ints

PIVOTS = 4  # eliminated in one pass over a row, which saves most of its loads and stores
LANES = 16  # rows are padded to a multiple of this, so that their loops have no scalar tail


@kernel
def solve_ridges(
    near: Rows, penalties: Floats, offsets: Ints, triangles: Floats, start: int, stop: int
) -> Floats:
    """For targets start..stop, the w with (triangle + diag(penalties))·w = near's row."""
    weights = near.data[near.indptr[start] : near.indptr[stop]].copy()
    for target in range(start, stop):
        first, last = np.int64(near.indptr[target]), np.int64(near.indptr[target + 1])
        size, cell = last - first, offsets[target]
        lower = np.zeros((size + PIVOTS, (size // LANES + 1) * LANES))
        for row in range(size):
            for column in range(row + 1):
                lower[row, column] = triangles[cell + column]
            lower[row, row] += penalties[first + row]
            cell += row + 1
        _solve(lower, int(size), weights[first - near.indptr[start] :])
    return weights


@kernel
def _solve(lower: Floats, size: int, values: Floats) -> None:
    """Gaussian elimination of a symmetric system from its last row up, in place.

    Cells above the diagonal are scratch: they are written, and never reach the result.
    """
    top = size
    while top > 0:
        bottom = max(top - PIVOTS, 0)
        for pivot in range(top - 1, bottom - 1, -1):
            for row in range(bottom, pivot):
                share = lower[pivot, row] / lower[pivot, pivot]
                for column in range(row + 1):
                    lower[row, column] -= share * lower[pivot, column]
        a, b, c, d = lower[bottom], lower[bottom + 1], lower[bottom + 2], lower[bottom + 3]
        for row in range(bottom):
            by_a, by_b = a[row] / a[bottom], b[row] / b[bottom + 1]
            by_c, by_d = c[row] / c[bottom + 2], d[row] / d[bottom + 3]
            cells = lower[row]
            for j in range((row // LANES + 1) * LANES):
                cells[j] -= (by_a * a[j] + by_b * b[j]) + (by_c * c[j] + by_d * d[j])
        top = bottom
    for pivot in range(size - 1, -1, -1):
        values[pivot] /= lower[pivot, pivot]
        for row in range(pivot):
            values[row] -= values[pivot] * lower[pivot, row]
    for row in range(size):
        known = 0.0
        for column in range(row):
            known += lower[row, column] * values[column]
        values[row] -= known / lower[row, row]
