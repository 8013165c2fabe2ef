"""One step of a walk: from a node, through the other side of the graph, back to its own side.

    step = diag(leave) · (E · diag(cross) · Eᵀ − diag(loops))

The step is never multiplied out. E holds ranking weights, so a dislike is no edge.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import csr_array

from graphcf.graph import RatingGraph
from graphcf.sparse import Rows, divided, narrow_rows, transposed, with_data
from graphcf.types import Floats, Ints, Side

# random:   each hop follows one edge, chosen in proportion to its weight
# every:    each hop follows every edge, and multiplies by its weight
# co-rated: each step goes to another node, chosen in proportion to the neighbours they share
Rule = Literal["random", "every", "co-rated"]

ROUNDING = 1e-14  # the share of a walk's mass that its sums lose anyway
FEWEST_FOR_KERNEL = 200_000  # edges × walks; fewer gain nothing that is worth compiling for


@dataclass(frozen=True, eq=False)
class Walker:
    """Moves mass over the nodes of one side. Each column of a mass is a walk of its own."""

    edges: csr_array  # nodes × the other side
    back: csr_array  # its transpose
    leave: Floats
    cross: Floats
    loops: Floats | None  # the ways straight back to a node, if they do not count
    degrees: Floats  # the sum of each node's ranking weights

    @classmethod
    def on(cls, graph: RatingGraph, side: Side, rule: Rule) -> "Walker":
        """The walker of a graph, which is made once."""
        known = _WALKERS.setdefault(graph, {})
        if (side, rule) not in known:
            by_user, by_item = graph.evidence, transposed(graph.evidence)
            matrices = (by_user, by_item) if side == "user" else (by_item, by_user)
            known[side, rule] = cls._of(*matrices, rule)
        return known[side, rule]

    @classmethod
    def _of(cls, edges: csr_array, back: csr_array, rule: Rule) -> "Walker":
        degrees, ones = edges.sum(axis=1), np.ones(back.shape[0])
        if rule == "random":
            return cls(
                edges, back, divided(1, degrees), divided(1, back.sum(axis=1)), None, degrees
            )
        if rule == "every":
            return cls(edges, back, np.ones(len(degrees)), ones, None, degrees)
        edges, back = (with_data(matrix, np.ones(matrix.nnz)) for matrix in (edges, back))
        others = edges @ (back.sum(axis=1) - 1)
        return cls(edges, back, divided(1, others), ones, edges.sum(axis=1), degrees)

    def forward(self, mass: Floats) -> Floats:
        """Where the mass is one step later."""
        return self._across(mass * self.leave[:, np.newaxis], np.ones(len(self.leave)))

    def backward(self, worth: Floats) -> Floats:
        """What a unit of mass on each node is worth, given what it is worth one step later."""
        return self._across(worth, self.leave)

    def units(self, nodes: Ints) -> Floats:
        """One walk for each of `nodes`, with all its mass there."""
        mass = np.zeros((len(self.leave), len(nodes)))
        mass[nodes, np.arange(len(nodes))] = 1
        return mass

    @cached_property
    def _narrow(self) -> tuple[Rows, Rows]:
        return narrow_rows(self.edges), narrow_rows(self.back)

    def _across(self, mass: Floats, factors: Floats) -> Floats:
        if mass.shape[1] == 1 and self.edges.nnz >= FEWEST_FOR_KERNEL:
            from graphcf.kernels.spread import gather_one

            edges, back = self._narrow
            arrived = gather_one(edges, gather_one(back, mass, self.cross), factors)
        else:
            arrived = hop(self.edges, hop(self.back, mass, self.cross), factors)
        if self.loops is None:
            return arrived
        arrived -= (factors * self.loops)[:, np.newaxis] * mass
        return np.maximum(arrived, 0, out=arrived)  # rounding must leave no negative chance


_WALKERS: WeakKeyDictionary[RatingGraph, dict[tuple[Side, Rule], Walker]] = WeakKeyDictionary()


def hop(edges: csr_array, mass: Floats, factors: Floats) -> Floats:
    """`diag(factors) @ edges @ mass`"""
    if edges.nnz * mass.shape[1] < FEWEST_FOR_KERNEL:
        return factors[:, np.newaxis] * (edges @ mass)
    from graphcf.kernels.spread import gather

    return gather(Rows.of(edges), np.ascontiguousarray(mass), factors)


def series(step: Callable[[Floats], Floats], start: Floats, decay: float, steps: int) -> Floats:
    """Σ decayᵏ · stepᵏ(start) for k from 0 to `steps`.

    A random walk soon forgets where it began. From then on a step moves no mass, so the terms that
    are left are a geometric series.
    """
    total, term, negligible = start.copy(), start, ROUNDING * abs(start).sum(axis=0)
    for left in reversed(range(steps)):
        before, term = term, decay * step(term)
        total += term
        if left and decay < 1 and (abs(term - decay * before).sum(axis=0) <= negligible).all():
            return total + term * (decay * (1 - decay**left) / (1 - decay))
    return total
