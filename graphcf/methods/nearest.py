"""The top-k kernels, run over all the nodes of one side."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from graphcf.kernels.blocks import map_blocks
from graphcf.kernels.similarity import (
    Correlation,
    Pruning,
    Quotient,
    strongest_correlations,
    strongest_quotients,
)
from graphcf.memory import require_memory
from graphcf.sparse import Rows, stacked
from graphcf.types import Ints

BYTES_PER_LINK = 40  # the blocks, their concatenation and its transpose


def nearest(
    nodes: csr_array,
    features: csr_array,
    formula: Quotient | Correlation,
    links: int,
    floor: float = 0.0,
    groups: Ints | None = None,
) -> csr_array:
    """Row a holds the `links` other nodes b with the highest formula of `nodes @ features`.

    Only values above `floor` count, and only peers in a's group. Ties go to the lower index.
    Columns are not sorted.
    """
    size = nodes.shape[0]
    links = max(min(links, size - 1), 1)
    paths = float(np.diff(features.indptr)[nodes.indices].sum())
    work = f"Keeping {links:,} links for each of {size:,} nodes"
    require_memory(BYTES_PER_LINK * min(size * links, paths), work, "ask for fewer links")

    kernel: Any = strongest_quotients if isinstance(formula, Quotient) else strongest_correlations
    pruning = Pruning(links, float(floor), np.asarray([] if groups is None else groups, np.intp))
    arguments = (Rows.of(nodes), Rows.of(features), formula, pruning)
    blocks = map_blocks(
        lambda start, stop: kernel(*arguments, start, stop), size, "Finding neighbours", links
    )
    return stacked(list(blocks)).matrix(size)
