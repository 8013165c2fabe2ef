"""How neighbours' ratings combine into a prediction."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from graphcf.graph import RatingGraph
from graphcf.model.askers import Askers
from graphcf.model.centring import Centring, Frame
from graphcf.model.storage import stored
from graphcf.sparse import divided
from graphcf.types import Floats, Ints

Combination = Literal["mean", "sum", "root", "vote"]


class Ballots(NamedTuple):
    """One entry for each vote on a batch of pairs. A pair's votes are in the order of ids."""

    pairs: Ints
    voters: Ints  # the rated item, or the neighbour
    weights: Floats
    ratings: Floats
    deviations: Floats


class Tally(NamedTuple):
    """For each pair, its baseline and its ballots' contributions add up to its score."""

    scores: Floats
    baselines: Floats
    contributions: Floats
    support: Ints
    levels: Floats | None = None  # the winners of a vote, whose shares are the scores

    @property
    def values(self) -> Floats:
        return self.scores if self.levels is None else self.levels


@stored
@dataclass(frozen=True, eq=False)
class Predictor:
    """prediction = centre + spread × Σ weight·z / divisor, over the k strongest voters.

    The divisor is Σ|weight| + damping for `mean`, 1 for `sum` and √voters for `root`. A `vote`
    instead picks the rating with the most positive weight behind it, the higher one in a tie.
    """

    centring: Centring
    k: int
    combine: Combination = "mean"
    damping: float = 0.0
    usual: float | None = None  # the most frequent rating, which wins a vote without voters

    @classmethod
    def fit(
        cls,
        graph: RatingGraph,
        centring: Centring,
        k: int,
        combine: Combination = "mean",
        damping: float = 0.0,
    ) -> "Predictor":
        if combine != "vote":
            return cls(centring, k, combine, damping)
        levels, counts = np.unique(graph.rows.data, return_counts=True)
        return cls(centring, k, combine, damping, float(levels[counts.argmax()]))

    def tally(self, ballots: Ballots, askers: Askers, rows: Ints, frame: Frame) -> Tally:
        """Combine the ballots on pairs whose askers are `rows` and whose `frame` is given."""
        size = len(rows)
        if self.combine == "vote":
            return self._vote(ballots, size)
        pairs, weights = ballots.pairs, ballots.weights
        support = np.bincount(pairs, minlength=size)
        if self.combine == "mean":
            divisors = np.bincount(pairs, abs(weights), size) + self.damping
        else:
            divisors = np.sqrt(support) if self.combine == "root" else np.ones(size)
        contributions = weights * ballots.deviations * divided(frame.spreads, divisors)[pairs]
        baselines = frame.centres
        if self.centring.normalisation == "none":  # its centre, 0, is no guess at a rating
            baselines = np.where(support, baselines, self._own_means(askers)[rows])
        return Tally(
            baselines + np.bincount(pairs, contributions, size), baselines, contributions, support
        )

    def _own_means(self, askers: Askers) -> Floats:
        ratings, mean = askers.ratings, self.centring.mean
        sums = np.bincount(ratings.owners(), ratings.data - mean, len(askers))
        return mean + divided(sums, ratings.lengths)

    def _vote(self, ballots: Ballots, size: int) -> Tally:
        pairs, weights = ballots.pairs, np.maximum(ballots.weights, 0)
        shares = divided(weights, np.bincount(pairs, weights, size)[pairs])
        levels, level_of = np.unique(ballots.ratings, return_inverse=True)
        _, party_of = np.unique(pairs * len(levels) + level_of, return_inverse=True)
        party_shares = np.floor(np.bincount(party_of, shares)[party_of] * 1e9 + 0.5)
        order = np.lexsort((ballots.ratings, party_shares, pairs))
        order = order[weights[order] > 0]
        last_of_pair = order[np.diff(pairs[order], append=size) != 0]
        winners = np.full(size, self.usual, np.float64)
        winners[pairs[last_of_pair]] = ballots.ratings[last_of_pair]
        contributions = shares * (ballots.ratings == winners[pairs])
        support = np.bincount(pairs[weights > 0], minlength=size)
        scores = np.bincount(pairs, contributions, size).astype(np.float64)
        return Tally(scores, np.zeros(size), contributions, support, winners)
