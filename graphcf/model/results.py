"""What a model answers with, in memory and in Neo4j alike.

Sentences and pictures are made from these types, and are imported only when one is asked for.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cache
from typing import Any, Self

import numpy as np

from graphcf.graph import Feedback
from graphcf.model.explain.attribution import (
    Attribution,
    ExplainedScore,
    Reason,
    Step,
    Trend,
    Working,
    cut,
)
from graphcf.model.explain.wording import WORDING, reworded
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
    """One entry of a list. `baseline`, the contributions of `because` and `remainder` make `score`.

    Args:
        item: The item's id.
        score: What the list is ordered by.
        fallback: Whether it is a popular item, listed because the evidence ran out.
        because: The leading reasons.
        baseline: The part of the score that comes from the item's popularity.
        remainder: The other reasons, added up.
        title: The item's title, if it has one.
        feedback: What the ratings and counts on the paths mean.
        weighing: What a utility or a distance multiplied the score by.
        remainder_count: How many reasons are in the remainder.
        trend: How the item is doing lately, if the model knows.
        already: The user's own edge to the item, if they have it.
    """

    item: Id
    score: float
    fallback: bool
    because: list[Reason]
    baseline: float
    remainder: float
    title: str | None
    feedback: Feedback = field(repr=False)
    weighing: Weighing | None = None
    remainder_count: int = 0
    trend: Trend | None = None
    already: Step | None = None

    @classmethod
    def of(
        cls,
        item: Id,
        score: float,
        attribution: Attribution,
        *,
        title: str | None,
        feedback: Feedback,
        fallback: bool,
        weighing: Weighing | None = None,
        already: Step | None = None,
    ) -> Self:
        return cls(
            item=item,
            score=score,
            fallback=fallback,
            because=attribution.reasons,
            baseline=attribution.baseline,
            remainder=attribution.remainder,
            title=title,
            feedback=feedback,
            weighing=weighing,
            remainder_count=attribution.remainder_count,
            trend=attribution.trend,
            already=already,
        )

    @property
    def name(self) -> str:
        return self.title or str(self.item)

    @property
    def sentence(self) -> str:
        return self.worded()

    def worded(self, phrases: Mapping[str, str] | None = None) -> str:
        """The sentence, with these phrases in place of those in `graphcf.WORDING`."""
        from graphcf.model.explain.sentences import recommendation_sentence

        return recommendation_sentence(self, reworded(phrases) if phrases else WORDING)

    def explanation(self) -> "Explanation":
        """The same terms as an Explanation, which names no user."""
        attribution = Attribution(
            self.baseline, self.because, self.remainder, self.remainder_count, self.trend
        )
        return Explanation.of(
            None,
            self.item,
            "ranking",
            ExplainedScore(self.score, attribution),
            score=self.score,
            title=self.title,
            feedback=self.feedback,
            weighing=self.weighing,
            already=self.already,
        )

    def __str__(self) -> str:
        sentence = self.sentence
        return f"{self.name}: {sentence}" if sentence else self.name

    def _repr_html_(self) -> str:
        from graphcf.model.explain.picture import figure_html

        return figure_html(self)


class Recommendations(list[Recommendation]):
    """A list, best first. `skipped` holds the items of the history that the model did not know."""

    def __init__(self, results: Iterable[Recommendation] = (), skipped: Iterable[Id] = ()) -> None:
        super().__init__(results)
        self.skipped = list(skipped)

    def _repr_html_(self) -> str:
        from graphcf.model.explain.picture import list_html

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
    """`baseline` + the contributions of `reasons` + `remainder` + `adjustment` = `score`.

    Args:
        user: Whose score it is; None for a visitor.
        item: The item's id.
        task: "ranking" for a score in a list, "rating" for a prediction.
        score: The score, the prediction, or in a vote the winning rating's share.
        baseline: A prediction's starting point, or what popularity adds to a ranking score.
        reasons: The leading reasons.
        remainder: The other reasons, added up.
        adjustment: What clipping a prediction to its scale changed.
        level: The rating that a vote chose.
        title: The item's title, if it has one.
        feedback: What the ratings and counts on the paths mean.
        weighing: What a utility or a distance multiplied the score by.
        remainder_count: How many reasons are in the remainder.
        trend: How the item is doing lately, if the model knows.
        already: The user's own edge to the item, if they have it.
        working: The inputs of `formula`.
    """

    user: Id | None
    item: Id
    task: Task
    score: float
    baseline: float
    reasons: list[Reason]
    remainder: float
    adjustment: float
    level: float | None
    title: str | None
    feedback: Feedback = field(repr=False)
    weighing: Weighing | None = None
    remainder_count: int = 0
    trend: Trend | None = None
    already: Step | None = None
    working: Working | None = field(default=None, repr=False)

    @classmethod
    def of(
        cls,
        user: Id | None,
        item: Id,
        task: Task,
        explained_score: ExplainedScore,
        *,
        score: float,
        title: str | None,
        feedback: Feedback,
        weighing: Weighing | None = None,
        already: Step | None = None,
    ) -> Self:
        """`score` is the explained one, after any clipping."""
        attribution = explained_score.attribution
        return cls(
            user=user,
            item=item,
            task=task,
            score=score,
            baseline=attribution.baseline,
            reasons=attribution.reasons,
            remainder=attribution.remainder,
            adjustment=score - explained_score.score,
            level=explained_score.level,
            title=title,
            feedback=feedback,
            weighing=weighing,
            remainder_count=attribution.remainder_count,
            trend=attribution.trend,
            already=already,
            working=attribution.working,
        )

    @property
    def name(self) -> str:
        return self.title or str(self.item)

    @property
    def sentence(self) -> str:
        return self.worded()

    def worded(self, phrases: Mapping[str, str] | None = None) -> str:
        """The sentence, with these phrases in place of those in `graphcf.WORDING`."""
        from graphcf.model.explain.sentences import explanation_sentence

        return explanation_sentence(self, reworded(phrases) if phrases else WORDING)

    def limited(self, limit: int) -> Self:
        """With the largest reasons only, whatever their sign, and the others in the remainder."""
        terms = Attribution(self.baseline, self.reasons, self.remainder, self.remainder_count)
        kept = cut(terms, limit, by_size=True)
        return replace(
            self,
            reasons=kept.reasons,
            remainder=kept.remainder,
            remainder_count=kept.remainder_count,
        )

    @property
    def formula(self) -> str | None:
        """A neighbourhood's prediction with its numbers filled in, as a textbook works it."""
        from graphcf.model.explain.formula import worked

        return None if self.working is None else worked(self, self.working)

    def __str__(self) -> str:
        return self.sentence

    def _repr_html_(self) -> str:
        from graphcf.model.explain.picture import figure_html

        return figure_html(self)


