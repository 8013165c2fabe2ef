"""CSR helpers that keep stored zeros, because a zero is a rating, and that spill large results."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csc_array, csr_array

from graphcf import spill
from graphcf.errors import TooLargeError
from graphcf.parallel.blocks import map_ahead
from graphcf.types import Floats, Ints

Result = TypeVar("Result")

# Entries that are worked on at a time. It does not follow the memory, so that sums round alike.
BLOCK = 1 << 20


class Rows(NamedTuple):
    """A CSR matrix as the plain arrays that kernels take. Unsigned indices skip a sign check."""

    indptr: Ints
    indices: Ints
    data: Floats

    @classmethod
    def of(cls, matrix: csr_array) -> "Rows":
        _require_indexable(matrix.nnz)
        indptr, indices = (
            array.astype(np.int32, copy=False).view(np.uint32)
            for array in (matrix.indptr, matrix.indices)
        )
        return cls(indptr, indices, np.asarray(matrix.data, np.float64))

    @classmethod
    def single(cls, indices: ArrayLike, data: ArrayLike) -> "Rows":
        columns = np.asarray(indices, np.uint32)
        return cls(np.array([0, len(columns)], np.uint32), columns, np.asarray(data, np.float64))

    @property
    def height(self) -> int:
        return len(self.indptr) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.indptr).astype(np.intp)

    def owners(self) -> Ints:
        """The row of each stored entry."""
        return np.repeat(np.arange(self.height), self.lengths)

    def span(self, row: int) -> slice:
        """Where a row's entries are stored. A row outside the matrix is empty."""
        inside = 0 <= row < self.height
        return slice(int(self.indptr[row]), int(self.indptr[row + 1])) if inside else slice(0, 0)

    def locate(self, rows: Ints) -> tuple[Ints, Ints | slice]:
        """The `indptr` of a selection of rows, and where their entries are stored."""
        if len(rows) == 1:
            span = self.span(rows[0])
            return np.array([0, span.stop - span.start], np.uint32), span
        starts = self.indptr[np.clip(rows, 0, self.height)].astype(np.intp)
        lengths = self.indptr[np.clip(rows + 1, 0, self.height)] - starts
        indptr = np.concatenate([[0], np.cumsum(lengths)])
        stored = np.repeat(starts - indptr[:-1], lengths) + np.arange(indptr[-1])
        return indptr.astype(np.uint32), stored

    def take(self, rows: Ints) -> "Rows":
        indptr, stored = self.locate(rows)
        return Rows(indptr, self.indices[stored], self.data[stored])

    def find(self, row: int, column: int) -> int | None:
        """Where one entry is stored, if it is. Columns must be sorted."""
        span = self.span(row)
        place = span.start + int(self.indices[span].searchsorted(np.uint32(column)))
        return place if place < span.stop and self.indices[place] == column else None

    def with_data(self, data: Floats) -> "Rows":
        return Rows(self.indptr, self.indices, data)

    def matrix(self, width: int) -> csr_array:
        arrays = (self.data, self.indices.view(np.int32), self.indptr.view(np.int32))
        return csr_array(arrays, shape=(self.height, width))


def narrow_rows(matrix: csr_array) -> Rows:
    """With 16-bit indices where they fit, for kernels that mostly wait for memory."""
    rows = Rows.of(matrix)
    return (
        rows._replace(indices=rows.indices.astype(np.uint16)) if matrix.shape[1] <= 2**16 else rows
    )


def from_lengths(lengths: ArrayLike, indices: Ints, data: Floats) -> Rows:
    _require_indexable(len(indices))
    indptr = np.concatenate([[0], np.cumsum(lengths)]).astype(np.uint32)
    return Rows(indptr, indices.astype(np.uint32, copy=False), data)


def _require_indexable(entries: int) -> None:
    if entries >= 2**31:
        raise TooLargeError(f"{entries:,} ratings or links are more than the limit of 2³¹ − 1")


def stacked(blocks: Iterable[Rows]) -> Rows:
    """The blocks' rows, one under another."""
    lengths, indices, data = [], spill.Appender(np.uint32), spill.Appender(np.float64)
    for block in blocks:
        lengths.append(block.lengths)
        indices.append(block.indices)
        data.append(block.data)
    return from_lengths(np.concatenate(lengths), indices.finish(), data.finish())


def row_spans(indptr: Ints) -> list[slice]:
    """Cut rows into runs of about BLOCK entries."""
    cuts = indptr.searchsorted(np.arange(BLOCK, int(indptr[-1]), BLOCK).astype(indptr.dtype))
    edges = sorted({0, *cuts.tolist(), len(indptr) - 1})
    return [slice(start, stop) for start, stop in pairwise(edges)] or [slice(0, 0)]


