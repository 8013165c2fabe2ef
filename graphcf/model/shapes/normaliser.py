"""How a rating is normalised, and the way back.

    z = (rating − user offset − item offset) / (user spread × item spread)

The items' constants are fitted once. A user's follow from their ratings, so they can be live.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from graphcf.graph import RatingGraph
from graphcf.model.storage import stored
from graphcf.sparse import Rows, divided, map_data, values_at
from graphcf.types import Floats, Ints

Normalisation = Literal["none", "user-mean", "item-mean", "user-z", "item-z", "baseline"]

ROUNDING = 1e-12  # relative to a rating; what is left of 2.3 − mean(2.3, 2.3, 2.3) is no signal
MOST_ROUNDS, PRECISION = 30, 1e-7  # in fitting the baseline


@stored("Moments")
@dataclass(frozen=True, eq=False)
class Moments:
    """An offset and a spread for each node of one side."""

    offsets: Floats
    spreads: Floats


class Frame(NamedTuple):
    """The centre and the spread of some (user, item) pairs."""

    centres: Floats
    spreads: Floats

    def deviations(self, ratings: Floats) -> Floats:
        """Normalised ratings; 0 where there is no spread."""
        differences = ratings - self.centres
        return divided(differences * (abs(differences) > ROUNDING * abs(ratings)), self.spreads)


@stored("Centring")
@dataclass(frozen=True, eq=False)
class Normaliser:
    normalisation: Normalisation
    mean: float  # of all ratings
    items: Moments  # whose offsets include the mean
    user_damping: float | None = None  # offset = Σ residuals / (count + this); None for no offset

    @classmethod
    def fit(
        cls,
        graph: RatingGraph,
        normalisation: Normalisation,
        user_damping: float = 10.0,
        item_damping: float = 10.0,
    ) -> "Normaliser":
        """The dampings are the ridge penalties of the `baseline`'s biases."""
        ratings, size = graph.rows, len(graph.items)
        mean = float(ratings.data.mean())
        offsets, spreads = np.full(size, 0.0 if normalisation == "none" else mean), np.ones(size)
        if normalisation in ("item-mean", "item-z"):
            offsets += _damped_means(ratings.indices, ratings.data - mean, size, 0)
        if normalisation == "item-z":
            spreads = _spreads(ratings.indices, ratings.data, offsets[ratings.indices], size)
        if normalisation == "baseline":
            offsets += _item_biases(ratings, mean, size, user_damping, item_damping)
        damping = {"user-mean": 0.0, "user-z": 0.0, "baseline": user_damping}.get(normalisation)
        return cls(normalisation, mean, Moments(offsets, spreads), damping)

    @property
    def new_item_offset(self) -> float:
        return 0.0 if self.normalisation == "none" else self.mean

    def users(self, ratings: Rows) -> Moments:
        """The constants of the users who gave these rows of ratings."""
        offsets, spreads = np.zeros(ratings.height), np.ones(ratings.height)
        if self.user_damping is not None:
            owners = ratings.owners()
            centres = values_at(self.items.offsets, ratings.indices, self.new_item_offset)
            offsets = _damped_means(owners, ratings.data - centres, len(offsets), self.user_damping)
            if self.normalisation == "user-z":
                spreads = _spreads(owners, ratings.data, centres + offsets[owners], len(offsets))
        return Moments(offsets, spreads)

    def frame(self, users: Moments, rows: Ints, items: Ints) -> Frame:
        """For the pairs (rows[p], items[p]), where `rows` index `users`."""
        return Frame(
            users.offsets[rows] + values_at(self.items.offsets, items, self.new_item_offset),
            users.spreads[rows] * values_at(self.items.spreads, items, 1.0),
        )

    def deviations(self, ratings: Rows) -> Floats:
        """Every stored rating, normalised."""
        frame = self.frame(self.users(ratings), ratings.owners(), ratings.indices)
        return frame.deviations(ratings.data)


def _damped_means(groups: Ints, values: Floats, size: int, damping: float) -> Floats:
    counts = np.bincount(groups, minlength=size)
    return divided(np.bincount(groups, values, size), counts + damping)


def _spreads(groups: Ints, ratings: Floats, centres: Floats, size: int) -> Floats:
    """Standard deviations, with n − 1."""
    deviations = Frame(centres, np.ones(1)).deviations(ratings)
    return np.sqrt(abs(_damped_means(groups, deviations**2, size, -1)))


def _item_biases(
    ratings: Rows, mean: float, size: int, user_damping: float, item_damping: float
) -> Floats:
    """Minimise Σ(r − mean − b_u − b_i)² + user_damping·Σb_u² + item_damping·Σb_i², by turns."""
    residuals = map_data(ratings.matrix(size), lambda _, block: block.data - mean)
    rated = map_data(residuals, lambda *_: 1)
    user_sums, item_sums = residuals @ np.ones(size), np.ones(ratings.height) @ residuals
    user_counts, item_counts = ratings.lengths, np.ones(ratings.height) @ rated
    diagonal = user_damping * np.count_nonzero(user_counts) + item_damping * np.count_nonzero(
        item_counts
    )
    item_biases = divided(item_sums, item_counts + item_damping)
    for _ in range(MOST_ROUNDS):
        user_biases = divided(user_sums - rated @ item_biases, user_counts + user_damping)
        # A constant moved from one side to the other changes no error, so turns would crawl.
        shift = divided(
            user_damping * user_biases.sum() - item_damping * item_biases.sum(), diagonal
        )
        user_biases -= shift * (user_counts > 0)
        before = item_biases
        item_biases = divided(item_sums - user_biases @ rated, item_counts + item_damping)
        if abs(item_biases - before).max() <= PRECISION * abs(item_biases).max():
            break
    return item_biases