@dataclass(slots=True)
class ScoredItem:
    item: Id
    score: float
    title: str | None = None


@dataclass(slots=True)
class BoughtTogether:
    item: Id
    score: float
    title: str | None
    baskets: int  # how many hold both it and an item that was asked about


@dataclass(slots=True)
class FoundItem:
    item: Id
    title: str | None


@dataclass(slots=True)
class RatedItem:
    item: Id
    rating: float
    title: str | None
    time: float | None = None  # of the pair's latest event, in Unix seconds or as a position
    verb: str | None = None  # where the events have types


@dataclass(slots=True)
class ScoredUser:
    user: Id
    score: float


_PLAIN = frozenset({str, int, float, bool, type(None)})


def as_json(result: Any) -> Any:
    """A result as lists and dicts, under its Python field names."""
    kind: Any = type(result)
    if kind in _PLAIN:
        return result
    if isinstance(result, list | tuple) or kind is Predictions:
        return [one if type(one) in _PLAIN else as_json(one) for one in result]
    if isinstance(result, dict):
        return {key: as_json(value) for key, value in result.items()}
    if not is_dataclass(result):
        return result
    return {
        name: value if type(value := getattr(result, name)) in _PLAIN else as_json(value)
        for name in json_names(kind)
    }


@cache
def json_names(kind: Any) -> list[str]:
    """The fields and properties that a type of result has in JSON."""
    texts = ("sentence", "formula") if hasattr(kind, "sentence") else ()
    shown = [part.name for part in fields(kind) if part.repr]
    return shown + [name for name in texts if hasattr(kind, name)]
