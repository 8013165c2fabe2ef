"""The bipartite graph of users and items."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import csr_array

from graphcf.events.changes import Change, Rate, Unrate
from graphcf.events.contexts import checked_context
from graphcf.files.permissions import permissions_of
from graphcf.graph import edits
from graphcf.graph.constructors import GraphConstructors
from graphcf.graph.event_frames import frame_of
from graphcf.graph.imports import joined_attributes
from graphcf.graph.overlay import Overlay
from graphcf.graph.partitions import partitions
from graphcf.graph.rules import Rules
from graphcf.graph.timeline import Timeline, timeline_of
from graphcf.graph.validation import accept
from graphcf.read import read_catalogue, read_friends
from graphcf.types import Bools, Id

if TYPE_CHECKING:
    import networkx
    import pandas as pd

    from graphcf.graph.networkx_view import Layer


@dataclass(frozen=True, eq=False, repr=False)
class RatingGraph(GraphConstructors):
    """Users, items and the ratings between them. It never changes: an edit gives a new graph.

    >>> graph = RatingGraph.from_edges([("ada", "Dune", 5), ("ada", "Up", 2), ("bo", "Up", 4)])
    >>> graph
    <RatingGraph: 2 users, 2 items, 3 ratings, interval 1 to 5>
    >>> graph.ratings_of("ada")
    {'Dune': 5.0, 'Up': 2.0}
    """

    @property
    def rated(self) -> RatingGraph:
        """This graph without the edges that have only events, where others have ratings."""
        return self._rated if self.types and self.scale else self

    @cached_property
    def _rated(self) -> RatingGraph:
        assert self.types is not None
        graph = self.subgraph(np.isnan(self.types.strengths))
        return replace(graph, edges=replace(graph.edges, types=None))

    @property
    def events(self) -> pd.DataFrame:
        """Every event as a frame: user, item and each other column that some event has.

        Times are seconds since 1970. A guest has no user. A count that was set, and a removal,
        are events of the types "set" and "unrate". Live events that an import has superseded are
        left out.
        """
        return frame_of(self)

    def timeline(self) -> Timeline:
        """The events that count, by user and in the order of time."""
        return timeline_of(self)

    def partitions(self, size: int | None = None) -> Iterator[tuple[int, RatingGraph]]:
        """Yield graphs of consecutive users, each with the index of its first user here.

        Each has all the items, and about `size` events: by default as many as the memory allows.
        A small graph is its own only partition.
        """
        return partitions(self, size)

    @cached_property
    def baskets(self) -> csr_array | None:
        """Baskets × items, guests' too, with a one for each item that a basket holds."""
        return self.basket_index.matrix(len(self.items)) if len(self.basket_index) else None

    def ratings_of(self, user: Id) -> dict[Id, float]:
        """The value of each of a user's edges, by item."""
        span = self.rows.span(self.users.index(user))
        items = self.items.at(self.rows.indices[span])
        return dict(zip(items, self.rows.data[span].tolist(), strict=True))

    def info(self) -> dict[str, Any]:
        """The numbers of users, items and edges, and the kind and scale of the feedback."""
        scale = self.feedback.words or self.scale
        sizes = {"users": len(self.users), "items": len(self.items), "ratings": len(self.rows.data)}
        return {**sizes, "kind": self.kind, "scale": list(scale) if scale else None}

    def to_frame(self) -> pd.DataFrame:
        """One row for each edge: user, item, rating and any time. See also `events`."""
        import pandas as pd

        users, items = self.users.at(self.rows.owners()), self.items.at(self.rows.indices)
        frame = pd.DataFrame({"user": users, "item": items, "rating": self.rows.data})
        return frame if self.times is None else frame.assign(time=self.times)

    @property
    def nx(self) -> networkx.Graph:
        """This graph as a read-only NetworkX graph with nodes ("user", id) and ("item", id)."""
        return self.view([], directed=False)

    def view(self, layers: Sequence[Layer], directed: bool) -> networkx.Graph:
        """The ratings and any further `layers` of edges, as a read-only NetworkX graph."""
        from graphcf.graph.networkx_view import networkx_view

        attributes = {"user": self.user_attributes, "item": self.item_attributes}
        return networkx_view([self.layer(), *layers], attributes, directed, self.feedback)

    def layer(self) -> Layer:
        from graphcf.graph.networkx_view import Layer

        def describe(place: int) -> dict[str, Any]:
            data = {"rating": self.rows.data.item(place), "weight": self.weights.data.item(place)}
            time = math.nan if self.times is None else self.times.item(place)
            return data if math.isnan(time) else {**data, "time": time}

        return Layer.of(self.users, self.items, self.matrix, describe)

    def with_items(self, source: Any = None, **options: Any) -> RatingGraph:
        """This graph with the items' titles and attributes. New items join it.

        Args:
            source: A file, a database's URL, a frame or a dict of dicts. `sql=` may query it.
            **options: `id=` and `title=` name columns, and the rest say how a file is laid out.
        """
        catalogue, notes = read_catalogue(source, "item", list(self.items), **options)
        attributes = joined_attributes(self.catalogue, self.items, catalogue)
        titled = any("title" in given for given in catalogue.values())
        graph = replace(self.with_nodes(items=attributes), notes=self.notes + notes)
        return replace(graph, catalogue=attributes, titles_given=self.titles_given or titled)

    def with_users(self, source: Any = None, **options: Any) -> RatingGraph:
        """This graph with the users' attributes. New users join it.

        Args:
            source: A file, a database's URL, a frame or a dict of dicts. `sql=` may query it.
            **options: `id=` names the column of ids, and the rest say how a file is laid out.
        """
        catalogue, notes = read_catalogue(source, "user", list(self.users), **options)
        attributes = joined_attributes(self.user_attributes, self.users, catalogue)
        graph = self.with_nodes(users=attributes)
        graph = replace(graph, user_attributes=attributes, notes=self.notes + notes)
        return graph._with_personal_data(source)

    def with_friends(self, source: Any) -> RatingGraph:
        """This graph with edges from users to those they trust.

        Args:
            source: Rows of (user, friend) or (user, friend, strength) in a file, a frame or a
                list, or a NetworkX graph.
        """
        friends = {user: dict(theirs) for user, theirs in self.friends.items()}
        edges, notes = read_friends(source)
        for *ends, strength in edges:
            user, friend = (self.users.canonical(end) for end in ends)
            friends.setdefault(user, {})[friend] = strength
        graph = replace(self, friends=friends, notes=self.notes + notes)
        return graph.with_nodes(users=graph.befriended)._with_personal_data(source)

    def _with_personal_data(self, source: Any) -> RatingGraph:
        """What was read is no more open than its source, and brings back no forgotten user."""
        graph = replace(self, permissions=self.permissions & permissions_of(source))
        if not self.rules.tombstones and not self.rules.merges:
            return graph
        return Overlay.over(replace(graph, rules=Rules())).with_rules(self.rules).graph

    def with_rating(
        self,
        user: Id,
        item: Id,
        rating: float | str | None = None,
        context: Mapping[str, Any] | None = None,
    ) -> RatingGraph:
        """This graph with one pair's value set. The user and the item may be new."""
        return self.with_changes([Rate(user, item, self.feedback.checked(rating), context or {})])

    def without_rating(self, user: Id, item: Id) -> RatingGraph:
        return self.with_changes([Unrate(user, item)])

    def with_changes(self, changes: Iterable[Change]) -> RatingGraph:
        """This graph after the changes, in their order. If one is wrong, none is made."""
        return accept(Overlay.over(self), changes).overlay.graph

    def with_events(self, keep: Bools) -> RatingGraph:
        """The same nodes, with the edges that only these rows of `log` give."""
        return edits.with_events(self, keep)

    def subgraph(self, keep: Bools) -> RatingGraph:
        """The same nodes, with only the stored ratings where `keep` is true."""
        return edits.with_only(self, keep)

    def in_context(self, context: Mapping[str, Any] | None) -> RatingGraph:
        """The same nodes, without the ratings that were given in another context."""
        named = checked_context(context, self.contexts.names if self.contexts else ())
        return edits.in_context(self, named) if named else self

    def in_id_order(self) -> RatingGraph:
        """The same graph, indexed as a fresh read would be, whatever was added since."""
        if all((np.diff(ids.order) > 0).all() for ids in (self.users, self.items)):
            return self
        return edits.reindexed(self, self.users.order, self.items.order)

    def __repr__(self) -> str:
        scale = " {:g} to {:g}".format(*self.scale) if self.scale else ""
        return (
            f"<RatingGraph: {len(self.users):,} users, {len(self.items):,} items, "
            f"{self.matrix.nnz:,} ratings, {self.kind}{scale}>"
        )
