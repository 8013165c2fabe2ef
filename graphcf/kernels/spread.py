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


@kernel
def gather_one(edges: Rows, mass: Floats, factors: Floats) -> Floats:
    """The same for a single walk, in four running sums that the processor can add at once."""
    indptr, indices, data = edges
    one, two, three, four = np.uintp(1), np.uintp(2), np.uintp(3), np.uintp(4)
    there, arrived = mass.ravel(), np.empty((len(factors), 1))
    for row in range(len(factors)):
        edge, end = np.uintp(indptr[row]), np.uintp(indptr[row + 1])
        a = b = c = d = 0.0
        while edge + four <= end:
            a += data[edge] * there[indices[edge]]
            b += data[edge + one] * there[indices[edge + one]]
            c += data[edge + two] * there[indices[edge + two]]
            d += data[edge + three] * there[indices[edge + three]]
            edge += four
        for last in range(edge, end):
            a += data[last] * there[indices[last]]
        arrived[row, 0] = factors[row] * ((a + b) + (c + d))
    return arrived
