"""The nearest centroid of incomplete rows."""

import numpy as np

from graphcf.kernels.compile import kernel
from graphcf.sparse import Rows
from graphcf.types import Floats, Ints


@kernel
def nearest_centroids(rows: Rows, centroids: Floats, known: Floats, start: int, stop: int) -> Ints:
    """By the mean absolute difference over the features that both have; the first if none does.

    `centroids` and `known` (1 where the centroid has the feature, else 0) are features × clusters.
    """
    clusters = centroids.shape[1]
    nearest = np.zeros(stop - start, np.int64)
    distances, shared = np.zeros(clusters), np.zeros(clusters)
    for row in range(start, stop):
        for entry in range(rows.indptr[row], rows.indptr[row + 1]):
            value = rows.data[entry]
            centres, has = centroids[rows.indices[entry]], known[rows.indices[entry]]
            for cluster in range(clusters):
                distances[cluster] += has[cluster] * abs(value - centres[cluster])
                shared[cluster] += has[cluster]
        least = np.inf
        for cluster in range(clusters):
            # A tie stays one under rounding. With nothing shared the mean is NaN, and never less.
            if distances[cluster] / shared[cluster] < least * (1 - 1e-9):
                least, nearest[row - start] = distances[cluster] / shared[cluster], cluster
            distances[cluster] = shared[cluster] = 0
    return nearest
