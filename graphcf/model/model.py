"""A model in memory."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from os import PathLike
from threading import Lock
from typing import TYPE_CHECKING, Any

import numpy as np

from graphcf.graph import RatingGraph
from graphcf.graph.contexts import Context
from graphcf.io.export import Columns
from graphcf.model import storage
from graphcf.model.backend import ExplainResult, Freshness, ModelInfo
from graphcf.model.caps import Caps
from graphcf.model.explain.attribution import Attribution, ExplainedScore, scaled
from graphcf.model.families import Families
from graphcf.model.gains import Gains
from graphcf.model.ranking import NO_FILL, NO_GAINS, Ranked, by_strength, dense, rank
from graphcf.model.recommender import Recommender
from graphcf.model.request import Query, Request
from graphcf.model.results import (
    Predictions,
    RatedItem,
    Recommendation,
    ScoredItem,
    ScoredUser,
)
from graphcf.model.search import TitleIndex
from graphcf.model.shapes import Shape
from graphcf.model.shapes.base import Estimates
from graphcf.model.user_batch import VISITOR, UserBatch
from graphcf.sparse import Rows
from graphcf.types import AttributeValue, Floats, Id, Ints, Side, Task

if TYPE_CHECKING:
    import networkx

storage.stored("About")(ModelInfo)
storage.stored("Freshness")(Freshness)

_WRITING = Lock()  # readers need none: each call takes the graph once, and no graph changes


class Model(Recommender):
    """A fitted `shape` and the items' `popularity`, both frozen, over ratings that are live."""

    def __init__(
        self,
        about: ModelInfo,
        graph: RatingGraph,
        shape: Shape,
        popularity: Floats,
        freshness: Freshness | None = None,
    ) -> None:
        self.about, self.shape, self.popularity = about, shape, popularity
        self.feedback = graph.feedback
        self._graph, self._freshness = graph, freshness or Freshness()
        self._families = Families(graph)
        self._most_popular = by_strength(np.arange(len(popularity)), popularity, graph.items)

    @property
    def families(self) -> Ints:
        """For each item, the index of the item that stands for its family of near-duplicates."""
        return self._families.labels

    def freshness(self) -> Freshness:
        return self._freshness

    @property
    def graph(self) -> RatingGraph:
        return self._graph

    @property
    def hidden(self) -> list[Id]:
        return list(self._graph.hidden)

    @property
    def nx(self) -> networkx.DiGraph:
        """The ratings and the links, as a read-only NetworkX graph directed as the paths are."""
        graph = self._graph
        return graph.view(self.shape.layers(graph), directed=True)

    def with_items(self, source: Any, **options: Any) -> Model:
        """This model with more titles and attributes; see `RatingGraph.with_items`."""
        return self.with_graph(self._graph.with_items(source, **options))

    def with_graph(self, graph: RatingGraph) -> Model:
        """This model over an edited version of its own graph."""
        model = copy(self)
        model._graph = graph
        return model

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model and its current ratings. If that fails, an older file stays whole."""
        parts = {"about": self.about, "shape": self.shape, "popularity": self.popularity}
        parts |= {"freshness": self._freshness}
        storage.save(path, {"graph": self._graph, **parts})

    def unrate(self, user: Id, item: Id) -> None:
        with _WRITING:
            self._graph = self._graph.without_rating(user, item)

    def _rate(self, user: Id, item: Id, value: float, context: Context) -> None:
        with _WRITING:
            self._graph = self._graph.with_rating(user, item, value, context)

    def _set_hidden(self, items: Sequence[Id], hidden: bool) -> None:
        with _WRITING:
            graph = self._graph
            named, before = {*graph.items.at(graph.items.indices(items))}, {*graph.hidden}
            after = before | named if hidden else before - named
            self._graph = replace(graph, hidden=tuple(sorted(after)))

    def known_items(self, items: Sequence[Id]) -> list[Id | None]:
        ids = self._graph.items
        return [None if (index := ids.find(item)) is None else ids[index] for item in items]

    def ratings_of(self, user: Id) -> list[RatedItem]:
        graph = self._graph
        rated = sorted(graph.ratings_of(user).items(), key=lambda pair: (-pair[1], pair[0]))
        return [RatedItem(item, rating, graph.title(item)) for item, rating in rated]

    def _search(self, side: Side, text: str, n: int) -> list[Any]:
        graph = self._graph
        if side == "user":
            return sorted(user for user in graph.users if text in str(user).lower())[:n]
        return TitleIndex.of(graph, self._most_popular).search(text, n)

    def _recommend(self, query: Query, request: Request) -> Iterator[Recommendation]:
        graph = self._graph
        batch = UserBatch.of(graph.in_context(request.context), query)
        gains = Gains.of(graph, request)
        items, scores = self._rank(graph, batch, request, gains).first()
        explained = items[: len(scores) - scores.count(0) if request.reasons != 0 else 0]
        attributions = (
            self.shape.attributions(batch, explained, request.reasons) if len(explained) else []
        )
        for at, (item, score) in enumerate(zip(graph.items.at(items), scores, strict=True)):
            weighing = gains.on(items.item(at))
            if at >= len(attributions):
                attribution = Attribution(remainder=score)
            else:
                attribution = (
                    scaled(attributions[at], weighing.factor) if weighing else attributions[at]
                )
            terms = (
                attribution.reasons,
                attribution.baseline,
                attribution.remainder,
                graph.title(item),
            )
            yield Recommendation(item, score, not score, *terms, self.feedback, weighing)

    def _recommend_blocks(self, users: Sequence[Id] | None, request: Request) -> Iterator[Columns]:
        from graphcf.parallel.blocks import map_blocks

        graph = self._graph
        chosen = graph.users.order if users is None else graph.users.indices(users)
        gains, fitting = Gains.of(graph, request), graph.in_context(request.context)

        def block(start: int, stop: int) -> Columns:
            batch = UserBatch.known(fitting, chosen[start:stop])
            ranked = self._rank(graph, batch, request, gains)
            rows, places, items = ranked.entries()
            scores = ranked.scores[rows, places]
            return {
                "user": graph.users.array[batch.users[rows]],
                "rank": places + 1,
                "item": graph.items.array[items],
                "score": scores,
                "fallback": scores == 0,
            }

        width = len(graph.items) if self.shape.scores_densely else min(request.n, len(graph.items))
        return map_blocks(block, len(chosen), "Recommending", width, portable=True)

    def _rank(self, graph: RatingGraph, batch: UserBatch, request: Request, gains: Gains) -> Ranked:
        seen = batch.ratings
        if request.context and VISITOR not in batch.users:  # seen in any context is seen
            seen = graph.rows.take(batch.users)
        if request.repeats:
            seen = seen._replace(indptr=np.zeros_like(seen.indptr))
        fill = self._most_popular if request.fill else NO_FILL
        if gains.named:
            fill = fill[by_strength(fill, self.popularity[fill] * gains.factors[fill], graph.items)]
        spare = int(seen.lengths.max(initial=0)) if request.context else 0

        def best(n: int) -> Ranked:
            scores = self.shape.candidates(batch, gains.factors, n + spare)
            return rank(scores, seen, gains.factors, graph.items, fill, n)

        return Caps(request, graph, self._families).pages(best)

    def _predict_for(self, query: Query, item: Id, context: Context) -> Predictions:
        graph = self._graph.in_context(context)
        batch, items = UserBatch.of(graph, query), graph.items.indices([item])
        estimates = self.shape.estimates(batch, np.zeros(1, np.intp), items)
        return Predictions([batch.user], graph.items.at(items), *estimates)

    def _predict_pairs(
        self, users: Sequence[Id], items: Sequence[Id], strict: bool, context: Context
    ) -> Predictions:
        from graphcf.parallel.blocks import map_blocks

        graph = self._graph.in_context(context)
        graph = graph if strict else graph.with_nodes(users, items)
        rows, columns = graph.users.indices(users), graph.items.indices(items)
        by_user = np.argsort(rows, kind="stable")
        values, support = np.empty(len(rows)), np.empty(len(rows), np.intp)

        def block(start: int, stop: int) -> tuple[Ints, Estimates]:
            pairs = by_user[start:stop]
            who, asker_rows = np.unique(rows[pairs], return_inverse=True)
            return pairs, self.shape.estimates(
                UserBatch.known(graph, who), asker_rows, columns[pairs]
            )

        if len(rows):
            for pairs, estimates in map_blocks(block, len(rows), "Predicting"):
                values[pairs], support[pairs] = estimates
        return Predictions(graph.users.at(rows), graph.items.at(columns), values, support)

    def _explain(self, query: Query, item: Id, task: Task, request: Request) -> ExplainResult:
        graph = self._graph.in_context(request.context)
        batch, index = UserBatch.of(graph, query), graph.items.index(item)
        pair = (batch.user, graph.items[index], graph.title(graph.items[index]))
        if task == "rating":
            return ExplainResult(*pair, self.shape.explained_score(batch, index, request.reasons))
        score = dense(self.shape.scores(batch), len(graph.items)).item(0, index)
        (attribution,) = self.shape.attributions(batch, np.array([index]), request.reasons)
        if weighing := Gains.of(graph, request).on(index):
            score, attribution = score * weighing.factor, scaled(attribution, weighing.factor)
        return ExplainResult(*pair, ExplainedScore(score, attribution), weighing)

    def _similar(self, side: Side, label: Id, request: Request) -> list[Any]:
        graph = self._graph
        nodes, scores = self.shape.neighbours(graph, side, graph.ids(side).index(label))
        if side == "item":
            return self._scored_items(graph, nodes, scores, request)
        best = by_strength(nodes, scores, graph.users)[: request.n]
        return list(map(ScoredUser, graph.users.at(nodes[best]), scores[best].tolist()))

    def _trending(self, request: Request) -> list[ScoredItem]:
        items = np.flatnonzero(self.popularity > 0)
        return self._scored_items(self._graph, items, self.popularity[items], request)

    def _scored_items(
        self, graph: RatingGraph, items: Ints, scores: Floats, request: Request
    ) -> list[ScoredItem]:
        """The page that a request asks for, of items with any scores."""
        if len(factors := Gains.of(graph, request).factors):
            allowed = factors[items] > 0
            items, scores = items[allowed], (scores * factors[items])[allowed]
        order = by_strength(items, scores, graph.items)
        shown = order[Caps(request, graph, self._families).page(items[order].tolist())]
        found = zip(graph.items.at(items[shown]), scores[shown].tolist(), strict=True)
        return [ScoredItem(item, score, graph.title(item)) for item, score in found]

    def attributes_of(self, item: Id) -> dict[str, AttributeValue]:
        graph = self._graph
        return dict(graph.item_attributes.get(graph.items.label(item), {}))

    def _audience(self, item: Id, n: int) -> list[ScoredUser]:
        graph = self._graph
        index = graph.items.index(item)
        raters = Rows.of(graph.by_item).take(np.array([index]))
        scores = self.shape.audience(graph, index)[np.newaxis]
        users, best = rank(scores, raters, NO_GAINS, graph.users, NO_FILL, n).first()
        return list(map(ScoredUser, graph.users.at(users), best))

    def __repr__(self) -> str:
        return f"<Model: {self.about.method} on {self._graph!r}>"


def load(path: str | PathLike[str], mapped: bool = False) -> Model:
    """Open a saved model.

    Args:
        path: The model file.
        mapped: Map the file into memory and do not copy it. Processes then share its pages, but
            nothing may write into the file while it is open; `save` never does.
    """
    return Model(**storage.restore(path, mapped))
