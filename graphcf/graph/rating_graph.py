"""The bipartite graph of users and items."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

from graphcf import io
from graphcf.errors import InputError
from graphcf.graph import applying, building, edits
from graphcf.graph.changes import Change, Rate, Unrate
from graphcf.graph.contexts import checked_context
from graphcf.graph.core import GraphCore
from graphcf.graph.feedback import Feedback, Kind, Scale
from graphcf.graph.ids import Ids
from graphcf.graph.inference import feedback_of, reading_notes, words_of
from graphcf.graph.timeline import Timeline, baskets_of, frame_of, timeline_of
from graphcf.io.records import Records
from graphcf.types import Attributes, Bools, Id, Ints

if TYPE_CHECKING:
    import networkx
    import pandas as pd

    from graphcf.graph.view import Layer


@dataclass(frozen=True, eq=False, repr=False)
class RatingGraph(GraphCore):
    """Users, items and the ratings between them. It never changes: an edit gives a new graph.

    >>> graph = RatingGraph.from_edges([("ada", "Dune", 5), ("ada", "Up", 2), ("bo", "Up", 4)])
    >>> graph
    <RatingGraph: 2 users, 2 items, 3 ratings, interval 1 to 5>
    >>> graph.ratings_of("ada")
    {'Dune': 5.0, 'Up': 2.0}
    """

    @classmethod
    def read(
        cls,
        path: str | PathLike[str],
        *,
        kind: Kind | None = None,
        scale: Scale | None = None,
        worth: Mapping[str, float] | None = None,
        **options: Unpack[io.ReadOptions],
    ) -> RatingGraph:
        """Read a file of ratings or events.

        Args:
            path: The file.
            kind: The kind of feedback, if the values do not tell it.
            scale: The lowest and the highest rating, or the ordered words of the scale.
            worth: What each type of event counts as, such as `{"view": 1, "purchase": 5}`.
            **options: `user=`, `item=`, `rating=`, `amount=`, `event=`, `time=`, `basket=`,
                `id=` and `context=` name columns. `graphcf.io.ReadOptions` has the rest.
        """
        given = _given(**options)
        options["words"] = words_of(scale)
        graph = cls.from_records(io.read_ratings(path, **options), kind, scale, worth=worth)
        return replace(graph, reading=graph.reading | given)

    @classmethod
    def from_frame(
        cls,
        frame: Any,
        *,
        kind: Kind | None = None,
        scale: Scale | None = None,
        worth: Mapping[str, float] | None = None,
        **options: Unpack[io.ReadOptions],
    ) -> RatingGraph:
        """From a pandas, Polars or Arrow table, with the options of `read`."""
        given = _given(**options)
        options["words"] = words_of(scale)
        graph = cls.from_records(io.frame_records(frame, **options), kind, scale, worth=worth)
        return replace(graph, reading=graph.reading | given)

    @classmethod
    def from_edges(
        cls, edges: Iterable[Sequence[Any]], *, kind: Kind | None = None, scale: Scale | None = None
    ) -> RatingGraph:
        """From (user, item), (user, item, rating) or (user, item, rating, time) tuples."""
        return cls.from_records(io.edge_records(edges, words=words_of(scale)), kind, scale)

    @classmethod
    def from_sparse(
        cls,
        matrix: Any,
        users: Sequence[Id] | None = None,
        items: Sequence[Id] | None = None,
        *,
        kind: Kind | None = None,
        scale: Scale | None = None,
    ) -> RatingGraph:
        """From a users × items matrix. Every stored entry is a rating, a zero too."""
        return cls.from_records(io.sparse_records(matrix, users, items), kind, scale)

    @classmethod
    def from_networkx(
        cls, graph: Any, *, kind: Kind | None = None, scale: Scale | None = None, **options: Any
    ) -> RatingGraph:
        """From a bipartite graph. `rating=` and `time=` name edge attributes, `users=` a side."""
        from graphcf.graph.view import feedback_of_view

        records = io.networkx_records(graph, words=words_of(scale), **options)
        if kind is None and scale is None and (known := feedback_of_view(graph)):
            return cls.from_records(records, feedback=known)
        return cls.from_records(records, kind, scale)

    @classmethod
    def from_records(
        cls,
        records: Records,
        kind: Kind | None = None,
        scale: Scale | None = None,
        *,
        feedback: Feedback | None = None,
        worth: Mapping[str, float] | None = None,
    ) -> RatingGraph:
        if not len(records.users.codes):
            raise InputError(" ".join(["There are no ratings in the input.", *records.notes]))
        if kind == "unary":  # each row is one event, whatever number it holds
            records = replace(records, values=None)
        feedback = building.with_types(
            feedback or feedback_of(records, kind, scale), records, worth
        )
        users, items = Ids("user", records.users.labels), Ids("item", records.items.labels)
        nodes = cls(
            users,
            items,
            csr_array((len(users), len(items))),
            feedback,
            item_attributes=records.item_attributes,
            user_attributes=records.user_attributes,
            notes=reading_notes(records, feedback),
            friends=records.friends,
            calendar=records.calendar,
            reading=_given(kind=kind, scale=scale, worth=worth),
        )
        return building.with_records(nodes, records)

    @classmethod
    def of(cls, source: Any, **options: Any) -> RatingGraph:
        """A graph from any of the forms above, with that form's options. A graph stays as it is."""
        if isinstance(source, cls):
            return source
        if isinstance(source, str | PathLike):
            return cls.read(source, **options)
        if issparse(source) or (isinstance(source, np.ndarray) and _is_matrix(source)):
            return cls.from_sparse(source, **options)
        if hasattr(source, "columns") or hasattr(source, "iloc"):
            return cls.from_frame(source, **options)
        if hasattr(source, "adj"):
            return cls.from_networkx(source, **options)
        return cls.from_edges(source, **options)

    @property
    def rated(self) -> RatingGraph:
        """This graph without the edges that have only events, where others have ratings."""
        return self._rated if self.types and self.scale else self

    @cached_property
    def _rated(self) -> RatingGraph:
        assert self.types is not None
        return replace(self.subgraph(np.isnan(self.types.strengths)), types=None)

    @property
    def events(self) -> pd.DataFrame:
        """Every event as a frame: user, item and each other column that some event has.

        Times are seconds since 1970. A guest has no user. A count that was set, and a removal,
        are events of the types "set" and "unrate".
        """
        return frame_of(self)

    def timeline(self, users: Ints | None = None) -> Timeline:
        """The events that count, of all users or of these, in the order of time."""
        return timeline_of(self, np.arange(len(self.users)) if users is None else users)

    @cached_property
    def baskets(self) -> csr_array | None:
        """Baskets × items, guests' too, with a one for each item that a basket holds."""
        return baskets_of(self)

    def ratings_of(self, user: Id) -> dict[Id, float]:
        span = self.rows.span(self.users.index(user))
        items = self.items.at(self.rows.indices[span])
        return dict(zip(items, self.rows.data[span].tolist(), strict=True))

    def info(self) -> dict[str, Any]:
        scale = self.feedback.words or self.scale
        sizes = {"users": len(self.users), "items": len(self.items), "ratings": self.matrix.nnz}
        return {**sizes, "kind": self.kind, "scale": list(scale) if scale else None}

    def to_frame(self) -> pd.DataFrame:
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
        from graphcf.graph.view import networkx_view

        attributes = {"user": self.user_attributes, "item": self.item_attributes}
        return networkx_view([self.layer(), *layers], attributes, directed, self.feedback)

    def layer(self) -> Layer:
        from graphcf.graph.view import Layer

        def describe(place: int) -> dict[str, Any]:
            data = {"rating": self.rows.data.item(place), "weight": self.weights.data.item(place)}
            time = math.nan if self.times is None else self.times.item(place)
            return data if math.isnan(time) else {**data, "time": time}

        return Layer.of(self.users, self.items, self.matrix, describe)

    def with_items(self, source: Any, **options: Any) -> RatingGraph:
        """This graph with titles and attributes from a file, a frame or a dict of dicts."""
        catalogue, notes = io.read_catalogue(source, "item", self.items.labels, **options)
        attributes = _joined(self.item_attributes, self.items, catalogue)
        titled = any("title" in given for given in catalogue.values())
        graph = replace(self.with_nodes(items=attributes), notes=self.notes + notes)
        return replace(graph, item_attributes=attributes, titles_given=self.titles_given or titled)

    def with_users(self, source: Any, **options: Any) -> RatingGraph:
        """This graph with the users' attributes, from what `with_items` takes."""
        catalogue, notes = io.read_catalogue(source, "user", self.users.labels, **options)
        attributes = _joined(self.user_attributes, self.users, catalogue)
        graph = self.with_nodes(users=attributes)
        return replace(graph, user_attributes=attributes, notes=self.notes + notes)

    def with_friends(self, source: Any) -> RatingGraph:
        """This graph with edges from users to those they trust: (user, friend[, strength]).

        They come from a file, a frame, a list or a NetworkX graph.
        """
        friends = {user: dict(theirs) for user, theirs in self.friends.items()}
        edges, notes = io.read_friends(source)
        for *ends, strength in edges:
            user, friend = (self.users.spelled(end) for end in ends)
            friends.setdefault(user, {})[friend] = strength
        graph = replace(self, friends=friends, notes=self.notes + notes)
        return graph.with_nodes(users=graph.befriended)

    @property
    def befriended(self) -> set[Id]:
        """The users at either end of a friendship."""
        return {*self.friends}.union(*self.friends.values())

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
        return self.with_accepted(self.accepted(changes))

    def accepted(self, changes: Iterable[Change]) -> list[Change]:
        """The changes checked, in this graph's spelling, and without events that it has had."""
        return applying.accepted(self, changes)

    def with_accepted(self, changes: Sequence[Change]) -> RatingGraph:
        return applying.with_accepted(self, changes)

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


def _given(**options: Any) -> dict[str, Any]:
    """The options that were given, as plain data that a model file can hold."""
    given = {name: value for name, value in options.items() if value is not None}
    return dict(json.loads(json.dumps(given, default=_plain, skipkeys=True)))


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, np.generic):
        return value.item()
    return list(value) if isinstance(value, Iterable) else str(value)


def _is_matrix(array: NDArray[Any]) -> bool:
    """Whether an array is users × items, and not a row for each edge."""
    if array.dtype.kind not in "biuf":
        return False
    if array.ndim == 2 and 2 <= array.shape[1] <= 4 and (array[:, :2] % 1 == 0).all():
        raise InputError(
            "this array may be a matrix or a row for each rating; "
            "use RatingGraph.from_sparse or RatingGraph.from_edges"
        )
    return True


def _joined(known: Attributes, ids: Ids, catalogue: Attributes) -> Attributes:
    joined = dict(known)
    for key, attributes in catalogue.items():
        label = ids.spelled(key)
        joined[label] = {**joined.get(label, {}), **attributes}
    return joined
