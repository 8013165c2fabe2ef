"""SimRank: two nodes are alike if their neighbours are.

    s(a, a) = 1,   s(a, b) = decay × the weighted mean of s over the pairs of their neighbours

Only the smaller side's similarities are held. The other side's follow from them in one round.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from graphcf.graph import RatingGraph
from graphcf.memory import require_memory
from graphcf.model.shapes.walker import Walker, hop
from graphcf.parallel.blocks import map_blocks
from graphcf.sparse import with_data
from graphcf.types import Floats, Ints, Side

COPIES = 4  # of the square matrix, while a round runs


def simrank(
    graph: RatingGraph, side: Side, decay: float, tolerance: float, depth: int | None
) -> Callable[[Ints], Floats]:
    """The function that gives some nodes' similarities to all others on their side."""
    held: Side = "user" if len(graph.users) <= len(graph.items) else "item"
    size = len(graph.ids(held))
    work = f"SimRank between {size:,} {held}s"
    require_memory(8 * COPIES * size**2, work, "the pagerank similarity needs no square matrix")

    walker = Walker.on(graph, held, "random")
    similarities = np.eye(size)
    for _ in range(depth // 2 if depth else math.ceil(math.log(tolerance, decay) / 2)):
        before, similarities = similarities, _two_rounds(walker, similarities, decay)
        before -= similarities
        if not depth and -before.min() < tolerance * (1 - decay**2):
            break
    if side == held:
        return lambda nodes: similarities[nodes]

    def across(nodes: Ints) -> Floats:
        means = _chances(walker.back, walker.cross)[nodes] @ similarities
        return hop(walker.back, means.T, decay * walker.cross).T

    return across


def _two_rounds(walker: Walker, similarities: Floats, decay: float) -> Floats:
    """To the other side and back. With P and Q the chances of a hop there and of a hop back,

    S′ = decay · P · (decay · Q · S · Qᵀ + diag(δ)) · Pᵀ, where δ makes the inner diagonal 1.
    """
    size, width = len(similarities), max(walker.edges.shape)
    there, home = _chances(walker.edges, walker.leave), _chances(walker.back, walker.cross)
    home_by_node = with_data(walker.edges, walker.edges.data * walker.cross[walker.edges.indices])
    half, result = np.empty((size, size)), np.empty((size, size))

    def left_half(start: int, stop: int) -> Floats:
        means = hop(home, similarities[:, start:stop], np.ones(home.shape[0]))
        half[start:stop] = hop(there, means, np.ones(size)).T
        return (home_by_node[start:stop] * means.T).sum(axis=0)

    missing = 1 - decay * sum(map_blocks(left_half, size, "SimRank", width))

    def right_half(start: int, stop: int) -> None:
        inner = hop(home, half[:, start:stop], np.full(home.shape[0], decay))
        inner += (there[start:stop] * missing).T.toarray()
        result[:, start:stop] = hop(there, inner, np.full(size, decay))

    list(map_blocks(right_half, size, "SimRank", width))
    np.fill_diagonal(result, 1)
    return result


def _chances(edges: csr_array, factors: Floats) -> csr_array:
    return with_data(edges, edges.data * np.repeat(factors, np.diff(edges.indptr)))
