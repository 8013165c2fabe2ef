"""How alike two users, or two items, are. Each measure is a set of vectors and a divisor."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from graphcf.graph import RatingGraph
from graphcf.model.shapes.normaliser import Normalisation, Normaliser
from graphcf.sparse import column_counts, divided, map_data, transposed, with_data
from graphcf.types import Floats, Side, Task

Correlated = Literal["pearson", "adjusted-cosine", "residual-cosine"]
Overlapping = Literal["cosine", "jaccard", "asymmetric-cosine", "bm25", "confidence", "lift"]

BM25_SATURATION, BM25_LENGTH = 1.2, 0.75  # the usual k₁ and b


@dataclass(frozen=True)
class Comparison:
    """What is compared: the nodes of one side, each a vector over the nodes of the other."""

    graph: RatingGraph
    side: Side
    task: Task
    inverse_frequency: bool
    asymmetry: float

    def oriented(self, matrix: csr_array) -> csr_array:
        return matrix if self.side == "user" else transposed(matrix)

    @cached_property
    def values(self) -> csr_array:
        """Raw ratings for predicting, and their weights for ranking."""
        return self.oriented(self._by_user)

    @property
    def _by_user(self) -> csr_array:
        return self.graph.matrix if self.task == "rating" else self.graph.evidence

    def turned(self, vectors: csr_array) -> csr_array:
        """Their transpose. That of the items' `values` is there already."""
        is_known = self.side == "item" and vectors is self.__dict__.get("values")
        return self._by_user if is_known else transposed(vectors)

    def sets(self) -> csr_array:
        return map_data(self.values, lambda *_: 1)

    def centred(self, normalisation: Normalisation) -> csr_array:
        deviations = Normaliser.fit(self.graph, normalisation).deviations(self.graph.rows)
        return self.oriented(with_data(self.graph.matrix, deviations))

    def importance(self) -> Floats:
        """Of each feature: 1, or log(nodes / nodes that have it)."""
        if not self.inverse_frequency:
            return np.ones(self.graph.matrix.shape[self.side == "user"])
        ratings = self.oriented(self.graph.matrix)
        owners = column_counts(ratings)
        return np.log(np.count_nonzero(np.diff(ratings.indptr)) / np.maximum(owners, 1))

    def squares(self, vectors: csr_array) -> Floats:
        return map_data(vectors, lambda _, block: block.data**2) @ self.importance()


class Measure(NamedTuple):
    """similarity(node, peer) = dot / (own[node] × other[peer]), or dot / the size of the union."""

    vectors: csr_array
    own: Floats
    other: Floats
    union: bool = False


def _cosine(on: Comparison, vectors: csr_array) -> Measure:
    norms = np.sqrt(on.squares(vectors))
    return Measure(vectors, norms, norms)


def _pearson(on: Comparison) -> Measure:
    return _cosine(on, on.centred("user-mean" if on.side == "user" else "item-mean"))


def _adjusted_cosine(on: Comparison) -> Measure:
    return _cosine(on, on.centred("item-mean" if on.side == "user" else "user-mean"))


def _asymmetric_cosine(on: Comparison) -> Measure:
    vectors = on.values
    squares = on.squares(vectors)
    return Measure(vectors, squares ** (1 - on.asymmetry), squares**on.asymmetry)


def _jaccard(on: Comparison) -> Measure:
    sets = on.sets()
    sizes = on.squares(sets)
    return Measure(sets, sizes, sizes, union=True)


def _confidence(on: Comparison) -> Measure:
    """Of the rule peer → node: the share of the peer's features that the node has too."""
    sets = on.sets()
    return Measure(sets, np.ones(sets.shape[0]), on.squares(sets))


def _lift(on: Comparison) -> Measure:
    sets = on.sets()
    sizes, everyone = on.squares(sets), on.importance()[np.unique(sets.indices)].sum()
    return Measure(sets, divided(sizes, everyone), sizes)


def _bm25(on: Comparison) -> Measure:
    vectors = on.values
    lengths, entries = vectors.sum(axis=1), np.diff(vectors.indptr)
    nodes, owners = np.count_nonzero(entries), np.bincount(vectors.indices)
    rarity = np.log1p((nodes - owners + 0.5) / (owners + 0.5))
    stretch = 1 - BM25_LENGTH + BM25_LENGTH * divided(lengths * nodes, lengths.sum())
    saturated = divided(vectors.data, vectors.data + BM25_SATURATION * np.repeat(stretch, entries))
    weights = (BM25_SATURATION + 1) * saturated * rarity[vectors.indices]
    ones = np.ones(len(lengths))
    return Measure(with_data(vectors, weights), ones, ones)


MEASURES: dict[str, Callable[[Comparison], Measure]] = {
    "pearson": _pearson,
    "adjusted-cosine": _adjusted_cosine,
    "residual-cosine": lambda on: _cosine(on, on.centred("baseline")),
    "cosine": lambda on: _cosine(on, on.values),
    "asymmetric-cosine": _asymmetric_cosine,
    "jaccard": _jaccard,
    "confidence": _confidence,
    "lift": _lift,
    "bm25": _bm25,
}
