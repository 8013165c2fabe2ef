"""The people whom a shape scores for, with their ratings as they are now."""

from dataclasses import dataclass

import numpy as np

from graphcf.graph import RatingGraph
from graphcf.model.explain.attribution import Step, user_node
from graphcf.model.request import Query
from graphcf.sparse import Rows
from graphcf.types import Id, Ints, Node

VISITOR = -1


@dataclass(slots=True)
class UserBatch:
    """Row r of `ratings` and of `weights` belongs to `users[r]`, who may be a VISITOR."""

    graph: RatingGraph
    users: Ints
    ratings: Rows
    weights: Rows

    @classmethod
    def known(cls, graph: RatingGraph, users: Ints) -> "UserBatch":
        indptr, stored = graph.rows.locate(users)
        ratings = Rows(indptr, graph.rows.indices[stored], graph.rows.data[stored])
        return cls(graph, users, ratings, ratings.with_data(graph.weights_at(stored)))

    @classmethod
    def of(cls, graph: RatingGraph, query: Query) -> "UserBatch":
        if query.history is None:
            return cls.known(graph, np.array([graph.users.index(query.user)]))
        items = graph.items.indices(query.history)
        order = np.argsort(items)
        ratings = Rows.single(items[order], np.array(list(query.history.values()))[order])
        weights = ratings.with_data(graph.feedback.weights(ratings.data))
        return cls(graph, np.array([VISITOR]), ratings, weights)

    def __len__(self) -> int:
        return len(self.users)

    @property
    def user(self) -> Id | None:
        """The first asker's id."""
        user = self.users.item(0)
        return None if user == VISITOR else self.graph.users.labels[user]

    @property
    def node(self) -> Node:
        return user_node(self.user)

    def step(self, place: int) -> Step:
        """The edge for one stored rating."""
        return Step("rated", self.weights.data.item(place), self.ratings.data.item(place))
