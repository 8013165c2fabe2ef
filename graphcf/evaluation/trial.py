"""One method on one holdout. Each model is fitted, and asked, only when a criterion needs it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphcf.evaluation.holdout import Holdout
from graphcf.evaluation.metrics import NOTHING
from graphcf.graph import Ids, RatingGraph
from graphcf.memory import require_memory
from graphcf.methods import Method
from graphcf.model import Model
from graphcf.model.results import Predictions
from graphcf.types import Bools, Ints, Task


class Lists(NamedTuple):
    """Users × list length."""

    items: Ints
    evidence: Bools  # false for a fallback, and past the end of a list


@dataclass(eq=False)
class Trial:
    method: Method
    holdout: Holdout
    tasks: tuple[Task, ...]
    at: int
    seed: int = 0
    baseline: "Trial | None" = None  # popularity on the same holdout

    @property
    def train(self) -> RatingGraph:
        return self.holdout.train

    @property
    def ranks(self) -> bool:
        return "ranking" in self.tasks

    @property
    def predicts(self) -> bool:
        """A method that cannot predict is passed over, unless prediction is all that is asked."""
        return "rating" in self.tasks and (not self.ranks or self.ranker.about.predicts)

    @cached_property
    def ranker(self) -> Model:
        return self._ranking_method.fit(self.train, "ranking")

    @cached_property
    def predictor(self) -> Model:
        method = self.method.resolve_defaults(self.train, "rating")
        same = self.ranks and method == self._ranking_method
        return self.ranker if same else method.fit(self.train, "rating")

    @cached_property
    def _ranking_method(self) -> Method:
        return self.method.resolve_defaults(self.train, "ranking")

    @cached_property
    def lists(self) -> Lists:
        """Those of the scored users."""
        return self.lists_from(self.ranker, self.holdout.scored, self.at)

    @cached_property
    def hits(self) -> Bools:
        return self.holdout.hits(self.lists.items)

    @cached_property
    def predictions(self) -> Predictions:
        """Of every test rating."""
        return self.predictor.predict_many(self.holdout.questions(), strict=False)

    def lists_from(self, model: Model, users: Ints, length: int) -> Lists:
        """A model's lists for ascending `users`, in the indices of the training part."""
        work = f"Judging {len(users):,} lists of {length:,} items"
        require_memory(48 * len(users) * length, work, "ask for shorter lists")
        shape = (len(users), length)
        lists = Lists(np.full(shape, NOTHING), np.zeros(shape, bool))
        ids = self.train.users.at(users)
        for block in model.recommend_blocks(length, users=ids, repeats=self.holdout.repeats):
            listed = {name: np.asarray(column) for name, column in block.items()}
            rows = users.searchsorted(_indices(self.train.users, listed["user"]))
            places = rows, listed["rank"] - 1
            lists.items[places] = _indices(self.train.items, listed["item"])
            lists.evidence[places] = ~listed["fallback"]
        return lists

    def sample(self, population: int, most: int) -> Ints:
        """Ascending places, the same for every method."""
        return np.sort(np.random.default_rng(self.seed).permutation(population)[:most])


def _indices(ids: Ids, labels: NDArray[Any]) -> Ints:
    """Look each id up once, since lists repeat them."""
    codes, distinct = pd.factorize(labels)
    return ids.indices(distinct.tolist())[codes]
