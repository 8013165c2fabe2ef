"""A model in memory."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from itertools import islice
from os import PathLike
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

import numpy as np

from graphcf.events.changes import Change
from graphcf.events.contexts import Context
from graphcf.files.export import Columns
from graphcf.graph import RatingGraph
from graphcf.graph.overlay import Overlay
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
    Results,
    ScoredItem,
    ScoredUser,
)
from graphcf.model.shapes import Shape
from graphcf.model.snapshot import Snapshot
from graphcf.model.state import ModelState
from graphcf.sparse import Rows
from graphcf.types import AttributeValue, Floats, Id, Ints, Side, Task

if TYPE_CHECKING:
    import networkx

storage.stored("About")(ModelInfo)
storage.stored("Freshness")(Freshness)

_WRITING = Lock()


class Model(Recommender):
    """A fitted `shape` and the items' `popularity`, over events that are live.

    Threads may share a model. `graphcf.fit`, a method's `fit` and `graphcf.load` make one.
    """

    state: ModelState
    loaded_from: tuple[Path, Path] | None = None  # its file and its journal
    has_changes = False  # that were made here, and that no journal has until it is saved

    def __init__(
        self,
        about: ModelInfo,
        graph: RatingGraph,
        shape: Shape,
        popularity: Floats,
        freshness: Freshness | None = None,
    ) -> None:
        fitted = Snapshot.of(graph, shape, popularity)
        self._become(ModelState(about, fitted, Overlay.over(graph), freshness or Freshness()))

    @classmethod
    def of(cls, state: ModelState) -> Model:
        return cls.__new__(cls)._become(state)

    def _become(self, state: ModelState) -> Model:
        self.state, self.about, self.feedback = state, state.about, state.overlay.base.feedback
        return self

    @property
    def graph(self) -> RatingGraph:
        return self.state.whole.graph

    @property
    def shape(self) -> Shape:
        return self.state.whole.shape

    @property
    def popularity(self) -> Floats:
        return self.state.fitted.popularity

    @property
    def families(self) -> Ints:
        """For each item, the index of the item that stands for its family of near-duplicates."""
        return self.state.fitted.families.labels

    @property
    def hidden(self) -> list[Id]:
        return list(self.state.items.graph.hidden)

    @property
    def ignored(self) -> list[Id]:
        return list(self.state.items.graph.ignored)

    @property
    def nx(self) -> networkx.DiGraph:
        """The ratings and the links, as a read-only NetworkX graph directed as the paths are."""
        now = self.state.whole
        return now.graph.view(now.shape.layers(now.graph), directed=True)

    def freshness(self) -> Freshness:
        return self.state.freshness

    def overview(self) -> Overview:
        return overview_of(self.graph)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model with all its events. If that fails, an older file stays whole.

        Changes that were made to this model also go into the journal beside the file.
        """
        from graphcf.store.local import save

        save(self, path)

    def with_items(self, source: Any, **options: Any) -> Model:
        """This model with more titles and attributes; see `RatingGraph.with_items`."""
        model = self.with_graph(self.graph.with_items(source, **options))
        fitted = model.state.fitted._replace(families=Families(model.graph, len(self.popularity)))
        return model._become(replace(model.state, fitted=fitted))

    def with_graph(self, graph: RatingGraph) -> Model:
        """This model over an edited version of its own graph."""
        return copy(self)._become(self.state.with_graph(graph))

    def _apply(self, changes: Sequence[Change]) -> list[Change]:
        with _WRITING:
            state, accepted, _ = self.state.accepting(changes)
            self._become(state).has_changes |= bool(accepted)
        return accepted

    def update(self) -> None:
        from graphcf.methods.updating import updated

        with _WRITING:
            self._become(replace(updated(self).state, position=self.state.position))

    def known_items(self, items: Sequence[Id]) -> list[Id | None]:
        ids = self.state.items.graph.items
        return [None if (index := ids.find(item)) is None else ids[index] for item in items]

    def attributes_of(self, item: Id) -> dict[str, AttributeValue]:
        graph = self.state.items.graph
        return dict(graph.item_attributes.get(graph.items.label(item), {}))

    def ratings_of(self, user: Id) -> Results[RatedItem]:
        graph = self.state.overlay.graph_of(user)
        span = graph.rows.span(graph.users.index(user))
        items, ratings = graph.rows.indices[span], graph.rows.data[span]
        times = np.full(len(items), np.nan) if graph.times is None else graph.times[span]
        types, found = graph.types_at(span), []
        for at in by_strength(items, ratings, graph.items).tolist():
            item, time = graph.items[items.item(at)], times.item(at)
            when = None if math.isnan(time) else time
            found.append(RatedItem(item, ratings.item(at), graph.title(item), when, types[at].verb))
        return Results(found)

    def _recommend(self, query: Query, request: Request) -> Iterator[Recommendation]:
        return lists.recommendations(self._for_list(query, request), query, request)

    def _ranking(self, query: Query, request: Request) -> list[Id]:
        return lists.ranking(self._for_list(query, request), query, request)

    def _scores(self, query: Query, items: Sequence[Id], request: Request) -> list[float]:
        return pairs.scores(self._for_list(query, request), query, items, request)

    def _titles(self, items: Sequence[Id]) -> list[str | None]:
        return list(map(self.state.items.graph.title, items))

    def _for_list(self, query: Query, request: Request) -> Snapshot:
        state = self.state
        now = state.for_user(query.user, alone=bool(request.context))
        return now._replace(latest=state.overlay.latest_time) if request.due else now

    def _recommend_blocks(self, users: Sequence[Id] | None, request: Request) -> Iterator[Columns]:
        is_personal = request.due or request.new_in or request.without or request.pin
        if request.reasons == 0 and not is_personal:
            return lists.blocks(self.state.whole, users, request)
        ids = self.graph.users
        return self._one_by_one(ids.at(ids.order if users is None else ids.indices(users)), request)

    def _similar(self, side: Side, label: Id, request: Request) -> list[Any]:
        state = self.state
        now = state.items if side == "item" and state.fitted.shape.relates_items else state.whole
        ids = now.graph.ids(side)
        nodes, scores = now.shape.neighbours(now.graph, side, ids.index(label))
        if side == "item":
            return lists.scored_items(now, nodes, scores, request)
        best = by_strength(nodes, scores, ids)[: request.n]
        return list(map(ScoredUser, ids.at(nodes[best]), scores[best].tolist()))

    def _together(self, items: Sequence[Id], request: Request) -> list[BoughtTogether]:
        state = self.state
        return lists.bought_together(state.items, state.overlay.baskets(), items, request)

    def _trending(self, request: Request) -> list[ScoredItem]:
        now = self.state.items
        items = np.flatnonzero(now.popularity > 0)
        return lists.scored_items(now, items, now.popularity[items], request)

    def _audience(self, item: Id, n: int) -> list[ScoredUser]:
        now = self.state.whole
        graph, index = now.graph, now.graph.items.index(item)
        places = np.flatnonzero(graph.owned.indices == index)
        owners = graph.owned.indptr.searchsorted(places, "right") - 1
        scores = now.shape.audience(graph, index)[np.newaxis]
        barred = Rows.single(owners, np.ones(len(owners)))
        users, best = rank(scores, barred, NO_GAINS, graph.users, NO_FILL, n).first()
        return list(map(ScoredUser, graph.users.at(users), best))

    def _search(self, side: Side, text: str, n: int) -> list[Any]:
        if side == "item":
            from graphcf.model.search import TitleIndex  # Arrow is slow to import

            now = self.state.items
            return TitleIndex.of(now.graph, now.most_popular).search(text, n)
        users = self.state.overlay.users_by_id()
        return list(islice((user for user in users if text in str(user).lower()), n))

    def _predict_for(self, query: Query, item: Id, context: Context) -> Predictions:
        return pairs.prediction(self._for_rating(query, context), query, item, context)

    def _predict_pairs(
        self, users: Sequence[Id], items: Sequence[Id], strict: bool, context: Context
    ) -> Predictions:
        return pairs.predictions(self.state.whole, users, items, strict, context)

    def _explain(self, query: Query, item: Id, task: Task, request: Request) -> ExplainResult:
        if task == "rating":
            now = self._for_rating(query, request.context)
        else:
            now = self._for_list(query, request)
        return pairs.explanation(now, query, item, task, request)

    def _for_rating(self, query: Query, context: Context) -> Snapshot:
        """A context, and the choice of ratings among other events, must touch only this user."""
        is_filtered = bool(context or self.state.overlay.base.types)
        return self.state.for_user(query.user, alone=is_filtered)

    def __repr__(self) -> str:
        return f"<Model: {self.about.method} on {self.graph!r}>"
