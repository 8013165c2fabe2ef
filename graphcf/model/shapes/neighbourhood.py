"""What item links and user links share: every path has two steps, a rating and a link."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from graphcf.model.askers import Askers
from graphcf.model.centring import Moments
from graphcf.model.links import Links
from graphcf.model.predictor import Ballots, Predictor, Tally
from graphcf.model.ranking import Product
from graphcf.model.reasons import Account, Reason, Verdict, leading
from graphcf.model.shapes.base import Estimates, Shape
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
    def scores(self, askers: Askers) -> Product:
        """The first steps of all paths, times the second steps."""

    @abstractmethod
    def ballots(self, askers: Askers, own: Moments, rows: Ints, items: Ints) -> Ballots:
        """The votes on each pair; `own` are the askers' constants."""

    @abstractmethod
    def reason(self, asker: Askers, first: int, second: int, contribution: float) -> Reason:
        """The path whose steps are stored at `first` and `second` in the factors of `scores`."""

    def accounts(self, asker: Askers, items: Ints, limit: int | None) -> list[Account]:
        from graphcf.kernels.product import find_entries

        left, right = self.scores(asker)
        accounts = []
        for seconds in find_entries(right, left.indices, items):
            firsts = np.flatnonzero(seconds >= 0)
            terms = left.data[firsts] * right.data[seconds[firsts]]
            firsts, terms = firsts[terms != 0], terms[terms != 0]
            shown, remainder = leading(terms, limit)
            reasons = [
                self.reason(asker, first, seconds.item(first), term)
                for first, term in zip(firsts[shown].tolist(), terms[shown].tolist(), strict=True)
            ]
            accounts.append(Account(0.0, reasons, remainder))
        return accounts

    def estimates(self, askers: Askers, rows: Ints, items: Ints) -> Estimates:
        _, tally = self._poll(askers, rows, items)
        return Estimates(tally.values, tally.support)

    def verdict(self, asker: Askers, item: int, limit: int | None) -> Verdict:
        from graphcf.kernels.product import find_entries

        ballots, tally = self._poll(asker, np.zeros(1, np.intp), np.array([item]))
        counted = tally.contributions != 0
        terms, voters = tally.contributions[counted], ballots.voters[counted]
        left, right = self.scores(asker)
        firsts = left.indices.searchsorted(voters)
        (seconds,) = find_entries(right, voters, np.array([item]))
        shown, remainder = leading(terms, limit, by_size=True)
        reasons = [
            self.reason(asker, firsts.item(at), seconds.item(at), terms.item(at)) for at in shown
        ]
        account = Account(tally.baselines.item(), reasons, remainder)
        level = None if tally.levels is None else tally.levels.item()
        return Verdict(tally.scores.item(), account, level)

    @property
    def _predictor(self) -> Predictor:
        assert self.predictor is not None, "Recommender asks only shapes that predict"
        return self.predictor

    def _poll(self, askers: Askers, rows: Ints, items: Ints) -> tuple[Ballots, Tally]:
        centring = self._predictor.centring
        own = centring.users(askers.ratings)
        ballots = self.ballots(askers, own, rows, items)
        frame = centring.frame(own, rows, items)
        return ballots, self._predictor.tally(ballots, askers, rows, frame)
