"""Sparse linear models (Ning and Karypis 2011; Aggarwal 2016, equation 2.33)."""

from functools import partial
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from scipy.sparse import csr_array

from graphcf.graph import RatingGraph
from graphcf.memory import require_memory
from graphcf.methods.base import Count, Method, NonNegative, Positive, method
from graphcf.model.shapes import ItemLinks
from graphcf.model.shapes.links import Links
from graphcf.sparse import Rows, stacked, transposed

if TYPE_CHECKING:
    from graphcf.kernels.slim import ElasticNet


@method("slim")
class SLIM(Method):
    """For each item t, the w ≥ 0 with w_t = 0 that minimises ‖X_t − X·w‖² + l2·‖w‖² + l1·‖w‖₁.

    >>> likes = [("ada", "Dune"), ("bo", "Dune"), ("bo", "Solaris"), ("cy", "Up")]
    >>> print(SLIM().fit(likes).recommend("ada")[0])
    Solaris: because you picked Dune

    Args:
        l1: The penalty on the sum of the links, which makes them sparse.
        l2: The penalty on their squares.
        neighbours: How many of its nearest items each item is regressed on, or "all".
        tolerance: Stop when no link moves by more than this share of the largest.
        sweeps: The most passes of coordinate descent.
    """

    l1: NonNegative = 0.5
    l2: NonNegative = 100
    neighbours: Count | Literal["all"] = 200
    tolerance: Positive = 1e-3
    sweeps: Count = 100

    @classmethod
    def textbook(cls, **parameters: Any) -> Self:
        """The book's problem exactly: every other item is a source, and the descent runs out."""
        return cls(**{"neighbours": "all", "tolerance": 1e-9, "sweeps": 10_000, **parameters})

    def build(self, graph: RatingGraph) -> ItemLinks:
        from graphcf.kernels.slim import ElasticNet, descend_triangles
        from graphcf.methods.solvers.local_regression import LocalProblems, reordered, restored

        order = np.argsort(-graph.evidence.sum(axis=0), kind="stable")
        weights = reordered(graph.evidence, order)
        net = ElasticNet(float(self.l1), float(self.l2), self.tolerance, self.sweeps)
        if self.neighbours == "all":
            incoming = _on_all_items(weights, net)
        else:
            problems = LocalProblems.of(weights, np.ones(weights.shape[0]), self.neighbours)
            incoming = problems.solve(partial(descend_triangles, problems.products, net))
            incoming.eliminate_zeros()
        return ItemLinks(Links.between("item", graph, restored(incoming, order).T))


def _on_all_items(weights: csr_array, net: "ElasticNet") -> csr_array:
    from graphcf.kernels.slim import descend
    from graphcf.methods.ease import dense_gram
    from graphcf.parallel.blocks import map_blocks

    size = weights.shape[1]
    require_memory(8 * size**2, f"SLIM on all {size:,} items", "set neighbours to a number")
    gram = dense_gram(transposed(weights))

    def block(start: int, stop: int) -> Rows:
        found = [descend(gram, gram[target], target, net) for target in range(start, stop)]
        return Rows.of(csr_array(np.array(found)))

    return stacked(map_blocks(block, size, "Learning links", size)).matrix(size)
