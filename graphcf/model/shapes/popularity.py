"""No paths at all: the same scores for everyone, as the baseline to beat."""

from dataclasses import dataclass

import numpy as np

from graphcf.model.askers import Askers
from graphcf.model.centring import Centring
from graphcf.model.ranking import Product
from graphcf.model.reasons import Account, Verdict
from graphcf.model.shapes.base import Estimates, Shape
from graphcf.model.storage import stored
from graphcf.sparse import Rows, from_lengths, values_at
from graphcf.types import Floats, Ints


@stored
@dataclass(frozen=True, eq=False)
class Popularity(Shape):
    """Ranks by `popularity` for anyone who has a rating, and predicts the centre."""

    popularity: Floats
    centring: Centring

    @property
    def predicts(self) -> bool:
        return True

    def scores(self, askers: Askers) -> Product:
        return self._scores_of(askers, np.arange(len(self.popularity)))

    def contenders(self, askers: Askers, gains: Floats, n: int) -> Product:
        scores = self.popularity * (gains[: len(self.popularity)] if len(gains) else 1)
        depth = min(n + int(askers.ratings.lengths.max(initial=0)) + 1, len(scores))
        lowest = np.partition(scores, -depth)[-depth] - 1e-9  # what rounds to a tie stays in
        return self._scores_of(askers, np.flatnonzero(scores >= lowest))

    def _scores_of(self, askers: Askers, items: Ints) -> Product:
        active = askers.ratings.lengths > 0
        everyone = from_lengths(active, np.zeros(active.sum(), np.uint32), np.ones(active.sum()))
        return Product(everyone, Rows.single(items, self.popularity[items]))

    def accounts(self, asker: Askers, items: Ints, limit: int | None) -> list[Account]:
        scores = values_at(self.popularity, items, 0) * (len(asker.ratings.data) > 0)
        return [Account(baseline=score) for score in scores.tolist()]

    def estimates(self, askers: Askers, rows: Ints, items: Ints) -> Estimates:
        frame = self.centring.frame(self.centring.users(askers.ratings), rows, items)
        return Estimates(frame.centres, np.zeros(len(rows), np.intp))

    def verdict(self, asker: Askers, item: int, limit: int | None) -> Verdict:
        value = self.estimates(asker, np.zeros(1, np.intp), np.array([item])).values.item()
        return Verdict(value, Account(baseline=value))
