"""Families of near-duplicates, such as one bag in ten patterns or the films of a series.

Items are a family if their titles begin with the same two words, or if much the same
users have chosen them.
"""

from collections import defaultdict
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, diags_array

from graphcf.graph import RatingGraph
from graphcf.model.ranking import NO_FILL, NO_GAINS, Product, rank
from graphcf.sparse import Rows, from_lengths, transposed, with_data
from graphcf.types import Ints
from graphcf.words import ARTICLES, words

MOST_RATINGS = 500_000  # a sample of the users with so many is enough, and bounds the work
NEIGHBOURS = 12
SMOOTHING = 5  # added to each item's users, so that two rare items are not twins by chance
TWINS_FROM = 0.6  # the correlation of two items' users


class Families:
    """Found when they are first needed, since few requests ask for variety."""

    def __init__(self, graph: RatingGraph, fitted: int) -> None:
        self._graph, self._fitted = graph, fitted

    @cached_property
    def labels(self) -> Ints:
        """For each item that was fitted, the index of the item that stands for its family."""
        graph = self._graph
        labels = np.full(len(graph.items), -1)
        for members in _by_title(graph):
            labels[members] = members[0]
        for item, twin in _twins(graph):
            if labels[item] < 0 and labels[twin] < 0:
                labels[item] = labels[twin] = item
            elif labels[twin] < 0:
                labels[twin] = labels[item]
        return np.where(labels < 0, np.arange(len(labels)), labels)[: self._fitted]


def _by_title(graph: RatingGraph) -> list[list[int]]:
    """The groups of items whose titles have the same first two words."""
    groups = defaultdict(list)
    for index, item in enumerate(graph.items):
        named = [word for word in words(graph.title(item) or "") if word not in ARTICLES]
        if len(named) > 1:
            groups[tuple(named[:2])].append(index)
    return [members for members in groups.values() if len(members) > 1]


def _twins(graph: RatingGraph) -> list[tuple[int, int]]:
    """The pairs of items with much the same users, closest first."""
    step = -(-graph.evidence.nnz // MOST_RATINGS) or 1
    sample = graph.evidence[::step]
    ones: csr_array = with_data(sample, np.ones(sample.nnz))
    users, size = ones.shape
    counts = ones.sum(axis=0)
    norms = np.sqrt(counts + SMOOTHING)
    unit = ones @ diags_array(1 / norms)
    themselves = from_lengths(np.ones(size, np.intp), np.arange(size), np.ones(size))
    cosines = Product(Rows.of(transposed(unit)), Rows.of(unit))
    nearest = rank(cosines, themselves, NO_GAINS, graph.items, NO_FILL, NEIGHBOURS)
    items, places, others = nearest.entries()
    shared = nearest.scores[items, places] * norms[items] * norms[others]
    spreads = np.sqrt(counts * (1 - counts / users) + SMOOTHING)
    by_chance = counts[items] * counts[others] / users
    correlations = (shared - by_chance) / (spreads[items] * spreads[others])
    order = np.argsort(-correlations, kind="stable")[: np.count_nonzero(correlations >= TWINS_FROM)]
    return list(zip(items[order].tolist(), others[order].tolist(), strict=True))
