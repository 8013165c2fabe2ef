"""What a model answers with, in memory and in Neo4j alike."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

import numpy as np

from graphcf.graph import Feedback
from graphcf.model.explain.attribution import Reason
from graphcf.model.explain.picture import figure_html, list_html
from graphcf.model.explain.sentences import because, explanation_sentence, weighed
from graphcf.types import Floats, Id, Ints, Task


@dataclass(frozen=True, slots=True)
class Weighing:
    """What a request multiplied a score by, and each of its terms too."""

    gains: dict[str, float] = field(default_factory=dict)  # a utility's name, or "distance"
    distance: float | None = None  # in km

    @property
    def factor(self) -> float:
        return math.prod(self.gains.values())


@dataclass(slots=True)
class Recommendation:
    """`baseline`, the contributions of `because` and `remainder` add up to `score`."""

    item: Id
    score: float
    fallback: bool  # a popular item, listed because the evidence ran out
    because: list[Reason]
    baseline: float
    remainder: float
    title: str | None
    feedback: Feedback = field(repr=False)
    weighing: Weighing | None = None

    @property
    def sentence(self) -> str:
        is_popular = self.fallback or (self.baseline and not self.because)
        why = "a popular choice" if is_popular else because(self.because, self.feedback)
        return weighed(why, self.weighing)

    def __str__(self) -> str:
        name = self.title or str(self.item)
        return f"{name}: {self.sentence}" if self.sentence else name

    def _repr_html_(self) -> str:
        return figure_html(self)


class Recommendations(list[Recommendation]):
    """A list, best first. `skipped` holds the items of the history that the model did not know."""

    def __init__(self, results: Iterable[Recommendation] = (), skipped: Iterable[Id] = ()) -> None:
        super().__init__(results)
        self.skipped = list(skipped)

    def _repr_html_(self) -> str:
        return list_html(self)


@dataclass(slots=True)
class Prediction:
    user: Id | None
    item: Id
    value: float
    support: int  # how many ratings voted
    fallback: bool  # none did, so the value is a mean or a baseline

    def __float__(self) -> float:
        return self.value


@dataclass(frozen=True, eq=False)
class Predictions(Sequence[Prediction]):
    """Predictions in the order of their pairs: a sequence, held as columns."""

    users: Sequence[Id | None]
    items: Sequence[Id]
    values: Floats
    support: Ints

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return Predictions(self.users[at], self.items[at], self.values[at], self.support[at])
        support = int(self.support[at])
        value = float(self.values[at])
        return Prediction(self.users[at], self.items[at], value, support, support == 0)

    def __iter__(self) -> Iterator[Prediction]:
        return (self[at] for at in range(len(self)))

    def __len__(self) -> int:
        return len(self.values)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.values, dtype, copy=copy)

    def to_frame(self) -> Any:
        import pandas as pd

        pairs = {"user": self.users, "item": self.items, "value": self.values}
        return pd.DataFrame({**pairs, "support": self.support, "fallback": self.support == 0})


@dataclass(slots=True)
class Explanation:
    """`baseline` + the contributions of `reasons` + `remainder` + `adjustment` = `score`."""

    user: Id | None
    item: Id
    task: Task
    score: float
    baseline: float
    reasons: list[Reason]
    remainder: float  # the reasons past the limit, added up
    adjustment: float  # from clipping a prediction to its scale
    level: float | None  # what a vote chose; the score is then that level's share of the votes
    title: str | None
    feedback: Feedback = field(repr=False)
    weighing: Weighing | None = None

    @property
    def sentence(self) -> str:
        return explanation_sentence(self)

    def __str__(self) -> str:
        return self.sentence

    def _repr_html_(self) -> str:
        return figure_html(self)


@dataclass(slots=True)
class ScoredItem:
    item: Id
    score: float
    title: str | None = None


@dataclass(slots=True)
class FoundItem:
    item: Id
    title: str | None


@dataclass(slots=True)
class RatedItem:
    item: Id
    rating: float
    title: str | None


@dataclass(slots=True)
class ScoredUser:
    user: Id
    score: float


def as_json(result: Any) -> Any:
    """A result as lists and dicts, under its Python field names."""
    if is_dataclass(result) and not isinstance(result, Predictions):
        names = [part.name for part in fields(result) if part.repr]
        names += ["sentence"] if hasattr(result, "sentence") else []
        return {name: as_json(getattr(result, name)) for name in names}
    if isinstance(result, dict):
        return {key: as_json(value) for key, value in result.items()}
    return list(map(as_json, result)) if isinstance(result, list | tuple | Predictions) else result
