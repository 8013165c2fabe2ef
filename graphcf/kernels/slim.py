"""Non-negative elastic nets, by coordinate descent on a Gram matrix."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphcf.kernels.compile import kernel
from graphcf.sparse import Rows
from graphcf.types import Floats, Ints


class ElasticNet(NamedTuple):
    l1: float
    l2: float
    tolerance: float
    sweeps: int


@kernel
def descend(gram: NDArray[Any], products: Floats, barred: int, net: ElasticNet) -> Floats:
    """The w ≥ 0 with w[barred] = 0 that minimises wᵀ·gram·w − 2·productsᵀ·w + l2·‖w‖² + l1·‖w‖₁."""
    size = len(products)
    weights, slopes = np.zeros(size), products.copy()
    for _ in range(net.sweeps):
        largest = largest_change = 0.0
        for source in range(size):
            old = weights[source]
            if source == barred or (old == 0 and slopes[source] <= net.l1 / 2):
                continue
            row = gram[source]
            new = max(slopes[source] + old * row[source] - net.l1 / 2, 0) / (row[source] + net.l2)
            for other in range(size):
                slopes[other] -= (new - old) * row[other]
            weights[source] = new
            largest, largest_change = max(largest, new), max(largest_change, abs(new - old))
        if largest_change <= net.tolerance * largest:
            break
    return weights


@kernel
def descend_triangles(
    near: Rows, net: ElasticNet, offsets: Ints, triangles: Floats, start: int, stop: int
) -> Floats:
    """`descend` for targets start..stop, each over its own sources."""
    weights = np.empty(near.indptr[stop] - near.indptr[start])
    for target in range(start, stop):
        products = near.data[near.indptr[target] : near.indptr[target + 1]]
        size, cell = len(products), offsets[target]
        gram = np.empty((size, size), np.float32)
        for row in range(size):
            for column in range(row + 1):
                gram[row, column] = gram[column, row] = triangles[cell + column]
            cell += row + 1
        found = weights[near.indptr[target] - near.indptr[start] :]
        for place, weight in enumerate(descend(gram, products, size, net)):
            found[place] = weight
    return weights
