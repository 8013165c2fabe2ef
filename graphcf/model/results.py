"""What a model answers with, in memory and in Neo4j alike."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np

from graphcf.graph import Feedback
from graphcf.model.explain.attribution import (
    Attribution,
    ExplainedScore,
    Reason,
    Step,
    Trend,
)
from graphcf.model.explain.breakdown import Breakdown
from graphcf.model.explain.breakdown import Weighing as Weighing
from graphcf.model.explain.formula import worked
from graphcf.model.explain.sentences import (
    explanation_sentence,
    link_sentence,
    recommendation_sentence,
)
from graphcf.model.explain.table import term_rows
from graphcf.model.explain.wording import WORDING, reworded
from graphcf.model.serialisation import as_json
from graphcf.types import Floats, Id, Ints, Task

if TYPE_CHECKING:
    import pandas as pd

MOST_IN_A_REPR = 10

Result = TypeVar("Result")


class Results(list[Result]):
    """A list of results, which a notebook shows as a table."""

    def to_frame(self) -> "pd.DataFrame":
        """One row for each result."""
        import pandas as pd

        return pd.DataFrame([as_json(result) for result in self])

    def __repr__(self) -> str:
        more = [f"… {len(self) - MOST_IN_A_REPR:,} more"] if len(self) > MOST_IN_A_REPR else []
        return f"[{', '.join([*map(repr, self[:MOST_IN_A_REPR]), *more])}]"

    def _repr_html_(self) -> str:
        return _table(self.to_frame()) if self else "Nothing to list."


def _table(frame: "pd.DataFrame") -> str:
    """Without these classes a notebook typesets what stands between two dollar signs."""
    return frame.to_html(index=False, max_rows=50, classes="tex2jax_ignore mathjax_ignore")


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
        weighing: What the score was multiplied by, as for a boost.
        remainder_count: How many reasons are in the remainder.
        trend: How the item is doing lately, if the model knows.
        already: The user's own edge to the item, if they have it.
        pinned: Whether it owes its rank to a pin.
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
    pinned: bool = False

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
    def sentence(self) -> str:
        return self.worded()

    def worded(self, phrases: Mapping[str, str] | None = None) -> str:
        """The sentence, with these phrases in place of those in `graphcf.WORDING`."""
        return recommendation_sentence(self.breakdown(), reworded(phrases) if phrases else WORDING)

    def breakdown(self) -> Breakdown:
        return Breakdown(
            user=None,
            item=self.item,
            task="ranking",
            score=self.score,
            baseline=self.baseline,
            reasons=self.because,
            remainder=self.remainder,
            adjustment=0.0,
            level=None,
            title=self.title,
            feedback=self.feedback,
            weighing=self.weighing,
            remainder_count=self.remainder_count,
            trend=self.trend,
            already=self.already,
            pinned=self.pinned,
        )

    def __repr__(self) -> str:
        title = "" if self.title is None else f", title={self.title!r}"
        marks = "".join(f", {name}=True" for name in ("fallback", "pinned") if getattr(self, name))
        return f"Recommendation(item={self.item!r}{title}, score={self.score:.4g}{marks})"

    def __str__(self) -> str:
        name, sentence = self.title or str(self.item), self.sentence
        return f"{name}: {sentence}" if sentence else name

    def _repr_html_(self) -> str:
        from graphcf.model.explain.picture import figure_html

        return figure_html(self.breakdown())


class Unscored(Recommendation):
    """An item that `rerank` has no evidence for. Its fallback is the given order."""

    __slots__ = ()

    def worded(self, phrases: Mapping[str, str] | None = None) -> str:
        return ""


class Recommendations(Results[Recommendation]):
    """A list, best first. `skipped` holds the items of the history that the model did not know."""

    def __init__(self, results: Iterable[Recommendation] = (), skipped: Iterable[Id] = ()) -> None:
        super().__init__(results)
        self.skipped = list(skipped)

    def to_frame(self) -> "pd.DataFrame":
        """The columns item, title, score, fallback, pinned and sentence."""
        import pandas as pd

        names = ("item", "title", "score", "fallback", "pinned", "sentence")
        return pd.DataFrame({name: [getattr(result, name) for result in self] for name in names})

    def _repr_html_(self) -> str:
        from graphcf.model.explain.picture import list_html

        return list_html([result.breakdown() for result in self])


@dataclass(slots=True)
class Prediction:
    user: Id | None
    item: Id
    value: float
    support: int  # how many ratings voted
    fallback: bool  # none did, so the value is a mean or a baseline

    def __float__(self) -> float:
        return self.value


@dataclass(frozen=True, eq=False, repr=False)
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

    def __repr__(self) -> str:
        values = np.array2string(self.values, precision=3, threshold=MOST_IN_A_REPR)
        return f"<{len(self):,} predictions: {values}>"

    def _repr_html_(self) -> str:
        return _table(self.to_frame())

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        pairs = {"user": self.users, "item": self.items, "value": self.values}
        return pd.DataFrame({**pairs, "support": self.support, "fallback": self.support == 0})


@dataclass(slots=True)
class Explanation(Breakdown):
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
        weighing: What the score was multiplied by, as for a boost.
        remainder_count: How many reasons are in the remainder.
        trend: How the item is doing lately, if the model knows.
        already: The user's own edge to the item, if they have it.
        working: The inputs of `formula`.
        hidden: Whether the item is hidden or ignored, so that no list holds it.
        pinned: Whether it owes its rank to a pin.
        rank: Its place in the whole list, from 1.
        rule: What keeps it out of the list, if it has no rank.
    """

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
    def sentence(self) -> str:
        return self.worded()

    def worded(self, phrases: Mapping[str, str] | None = None) -> str:
        """The sentence, with these phrases in place of those in `graphcf.WORDING`."""
        return explanation_sentence(self, reworded(phrases) if phrases else WORDING)

    @property
    def formula(self) -> str | None:
        """A neighbourhood's prediction with its numbers filled in, as a textbook works it."""
        return worked(self)

    def to_frame(self) -> "pd.DataFrame":
        """One row for each term of the score, with its contribution, reason and path."""
        import pandas as pd

        rows = term_rows(self)
        return pd.DataFrame(rows[:-1], columns=list(rows[-1]))

    def __repr__(self) -> str:
        return f"<Explanation of {self.score:.4g}: {self.sentence}>"

    def __str__(self) -> str:
        return self.sentence

    def _repr_html_(self) -> str:
        from graphcf.model.explain.picture import figure_html

        return figure_html(self)


@dataclass(slots=True)
class LinkExplanation:
    """The evidence for the link from one item to another.

    Args:
        source: The item that the link starts from.
        target: The item that it leads to.
        weight: What the source, as a user's latest item, adds to the target's score; 0 if nothing.
        shared_users: How many users had both at the fit; None where the path does not say.
        follows: Whether people mostly take the target soon after the source.
        attributes: What the items share, with each one's part, if the link rests on that.
        title: The target's title, if it has one.
    """

    source: Id
    target: Id
    weight: float
    shared_users: int | None
    follows: bool
    attributes: dict[str, float]
    title: str | None = None

    @property
    def sentence(self) -> str:
        return link_sentence(self.weight, self.shared_users, self.follows, self.attributes, WORDING)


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
