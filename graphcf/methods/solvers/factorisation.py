"""Factorise the observed ratings, by turns between the users' vectors and the items'.

With a `penalty` this is ridge regression on each side in turn. Without one it is variational
Bayes: every coordinate has a variance, and the penalties are learned. A vector is then pulled, not
towards 0, but towards what its node's place in the graph suggests, since who rated what says much
about the ratings themselves.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from graphcf import progress
from graphcf.graph import RatingGraph
from graphcf.memory import require_memory
from graphcf.methods.solvers.svd import leading_directions, scaled
from graphcf.model.shapes.fold_in import FoldIn
from graphcf.model.shapes.normaliser import Normaliser
from graphcf.sparse import Rows, divided, transposed, with_data
from graphcf.types import Floats, Ints

USER_BIAS, ITEM_BIAS = 0, 1  # coordinates; the other side holds each at 1
PLACE_SIZE = 48  # numbers that describe a node's place in the graph
PLACE_PENALTY = 20.0
DEGREE_DAMPING = 50.0  # keeps small islands from taking the leading directions
FIRST_VARIANCE = 0.2  # of a coordinate, where the ratings' is 1
LEAST_VARIANCE = 1e-6
LEAST_NOISE = 0.01
FAINTEST = 1e-5  # a factor that explains less of the variance is dropped


@dataclass
class _Side:
    """The users or the items, while they are being fitted."""

    ratings: Rows
    vectors: Floats
    free: Ints  # the coordinates that are fitted
    places: Floats  # what each node's expected vector is a linear function of

    def __post_init__(self) -> None:
        self.variances, self.expected = np.zeros(self.vectors.shape), np.zeros(self.vectors.shape)
        self.prior_variances = np.full(self.vectors.shape[1], FIRST_VARIANCE)
        self.active = self.ratings.lengths > 0
        self.slopes = np.zeros((self.places.shape[1], self.vectors.shape[1]))

    def adjust(self, other: "_Side", penalties: Floats) -> tuple[float, Floats]:
        """One pass over the coordinates. Returns the squared error and their precisions."""
        from graphcf.kernels.factors import adjust_vectors
        from graphcf.parallel.blocks import map_blocks

        precisions = np.empty(self.vectors.shape)
        given = (self.ratings, other.vectors, other.variances, penalties, self.free)
        arrays = (self.expected * penalties, self.vectors, precisions)
        errors = map_blocks(
            lambda start, stop: adjust_vectors(*given, *arrays, start, stop),
            self.ratings.height,
            "Adjusting vectors",
        )
        return sum(errors), precisions

    def infer(self, other: "_Side", noise: float) -> float:
        """Adjust the vectors, then what is expected of them. Returns the new noise."""
        error, precisions = self.adjust(other, noise / self.prior_variances)
        free, places = self.free, self.places
        self.variances[:, free] = noise / precisions[:, free]
        error += (self.variances * (precisions - noise / self.prior_variances)).sum()
        gram = places.T @ places + PLACE_PENALTY * np.eye(places.shape[1])
        self.slopes[:, free] = np.linalg.solve(gram, places.T @ self.vectors[:, free])
        self.expected = places @ self.slopes
        squares = (self.vectors - self.expected) ** 2 + self.variances
        self.prior_variances = np.maximum(squares[self.active].mean(axis=0), LEAST_VARIANCE)
        return max(error / len(self.ratings.data), LEAST_NOISE)


def factorise(
    graph: RatingGraph,
    factors: int,
    penalty: float | None = None,
    biases: bool = True,
    rounds: int = 15,
    sweeps: int = 2,
    seed: int = 0,
) -> tuple[Floats, FoldIn]:
    """The users' vectors, and the items' as what predicts from any history."""
    require_room(graph, factors)
    normaliser = Normaliser.fit(graph, "baseline" if biases else "none")
    deviations = normaliser.deviations(graph.rows)
    unit = float(np.sqrt(np.mean(deviations**2)))  # so that no constant depends on the scale
    ratings = with_data(graph.matrix, divided(deviations, unit))
    projection, user_places, item_places = _places(graph, PLACE_SIZE * (penalty is None), seed)
    users, items = _start(ratings, factors, biases, user_places, item_places, seed)

    noise, penalties = 1.0, np.full(len(users.prior_variances), penalty or 0.0)
    with progress.step("Fitting factors", rounds) as advance:
        for _ in range(rounds):
            if penalty is None:
                noise = items.infer(users, users.infer(items, noise))
                penalties = noise / users.prior_variances
            else:
                users.adjust(items, penalties)
                items.adjust(users, penalties)
            advance(1)

    strengths = _mean_squares(users) * _mean_squares(items)
    strengths[USER_BIAS], strengths[ITEM_BIAS] = np.inf if biases else FAINTEST, 0
    kept = np.argsort(-strengths, kind="stable")[: np.count_nonzero(strengths >= FAINTEST)]
    rated = items.active[:, np.newaxis]
    offsets = normaliser.items.offsets + unit * items.vectors[:, ITEM_BIAS] * items.active
    normaliser = replace(normaliser, items=replace(normaliser.items, offsets=offsets))
    implicit_factors = unit * projection @ users.slopes * penalties
    columns = (
        (array * rated).take(kept, axis=1)
        for array in (items.vectors, items.variances, implicit_factors)
    )
    loadings, variances, implicit_factors = columns
    tastes = FoldIn(normaliser, loadings, variances, implicit_factors, penalties[kept], sweeps)
    return users.vectors[:, kept[kept != USER_BIAS]], tastes


def require_room(graph: RatingGraph, factors: int) -> None:
    sizes = graph.matrix.shape
    size = 64 * sum(sizes) * (min(factors, *sizes) + PLACE_SIZE)
    require_memory(size, f"Fitting {factors:,} factors", "ask for fewer")


def _start(
    ratings: csr_array,
    factors: int,
    biases: bool,
    user_places: Floats,
    item_places: Floats,
    seed: int,
) -> tuple[_Side, _Side]:
    """The items start on the leading directions of the ratings, and the users at 0."""
    by_user, by_item = Rows.of(ratings), Rows.of(transposed(ratings))
    rows, columns = ((side.lengths + DEGREE_DAMPING) ** -0.5 for side in (by_user, by_item))
    directions = leading_directions(scaled(ratings, rows, columns), factors, seed, passes=2)[1]
    directions *= columns[:, np.newaxis]
    directions *= np.sqrt(FIRST_VARIANCE * ratings.nnz / (by_item.lengths @ directions**2))
    item_vectors = np.pad(directions, ((0, 0), (2, 0)))
    user_vectors = np.zeros((by_user.height, item_vectors.shape[1]))
    user_vectors[:, ITEM_BIAS] = item_vectors[:, USER_BIAS] = biases
    coordinates = np.arange(item_vectors.shape[1])
    return (
        _Side(by_user, user_vectors, np.delete(coordinates, ITEM_BIAS), user_places),
        _Side(by_item, item_vectors, np.delete(coordinates, USER_BIAS), item_places),
    )


def _places(graph: RatingGraph, size: int, seed: int) -> tuple[Floats, Floats, Floats]:
    """Where nodes lie along the leading directions of who rated what.

    Returns a projection of the items, the users' places, each Σ projection / √n over the n items
    rated, and the items' places.
    """
    edges = with_data(graph.matrix, np.ones(graph.matrix.nnz))
    user_counts, item_counts = edges.sum(axis=1), edges.sum(axis=0)
    rows, columns = ((counts + DEGREE_DAMPING) ** -0.5 for counts in (user_counts, item_counts))
    directions = leading_directions(scaled(edges, rows, columns), size, seed)[1]
    projection = directions * columns[:, np.newaxis]
    users = divided(edges @ projection, np.sqrt(user_counts)[:, np.newaxis])
    items = divided(edges.T @ (users * rows[:, np.newaxis]), np.sqrt(item_counts)[:, np.newaxis])
    if size:
        items = np.column_stack([items, item_counts > 0, np.log1p(item_counts)])
    user_sizes, item_sizes = (
        np.sqrt((places**2).sum(axis=0) / np.count_nonzero(counts))
        for places, counts in ((users, user_counts), (items, item_counts))
    )
    return projection / user_sizes, users / user_sizes, items / item_sizes


def _mean_squares(side: _Side) -> Floats:
    """Of each coordinate, over the ratings."""
    return side.ratings.lengths @ side.vectors**2 / len(side.ratings.data)
