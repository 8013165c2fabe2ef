"""A model in memory."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from os import PathLike
from pkgutil import resolve_name
from threading import Lock
from typing import TYPE_CHECKING, Any

import numpy as np

from graphcf.events.changes import Change, Forget, PairChange
from graphcf.events.contexts import Context
from graphcf.files.export import Columns
from graphcf.graph import RatingGraph
from graphcf.model import lists, pairs, storage
from graphcf.model.backend import ExplainResult, Freshness, ModelInfo
from graphcf.model.families import Families
from graphcf.model.overview import Overview, overview_of
from graphcf.model.ranking import NO_FILL, NO_GAINS, by_strength, rank
from graphcf.model.recommender import Recommender
from graphcf.model.request import Query, Request
from graphcf.model.results import (
    BoughtTogether,
    Predictions,
    RatedItem,
    Recommendation,
    ScoredItem,
    ScoredUser,
)
from graphcf.model.search import TitleIndex
from graphcf.model.shapes import Shape
from graphcf.model.snapshot import Snapshot
from graphcf.sparse import Rows
from graphcf.types import AttributeValue, Floats, Id, Ints, Side, Task

if TYPE_CHECKING:
    import networkx

storage.stored("About")(ModelInfo)
storage.stored("Freshness")(Freshness)

# Two steps belong to higher layers, which a model knows only by name.
_UPDATED = "graphcf.methods.updating:updated"
_ERASE_FROM_JOURNAL = "graphcf.store.files:erase"
_WRITING = Lock()


class Model(Recommender):
    """A fitted `shape` and the items' `popularity`, over ratings that are live.

    Threads may share a model. `graphcf.fit`, a method's `fit` and `graphcf.load` make one.
    """

    _forgotten: tuple[Id, ...] = ()  # by this process; a journal may still hold their events

    def __init__(
        self,
        about: ModelInfo,
        graph: RatingGraph,
        shape: Shape,
        popularity: Floats,
        freshness: Freshness | None = None,
    ) -> None:
        self.about, self.feedback = about, graph.feedback
        self._now = Snapshot.of(graph, shape, popularity)
        self._freshness = freshness or Freshness()

    @property
    def graph(self) -> RatingGraph:
        return self._now.graph

    @property
    def shape(self) -> Shape:
        return self._now.shape

    @property
    def popularity(self) -> Floats:
        return self._now.popularity

    @property
    def families(self) -> Ints:
        """For each item, the index of the item that stands for its family of near-duplicates."""
        return self._now.families.labels

    @property
    def hidden(self) -> list[Id]:
        return list(self.graph.hidden)

    @property
    def ignored(self) -> list[Id]:
        return list(self.graph.ignored)

    @property
    def nx(self) -> networkx.DiGraph:
        """The ratings and the links, as a read-only NetworkX graph directed as the paths are."""
        now = self._now
        return now.graph.view(now.shape.layers(now.graph), directed=True)

    def freshness(self) -> Freshness:
        return self._freshness

    def overview(self) -> Overview:
        return overview_of(self.graph)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model with all its events. If that fails, an older file stays whole."""
        now = self._now
        fitted = {"about": self.about, "shape": now.shape, "popularity": now.popularity}
        storage.save(path, {"graph": now.graph, **fitted, "freshness": self._freshness})
        if self._forgotten:
            resolve_name(_ERASE_FROM_JOURNAL)(path, now.graph, self._forgotten)

    def with_items(self, source: Any, **options: Any) -> Model:
        """This model with more titles and attributes; see `RatingGraph.with_items`."""
        model = self.with_graph(self.graph.with_items(source, **options))
        model._now = replace(model._now, families=Families(model.graph, len(self.popularity)))
        return model

    def with_graph(self, graph: RatingGraph) -> Model:
        """This model over an edited version of its own graph."""
        model = copy(self)
        model._now, model.feedback = replace(self._now, graph=graph), graph.feedback
        return model

    def with_accepted(self, changes: Sequence[Change]) -> Model:
        """This model after changes that its graph has accepted."""
        model, start = self, 0
        for at, change in enumerate(changes):
            if isinstance(change, Forget):
                model, start = model._with_changes(changes[start:at])._without(change), at + 1
        return model._with_changes(changes[start:])

    def _with_changes(self, changes: Sequence[Change]) -> Model:
        model = self.with_graph(self.graph.with_accepted(changes) if changes else self.graph)
        events = sum(isinstance(change, PairChange) for change in changes)
        model._freshness = replace(self._freshness, events=self._freshness.events + events)
        return model

    def _without(self, forget: Forget) -> Model:
        index = self.graph.users.find(forget.user)
        shape = self.shape if index is None else self.shape.without_user(index)
        graph = self.graph.with_accepted([forget])
        return Model(self.about, graph, shape, self.popularity, self._freshness)

    def apply(self, changes: Sequence[Change]) -> list[Change]:
        with _WRITING:
            accepted = self.graph.accepted(changes)
            vars(self).update(vars(self.with_accepted(accepted)))
            self._forgotten += tuple(one.user for one in accepted if isinstance(one, Forget))
        return accepted

    def update(self) -> None:
        with _WRITING:
            vars(self).update(vars(resolve_name(_UPDATED)(self)))

    def known_items(self, items: Sequence[Id]) -> list[Id | None]:
        ids = self.graph.items
        return [None if (index := ids.find(item)) is None else ids[index] for item in items]

    def attributes_of(self, item: Id) -> dict[str, AttributeValue]:
        graph = self.graph
        return dict(graph.item_attributes.get(graph.items.label(item), {}))

    def ratings_of(self, user: Id) -> list[RatedItem]:
        graph = self.graph
        span = graph.rows.span(graph.users.index(user))
        items, ratings = graph.rows.indices[span], graph.rows.data[span]
        times = np.full(len(items), np.nan) if graph.times is None else graph.times[span]
        types, found = graph.types_at(span), []
        for at in by_strength(items, ratings, graph.items).tolist():
            item, time = graph.items[items.item(at)], times.item(at)
            when = None if math.isnan(time) else time
            found.append(RatedItem(item, ratings.item(at), graph.title(item), when, types[at].verb))
        return found

    def _recommend(self, query: Query, request: Request) -> Iterator[Recommendation]:
        return lists.recommendations(self._now, query, request)

    def _recommend_blocks(self, users: Sequence[Id] | None, request: Request) -> Iterator[Columns]:
        if request.reasons == 0:
            return lists.blocks(self._now, users, request)
        ids = self.graph.users
        return self._one_by_one(ids.at(ids.order if users is None else ids.indices(users)), request)

    def _similar(self, side: Side, label: Id, request: Request) -> list[Any]:
        now = self._now
        ids = now.graph.ids(side)
        nodes, scores = now.shape.neighbours(now.graph, side, ids.index(label))
        if side == "item":
            return lists.scored_items(now, nodes, scores, request)
        best = by_strength(nodes, scores, ids)[: request.n]
        return list(map(ScoredUser, ids.at(nodes[best]), scores[best].tolist()))

    def _together(self, items: Sequence[Id], request: Request) -> list[BoughtTogether]:
        return lists.bought_together(self._now, items, request)

    def _trending(self, request: Request) -> list[ScoredItem]:
        now = self._now
        items = np.flatnonzero(now.popularity > 0)
        return lists.scored_items(now, items, now.popularity[items], request)

    def _audience(self, item: Id, n: int) -> list[ScoredUser]:
        now = self._now
        graph, index = now.graph, now.graph.items.index(item)
        owners = graph.owned.owners()[graph.owned.indices == index]
        scores = now.shape.audience(graph, index)[np.newaxis]
        barred = Rows.single(owners, np.ones(len(owners)))
        users, best = rank(scores, barred, NO_GAINS, graph.users, NO_FILL, n).first()
        return list(map(ScoredUser, graph.users.at(users), best))

    def _search(self, side: Side, text: str, n: int) -> list[Any]:
        now = self._now
        if side == "item":
            return TitleIndex.of(now.graph, now.most_popular).search(text, n)
        users = now.graph.users
        return [user for user in users.at(users.order) if text in str(user).lower()][:n]

    def _predict_for(self, query: Query, item: Id, context: Context) -> Predictions:
        return pairs.prediction(self._now, query, item, context)

    def _predict_pairs(
        self, users: Sequence[Id], items: Sequence[Id], strict: bool, context: Context
    ) -> Predictions:
        return pairs.predictions(self._now, users, items, strict, context)

    def _explain(self, query: Query, item: Id, task: Task, request: Request) -> ExplainResult:
        return pairs.explanation(self._now, query, item, task, request)

    def __repr__(self) -> str:
        return f"<Model: {self.about.method} on {self.graph!r}>"


def load(path: str | PathLike[str], mapped: bool = False) -> Model:
    """Open a model file alone, without its journal. `graphcf.load` opens both."""
    return Model(**storage.restore(path, mapped))
