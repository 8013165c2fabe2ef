"""What the home of a model must do, be it memory or Neo4j."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from graphcf import progress
from graphcf.errors import InputError, UnknownIdError
from graphcf.events.changes import Change
from graphcf.events.contexts import Context
from graphcf.files.export import Columns
from graphcf.graph import Feedback
from graphcf.model.explain.attribution import ExplainedScore, Step
from graphcf.model.overview import Overview
from graphcf.model.request import Query, Request
from graphcf.model.results import (
    BoughtTogether,
    Predictions,
    RatedItem,
    Recommendation,
    ScoredItem,
    ScoredUser,
    Weighing,
)
from graphcf.types import AttributeValue, Id, Side, Task

if TYPE_CHECKING:
    from graphcf.graph import RatingGraph


USERS_IN_A_BLOCK = 100


@dataclass(frozen=True)
class ModelInfo:
    """Which method made a model, and what the model can answer."""

    method: str
    parameters: dict[str, Any] = field(default_factory=dict)  # with the defaults resolved
    takes_history: bool = True
    predicts: bool = False
    clips: bool = True
    contexts: dict[str, list[str]] = field(default_factory=dict)  # the values that each had at fit
    settings: dict[str, Any] | None = None  # the parameters that were given; None if not known
    task: Task | None = None  # that it was fitted for
    # Of a default that has learned: the share of its links' weight that rests on each kind.
    evidence: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Freshness:
    """When the links were last fitted or updated, and how many events have come since."""

    fitted: float | None = None  # in seconds since 1970; None if the model does not say
    events: int = 0

    @property
    def age(self) -> float | None:
        """In seconds."""
        return None if self.fitted is None else time.time() - self.fitted


@dataclass(slots=True)
class ExplainResult:
    """A home's answer on one user and one item, with their ids as that home spells them."""

    user: Id | None
    item: Id
    title: str | None
    explained_score: ExplainedScore
    weighing: Weighing | None = None
    already: Step | None = None  # the user's own edge, if they have the item


class Backend(ABC):
    """The underscored methods get questions that `Recommender` has checked."""

    about: ModelInfo
    feedback: Feedback

    def refresh(self) -> None:  # noqa: B027
        """Bring `about` and `feedback` up to date; an error if the model is out of reach."""

    @abstractmethod
    def _apply(self, changes: Sequence[Change]) -> Sequence[Change]: ...

    @abstractmethod
    def overview(self) -> Overview:
        """The size of the data, how it was read, and the items' attributes."""

    @abstractmethod
    def update(self) -> None:
        """Give new and changed items their links, without a full fit."""

    @abstractmethod
    def freshness(self) -> Freshness:
        """The model's age, and the events that its links have not seen."""

    @abstractmethod
    def ratings_of(self, user: Id) -> list[RatedItem]:
        """A user's ratings as they are now: highest first, ties by id."""

    @abstractmethod
    def attributes_of(self, item: Id) -> dict[str, AttributeValue]:
        """An item's attributes as they are now, its title among them."""

    @property
    @abstractmethod
    def hidden(self) -> list[Id]:
        """The items that no list may hold, by id."""

    @property
    @abstractmethod
    def ignored(self) -> list[Id]:
        """The items that are neither listed nor evidence, by id."""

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
    def _together(self, items: Sequence[Id], request: Request) -> list[BoughtTogether]: ...

    @abstractmethod
    def _trending(self, request: Request) -> list[ScoredItem]: ...

    @abstractmethod
    def _search(self, side: Side, text: str, n: int) -> list[Any]: ...

    @abstractmethod
    def _audience(self, item: Id, n: int) -> list[ScoredUser]: ...

    def _ranking(self, query: Query, request: Request) -> list[Id]:
        """Return only the items of `_recommend`."""
        return [result.item for result in self._recommend(query, request)]

    def _scores(self, query: Query, items: Sequence[Id], request: Request) -> Sequence[float]:
        """Return the ranking score of each item, whatever its sign or the rules against it."""
        return [self._explain(query, i, "ranking", request).explained_score.score for i in items]

    def _titles(self, items: Sequence[Id]) -> list[str | None]:
        """Return each item's title; None if it has none, or is unknown."""
        known = self.known_items(items)
        titles = (None if item is None else self.attributes_of(item).get("title") for item in known)
        return [None if title is None else str(title) for title in titles]

    def _page(self, query: Query, request: Request) -> list[Recommendation]:
        """Return `_recommend`'s list with the pinned items in their places."""
        if not request.pin:
            return list(self._recommend(query, request))
        pinned, others = self._split_pins(query, request)
        return with_pins(list(self._recommend(query, others)), pinned)

    def _split_pins(
        self, query: Query, request: Request
    ) -> tuple[dict[int, Recommendation], Request]:
        """Return the pinned items by their places in the page, and the request for the others."""
        ranks = self._pins(request)
        allowed = ranks.keys() if request.among is None else self.known_items(request.among)
        among = tuple(ranks.keys() & allowed)
        uncapped = replace(request, pin=None, variety=None, at_most=None, offset=0, fill=True)
        found = list(self._recommend(query, replace(uncapped, among=among, n=len(among))))
        places = {ranks[result.item] - 1 - request.offset: result for result in found}
        pinned = {place: result for place, result in places.items() if 0 <= place < request.n}
        return pinned, replace(
            request,
            pin=None,
            exclude=(*request.exclude, *among),
            offset=request.offset - sum(place < 0 for place in places),
            n=request.n - len(pinned),
        )

    def _pins(self, request: Request) -> dict[Id, int]:
        """Return the pins by the ids that this home has."""
        given, ranks = request.pin or {}, {}
        for item, label in zip(given, self.known_items(list(given)), strict=True):
            if label is None:
                raise UnknownIdError(f"unknown item {item!r}", "item")
            if label in ranks:
                raise InputError(f"pin names {label!r} twice")
            ranks[label] = given[item]
        return ranks

    def _one_by_one(self, users: Sequence[Id], request: Request) -> Iterator[Columns]:
        """`_recommend_blocks` from single lists; with titles and sentences if they have reasons."""
        return self._each_with_own(users, [request] * len(users), request)

    def _each_with_own(
        self, users: Sequence[Id], requests: Sequence[Request], shared: Request
    ) -> Iterator[Columns]:
        names = ["item", "score", "fallback"]
        names += ["pinned"] if shared.pin or any(request.pin for request in requests) else []
        names += ["title", "sentence"] if shared.reasons else []
        with progress.step("Recommending", len(users)) as advance:
            for start in range(0, max(len(users), 1), USERS_IN_A_BLOCK):
                block = slice(start, start + USERS_IN_A_BLOCK)
                rows = [
                    (user, rank, result)
                    for user, request in zip(users[block], requests[block], strict=True)
                    for rank, result in enumerate(
                        self._page(Query(user), request), request.offset + 1
                    )
                ]
                yield {
                    "user": [user for user, _, _ in rows],
                    "rank": [rank for _, rank, _ in rows],
                    **{name: [getattr(result, name) for _, _, result in rows] for name in names},
                }
                advance(len(users[block]))


def with_pins(
    results: list[Recommendation], pinned: dict[int, Recommendation]
) -> list[Recommendation]:
    """Insert pinned items at their places, or at the end of a list that is too short."""
    for place, result in sorted(pinned.items()):
        result.pinned, result.fallback = True, False
        results.insert(place, result)
    return results
