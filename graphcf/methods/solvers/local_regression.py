"""Regress each item on its nearest items, without ever holding items × items."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial, reduce
from operator import add

import numpy as np
from scipy.sparse import csc_array, csr_array

from graphcf.kernels.gram import gather_triangles
from graphcf.kernels.similarity import Quotient
from graphcf.memory import require_memory
from graphcf.methods.neighbours.nearest import nearest
from graphcf.methods.solvers.pruning import pruned
from graphcf.methods.solvers.svd import scaled
from graphcf.parallel.blocks import map_blocks, map_spans
from graphcf.parallel.cluster import is_local
from graphcf.sparse import (
    Rows,
    by_column,
    column_counts,
    map_row_blocks,
    map_rows,
    transposed,
    with_data,
)
from graphcf.types import Floats, Ints

SMOOTHING = 10  # added to squared norms, so that one shared rater is not a perfect cosine
# Every batch of targets walks the ratings again, so a batch grows with the ratings.
FEWEST_CELLS, MOST_CELLS = 12_000_000, 64_000_000
CELLS_PER_RATING = 8

# (offsets, triangles, start, stop) -> the weights of those targets' sources
Solver = Callable[[Ints, Floats, int, int], Floats]


@dataclass(frozen=True)
class LocalProblems:
    """For each target t, its sources S, with G_St and a way to G_SS, the Gram matrices of X.

    G = Xᵀ·diag(user_weights)·X. It is fastest when the columns of X are in descending order of
    popularity.
    """

    raters: Rows
    rated: Rows
    squares: Floats  # the diagonal of G
    cosines: csr_array  # targets × sources
    products: Rows  # G_St, stored like `cosines`

    @classmethod
    def of(
        cls,
        weights: csr_array,
        user_weights: Floats,
        neighbours: int | Ints,
        most: int | None = None,
    ) -> "LocalProblems":
        """An item's row of G is estimated from `most` of its raters."""

        def weighted(rows: slice, block: csr_array) -> csc_array:
            return scaled(block, user_weights[rows], np.ones(block.shape[1])).tocsc()

        def squared(rows: slice, block: csr_array) -> Floats:
            return user_weights[rows] @ with_data(block, block.data**2)

        blocks = map_row_blocks(weighted, weights)
        raters = by_column(blocks, column_counts(weights), most).matrix(weights.shape[0])
        squares = reduce(add, map_row_blocks(squared, weights))
        norms = np.sqrt(squares + SMOOTHING)
        cosines = nearest(raters, weights, Quotient(norms, norms), int(np.max(neighbours)))
        if np.ptp(neighbours):
            cosines = pruned(cosines, neighbours)
        cosines.sort_indices()
        products = Rows.of(scaled(cosines, norms, norms))
        return cls(Rows.of(raters), Rows.of(weights), squares, cosines, products)

    def solve(self, solver: Solver) -> csr_array:
        """The weights that `solver` finds, as targets × sources."""
        work, batches = partial(self.solve_batch, solver), list(self.batches())
        if is_local():  # one at a time, since each keeps every thread busy
            weights = [work(*batch) for batch in batches]
        else:
            weights = list(map_spans(work, batches, "Learning links", portable=True))
        return with_data(self.cosines, np.concatenate(weights))

    def batches(self) -> Iterator[tuple[int, int]]:
        """Runs of targets whose triangles are held at once. They do not affect the result."""
        room = min(max(FEWEST_CELLS, CELLS_PER_RATING * len(self.rated.data)), MOST_CELLS)
        ends, start = np.cumsum(_triangular(self.products.lengths)), 0
        while start < len(ends):
            stop = int(ends.searchsorted(ends[start] + room, "right"))
            yield start, stop
            start = stop

    def solve_batch(self, solver: Solver, start: int, stop: int) -> Floats:
        """The weights of targets start..stop. A batch needs nothing from any other."""
        batch = self.cosines[start:stop]
        lengths = np.diff(batch.indptr).astype(np.intp)
        cells = _triangular(lengths)
        offsets = np.zeros(stop, np.intp)
        offsets[start:] = np.cumsum(cells) - cells
        work = f"Regressing on {lengths.max():,} neighbours"
        require_memory(4 * cells.sum() + 32 * cells.max(), work, "ask for fewer neighbours")
        triangles = np.empty(cells.sum(), np.float32)

        places = np.arange(batch.nnz) - np.repeat(batch.indptr[:-1], lengths)
        uses = Rows.of(transposed(with_data(batch, places)))
        uses.indices[:] += np.uint32(start)
        arguments = (self.raters, self.rated, self.products, uses, offsets, triangles)
        list(map_blocks(partial(gather_triangles, *arguments), uses.height, "Comparing neighbours"))

        def block(first: int, last: int) -> Floats:
            return solver(offsets, triangles, start + first, start + last)

        return np.concatenate(list(map_blocks(block, stop - start, "Learning links")))


def reordered(weights: csr_array, order: Ints) -> csr_array:
    """The columns in this order, sorted within each row."""
    return map_rows(weights, lambda block: block[:, order].sorted_indices())


def restored(links: csr_array, order: Ints) -> csr_array:
    """Links between reordered items, as links between the items in their first order."""
    back = np.argsort(order)
    return reordered(transposed(reordered(transposed(links), back)), back)


def _triangular(sizes: Ints) -> Ints:
    return sizes * (sizes + 1) // 2
