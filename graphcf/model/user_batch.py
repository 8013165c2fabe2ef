"""The people whom a shape scores for, with their edges as they are now."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphcf.events.types import RATING
from graphcf.graph import Feedback, RatingGraph
from graphcf.model.explain.attribution import Recency, Step, recency_of, user_node
from graphcf.model.places import Places
from graphcf.model.request import Query
from graphcf.sparse import Rows, from_lengths
from graphcf.types import Bools, Floats, Id, Ints, Node

VISITOR = -1
UNDATED = -(2.0**52)  # before any time
REQUESTED = 2.0**52  # after any time: when the items that a request names count from


@dataclass
class UserBatch:
    """Row r of `ratings` and of `weights` belongs to `users[r]`, who may be a VISITOR.

    The properties have one value for each stored entry of those rows.
    """

    graph: RatingGraph
    users: Ints
    ratings: Rows
    weights: Rows

    @staticmethod
    def known(graph: RatingGraph, users: Ints) -> "_Known":
        indptr, edges = graph.rows.locate(users)
        ratings = Rows(indptr, graph.rows.indices[edges], graph.rows.data[edges])
        weights = ratings.with_data(graph.weights_at(edges))
        edges = np.arange(edges.start, edges.stop) if isinstance(edges, slice) else edges
        return _Known(graph, users, ratings, weights, edges)

    @staticmethod
    def of(graph: RatingGraph, query: Query, without: Sequence[Id] = ()) -> "UserBatch":
        user = VISITOR if query.user is None else graph.users.index(query.user)
        own = UserBatch.known(graph, np.array([user]))
        if without:
            kept = ~np.isin(own.ratings.indices, graph.items.indices(without))
            ratings = Rows.single(own.ratings.indices[kept], own.ratings.data[kept])
            weights = ratings.with_data(own.weights.data[kept])
            own = _Known(graph, own.users, ratings, weights, own.edges[kept])
        return own if query.history is None else _WithHistory.added_to(own, query)

    def __len__(self) -> int:
        return len(self.users)

    @property
    def user(self) -> Id | None:
        """The first user's id."""
        user = self.users.item(0)
        return None if user == VISITOR else self.graph.users.labels[user]

    @property
    def node(self) -> Node:
        return user_node(self.user)

    @property
    def seen(self) -> Rows:
        """What the users have, which a list leaves out. An item that was only viewed is not."""
        if self.has.all():
            return self.ratings
        lengths = np.bincount(self.ratings.owners()[self.has], minlength=len(self))
        return from_lengths(lengths, self.ratings.indices[self.has], self.ratings.data[self.has])

    @cached_property
    def has(self) -> Bools:
        return np.ones(len(self.ratings.data), bool)

    @cached_property
    def times(self) -> Floats:
        """When the user last had to do with the item."""
        return np.full(len(self.ratings.data), UNDATED)

    @cached_property
    def occasions(self) -> Ints:
        """At how many different times."""
        return np.ones(len(self.ratings.data), np.intp)

    @cached_property
    def places(self) -> Places:
        return Places.of(self.weights, self.times)

    def recency(self, place: int) -> Recency | None:
        """How to speak of an entry of the user's latest moment."""
        time = self.times.item(place)
        return recency_of(time > UNDATED, time if time < REQUESTED else None)

    def step(self, place: int) -> Step:
        """The edge for one stored entry."""
        return self.steps(np.array([place]), self.weights.data[[place]])[0]

    def steps(self, places: Ints, weights: Floats) -> list[Step]:
        """The edges for some of the stored entries, with the weights that paths give them."""
        ratings, occasions = self.ratings.data[places].tolist(), self.occasions[places].tolist()
        found = zip(weights.tolist(), ratings, self.verbs(places), occasions, strict=True)
        return [
            Step("rated", weight, rating, verb=verb, times=times if times > 1 else None)
            for weight, rating, verb, times in found
        ]

    def verbs(self, places: Ints) -> list[str | None]:
        """What the user did, or None where the rating says it."""
        return [None] * len(places)


def verb_of_history(query: Query, feedback: Feedback) -> str | None:
    """What was done with the items that a request names."""
    if query.ordered and not (query.rated and feedback.scale):
        return "viewed"
    return None if query.user is None or feedback.scale else "added to the cart"


@dataclass
class _Known(UserBatch):
    edges: Ints  # where the graph stores the entries

    @cached_property
    def has(self) -> Bools:
        return self.graph.has_at(self.edges)

    @cached_property
    def times(self) -> Floats:
        if self.graph.times is None:
            return super().times
        return np.fmax(self.graph.times[self.edges], UNDATED)

    @cached_property
    def occasions(self) -> Ints:
        return self.graph.occasions_at(self.edges)

    def verbs(self, places: Ints) -> list[str | None]:
        types = self.graph.types_at(self.edges[places])
        return [None if kind == RATING else kind.verb for kind in types]


@dataclass
class _WithHistory(UserBatch):
    """One user, or a visitor, and items that take the place of their edges to the same items."""

    own: UserBatch
    origins: Ints  # each entry's place among the history's items, followed by `own`'s entries
    moments: Floats  # of the history's items
    verb: str | None

    @classmethod
    def added_to(cls, own: UserBatch, query: Query) -> "_WithHistory":
        graph, history = own.graph, query.history or {}
        named, values = graph.items.indices(history), np.array(list(history.values()), float)
        weights = graph.feedback.weights(values)
        if graph.ignored:
            weights[np.isin(named, graph.indices_of(graph.ignored))] = 0
        if query.ordered:
            moments = np.arange(REQUESTED, REQUESTED + len(named), dtype=np.float64)
        else:
            moments = np.full(len(named), UNDATED if query.user is None else REQUESTED)
        items, origins = np.unique(np.append(named, own.ratings.indices), return_index=True)
        return cls(
            graph=graph,
            users=own.users,
            ratings=Rows.single(items, np.append(values, own.ratings.data)[origins]),
            weights=Rows.single(items, np.append(weights, own.weights.data)[origins]),
            own=own,
            origins=origins,
            moments=moments,
            verb=verb_of_history(query, graph.feedback),
        )

    @cached_property
    def has(self) -> Bools:
        return np.append(np.ones(len(self.moments), bool), self.own.has)[self.origins]

    @cached_property
    def times(self) -> Floats:
        return np.append(self.moments, self.own.times)[self.origins]

    @cached_property
    def occasions(self) -> Ints:
        return np.append(np.ones(len(self.moments), np.intp), self.own.occasions)[self.origins]

    def verbs(self, places: Ints) -> list[str | None]:
        own = self.origins[places] - len(self.moments)
        verbs = iter(self.own.verbs(own[own >= 0]))
        return [next(verbs) if place >= 0 else self.verb for place in own.tolist()]
