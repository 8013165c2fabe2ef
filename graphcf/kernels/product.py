"""One row of a sparse product: every two-step path from a node, summed by where it ends."""

import numpy as np

from graphcf.kernels.compile import in_place, inner
from graphcf.kernels.prefetch import prefetch
from graphcf.kernels.workspace import Workspace
from graphcf.sparse import Rows
from graphcf.types import Floats, Ints

AHEAD = 4  # rows are fetched this many before their turn


@inner
def fetch_ahead(left: Rows, entry: int, right: Rows) -> None:
    """Ask for the rows of `right` that the entries of `left` after this one lead to."""
    last, height = len(left.indices) - 1, len(right.indptr) - 1
    prefetch(right.indptr, left.indices[min(entry + 2 * AHEAD, last)])
    coming = right.indptr[min(left.indices[min(entry + AHEAD, last)], height)]
    for line in range(2):
        prefetch(right.indices, coming + 16 * line)
    for line in range(4):
        prefetch(right.data, coming + 8 * line)


@inner
def add_paths(left: Rows, row: int, right: Rows, sums: Floats, before: int) -> int:
    """Add the columns of `left[row] @ right` to `sums`. Returns the number of paths.

    If the rows of `right` are sorted, `before` may leave out the columns from there on.
    """
    indptr, indices, data = right
    one, two, three, four = np.uintp(1), np.uintp(2), np.uintp(3), np.uintp(4)
    paths, last, height = 0, left.indptr[row + 1], len(indptr) - 1
    for first in range(left.indptr[row], last):
        fetch_ahead(left, int(np.intp(first)), right)
        middle, weight = left.indices[first], left.data[first]
        if weight == 0 or middle >= height:
            continue
        at, end = np.uintp(indptr[middle]), np.uintp(indptr[middle + 1])
        paths += indptr[middle + 1] - indptr[middle]
        # A row's columns differ, so four sums can be read before any of them is written.
        while at + four <= end and indices[at + three] < before:
            a, b, c, d = indices[at], indices[at + one], indices[at + two], indices[at + three]
            sums[a], sums[b], sums[c], sums[d] = (
                sums[a] + weight * data[at],
                sums[b] + weight * data[at + one],
                sums[c] + weight * data[at + two],
                sums[d] + weight * data[at + three],
            )
            at += four
        while at < end and indices[at] < before:
            sums[indices[at]] += weight * data[at]
            at += one
    return paths


@inner
def collect(left: Rows, row: int, right: Rows, paths: int, width: int, space: Workspace) -> int:
    """Move the nonzero `sums` to `columns` and `values`, and count them.

    With few paths, walking them again is quicker than looking at every column.
    """
    indptr, indices, _ = right
    sums, columns, values, count = space.sums, space.columns, space.values, 0
    if paths > width // 2:
        for column in range(width):
            columns[np.uintp(count)], values[np.uintp(count)] = column, sums[column]
            count += sums[column] != 0
            sums[column] = 0
        return count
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
        add_paths(left, row, right, block[row], block.shape[1])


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
