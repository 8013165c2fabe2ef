"""What the home of a model must do, be it memory or Neo4j."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from graphcf.graph import Feedback
from graphcf.graph.contexts import Context
from graphcf.io.export import Columns
from graphcf.model.explain.attribution import ExplainedScore
from graphcf.model.request import (
    Query,
    Request,
)
from graphcf.model.results import (
    Predictions,
    RatedItem,
    Recommendation,
    ScoredUser,
    Weighing,
)
from graphcf.types import Id, Side, Task

if TYPE_CHECKING:
    from graphcf.graph import RatingGraph


@dataclass(frozen=True)
class ModelInfo:
    """Which method made a model, and what the model can answer."""

    method: str
    parameters: dict[str, Any] = field(default_factory=dict)
    takes_history: bool = True
    predicts: bool = False
    clips: bool = True
    contexts: dict[str, list[str]] = field(default_factory=dict)  # the values that each had at fit


@dataclass(slots=True)
class ExplainResult:
    """A home's answer on one user and one item, with their ids as that home spells them."""

    user: Id | None
    item: Id
    title: str | None
    explained_score: ExplainedScore
    weighing: Weighing | None = None


class Backend(ABC):
    """The underscored methods get questions that `Recommender` has checked."""

    about: ModelInfo
    feedback: Feedback

    def refresh(self) -> None:  # noqa: B027
        """Bring `about` and `feedback` up to date; an error if the model is out of reach."""

    @abstractmethod
    def ratings_of(self, user: Id) -> list[RatedItem]:
        """A user's ratings as they are now: highest first, ties by id."""

    @property
    @abstractmethod
    def hidden(self) -> list[Id]:
        """By id."""

    @abstractmethod
    def unrate(self, user: Id, item: Id) -> None:
        """Remove a rating, if there is one."""

    @abstractmethod
    def known_items(self, items: Sequence[Id]) -> list[Id | None]:
        """Each item's id as this home spells it, or None if it has no such item."""

    @property
    @abstractmethod
    def graph(self) -> RatingGraph:
        """All the ratings, as they are now."""

    @abstractmethod
    def _recommend(self, query: Query, request: Request) -> Iterable[Recommendation]: ...

    @abstractmethod
    def _recommend_blocks(
        self, users: Sequence[Id] | None, request: Request
    ) -> Iterator[Columns]: ...

    @abstractmethod
    def _predict_for(self, query: Query, item: Id, context: Context) -> Predictions:
        """One prediction, unclipped."""

    @abstractmethod
    def _predict_pairs(
        self, users: Sequence[Id], items: Sequence[Id], strict: bool, context: Context
    ) -> Predictions:
        """Many predictions, unclipped."""

    @abstractmethod
    def _explain(self, query: Query, item: Id, task: Task, request: Request) -> ExplainResult: ...

    @abstractmethod
    def _similar(self, side: Side, label: Id, request: Request) -> list[Any]: ...

    @abstractmethod
    def _search(self, side: Side, text: str, n: int) -> list[Any]: ...

    @abstractmethod
    def _audience(self, item: Id, n: int) -> list[ScoredUser]: ...

    @abstractmethod
    def _rate(self, user: Id, item: Id, value: float, context: Context) -> None: ...

    @abstractmethod
    def _set_hidden(self, items: Sequence[Id], hidden: bool) -> None: ...
