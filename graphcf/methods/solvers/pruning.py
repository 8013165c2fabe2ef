"""Keep each source's links of largest magnitude, a block of sources at a time."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from graphcf.kernels.prune import largest_links
from graphcf.memory import require_memory
from graphcf.methods.neighbours.nearest import BYTES_PER_LINK
from graphcf.parallel.blocks import map_blocks
from graphcf.sparse import Rows, stacked
from graphcf.types import Floats


class Square(NamedTuple):
    """Links among all of `size` consecutive items. `rows(a, b)` makes the square's rows a..b."""

    corner: int
    size: int
    rows: Callable[[int, int], Floats]
    portable: bool = False  # `rows` is small enough to send to a cluster


def pruned(sparse: csr_array, links: int, squares: Sequence[Square] = ()) -> csr_array:
    """`sparse` plus the squares, which come in order along its diagonal, with `links` a row."""
    size, rows = sparse.shape[0], Rows.of(sparse)
    links = min(links, size)
    most = sparse.nnz + sum(square.size * min(links, square.size) for square in squares)
    work = f"Keeping {links:,} links for each of {size:,} items"
    require_memory(BYTES_PER_LINK * min(most, size * links), work, "ask for fewer links")

    def prune(square: Square, width: int) -> list[Rows]:
        def block(start: int, stop: int) -> Rows:
            dense = np.ascontiguousarray(square.rows(start, stop))
            return largest_links(rows, dense, square.corner, square.corner + start, links)

        label = "Keeping the strongest links"
        return list(map_blocks(block, square.size, label, width, square.portable))

    blocks, done = [], 0
    with threadpool_limits(1):  # the blocks are the threads
        for square in squares:
            blocks += prune(Square(done, square.corner - done, _no_columns), links)
            blocks += prune(square, square.size // 2)
            done = square.corner + square.size
    blocks += prune(Square(done, size - done, _no_columns), links)
    return stacked(blocks).matrix(size)


def _no_columns(start: int, stop: int) -> Floats:
    return np.empty((stop - start, 0), np.float32)
