"""The bipartite graph of users and items."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

from graphcf import io
from graphcf.errors import InputError
from graphcf.graph import edits
from graphcf.graph.contexts import Contexts, checked_context
from graphcf.graph.feedback import Feedback, Kind, Scale
from graphcf.graph.ids import Ids, typed_id
from graphcf.graph.inference import infer_feedback, words_of
from graphcf.graph.merge import merge_rows
from graphcf.graph.time_decay import TimeDecay
from graphcf.io.records import Records
from graphcf.sparse import Rows, grown, transposed, with_data, without_zeros
from graphcf.types import Attributes, Bools, Floats, Friends, Id, Ints, Side

if TYPE_CHECKING:
    import networkx
    import pandas as pd

    from graphcf.graph.view import Layer


@dataclass(frozen=True, eq=False)
class RatingGraph:
    """Users, items and the ratings between them. It never changes: an edit gives a new graph.

    >>> graph = RatingGraph.from_edges([("ada", "Dune", 5), ("ada", "Up", 2), ("bo", "Up", 4)])
    >>> graph
    <RatingGraph: 2 users, 2 items, 3 ratings, interval 1 to 5>
    >>> graph.ratings_of("ada")
    {'Dune': 5.0, 'Up': 2.0}
    """

    users: Ids
    items: Ids
    matrix: csr_array  # users × items, columns sorted; a stored zero is a rating
    feedback: Feedback
    times: Floats | None = None  # of each stored rating, in seconds; NaN where unknown
    item_attributes: Attributes = field(default_factory=dict)
    user_attributes: Attributes = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # what was merged or left out on the way in
    friends: Friends = field(default_factory=dict)  # whom each user trusts, and how much
    contexts: Contexts | None = None
    time_decay: TimeDecay | None = None  # set by a fit with a half-life
    hidden: tuple[Id, ...] = ()  # items that no list may hold, by id

    @classmethod
    def read(
        cls,
        path: str | PathLike[str],
        *,
        kind: Kind | None = None,
        scale: Scale | None = None,
        **options: Unpack[io.ReadOptions],
    ) -> RatingGraph:
        """Read a file. `user=`, `item=`, `rating=`, `time=` and `context=` name columns."""
        options["words"] = words_of(scale)
        return cls.from_records(io.read_ratings(path, **options), kind, scale)

    @classmethod
    def from_frame(
        cls,
        frame: Any,
        *,
        kind: Kind | None = None,
        scale: Scale | None = None,
        **options: Unpack[io.ReadOptions],
    ) -> RatingGraph:
        """From a pandas, Polars or Arrow table, with the options of `read`."""
        options["words"] = words_of(scale)
        return cls.from_records(io.frame_records(frame, **options), kind, scale)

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
        records = io.networkx_records(graph, words=words_of(scale), **options)
        if kind is None and scale is None and (known := graph.graph.get("feedback")):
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
    ) -> RatingGraph:
        if not len(records.users.codes):
            raise InputError(" ".join(["There are no ratings in the input.", *records.notes]))
        if kind == "unary":  # each row is one event, whatever number it holds
            records = replace(records, values=None)
        feedback = feedback or infer_feedback(records.values, records.counted, kind, scale)
        matrix, times, contexts, notes = merge_rows(records, feedback)
        users, items = Ids("user", records.users.labels), Ids("item", records.items.labels)
        attributes = (records.item_attributes, records.user_attributes)
        said = (*records.notes, *notes)
        return cls(
            users, items, matrix, feedback, times, *attributes, said, records.friends, contexts
        )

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
    def kind(self) -> Kind:
        return self.feedback.kind

    @property
    def scale(self) -> tuple[float, float] | None:
        return self.feedback.scale

    @cached_property
    def rows(self) -> Rows:
        return Rows.of(self.matrix)

    @cached_property
    def by_item(self) -> csr_array:
        """The ratings as items × users."""
        return transposed(self.matrix)

    @cached_property
    def weights(self) -> csr_array:
        """Each rating's weight in a ranking, stored like `matrix`: a dislike is a stored zero."""
        return with_data(self.matrix, self.weights_at(slice(None)))

    def weights_at(self, places: Ints | slice) -> Floats:
        weights = self.feedback.weights(self.rows.data[places])
        if self.time_decay and self.times is not None:
            weights *= self.time_decay.factors(self.times[places])
        return weights

    @cached_property
    def evidence(self) -> csr_array:
        """`weights` without the edges that weigh nothing."""
        return without_zeros(self.weights)

    def ids(self, side: Side) -> Ids:
        return self.users if side == "user" else self.items

    def title(self, item: Id) -> str | None:
        title = self.item_attributes.get(item, {}).get("title")
        return None if title is None else str(title)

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
        view = networkx_view([self.layer(), *layers], attributes, directed)
        view.graph["feedback"] = self.feedback
        return view

    def layer(self) -> Layer:
        from graphcf.graph.view import Layer

        def describe(place: int) -> dict[str, Any]:
            data = {"rating": self.rows.data.item(place), "weight": self.weights.data.item(place)}
            time = math.nan if self.times is None else self.times.item(place)
            return data if math.isnan(time) else {**data, "time": time}

        return Layer.of(self.users, self.items, self.matrix, describe)

    def with_nodes(self, users: Iterable[Id] = (), items: Iterable[Id] = ()) -> RatingGraph:
        """This graph with the given users and items in it, rated or not."""
        all_users, all_items = self.users.including(users), self.items.including(items)
        if all_users is self.users and all_items is self.items:
            return self
        matrix = grown(self.matrix, len(all_users), len(all_items))
        return replace(self, users=all_users, items=all_items, matrix=matrix)

    def with_items(self, source: Any, **options: Any) -> RatingGraph:
        """This graph with titles and attributes from a file, a frame or a dict of dicts."""
        attributes = _joined(self.item_attributes, self.items, "item", source, options)
        return replace(self.with_nodes(items=attributes), item_attributes=attributes)

    def with_users(self, source: Any, **options: Any) -> RatingGraph:
        attributes = _joined(self.user_attributes, self.users, "user", source, options)
        return replace(self.with_nodes(users=attributes), user_attributes=attributes)

    def with_friends(self, source: Any) -> RatingGraph:
        """This graph with edges from users to those they trust: (user, friend[, strength]).

        They come from a file, a frame, a list or a NetworkX graph.
        """
        friends = {user: dict(theirs) for user, theirs in self.friends.items()}
        edges, notes = io.read_friends(source)
        for *ends, strength in edges:
            user, friend = (typed_id(end, self.users.integers) for end in ends)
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
        value, graph = self.feedback.checked(rating), self.with_nodes([user], [item])
        pair = graph.users.index(user), graph.items.index(item)
        return edits.with_value(graph, *pair, value, self._checked(context))

    def without_rating(self, user: Id, item: Id) -> RatingGraph:
        place = self.rows.find(self.users.index(user), self.items.index(item))
        return self if place is None else self.subgraph(np.arange(self.matrix.nnz) != place)

    def with_changes(self, changes: Sequence[edits.Change]) -> RatingGraph:
        """Many calls of `with_rating` and `without_rating`, for the cost of a few."""
        rated = [change for change in changes if change.rating is not None]
        for rating in dict.fromkeys(change.rating for change in rated):
            self.feedback.checked(rating)
        for change in rated:
            self._checked(change.context)
        graph = self.with_nodes([one.user for one in changes], [one.item for one in rated])
        changes = [change for change in changes if change.item in graph.items]
        return edits.with_changes(graph, changes) if changes else graph

    def subgraph(self, keep: Bools) -> RatingGraph:
        """The same nodes, with only the stored ratings where `keep` is true."""
        return edits.with_only(self, keep)

    def in_context(self, context: Mapping[str, Any] | None) -> RatingGraph:
        """The same nodes, without the ratings that were given in another context."""
        return edits.in_context(self, named) if (named := self._checked(context)) else self

    def in_id_order(self) -> RatingGraph:
        """The same graph, indexed as a fresh read would be, whatever was added since."""
        if all((np.diff(ids.order) > 0).all() for ids in (self.users, self.items)):
            return self
        return edits.reindexed(self, self.users.order, self.items.order)

    def _checked(self, context: Mapping[str, Any] | None) -> dict[str, str]:
        return checked_context(context, self.contexts.names if self.contexts else ())

    def __repr__(self) -> str:
        scale = " {:g} to {:g}".format(*self.scale) if self.scale else ""
        return (
            f"<RatingGraph: {len(self.users):,} users, {len(self.items):,} items, "
            f"{self.matrix.nnz:,} ratings, {self.kind}{scale}>"
        )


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


def _joined(
    known: Attributes, ids: Ids, side: Side, source: Any, options: dict[str, Any]
) -> Attributes:
    joined = dict(known)
    for key, attributes in io.read_attributes(source, side, **options).items():
        label = typed_id(key, ids.integers)
        joined[label] = {**joined.get(label, {}), **attributes}
    return joined
