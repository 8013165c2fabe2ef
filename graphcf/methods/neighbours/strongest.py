"""Each node's strongest links, from scores that come a dense block at a time."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from graphcf.graph import Ids
from graphcf.memory import require_memory
from graphcf.methods.neighbours.nearest import BYTES_PER_LINK
from graphcf.model.ranking import NO_FILL, NO_GAINS, rank
from graphcf.parallel.blocks import map_blocks
from graphcf.sparse import Rows, divided, from_lengths, stacked
from graphcf.types import Floats, Ints


def strongest(scores: Callable[[Ints], Floats], ids: Ids, links: int, width: int) -> csr_array:
    """Row a holds the `links` other nodes with the highest positive `scores([a])`.

    `width` is the number of cells that scoring one node takes.
    """
    size = len(ids)
    work = f"Keeping {min(links, size):,} links for each of {size:,} nodes"
    require_memory(BYTES_PER_LINK * size * min(links, size), work, "ask for fewer links")

    def block(start: int, stop: int) -> Rows:
        nodes = np.arange(start, stop)
        found, ones = scores(nodes), np.ones(len(nodes))
        found[nodes - start, nodes] = 0
        # Ranking rounds to nine digits, so it is given shares of each row's best.
        shares = found * divided(ones, found.max(axis=1))[:, np.newaxis]
        themselves = from_lengths(np.ones(len(nodes), np.intp), nodes, ones)
        rows, _, columns = rank(shares, themselves, NO_GAINS, ids, NO_FILL, links).entries()
        return from_lengths(np.bincount(rows, minlength=len(nodes)), columns, found[rows, columns])

    return stacked(map_blocks(block, size, "Walking", width)).matrix(size)
