"""The calls that every model answers, wherever it lives."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any, Unpack

from graphcf.arguments import as_ids, count, one_id
from graphcf.errors import InputError, UnknownIdError
from graphcf.files.export import Columns, write_table
from graphcf.model.inputs import History
from graphcf.model.keywords import ListKeywords, RecommendKeywords, RerankKeywords
from graphcf.model.pair_calls import PairCalls
from graphcf.model.questions import takes
from graphcf.model.request import Request
from graphcf.model.reranking import checked_weight, reranked
from graphcf.model.results import (
    BoughtTogether,
    FoundItem,
    Recommendations,
    Results,
    ScoredItem,
    ScoredUser,
)
from graphcf.model.user_options import own_options
from graphcf.model.writing import Writer
from graphcf.options import ListOptions, RecommendOptions, RerankOptions
from graphcf.types import Id

if TYPE_CHECKING:
    import networkx
    import pandas as pd

SENTENCE_REASONS = 5  # as many as `recommend` gives, so that the sentences are the same
# What other parts of the package use, and users need not see.
INTERNAL = {"of", "state", "shape", "families", "has_changes", "loaded_from", "with_graph"}


class Recommender(PairCalls, Writer):
    """The calls of a model, in memory or in Neo4j. Those for lists are here."""

    @takes(RecommendOptions)
    def recommend(
        self,
        user: Id | None = None,
        n: int = 10,
        *,
        history: History | None = None,
        session: History | None = None,
        reasons: int | None = 5,
        **options: Unpack[RecommendKeywords],
    ) -> Recommendations:
        """The best items for a user or a visitor, each with the reasons that make up its score.

        Args:
            user: Whom the list is for. A visitor has only a history or a session.
            n: The length of the list.
            history: Items in no order, or {item: rating}. Beside a user it is their cart, and
                counts as their latest events.
            session: Like a history, but in order, oldest first.
            reasons: How many reasons each item gets; None for all.
        """
        request = self._request(n, reasons, options, RecommendOptions)
        if (
            user is None
            and history is None
            and session is None
            and (request.where or request.place)
        ):
            history = ()
        query, skipped = self._query(user, history, session, request.without)
        return Recommendations(self._page(query, request), skipped)

    @takes(RerankOptions)
    def rerank(
        self,
        user: Id | None = None,
        items: Iterable[Id] | None = None,
        *,
        history: History | None = None,
        session: History | None = None,
        weight: float = 0,
        reasons: int | None = 0,
        **options: Unpack[RerankKeywords],
    ) -> Recommendations:
        """Put items in the order that suits a user. Each comes back once, known or not.

        Items with no evidence follow the others in the given order, with a score of 0.

        Args:
            user: Whom the order is for. They may be unknown.
            items: Such as the results of a search, best first.
            history: As for `recommend`.
            session: As for `recommend`.
            weight: How much the given order counts beside the model's, from 0 to 1.
            reasons: How many reasons each item gets; None for all.
        """
        if items is None:
            raise InputError("give the items to put in order")
        given, weight = as_ids(items), checked_weight(weight)
        request = self._request(0, reasons, options, RerankOptions)
        if history is None and session is None:
            history = ()
        query, skipped = self._query(user, history, session, request.without)
        try:
            return Recommendations(reranked(self, query, given, weight, request), skipped)
        except UnknownIdError as error:
            if error.side != "user":
                raise
        visitor = replace(query, user=None, history=query.history or {})
        return Recommendations(reranked(self, visitor, given, weight, request), skipped)

    @takes(RecommendOptions)
    def recommend_all(
        self,
        n: int = 10,
        *,
        users: Iterable[Id] | pd.DataFrame | None = None,
        to: str | PathLike[str] | None = None,
        sentences: bool = False,
        **options: Unpack[RecommendKeywords],
    ) -> pd.DataFrame | None:
        """Every user's list, as a frame with the columns user, rank, item, score and fallback.

        Args:
            n: The length of each list.
            users: Only these users. In a frame, the columns beside `user` hold each one's own
                options, such as `exclude`, or their value of an attribute, such as `store`.
            to: A .csv, .csv.gz or .parquet file to stream the rows to, in place of the frame.
            sentences: Add the columns title and sentence, as for an e-mail. This is slower.
        """
        blocks = self.recommend_blocks(n, users=users, sentences=sentences, **options)
        if to is not None:
            write_table(blocks, to)
            return None
        import pandas as pd

        frames = [pd.DataFrame(block) for block in blocks]
        return pd.concat([f for f in frames if len(f)] or frames[:1], ignore_index=True)

    def recommend_blocks(
        self,
        n: int = 10,
        *,
        users: Iterable[Id] | pd.DataFrame | None = None,
        sentences: bool = False,
        **options: Unpack[RecommendKeywords],
    ) -> Iterator[Columns]:
        """The rows of `recommend_all`, a block at a time, as columns."""
        reasons = SENTENCE_REASONS if sentences else 0
        request = self._request(n, reasons, options, RecommendOptions)
        if not hasattr(users, "columns"):
            return self._recommend_blocks(None if users is None else as_ids(users), request)
        own = own_options(users, options)
        requests = [self._request(n, reasons, theirs, RecommendOptions) for theirs in own.values()]
        return self._each_with_own(list(own), requests, request)

    @takes(ListOptions)
    def similar_items(
        self, item: Id, n: int = 10, *, user: Id | None = None, **options: Unpack[ListKeywords]
    ) -> Results[ScoredItem]:
        """An item's links, strongest first; the cosine of its raters if the model has none.

        Args:
            item: The item that the others should be like.
            n: The length of the list.
            user: Leave out what this user already has.
        """
        return Results(self._similar("item", one_id(item), self._shown_to(user, n, options)))

    @takes(ListOptions)
    def bought_together(
        self,
        items: Id | Iterable[Id],
        n: int = 10,
        *,
        user: Id | None = None,
        **options: Unpack[ListKeywords],
    ) -> Results[BoughtTogether]:
        """The items that go with the given ones, by lift, each with the baskets that they share.

        Args:
            items: One item, or the items of a cart.
            n: The length of the list.
            user: Leave out what this user already has.
        """
        return Results(self._together(as_ids(items), self._shown_to(user, n, options)))

    @takes(ListOptions)
    def trending(
        self, n: int = 10, *, user: Id | None = None, **options: Unpack[ListKeywords]
    ) -> Results[ScoredItem]:
        """The items that were most popular lately, as of the last fit or update.

        Args:
            n: The length of the list.
            user: Leave out what this user already has.
        """
        return Results(self._trending(self._shown_to(user, n, options)))

    def similar_users(self, user: Id, n: int = 10) -> Results[ScoredUser]:
        """A user's `n` strongest links; the cosine of their ratings if the model has none."""
        return Results(self._similar("user", user, self._request(n, 0, {})))

    def item_graph(self, k: int = 20) -> networkx.DiGraph:
        """Each item with an edge to its `k` most similar. Nodes have a title, edges a weight."""
        import networkx

        graph, found = self.graph, networkx.DiGraph()
        barred = {*self.hidden, *self.ignored}
        items = [item for item in graph.items.at(graph.items.order) if item not in barred]
        found.add_nodes_from((item, {"title": graph.title(item) or str(item)}) for item in items)
        for item in items:
            similar = self.similar_items(item, count("k", k))
            found.add_weighted_edges_from((item, other.item, other.score) for other in similar)
        return found

    def user_graph(self, k: int = 20) -> networkx.DiGraph:
        """Each user with an edge to their `k` most similar. Edges have a weight."""
        import networkx

        users, found = self.graph.users, networkx.DiGraph()
        found.add_nodes_from((user, {"title": str(user)}) for user in users.at(users.order))
        for user in list(found):
            similar = self.similar_users(user, count("k", k))
            found.add_weighted_edges_from((user, other.user, other.score) for other in similar)
        return found

    def audience(self, item: Id, n: int = 10) -> Results[ScoredUser]:
        """The `n` users for whom an item scores highest, of those who do not have it."""
        return Results(self._audience(item, count("n", n)))

    def search_items(self, text: str, n: int = 10) -> Results[FoundItem]:
        """Find items by id, or by words of their title in any order, even with a typing mistake."""
        return Results(self._search("item", str(text).strip().lower(), count("n", n)))

    def search_users(self, text: str, n: int = 10) -> list[Id]:
        """The users with `text` in their id, in any case; by id."""
        return self._search("user", str(text).strip().lower(), count("n", n))

    def __dir__(self) -> list[str]:
        return [name for name in super().__dir__() if name[0] != "_" and name not in INTERNAL]

    def _shown_to(self, user: Id | None, n: int, options: Mapping[str, Any]) -> Request:
        """The request for a list that is the same for all, except for what its `user` has."""
        request = self._request(n, 0, options)
        if user is None and request.repeats == "only":
            raise InputError("repeats='only' needs a user")
        if user is None or request.repeats is True:
            return request
        owned = tuple(rated.item for rated in self.ratings_of(one_id(user)))
        if not request.repeats:
            return replace(request, exclude=request.exclude + owned)
        allowed = owned if request.among is None else self.known_items(request.among)
        return replace(request, among=tuple(set(owned).intersection(allowed)))
