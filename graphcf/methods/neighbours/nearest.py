"""The top-k kernels, run over all the nodes of one side."""

from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from graphcf.kernels.similarity import (
    Correlation,
    Pruning,
    Quotient,
    strongest_correlations,
    strongest_quotients,
)
from graphcf.kernels.triangle import fill_triangle, read_rows
from graphcf.kernels.workspace import workspace
from graphcf.memory import require_memory
from graphcf.parallel.blocks import map_blocks
from graphcf.parallel.cluster import is_local
from graphcf.sparse import Rows, narrow_rows, stacked
from graphcf.types import Floats

BYTES_PER_LINK = 40  # the blocks, their concatenation and its transpose
LABEL = "Finding neighbours"

# Holding each pair's dot halves the multiplying. That pays where a pair has many paths, and is
# allowed only while the pairs are few: at most half a gigabyte.
PATHS_PER_PAIR = 8
FEWEST_PATHS = 50_000_000  # below this, compiling two more kernels is the larger cost
MOST_PAIRS = 64_000_000


def nearest(
    nodes: csr_array,
    features: csr_array,
    formula: Quotient | Correlation,
    links: int,
    floor: float = 0.0,
    is_symmetric: bool = False,
) -> csr_array:
    """Row a holds the `links` other nodes b with the highest formula of `nodes @ features`.

    It `is_symmetric` if `features` is the transpose of `nodes`. Only values above `floor` count,
    and ties go to the lower index. The result's columns are not sorted.
    """
    size = nodes.shape[0]
    links, pairs = max(min(links, size - 1), 1), size * (size - 1) // 2
    paths = np.square(np.diff(features.indptr), dtype=float).sum()
    work = f"Keeping {links:,} links for each of {size:,} nodes"
    require_memory(BYTES_PER_LINK * min(size * links, paths), work, "ask for fewer links")

    graph, pruning = (Rows.of(nodes), Rows.of(features)), Pruning(links, float(floor))
    triangle, width = None, links
    is_dense = pairs <= MOST_PAIRS and paths >= max(PATHS_PER_PAIR * pairs, FEWEST_PATHS)
    if isinstance(formula, Quotient) and is_symmetric and is_dense and is_local():
        require_memory(8 * pairs, f"Comparing {size:,} nodes", "close other programs")
        triangle, width = np.zeros(pairs), 16 * size
        fill = partial(fill_triangle, graph[0], narrow_rows(features), triangle)
        list(map_blocks(fill, size, LABEL))
    block = partial(_strongest, *graph, formula, triangle, pruning)
    return stacked(map_blocks(block, size, LABEL, width, portable=True)).matrix(size)


def _strongest(
    nodes: Rows,
    features: Rows,
    formula: Quotient | Correlation,
    triangle: Floats | None,
    pruning: Pruning,
    start: int,
    stop: int,
) -> Rows:
    size, height = nodes.height, stop - start
    kernel: Any
    if isinstance(formula, Correlation):
        columns = 7 if formula.recentre else 4 if formula.shared_norms else 2
        kernel, table = strongest_correlations, np.zeros((size, columns))
    else:
        kernel, table = strongest_quotients, np.empty((0 if triangle is None else height, size))
        if triangle is not None:
            read_rows(triangle, table, start)
    room = height * pruning.links
    kept = Rows(np.zeros(height + 1, np.uint32), np.empty(room, np.uint32), np.empty(room))
    kernel(nodes, features, formula, table, pruning, workspace(size), kept, start)
    end = kept.indptr[-1]
    return Rows(kept.indptr, kept.indices[:end].copy(), kept.data[:end].copy())
