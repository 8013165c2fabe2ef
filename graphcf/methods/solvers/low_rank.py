"""The graph's broad structure: the directions of taste that stand out from the noise."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator
from threadpoolctl import threadpool_limits

from graphcf import spill
from graphcf.methods.solvers.pruning import Square
from graphcf.methods.solvers.svd import leading_directions, scaled
from graphcf.parallel.blocks import BLOCKS, map_spans
from graphcf.sparse import Rows, grown, transposed
from graphcf.types import Floats, Ints, Singles

FEWEST_NODES = 40  # on each side; a smaller component has no structure beyond its direct links
MOST_USERS, MOST_RATINGS = 200_000, 4_000_000  # broad tastes show in a sample of this size
NODES_PER_DIRECTION = 4
RATINGS_PER_BLOCK = 15_000
NOISE = 0.6  # the share of a random graph's largest eigenvalue below which a direction is dropped


def sample(weights: csr_array) -> csr_array:
    """An even sample of the users who join two items."""
    lengths = np.diff(weights.indptr)
    users = np.flatnonzero(lengths > 1)
    stride = max(len(users) // MOST_USERS, lengths[users].sum() // MOST_RATINGS) + 1
    return Rows.of(weights).take(users[::stride]).matrix(weights.shape[1])


def components(weights: csr_array) -> Ints:
    """A label for each item, shared by the items that paths join."""
    users, items = weights.shape
    shifted = (weights.data, weights.indices + users, weights.indptr)
    edges = grown(csr_array(shifted, (users, users + items)), users + items, users + items)
    return connected_components(edges, directed=False)[1][users:]


def low_rank_links(
    weights: csr_array, labels: Ints, strength: float, rank: int, seed: int, passes: int, most: int
) -> Iterator[Square]:
    """strength·D^−½·V·F·Vᵀ·D^½ for each large component, so that no link joins two.

    Columns must be in order of component label, and then of descending popularity. Only the
    first `most` of a component get links, since the work grows with their square.
    """
    by_item = transposed(weights)
    _, corners, sizes = np.unique(labels, return_index=True, return_counts=True)
    for corner, size in np.column_stack([corners, sizes])[sizes >= FEWEST_NODES].tolist():
        head = by_item[corner : corner + min(size, most)]
        part = transposed(head)[np.flatnonzero(np.bincount(head.indices))]
        if part.shape[0] >= FEWEST_NODES:
            sources, targets = _factors(part, rank, seed, passes)
            rows = partial(_rows, strength * sources, targets)
            yield Square(corner, len(sources), rows, True, sources)


def spectrum(squares: list[Square], order: Ints) -> tuple[Singles, Ints]:
    """The squares' vectors, below a row of zeros, and the row of each item.

    `order` has the item at each of the squares' rows.
    """
    found = [(square, square.vectors) for square in squares if square.vectors is not None]
    rank = max((vectors.shape[1] for _, vectors in found), default=0)
    table, rows = [np.zeros((1, rank), np.float32)], np.zeros(len(order), np.uint32)
    for square, vectors in found:
        first = sum(map(len, table))
        rows[order[square.corner : square.corner + square.size]] = range(first, first + square.size)
        table.append(np.pad(vectors, ((0, 0), (0, rank - vectors.shape[1]))))
    return np.ascontiguousarray(np.concatenate(table)), rows


def _rows(sources: Floats, targets: Floats, start: int, stop: int) -> Floats:
    return sources[start:stop] @ targets.T


def _factors(weights: csr_array, rank: int, seed: int, passes: int) -> tuple[Floats, Floats]:
    users, items = (np.maximum(weights.sum(axis=axis), 1) for axis in (1, 0))
    walk = _threaded(scaled(weights, users**-0.5, items**-0.5))
    rank = min(rank, min(weights.shape) // NODES_PER_DIRECTION)
    with threadpool_limits(1):  # so that rounding is the same on any number of cores
        if len(users) < len(items):  # iterate on the shorter side
            values, left = leading_directions(walk.T, rank, seed, passes)
            vectors = (walk.T @ (left / values)).astype(np.float64)
        else:
            values, vectors = leading_directions(walk, rank, seed, passes)
    # Where the spectrum of a random graph with these mean degrees ends (Marchenko and Pastur).
    edge = (users.mean() ** -0.5 + items.mean() ** -0.5) ** 2
    signal = 1 - NOISE * edge / values**2
    vectors = (vectors[:, signal > 0] * signal[signal > 0] ** 0.25).astype(np.float32)
    roots = np.sqrt(items, dtype=np.float32)[:, np.newaxis]
    return vectors / roots, vectors * roots


def _threaded(matrix: csr_array) -> LinearOperator:
    """The matrix as an operator whose products run in single precision, on every core."""

    def times(blocks: dict[tuple[int, int], csr_array], vectors: Floats) -> Floats:
        single = np.ascontiguousarray(vectors, np.float32)
        products = map_spans(
            lambda *span: blocks[span] @ single, list(blocks), "Finding broad tastes", False
        )
        return spill.collected(products).reshape(-1, single.shape[1])

    forward, backward = (partial(times, _in_blocks(side)) for side in (matrix, transposed(matrix)))
    return LinearOperator(matrix.shape, forward, backward, forward, np.float32, backward)


def _in_blocks(matrix: csr_array) -> dict[tuple[int, int], csr_array]:
    """Runs of rows in single precision, by their start and stop, cut once for all passes."""
    height = matrix.shape[0]
    count = int(np.clip(matrix.nnz // RATINGS_PER_BLOCK, 1, min(height, BLOCKS)))
    spans = pairwise(np.linspace(0, height, count + 1, dtype=int).tolist())
    return {(start, stop): matrix[start:stop].astype(np.float32) for start, stop in spans}
