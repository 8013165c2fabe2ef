"""A symmetric product in half the work: each pair's dot once, in a packed lower triangle.

Row a holds the columns before a, and starts at a·(a − 1)/2.
"""

import numpy as np

from graphcf.kernels.compile import in_place
from graphcf.kernels.product import add_paths
from graphcf.sparse import Rows
from graphcf.types import Floats


@in_place
def fill_triangle(nodes: Rows, features: Rows, triangle: Floats, start: int, stop: int) -> None:
    """Add rows start..stop of `nodes @ features`; `features` is its transpose, sorted."""
    for node in range(start, stop):
        add_paths(nodes, node, features, triangle[node * (node - 1) // 2 :], node)


@in_place
def read_rows(triangle: Floats, dots: Floats, start: int) -> None:
    """Write the whole rows from `start` on to `dots`, all but their diagonal."""
    stop = start + len(dots)
    for node in range(start, stop):
        row, whole = triangle[node * (node - 1) // 2 :], dots[node - start]
        for peer in range(node):
            whole[peer] = row[peer]
    for peer in range(start + 1, dots.shape[1]):
        row = triangle[peer * (peer - 1) // 2 + start :]
        for at in range((peer if peer < stop else stop) - start):
            dots[at, np.uintp(peer)] = row[at]
