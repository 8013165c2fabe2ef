"""The closed-form linear autoencoder (Steck 2019)."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from graphcf import progress
from graphcf.errors import InputError
from graphcf.graph import RatingGraph
from graphcf.memory import require_memory
from graphcf.methods.base import Count, Method, Positive, method
from graphcf.model.shapes import ItemLinks
from graphcf.model.shapes.links import Links
from graphcf.sparse import Rows, transposed
from graphcf.types import Floats

LinkRows = Callable[[int, int], Floats]


@method("ease")
class EASE(Method):
    """link(i, j) = −C_ij / C_jj, where C = (XᵀX + penalty·I)⁻¹.

    >>> likes = [("ada", "Dune"), ("bo", "Dune"), ("bo", "Solaris"), ("cy", "Up")]
    >>> print(EASE().fit(likes).recommend("ada")[0])
    Solaris: because you picked Dune

    Args:
        penalty: On the squares of the links.
        links: How many links each source item keeps, by magnitude, or "all".
    """

    penalty: Positive = 200
    links: Count | Literal["all"] = 200

    def build(self, graph: RatingGraph) -> ItemLinks:
        from graphcf.methods.solvers.pruning import Square, pruned

        users, items = graph.evidence.shape
        work = f"EASE on {users:,} users and {items:,} items"
        require_memory(8 * min(users, items) ** 2, work, "use ridge, which stays sparse")
        rows = (_through_users if users < items else _through_items)(graph.evidence, self.penalty)
        links = items if self.links == "all" else self.links
        matrix = pruned(csr_array((items, items)), links, [Square(0, items, rows)])
        return ItemLinks(Links.between("item", graph, matrix))


def dense_gram(vectors: csr_array) -> Floats:
    """`vectors @ vectors.T`, with no sparse copy on the way."""
    from graphcf.kernels.product import multiply
    from graphcf.parallel.blocks import map_blocks

    size, left, right = vectors.shape[0], Rows.of(vectors), Rows.of(transposed(vectors))
    gram = np.empty((size, size))

    def block(start: int, stop: int) -> None:
        gram[start:stop] = multiply(left.take(np.arange(start, stop)), right, size)

    list(map_blocks(block, size, "Counting co-ratings", size))
    return gram


def _through_items(weights: csr_array, penalty: float) -> LinkRows:
    inverse = _inverse_gram(transposed(weights), penalty)
    return lambda start, stop: inverse[start:stop] / -inverse.diagonal()


def _through_users(weights: csr_array, penalty: float) -> LinkRows:
    """Woodbury's identity: penalty·C = I − H, where H = Xᵀ·(XXᵀ + penalty·I)⁻¹·X."""
    from graphcf.parallel.blocks import map_blocks

    inverse, raters = _inverse_gram(weights, penalty), transposed(weights)

    def diagonal(start: int, stop: int) -> Floats:
        return raters[start:stop].multiply(raters[start:stop] @ inverse).sum(axis=1)

    blocks = map_blocks(diagonal, raters.shape[0], "Scaling links", len(inverse))
    rest = 1 - np.concatenate(list(blocks))
    return lambda start, stop: (raters @ (raters[start:stop] @ inverse).T).T / rest


def _inverse_gram(vectors: csr_array, penalty: float) -> Floats:
    """(vectors @ vectors.T + penalty·I)⁻¹, in the memory of one such matrix."""
    from scipy.linalg.lapack import dpotrf, dpotri

    gram = dense_gram(vectors)
    gram.flat[:: len(gram) + 1] += penalty
    with progress.step("Inverting"):
        factor, failed = dpotrf(gram.T, lower=True, overwrite_a=True)
        if failed:
            raise InputError(f"penalty of ease cannot be {penalty}: it is lost in rounding")
        inverse = dpotri(factor, lower=True, overwrite_c=True)[0].T
    for row in range(len(inverse)):
        inverse[row, :row] = inverse[:row, row]
    return inverse
