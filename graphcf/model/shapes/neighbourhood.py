"""What item links and user links share: every path has two steps, a rating and a link."""

from abc import abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from graphcf.model.explain.attribution import (
    Attribution,
    ExplainedScore,
    Reason,
    Vote,
    Working,
    leading,
)
from graphcf.model.ranking import Product
from graphcf.model.shapes.base import Estimates, Shape
from graphcf.model.shapes.links import Links
from graphcf.model.shapes.normaliser import Frame, Moments
from graphcf.model.shapes.predictor import Aggregate, NeighbourRatings, Predictor
from graphcf.model.user_batch import UserBatch
from graphcf.types import Ints


@dataclass(frozen=True, eq=False)
class Neighbourhood(Shape):
    links: Links
    predictor: Predictor | None = None

    scores_densely = False

    @property
    def predicts(self) -> bool:
        return self.predictor is not None

    @abstractmethod
    def scores(self, batch: UserBatch) -> Product:
        """The first steps of all paths, times the second steps."""

    @abstractmethod
    def neighbour_ratings(
        self, batch: UserBatch, own: Moments, rows: Ints, items: Ints
    ) -> NeighbourRatings:
        """The votes on each pair; `own` are the users' constants."""

    @abstractmethod
    def reason(self, batch: UserBatch, first: int, second: int, contribution: float) -> Reason:
        """The path whose steps are stored at `first` and `second` in the factors of `scores`."""

    def estimates(self, batch: UserBatch, rows: Ints, items: Ints) -> Estimates:
        *_, aggregate = self._aggregated(batch, rows, items)
        return Estimates(aggregate.values, aggregate.support)

    def explained_score(self, batch: UserBatch, item: int, limit: int | None) -> ExplainedScore:
        from graphcf.kernels.product import find_entries

        votes, frame, aggregate = self._aggregated(batch, np.zeros(1, np.intp), np.array([item]))
        counted = aggregate.contributions != 0
        terms, voters = aggregate.contributions[counted], votes.voters[counted]
        left, right = self.scores(batch)
        firsts = left.indices.searchsorted(voters)
        (seconds,) = find_entries(right, voters, np.array([item]))
        shown, remainder = leading(terms, limit, by_size=True)
        reasons = [
            self.reason(batch, firsts.item(at), seconds.item(at), terms.item(at)) for at in shown
        ]
        baseline = aggregate.baselines.item()
        level = None if aggregate.levels is None else aggregate.levels.item()
        working = Working(
            combine=self._predictor.combine,
            spread=frame.spreads.item(),
            damping=self._predictor.damping,
            votes=list(
                map(Vote, votes.weights.tolist(), votes.ratings.tolist(), votes.deviations.tolist())
            ),
        )
        others = len(terms) - len(shown)
        attribution = Attribution(baseline, reasons, remainder, others, working=working)
        return ExplainedScore(aggregate.scores.item(), attribution, level)

    def without_user(self, index: int) -> Shape:
        return replace(self, links=self.links.for_storage())  # which lets go of the fit's ratings

    @property
    def _predictor(self) -> Predictor:
        assert self.predictor is not None, "Recommender asks only shapes that predict"
        return self.predictor

    def _aggregated(
        self, batch: UserBatch, rows: Ints, items: Ints
    ) -> tuple[NeighbourRatings, Frame, Aggregate]:
        normaliser = self._predictor.normaliser
        own = normaliser.users(batch.ratings)
        votes = self.neighbour_ratings(batch, own, rows, items)
        frame = normaliser.frame(own, rows, items)
        return votes, frame, self._predictor.aggregate(votes, batch, rows, frame)
