"""The people whom a shape scores for, with their ratings as they are now."""

from dataclasses import dataclass

import numpy as np

from graphcf.graph import RatingGraph
from graphcf.model.reasons import Step, user_node
from graphcf.model.request import Subject
from graphcf.sparse import Rows
from graphcf.types import Id, Ints, Node

VISITOR = -1


@dataclass(slots=True)
class Askers:
    """Row r of `ratings` and of `weights` belongs to `users[r]`, who may be a VISITOR."""

    graph: RatingGraph
    users: Ints
    ratings: Rows
    weights: Rows

    @classmethod
    def known(cls, graph: RatingGraph, users: Ints) -> "Askers":
        indptr, stored = graph.rows.locate(users)
        ratings = Rows(indptr, graph.rows.indices[stored], graph.rows.data[stored])
        return cls(graph, users, ratings, ratings.with_data(graph.weights_at(stored)))

    @classmethod
    def of(cls, graph: RatingGraph, subject: Subject) -> "Askers":
        if subject.history is None:
            return cls.known(graph, np.array([graph.users.index(subject.user)]))
        items = graph.items.indices(subject.history)
        order = np.argsort(items)
        ratings = Rows.single(items[order], np.array(list(subject.history.values()))[order])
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
