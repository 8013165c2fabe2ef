"""What a catalogue says of pairs of items: shared attributes and words, and close embeddings."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.sparse import csr_array

from graphcf.graph import RatingGraph
from graphcf.kernels.pairs import dense_dots, sparse_dots
from graphcf.methods.neighbours.attributes import (
    embeddings_of,
    nearest_by_attributes,
    nearest_by_embedding,
    vectors_of,
)
from graphcf.methods.solvers.pruning import pruned, quotas
from graphcf.model.shapes.attribute_vectors import AttributeVectors, name_of
from graphcf.sparse import Rows, transposed
from graphcf.types import Floats, Ints

NEAREST = 50  # candidate links from each item
INTO_COLD = 5  # and into each item that has next to no users
COLD = 3  # users
MOST_GROUPS = 8  # attributes whose worth is learned apart; the rarest share the last group


@dataclass(frozen=True, eq=False)
class Likeness:
    attributes: AttributeVectors
    groups: Ints  # the group of each of their labels
    grouped: list[str]  # the name of each group
    embeddings: dict[str, Floats]  # unit rows

    @classmethod
    def of(cls, graph: RatingGraph) -> "Likeness | None":
        """None if no two items have anything in common."""
        if not graph.item_attributes:
            return None
        attributes = vectors_of(graph, "item")
        embeddings = embeddings_of(graph)
        if not (attributes.labels or embeddings):
            return None
        names, uses = list(map(name_of, attributes.labels)), Counter[str]()
        for name, count in zip(names, np.bincount(attributes.vectors.indices), strict=True):
            uses[name] += count
        places = {name: at for at, (name, _) in enumerate(uses.most_common(MOST_GROUPS))}
        groups = np.array([places.get(name, MOST_GROUPS - 1) for name in names], np.intp)
        return cls(attributes, groups, list(places), embeddings)

    @property
    def names(self) -> list[str]:
        """The names of the columns of `cosines`."""
        return [*self.grouped, *self.embeddings]

    def candidates(self, users: Ints) -> list[csr_array]:
        """The pairs that are most alike, given each item's number of users."""
        everything, limits = np.ones(len(users), bool), quotas(NEAREST, users)
        found = [pruned(cosines, limits) for cosines in self._nearest_by_embeddings]
        if self.grouped:
            nearest = partial(nearest_by_attributes, users.astype(np.float64), self.attributes)
            found.append(pruned(nearest(NEAREST, everything, users > 0), limits))
            found.append(transposed(nearest(INTO_COLD, users < COLD, everything)))
        return found

    def cosines(self, links: Rows, sources: Ints) -> Floats:
        """For each link, each group's part in the cosine of its items, and each embedding's."""
        shared = np.zeros((len(links.indices), len(self.grouped)), np.float32)
        dense = np.zeros(len(self.groups))
        sparse_dots(Rows.of(self.attributes.vectors), self.groups, links, sources, dense, shared)
        dots = np.zeros((len(self.embeddings), len(links.indices)), np.float32)
        for vectors, found in zip(self.embeddings.values(), dots, strict=True):
            dense_dots(vectors, links, sources, found)
        return np.hstack([shared, np.maximum(dots.T, 0)])

    @cached_property
    def _nearest_by_embeddings(self) -> list[csr_array]:
        return [
            nearest_by_embedding(vectors, NEAREST, np.ones(len(vectors), bool))
            for vectors in self.embeddings.values()
        ]
