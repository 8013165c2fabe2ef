"""The actual walks that stand behind a reason."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphcf.graph import RatingGraph
from graphcf.model.shapes.walker import Walker
from graphcf.sparse import Rows
from graphcf.types import Floats, Ints

MOST_PATHS = 3
FAR = np.iinfo(np.int32).max


class WalkPath(NamedTuple):
    nodes: list[int]  # item, user, item, …
    strength: float  # the product of its hops' weights or chances


class TopPaths:
    """Finds the strongest of the shortest walks from any item to one `target`.

    Only shortest walks are shown, because most longer ones are the same with a detour.
    """

    def __init__(self, graph: RatingGraph, walker: Walker, target: int) -> None:
        self._ranks = graph.items.ranks, graph.users.ranks
        self._edges = Rows.of(walker.edges), Rows.of(walker.back)
        self._factors = walker.leave, walker.cross
        self._distances = [np.full(len(factors), FAR) for factors in self._factors]
        self._distances[0][target] = self._radius = 0

    def starting_at(self, item: int) -> list[WalkPath]:
        """The walks from an item that is known to reach the target, strongest first."""
        walks, strengths = np.array([[item]]), np.ones(1)
        for left in reversed(range(self._distance(item))):
            side, ends = 1 - left % 2, walks[:, -1]
            onward = self._edges[side].take(ends)
            nearer = self._distances[1 - side][onward.indices] == left
            before, nodes = onward.owners()[nearer], onward.indices[nearer]
            strengths = (strengths * self._factors[side][ends])[before] * onward.data[nearer]
            kept = _strongest_into(self._ranks[1 - side][nodes], strengths)
            walks, strengths = np.column_stack([walks[before[kept]], nodes[kept]]), strengths[kept]
        return list(map(WalkPath, walks.tolist(), strengths.tolist()))

    def count_from(self, item: int) -> int:
        """How many shortest walks lead from an item that is known to reach the target."""
        ends = np.array([item])
        counts: NDArray[Any] = np.ones(1)
        for left in reversed(range(self._distance(item))):
            side = 1 - left % 2
            onward = self._edges[side].take(ends)
            nearer = self._distances[1 - side][onward.indices] == left
            ends, arrivals = np.unique(onward.indices[nearer], return_inverse=True)
            counts = np.bincount(arrivals, counts[onward.owners()[nearer]])
        return int(counts.sum())

    def _distance(self, item: int) -> int:
        """In hops. The search around the target widens only as far as it has to."""
        items, users = self._distances
        raters = self._edges[0].indices[self._edges[0].span(item)]
        while items[item] == FAR and (users[raters] == FAR).all():
            side = self._radius % 2
            ring = np.flatnonzero(self._distances[side] == self._radius)
            assert len(ring), "the item reaches the target"
            self._radius += 1
            reached, distances = self._edges[side].take(ring).indices, self._distances[1 - side]
            distances[reached[distances[reached] == FAR]] = self._radius
        return int(items[item] if items[item] != FAR else users[raters].min() + 1)


def _strongest_into(nodes: Ints, strengths: Floats) -> Ints:
    """The places of the few strongest walks that end in each node. Equals keep their order."""
    order = np.lexsort((-strengths.astype(np.float32), nodes))  # single precision hides rounding
    places = np.arange(len(order)) - nodes[order].searchsorted(nodes[order])
    return order[places < MOST_PATHS]
