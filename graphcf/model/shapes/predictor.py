"""How neighbours' ratings combine into a prediction."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphcf.graph import RatingGraph
from graphcf.model.explain.attribution import Combination as Combination
from graphcf.model.shapes.normaliser import Frame, Normaliser
from graphcf.model.storage import stored
from graphcf.model.user_batch import UserBatch
from graphcf.sparse import divided
from graphcf.types import Floats, Ints


class NeighbourRatings(NamedTuple):
    """One entry for each vote on a batch of pairs. A pair's votes are in the order of ids."""

    pairs: Ints
    voters: Ints  # the rated item, or the neighbour
    weights: Floats
    ratings: Floats
    deviations: Floats


class Aggregate(NamedTuple):
    """For each pair, its baseline and its votes' contributions add up to its score."""

    scores: Floats
    baselines: Floats
    contributions: Floats
    support: Ints
    levels: Floats | None = None  # the winners of a vote, whose shares are the scores

    @property
    def values(self) -> Floats:
        return self.scores if self.levels is None else self.levels


@stored("Predictor", normaliser="centring")
@dataclass(frozen=True, eq=False)
class Predictor:
    """prediction = centre + spread × Σ weight·z / divisor, over the k strongest voters.

    The divisor is Σ|weight| + damping for `mean`, 1 for `sum` and √voters for `root`. A `vote`
    instead picks the rating with the most positive weight behind it, the higher one in a tie.
    """

    normaliser: Normaliser
    k: int
    combine: Combination = "mean"
    damping: float = 0.0
    usual: float | None = None  # the most frequent rating, which wins a vote without voters

    @classmethod
    def fit(
        cls,
        graph: RatingGraph,
        normaliser: Normaliser,
        k: int,
        combine: Combination = "mean",
        damping: float = 0.0,
    ) -> "Predictor":
        if combine != "vote":
            return cls(normaliser, k, combine, damping)
        levels, counts = np.unique(graph.rows.data, return_counts=True)
        return cls(normaliser, k, combine, damping, float(levels[counts.argmax()]))

    def aggregate(
        self, neighbour_ratings: NeighbourRatings, batch: UserBatch, rows: Ints, frame: Frame
    ) -> Aggregate:
        """Combine the votes on pairs whose users are `rows` and whose `frame` is given."""
        size = len(rows)
        if self.combine == "vote":
            return self._vote(neighbour_ratings, size)
        pairs, weights = neighbour_ratings.pairs, neighbour_ratings.weights
        support = np.bincount(pairs, minlength=size)
        if self.combine == "mean":
            divisors = np.bincount(pairs, abs(weights), size) + self.damping
        else:
            divisors = np.sqrt(support) if self.combine == "root" else np.ones(size)
        contributions = (
            weights * neighbour_ratings.deviations * divided(frame.spreads, divisors)[pairs]
        )
        baselines = frame.centres
        if self.normaliser.normalisation == "none":  # its centre, 0, is no guess at a rating
            baselines = np.where(support, baselines, self._own_means(batch)[rows])
        return Aggregate(
            baselines + np.bincount(pairs, contributions, size), baselines, contributions, support
        )

    def _own_means(self, batch: UserBatch) -> Floats:
        ratings, mean = batch.ratings, self.normaliser.mean
        sums = np.bincount(ratings.owners(), ratings.data - mean, len(batch))
        return mean + divided(sums, ratings.lengths)

    def _vote(self, neighbour_ratings: NeighbourRatings, size: int) -> Aggregate:
        pairs, weights = neighbour_ratings.pairs, np.maximum(neighbour_ratings.weights, 0)
        shares = divided(weights, np.bincount(pairs, weights, size)[pairs])
        levels, level_of = np.unique(neighbour_ratings.ratings, return_inverse=True)
        _, party_of = np.unique(pairs * len(levels) + level_of, return_inverse=True)
        party_shares = np.floor(np.bincount(party_of, shares)[party_of] * 1e9 + 0.5)
        order = np.lexsort((neighbour_ratings.ratings, party_shares, pairs))
        order = order[weights[order] > 0]
        last_of_pair = order[np.diff(pairs[order], append=size) != 0]
        winners = np.full(size, self.usual, np.float64)
        winners[pairs[last_of_pair]] = neighbour_ratings.ratings[last_of_pair]
        contributions = shares * (neighbour_ratings.ratings == winners[pairs])
        support = np.bincount(pairs[weights > 0], minlength=size)
        scores = np.bincount(pairs, contributions, size).astype(np.float64)
        return Aggregate(scores, np.zeros(size), contributions, support, winners)
