"""One row of a sparse product: every two-step path from a node, summed by where it ends."""

import numpy as np

from graphcf.kernels.compile import in_place, inner
from graphcf.kernels.workspace import Workspace
from graphcf.sparse import Rows
from graphcf.types import Floats, Ints


@inner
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


@inner
def collect_all(width: int, space: Workspace) -> int:
    """Move the nonzero `sums` to `columns` and `values`, and count them."""
    sums, columns, values, count = space.sums, space.columns, space.values, 0
    for column in range(width):
        columns[np.uintp(count)], values[np.uintp(count)] = column, sums[column]
        count += sums[column] != 0
        sums[column] = 0
    return count


@inner
def collect(left: Rows, row: int, right: Rows, paths: int, width: int, space: Workspace) -> int:
    """`collect_all` after `add_paths`; with few paths, by walking them again."""
    if paths > width // 2:
        return collect_all(width, space)
    indptr, indices, _ = right
    sums, columns, values, count = space.sums, space.columns, space.values, 0
    for first in range(left.indptr[row], left.indptr[row + 1]):
        middle = left.indices[first]
        if left.data[first] != 0 and middle < len(indptr) - 1:
            for second in range(indptr[middle], indptr[middle + 1]):
                end = indices[second]
                columns[np.uintp(count)], values[np.uintp(count)] = end, sums[end]
                count += sums[end] != 0
                sums[end] = 0
    return count


def multiply(left: Rows, right: Rows, width: int) -> Floats:
    """`left @ right` as a dense block."""
    block = np.zeros((left.height, width))
    _multiply(left, right, block)
    return block


@in_place
def _multiply(left: Rows, right: Rows, block: Floats) -> None:
    for row in range(len(block)):
        add_paths(left, row, right, block[row])


def find_entries(matrix: Rows, rows: Ints, columns: Ints) -> Ints:
    """Where `matrix[row, column]` is stored, as columns × rows, and -1 where it is not."""
    places = np.full((len(columns), len(rows)), -1)
    _find_entries(matrix.indptr, matrix.indices, rows, columns, places)
    return places


@in_place
def _find_entries(indptr: Ints, indices: Ints, rows: Ints, columns: Ints, places: Ints) -> None:
    for across in range(len(rows)):
        row = rows[across]
        if row >= len(indptr) - 1 or indptr[row] == indptr[row + 1]:
            continue
        for down in range(len(columns)):
            place = np.intp(indptr[row])
            length = indptr[row + 1] - place
            while length > 1:
                half = length // 2
                place += half * (indices[np.uintp(place + half)] <= columns[down])
                length -= half
            if indices[place] == columns[down]:
                places[down, across] = place