def map_row_blocks(
    work: Callable[[slice, csr_array], Result], matrix: csr_array
) -> Iterator[Result]:
    """Yield `work(rows, block)` for each of the `row_spans`, from several threads."""
    if matrix.nnz <= BLOCK:
        return iter([work(slice(0, matrix.shape[0]), matrix)])

    def of_span(rows: slice) -> Result:
        indptr = matrix.indptr[rows.start : rows.stop + 1]
        stored, shape = slice(indptr[0], indptr[-1]), (len(indptr) - 1, matrix.shape[1])
        arrays = (matrix.data[stored], matrix.indices[stored], indptr - indptr[0])
        return work(rows, csr_array(arrays, shape))

    return map_ahead(of_span, row_spans(matrix.indptr))


def map_rows(matrix: csr_array, change: Callable[[csr_array], csr_array]) -> csr_array:
    """Change a matrix a block of rows at a time."""
    if matrix.nnz <= BLOCK:
        return change(matrix)
    blocks = map_row_blocks(lambda _, block: Rows.of(change(block)), matrix)
    return stacked(blocks).matrix(matrix.shape[1])


def map_data(matrix: csr_array, values: Callable[[slice, csr_array], ArrayLike]) -> csr_array:
    """The same edges with `values(rows, block)`, worked out a block of rows at a time."""
    data = spill.zeros(matrix.nnz)

    def fill(rows: slice, block: csr_array) -> None:
        data[matrix.indptr[rows.start] : matrix.indptr[rows.stop]] = values(rows, block)

    list(map_row_blocks(fill, matrix))
    return with_data(matrix, data)


def column_counts(matrix: csr_array) -> Ints:
    """How many entries each column has."""
    return spill.counts_of(matrix.indices, matrix.shape[1])


def with_data(matrix: csr_array, data: ArrayLike) -> csr_array:
    """The same edges with other values."""
    return csr_array((np.asarray(data), matrix.indices, matrix.indptr), shape=matrix.shape)


def without_zeros(matrix: csr_array) -> csr_array:
    def nonzero(block: csr_array) -> csr_array:
        kept = block.copy()
        kept.eliminate_zeros()
        return kept

    return matrix if matrix.data.all() else map_rows(matrix, nonzero)


def transposed(matrix: csr_array) -> csr_array:
    """The transpose in CSR form, with sorted columns."""
    if matrix.format != "csr" or not spill.is_large(matrix.data.nbytes):
        return matrix.T.tocsr()
    blocks = map_row_blocks(lambda _, block: block.tocsc(), matrix)
    return by_column(blocks, column_counts(matrix), dtype=matrix.dtype).matrix(matrix.shape[0])


def by_column(
    blocks: Iterable[csc_array], counts: Ints, most: int | None = None, dtype: Any = np.float64
) -> Rows:
    """The transpose of these blocks of rows, whose columns have so many entries in all.

    A column with more than `most` keeps every k-th entry, multiplied by k, so that sums over it
    stay about what they were.

    >>> by_column([csc_array(np.ones((5, 1)))], np.array([5]), most=3)[1:]
    (array([0, 2, 4], dtype=uint32), array([2., 2., 2.]))
    """
    strides = np.maximum(-(-counts // most), 1) if most else np.ones(len(counts), np.intp)
    lengths = -(-counts // strides)
    firsts = np.cumsum(lengths) - lengths

    def entries() -> Iterator[spill.Piece]:
        seen, first_row = np.zeros(len(counts), np.intp), 0
        for part in blocks:
            starts, stops = -(-seen // strides), -(-(seen + np.diff(part.indptr)) // strides)
            owners = np.repeat(np.arange(len(counts)), stops - starts)
            ranks = np.arange(len(owners)) + (stops - np.cumsum(stops - starts))[owners]
            steps = strides[owners]
            taken = ranks * steps + (part.indptr[:-1] - seen)[owners]
            yield firsts[owners] + ranks, part.indices[taken] + first_row, part.data[taken] * steps
            seen += np.diff(part.indptr)
            first_row += part.shape[0]

    return from_lengths(lengths, *spill.scattered(entries(), int(lengths.sum()), np.uint32, dtype))


def grown(matrix: csr_array, height: int, width: int) -> csr_array:
    """The same entries, with empty rows and columns for the nodes that came later."""
    if matrix.shape == (height, width):
        return matrix
    indptr = np.pad(matrix.indptr, (0, height - matrix.shape[0]), mode="edge")
    return csr_array((matrix.data, matrix.indices, indptr), shape=(height, width))


def values_at(values: Floats, indices: Ints, default: float) -> Floats:
    """`values[indices]`, with a default for the nodes that came later."""
    return np.where(indices < len(values), values.take(indices, mode="clip"), default)


def rows_at(vectors: Floats, indices: Ints) -> Floats:
    """`vectors[indices]`, with zeros for the nodes that came later."""
    return vectors.take(indices, axis=0, mode="clip") * (indices < len(vectors))[:, np.newaxis]


def divided(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """The quotient, and 0 where the denominator is 0."""
    top, bottom = np.broadcast_arrays(numerator, denominator)
    return np.divide(top, bottom, out=np.zeros(top.shape), where=bottom != 0)
