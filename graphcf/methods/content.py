"""Items that are like yours in their attributes, and people who are like you in theirs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from pydantic import BeforeValidator
from scipy.sparse import csr_array

from graphcf.graph import RatingGraph
from graphcf.methods.base import Count, Method, NonNegative, listed, method
from graphcf.methods.neighbours.attributes import alike, required_vectors
from graphcf.methods.solvers.svd import scaled
from graphcf.model.shapes import ItemLinks, UserLinks
from graphcf.model.shapes.attribute_vectors import AttributeVectors
from graphcf.model.shapes.links import Links
from graphcf.model.shapes.normaliser import Normaliser
from graphcf.model.shapes.predictor import Predictor
from graphcf.sparse import divided
from graphcf.types import Bools, Side


@dataclass(frozen=True, kw_only=True, repr=False)
class ByAttributes(Method):
    """Links between nodes that are alike in their attributes.

    Args:
        attributes: The attributes to compare. By default all, but for ids, prices and counters.
        links: How many nearest nodes each node is linked to.
        k: How many neighbours vote on a prediction.
        damping: Added to their weights, which pulls a prediction towards the baseline.
        clip: Whether a prediction is kept within the scale.
    """

    attributes: Annotated[Sequence[str], BeforeValidator(listed)] | None = None
    links: Count = 100
    k: Count = 40
    damping: NonNegative = 1.0
    clip: bool = True

    def predictor(self, graph: RatingGraph) -> Predictor:
        return Predictor(Normaliser.fit(graph, "baseline"), self.k, "mean", self.damping)


@method("content")
class Content(ByAttributes):
    """you → item → attribute → item. A link is the cosine of two items' attributes.

    >>> graph = RatingGraph.from_edges([("ada", "Alien"), ("bo", "Up")])
    >>> scott = {"director": "Ridley Scott"}
    >>> model = Content().fit(graph.with_items({"Alien": scott, "Legend": scott}))
    >>> print(model.recommend("ada")[0])
    Legend: because you picked Alien, also directed by Ridley Scott
    """

    def build(self, graph: RatingGraph) -> ItemLinks:
        attribute_vectors = required_vectors(graph, "item", self.attributes)
        cosines = self.cosines(graph, attribute_vectors, np.ones(len(graph.items), bool))
        return ItemLinks(
            attributed("item", graph, cosines, attribute_vectors), self.predictor(graph)
        )

    def cosines(
        self, graph: RatingGraph, attribute_vectors: AttributeVectors, items: Bools
    ) -> csr_array:
        """Between each of `items` and its nearest, both ways."""
        weights, everything = graph.weights.sum(axis=0), np.ones(len(items), bool)
        found = alike(weights, attribute_vectors, self.links, items, everything)
        return found.maximum(found.T)


@method("demographic")
class Demographic(ByAttributes):
    """you → attribute → user → item. It needs no rating of yours.

    >>> graph = RatingGraph.from_edges([("bo", "Up"), ("cy", "Alien")])
    >>> people = {"ada": {"job": "pilot"}, "bo": {"job": "baker"}, "cy": {"job": "pilot"}}
    >>> print(Demographic().fit(graph.with_users(people)).recommend("ada")[0])
    Alien: because someone like you (job: pilot) picked it
    """

    links: Count = 300

    def build(self, graph: RatingGraph) -> UserLinks:
        attribute_vectors, predictor = (
            required_vectors(graph, "user", self.attributes),
            self.predictor(graph),
        )
        cosines = self.cosines(graph, attribute_vectors, np.ones(len(graph.users), bool))
        links = attributed("user", graph, cosines, attribute_vectors)
        return UserLinks(links, predictor, predictor.normaliser.users(graph.rows))

    def cosines(
        self, graph: RatingGraph, attribute_vectors: AttributeVectors, users: Bools
    ) -> csr_array:
        """From each of `users` to their nearest among those who have rated."""
        weights = graph.weights.sum(axis=1)
        return alike(weights, attribute_vectors, self.links, users, graph.rows.lengths > 0)


def attributed(
    side: Side, graph: RatingGraph, matrix: csr_array, attribute_vectors: AttributeVectors
) -> Links:
    links = Links.between(side, graph, matrix)
    return replace(
        links, attribute_vectors=attribute_vectors, attributed=np.ones(links.matrix.nnz, bool)
    )


def as_shares(matrix: csr_array) -> csr_array:
    """Each row scaled to add up to 1."""
    return scaled(matrix, divided(1, matrix.sum(axis=1)), np.ones(matrix.shape[1]))
