"""A few dense coordinates for each node, in which any two can be compared."""

from typing import Any, Literal

import numpy as np
from scipy.sparse import csr_array

from graphcf.errors import InputError
from graphcf.memory import require_memory
from graphcf.methods.neighbours.similarities import Comparison
from graphcf.methods.solvers.factorisation import factorise
from graphcf.methods.solvers.svd import leading_directions
from graphcf.sparse import divided, with_data
from graphcf.types import Floats

Space = Literal["svd", "pca", "covariance", "factors"]

PASSES = 8


def directions(on: Comparison, space: str, dimensions: int, seed: int) -> csr_array:
    """Each node's coordinates, scaled to length 1. A node with no rating has none."""
    if space in ("covariance", "factors") and on.graph.kind == "unary":
        raise InputError(
            f"the similarity {space!r} needs ratings, and these are events; use svd or pca"
        )
    if space == "factors":
        users, tastes = factorise(on.graph, dimensions, seed=seed)
        found = users if on.side == "user" else tastes.loadings[:, 1:]  # less the user's bias
    elif space == "covariance":
        found = _along_covariance(on.oriented(on.graph.matrix), dimensions)
    else:
        filled = _filled(on.values, on.task == "rating", centred=space == "pca")
        found = filled @ leading_directions(filled, dimensions, seed, PASSES)[1]
    found = found * (np.diff(on.values.indptr) > 0)[:, np.newaxis]
    sizes = np.linalg.norm(found, axis=1, keepdims=True)
    return csr_array(divided(found, sizes * (sizes > 1e-9 * sizes.max())))  # the rest is rounding


def shared_covariance(ratings: csr_array) -> Floats:
    """Between columns, each pair over the rows that have both, with n − 1; 0 with fewer than 2."""
    width = ratings.shape[1]
    work = f"The covariance of {width:,} columns"
    require_memory(48 * width**2, work, "use the similarity pca or factors")
    values = _less_column_means(ratings)[0]  # which changes nothing but the rounding
    present = with_data(ratings, np.ones(ratings.nnz))
    counts, sums = (present.T @ present).toarray(), (values.T @ present).toarray()
    products = (values.T @ values).toarray() - divided(sums * sums.T, counts)
    return divided(products, np.maximum(counts - 1, 0))


def _along_covariance(ratings: csr_array, dimensions: int) -> Floats:
    """The mean over a node's ratings of rating × eigenvector. Some eigenvalues may be negative."""
    from scipy.linalg import eigh

    width = ratings.shape[1]
    largest = (max(width - dimensions, 0), width - 1)
    values, vectors = eigh(shared_covariance(ratings), subset_by_index=largest)
    vectors = vectors[:, values > 1e-12 * abs(values).max()]
    return divided(ratings @ vectors, np.diff(ratings.indptr)[:, np.newaxis])


def _filled(values: csr_array, incomplete: bool, centred: bool) -> Any:
    """The matrix with its gaps at their column's mean if `incomplete`, else at 0.

    It is never formed, since it is a sparse matrix plus the same row for every node.
    """
    from scipy.sparse.linalg import aslinearoperator

    if incomplete:
        sparse, row = _less_column_means(values)
        row *= not centred
    else:
        sparse, row = values, -values.mean(axis=0) * centred
    everyone = np.ones((values.shape[0], 1))
    return aslinearoperator(sparse) + aslinearoperator(everyone) @ aslinearoperator(row[np.newaxis])


def _less_column_means(ratings: csr_array) -> tuple[csr_array, Floats]:
    counts = np.bincount(ratings.indices, minlength=ratings.shape[1])
    means = divided(ratings.sum(axis=0), counts)
    return with_data(ratings, ratings.data - means[ratings.indices]), means
