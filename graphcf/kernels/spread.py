"""One hop of many walks at once."""

import numpy as np

from graphcf.kernels.compile import kernel
from graphcf.sparse import Rows
from graphcf.types import Floats


@kernel
def gather(edges: Rows, mass: Floats, factors: Floats) -> Floats:
    """`diag(factors) @ edges @ mass`, where each column of `mass` is one walk."""
    indptr, indices, data = edges
    walks = mass.shape[1]
    arrived = np.zeros((len(factors), walks))
    for row in range(len(factors)):
        sums = arrived[row]
        edge, end = np.int64(indptr[row]), np.int64(indptr[row + 1])
        while edge + 4 <= end:  # four edges a turn, so that the sums are stored less often
            a, b = mass[indices[edge]], mass[indices[edge + 1]]
            c, d = mass[indices[edge + 2]], mass[indices[edge + 3]]
            p, q, r, s = data[edge], data[edge + 1], data[edge + 2], data[edge + 3]
            for walk in range(walks):
                sums[walk] += p * a[walk] + q * b[walk] + r * c[walk] + s * d[walk]
            edge += 4
        for last in range(edge, end):
            a, p = mass[indices[last]], data[last]
            for walk in range(walks):
                sums[walk] += p * a[walk]
        for walk in range(walks):
            sums[walk] *= factors[row]
    return arrived
