"""Each target's small Gram matrix over its own sources, without the Gram matrix of all items."""

import numpy as np

from graphcf.kernels.compile import kernel
from graphcf.kernels.product import add_paths
from graphcf.sparse import Rows
from graphcf.types import Floats, Ints


@kernel
def gather_triangles(
    raters: Rows,
    rated: Rows,
    near: Rows,
    uses: Rows,
    offsets: Ints,
    triangles: Floats,
    start: int,
    stop: int,
) -> None:
    """Fill in the rows that sources start..stop have in the targets' lower triangles.

    The Gram matrix is `raters @ rated`. `near` lists each target's sources in order, `uses` lists
    each source's targets with its place in their lists, and target t's triangle begins at
    `offsets[t]`. A triangle's row only needs the items up to its own, so with the popular items
    first, the rows that are needed most often are the cheapest.
    """
    sums = np.zeros(stop)
    for source in range(start, stop):
        if uses.indptr[source] == uses.indptr[source + 1]:
            continue
        paths = add_paths(raters, source, rated, sums, source + 1)
        for use in range(uses.indptr[source], uses.indptr[source + 1]):
            target, place = uses.indices[use], int(uses.data[use])
            others = near.indices[near.indptr[target] :]
            row = triangles[offsets[target] + place * (place + 1) // 2 :]
            for other in range(place + 1):
                row[other] = sums[others[other]]
        if paths > source // 8:
            for item in range(source + 1):
                sums[item] = 0
            continue
        for first in range(raters.indptr[source], raters.indptr[source + 1]):
            user = raters.indices[first]
            for second in range(rated.indptr[user], rated.indptr[user + 1]):
                if rated.indices[second] > source:
                    break
                sums[rated.indices[second]] = 0
