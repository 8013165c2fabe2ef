"""One row of a sparse product: every two-step path from a node, summed by where it ends."""

import numpy as np

from graphcf.kernels.compile import kernel
from graphcf.sparse import Rows
from graphcf.types import Floats, Ints


@kernel
def add_paths(left: Rows, row: int, right: Rows, sums: Floats) -> int:
    """Add `left[row] @ right` to `sums`. Returns the number of paths."""
    indptr, indices, data = right
    paths = 0
    for first in range(left.indptr[row], left.indptr[row + 1]):
        middle, weight = left.indices[first], left.data[first]
        if weight != 0 and middle < len(indptr) - 1:
            for second in range(indptr[middle], indptr[middle + 1]):
                sums[indices[second]] += weight * data[second]
            paths += indptr[middle + 1] - indptr[middle]
    return paths


@kernel
def multiply_row(
    left: Rows, row: int, right: Rows, sums: Floats, columns: Ints, values: Floats
) -> int:
    """Write the nonzero entries of `left[row] @ right` to `columns` and `values`; count them.

    `sums` is as wide as the product, and zero before and after. The outputs are one longer.
    """
    count = 0
    if add_paths(left, row, right, sums) > len(sums) // 2:
        for column in range(len(sums)):
            columns[count], values[count] = column, sums[column]
            count += sums[column] != 0
            sums[column] = 0
        return count
    # With few paths, walking them again is cheaper than looking at every column.
    indptr, indices, _ = right
    for first in range(left.indptr[row], left.indptr[row + 1]):
        middle = left.indices[first]
        if left.data[first] != 0 and middle < len(indptr) - 1:
            for second in range(indptr[middle], indptr[middle + 1]):
                end = indices[second]
                columns[count], values[count] = end, sums[end]
                count += sums[end] != 0
                sums[end] = 0
    return count


@kernel
def multiply(left: Rows, right: Rows, width: int) -> Floats:
    """`left @ right` as a dense block."""
    block = np.zeros((len(left.indptr) - 1, width))
    for row in range(len(block)):
        add_paths(left, row, right, block[row])
    return block


@kernel
def find_entries(matrix: Rows, rows: Ints, columns: Ints) -> Ints:
    """Where `matrix[row, column]` is stored, as columns × rows, and -1 where it is not."""
    places = np.full((len(columns), len(rows)), -1)
    for across, row in enumerate(rows):
        if row >= len(matrix.indptr) - 1 or matrix.indptr[row] == matrix.indptr[row + 1]:
            continue
        for down, column in enumerate(columns):
            place = np.int64(matrix.indptr[row])
            length = matrix.indptr[row + 1] - place
            while length > 1:
                half = length // 2
                place += half * (matrix.indices[place + half] <= column)
                length -= half
            if matrix.indices[place] == column:
                places[down, across] = place
    return places
