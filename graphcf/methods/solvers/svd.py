"""The leading singular vectors of a matrix that is only ever multiplied."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from graphcf.sparse import map_data
from graphcf.types import Bools, Floats

SPARE_DIRECTIONS = 16
ROWS_AT_ONCE = 20_000  # that are held in double precision
NEGLIGIBLE = 1e-6  # of the largest singular value


def leading_directions(matrix: Any, rank: int, seed: int, passes: int = 4) -> tuple[Floats, Floats]:
    """Up to `rank` singular values, descending, and their right vectors as columns.

    By subspace iteration from a random start; exact if the matrix is not much wider than `rank`.
    """
    height, width = matrix.shape
    size = min(rank + SPARE_DIRECTIONS, height, width)
    basis = np.random.default_rng(seed).standard_normal((width, size))
    for _ in range(passes):
        basis = np.linalg.qr(np.asarray(matrix.T @ (matrix @ basis), np.float64)).Q
    parts = np.split(matrix @ basis, range(ROWS_AT_ONCE, height, ROWS_AT_ONCE))
    doubles = (np.asarray(part, np.float64) for part in parts)
    squares, rotation = np.linalg.eigh(sum(part.T @ part for part in doubles))
    kept = np.flatnonzero(squares > NEGLIGIBLE**2 * squares.max())[::-1][:rank]
    vectors = basis @ rotation[:, kept]
    # Rounding could flip a vector, so each is turned towards the same arbitrary direction.
    signs = np.where(np.cos(np.arange(width)) @ vectors < 0, -1, 1)
    return np.sqrt(squares[kept]), vectors * signs


def scaled(matrix: csr_array, rows: Floats | Bools, columns: Floats | Bools) -> csr_array:
    """diag(rows) @ matrix @ diag(columns)"""

    def values(span: slice, block: csr_array) -> Floats:
        return block.data * np.repeat(rows[span], np.diff(block.indptr)) * columns[block.indices]

    return map_data(matrix, values)
