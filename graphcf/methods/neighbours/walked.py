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
    """The parameters of the similarities that walk.

    Args:
        restart: PageRank's chance, at each hop, of going back to the start.
        beta: Katz's weight for each hop. By default it is 0.3 of the value at which the sum
            diverges.
        decay: SimRank's factor for each pair of hops.
        depth: The longest walk, in ratings crossed.
        tolerance: The share of all walks that the default depth may leave out.
        relative: Divide a walk's score by each node's two-hop walks back to itself, as a cosine
            does.
    """

    restart: Share = 0.5
    beta: Positive | None = None
    decay: Share = 0.8
    depth: Depth | None = None
    tolerance: Share = 1e-3
    relative: bool = True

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
        length = {"depth": depth} if depth else {"tolerance": self.tolerance}
        if similarity == "pagerank":
            return PageRank.textbook(restart=self.restart, **length)
        strength = {"beta": self.beta} if self.beta else {"fraction": KATZ_FRACTION}
        return Katz.textbook(**strength, **length)

    def _reached(self, graph: RatingGraph, side: Side, method: Walking) -> Callable[[Ints], Floats]:
        walk = method.walk(graph)
        walker = walk.walker(graph, side)
        own = other = np.ones(len(walker.leave))
        if self.relative:
            other = np.sqrt(walker.edges.power(2) @ walker.cross)
            own = walk.scale * walk.decay * walker.leave * other
        own, other = divided(1, own), divided(1, other)
        return lambda nodes: (own[nodes] * walk.onward(walker, walker.units(nodes))).T * other
