"""No paths at all: the same scores for everyone, as the baseline to beat."""

from dataclasses import dataclass

import numpy as np

from graphcf.model.explain.attribution import Attribution, ExplainedScore
from graphcf.model.ranking import Product
from graphcf.model.shapes.base import Estimates, Shape
from graphcf.model.shapes.normaliser import Normaliser
from graphcf.model.storage import stored
from graphcf.model.user_batch import UserBatch
from graphcf.sparse import Rows, from_lengths, values_at
from graphcf.types import Floats, Ints


@stored("Popularity", normaliser="centring")
@dataclass(frozen=True, eq=False)
class Popularity(Shape):
    """Ranks by `popularity` for anyone who has a rating, and predicts the centre."""

    popularity: Floats
    normaliser: Normaliser

    @property
    def predicts(self) -> bool:
        return True

    def scores(self, batch: UserBatch) -> Product:
        return self._scores_of(batch, np.arange(len(self.popularity)))

    def candidates(self, batch: UserBatch, gains: Floats, n: int) -> Product:
        scores = self.popularity * (gains[: len(self.popularity)] if len(gains) else 1)
        depth = min(n + int(batch.ratings.lengths.max(initial=0)) + 1, len(scores))
        lowest = np.partition(scores, -depth)[-depth] - 1e-9  # what rounds to a tie stays in
        return self._scores_of(batch, np.flatnonzero(scores >= lowest))

    def _scores_of(self, batch: UserBatch, items: Ints) -> Product:
        active = batch.ratings.lengths > 0
        everyone = from_lengths(active, np.zeros(active.sum(), np.uint32), np.ones(active.sum()))
        return Product(everyone, Rows.single(items, self.popularity[items]))

    def attributions(self, batch: UserBatch, items: Ints, limit: int | None) -> list[Attribution]:
        scores = values_at(self.popularity, items, 0) * (len(batch.ratings.data) > 0)
        return [Attribution(baseline=score) for score in scores.tolist()]

    def estimates(self, batch: UserBatch, rows: Ints, items: Ints) -> Estimates:
        frame = self.normaliser.frame(self.normaliser.users(batch.ratings), rows, items)
        return Estimates(frame.centres, np.zeros(len(rows), np.intp))

    def explained_score(self, batch: UserBatch, item: int, limit: int | None) -> ExplainedScore:
        value = self.estimates(batch, np.zeros(1, np.intp), np.array([item])).values.item()
        return ExplainedScore(value, Attribution(baseline=value))
