"""Neighbours that walks find: two nodes may be alike without a rating in common."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from graphcf.graph import RatingGraph
from graphcf.methods.base import Method, Positive
from graphcf.methods.walks import Depth, Katz, PageRank, Share, Walking
from graphcf.sparse import divided, with_data, without_zeros
from graphcf.types import Floats, Ints, Side

Walked = Literal["pagerank", "katz", "simrank"]

KATZ_FRACTION = 0.3


@dataclass(frozen=True, kw_only=True, repr=False)
class WalkedSearch(Method):
    """The parameters of the similarities that walk."""

    restart: Share = 0.5  # PageRank's chance, at each hop, of going back to the start
    beta: Positive | None = None  # Katz's; by default a fraction of the value where it diverges
    decay: Share = 0.8  # SimRank's
    depth: Depth | None = None  # the longest walk, in ratings crossed
    tolerance: Share = 1e-3  # what the default depth may leave out
    relative: bool = True  # as in a cosine, divide by each node's two-hop walks back to itself

    def walked(
        self, graph: RatingGraph, side: Side, similarity: str, links: int, floor: float
    ) -> csr_array:
        """Row a holds the `links` nodes that are nearest to a, of those above `floor`."""
        from graphcf.methods.neighbours.simrank import simrank
        from graphcf.methods.neighbours.strongest import strongest

        if similarity == "simrank":
            scores = simrank(graph, side, self.decay, self.tolerance, self.depth)
        else:
            scores = self._reached(
                graph, side, self._walking(similarity).resolve_defaults(graph, None)
            )
        found = strongest(scores, graph.ids(side), links, max(graph.matrix.shape))
        return without_zeros(with_data(found, found.data * (found.data > floor)))

    def _walking(self, similarity: str) -> Walking:
        depth = self.depth and self.depth | 1  # a walk from a user to an item has one hop more
        length = {"depth": depth, "tolerance": self.tolerance}
        if similarity == "pagerank":
            return PageRank.textbook(restart=self.restart, **length)
        return Katz.textbook(beta=self.beta, fraction=KATZ_FRACTION, **length)

    def _reached(self, graph: RatingGraph, side: Side, method: Walking) -> Callable[[Ints], Floats]:
        walk = method.walk(graph)
        walker = walk.walker(graph, side)
        own = other = np.ones(len(walker.leave))
        if self.relative:
            other = np.sqrt(walker.edges.power(2) @ walker.cross)
            own = walk.scale * walk.decay * walker.leave * other
        own, other = divided(1, own), divided(1, other)
        return lambda nodes: (own[nodes] * walk.onward(walker, walker.units(nodes))).T * other
