"""k-means on sparse rows, to narrow the search for neighbours."""

import numpy as np
from scipy.sparse import csr_array

from graphcf.memory import require_memory
from graphcf.sparse import Rows, divided, from_lengths
from graphcf.types import Floats, Ints

ROUNDS = 6  # later ones move few rows, and cost time that clustering is meant to save


def k_means(
    vectors: csr_array, clusters: int, incomplete: bool, seed: int, rounds: int = ROUNDS
) -> Ints:
    """Each row's cluster, from a random start in which all are of one size.

    If the rows are `incomplete`, a centroid's coordinate is the mean of the values that are there,
    and distance is Manhattan, averaged over the shared features. Otherwise what is missing is 0,
    and rows go by their direction.
    """
    height, width = vectors.shape
    clusters = min(clusters, height)
    require_memory(48 * clusters * width, f"Finding {clusters:,} clusters", "ask for fewer")
    rows = Rows.of(vectors)
    if not incomplete:
        norms = np.sqrt(vectors.power(2).sum(axis=1))
        rows = rows.with_data(divided(rows.data, np.repeat(norms, rows.lengths)))
    first_cells = rows.indices.astype(np.intp) * clusters
    groups = np.random.default_rng(seed).permutation(height) % clusters
    for _ in range(rounds):
        cells = first_cells + np.repeat(groups, rows.lengths)
        sums = np.bincount(cells, rows.data, width * clusters).reshape(width, clusters)
        if incomplete:
            counts = np.bincount(cells, minlength=sums.size).reshape(sums.shape)
            nearest = _by_distance(rows, divided(sums, counts), np.sign(counts, dtype=np.float64))
        else:
            nearest = _by_direction(rows.matrix(width), divided(sums, np.linalg.norm(sums, axis=0)))
        if (nearest == groups).all():
            break
        groups = nearest
    return groups


def kept_apart(vectors: csr_array, groups: Ints) -> tuple[csr_array, Ints]:
    """The vectors with a copy of each feature for each group, and the feature that each copies.

    No path then leads from one group to another, so a search never spends time on one.
    """
    rows, width = Rows.of(vectors), vectors.shape[1]
    cells = np.repeat(groups, rows.lengths) * width + rows.indices
    used = np.bincount(cells, minlength=1) > 0
    apart = from_lengths(rows.lengths, (used.cumsum() - 1)[cells], rows.data)
    return apart.matrix(int(used.sum())), np.flatnonzero(used) % width


def _by_distance(rows: Rows, centroids: Floats, known: Floats) -> Ints:
    from graphcf.kernels.clusters import nearest_centroids
    from graphcf.parallel.blocks import map_blocks

    blocks = map_blocks(
        lambda start, stop: nearest_centroids(rows, centroids, known, start, stop),
        rows.height,
        "Clustering",
    )
    return np.concatenate(list(blocks))


def _by_direction(vectors: csr_array, centroids: Floats) -> Ints:
    require_memory(16 * vectors.shape[0] * centroids.shape[1], "Clustering", "ask for fewer")
    return (vectors @ centroids).round(9).argmax(axis=1)
