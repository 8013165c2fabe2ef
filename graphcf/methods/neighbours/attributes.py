"""Nodes that are alike in their attributes. A rare attribute counts for more."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.sparse import csr_array, hstack

from graphcf.errors import InputError, suggest
from graphcf.graph import RatingGraph
from graphcf.methods.neighbours.features import Column, features, is_comparable, is_text
from graphcf.methods.solvers.svd import scaled
from graphcf.model.shapes.attribute_vectors import AttributeVectors
from graphcf.sparse import Rows, divided, transposed, with_data, without_zeros
from graphcf.types import Bools, Side

MOST_PEERS = 2000  # that one attribute leads to, the most rated: it bounds the work for each node
LEANING = 0.25  # among equally alike peers, those with more ratings have more to pass on
WORDS = 0.5  # the length of a node's vector of words, beside 1 for its other attributes


def vectors_of(
    graph: RatingGraph, side: Side, names: Sequence[str] | None = None
) -> AttributeVectors:
    """Unit vectors of log(nodes / nodes that have it), over the values that some nodes share."""
    columns, size = _columns(graph, side), len(graph.ids(side))
    if unknown := min(set(names or ()) - columns.keys(), default=None):
        raise InputError(f"no {side} has the attribute {unknown!r}{suggest(unknown, columns)}")
    names = names or [name for name in columns if is_comparable(name, columns[name], side)]
    texts = [name for name in names if is_text(name, columns[name], side)]
    others = [name for name in names if name not in texts]
    (labels, values), (word_labels, words) = (
        _weighted((one for name in part for one in features(name, columns[name], side)), size)
        for part in (others, texts)
    )
    vectors = _unit_rows(hstack([values, WORDS * words], format="csr"))
    return AttributeVectors(labels + word_labels, vectors)


def required_vectors(
    graph: RatingGraph, side: Side, names: Sequence[str] | None
) -> AttributeVectors:
    attribute_vectors = vectors_of(graph, side, names)
    if not attribute_vectors.labels:
        raise InputError(
            f"no two {side}s share an attribute; give them with with_{side}s (--{side}s)"
        )
    return attribute_vectors


def alike(
    graph: RatingGraph,
    side: Side,
    attribute_vectors: AttributeVectors,
    links: int,
    nodes: Bools,
    peers: Bools,
) -> csr_array:
    """Row a, for each of `nodes`, holds its cosine with the `links` nearest of `peers`."""
    from graphcf.kernels.similarity import Quotient
    from graphcf.methods.neighbours.nearest import nearest

    activity = 1 + graph.weights.sum(axis=1 if side == "user" else 0)
    every = np.ones(len(attribute_vectors.labels))
    seekers, found = (
        without_zeros(scaled(attribute_vectors.vectors, who, every)) for who in (nodes, peers)
    )
    members = Rows.of(transposed(found))
    order = np.lexsort((-activity[members.indices], members.owners()))
    members.data[order[np.arange(len(order)) - members.indptr[members.owners()] >= MOST_PEERS]] = 0
    leaning = Quotient(np.ones(len(activity)), activity**-LEANING)
    chosen = nearest(seekers, without_zeros(members.matrix(len(activity))), leaning, links)
    return with_data(
        chosen, attribute_vectors.terms(Rows.of(chosen).owners(), chosen.indices).sum(axis=1)
    )


def _columns(graph: RatingGraph, side: Side) -> dict[str, Column]:
    attributes = graph.item_attributes if side == "item" else graph.user_attributes
    columns: dict[str, Column] = {}
    for node, label in enumerate(graph.ids(side)):
        for name, value in attributes.get(label, {}).items():
            columns.setdefault(name, {})[node] = value
    return columns


def _weighted(held: Iterable[tuple[int, str]], size: int) -> tuple[list[str], csr_array]:
    """The features that several nodes have, and each node's unit vector over them."""
    owners: dict[str, set[int]] = defaultdict(set)
    for node, label in held:
        owners[label].add(node)
    labels = sorted(label for label, nodes in owners.items() if len(nodes) > 1)
    counts = np.array([len(owners[label]) for label in labels], np.intp)
    nodes = np.array([node for label in labels for node in owners[label]], np.intp)
    rarity = np.repeat(np.log((size + 1) / counts), counts)
    by_label = csr_array((rarity, nodes, np.append(0, counts.cumsum())), (len(labels), size))
    return labels, _unit_rows(transposed(by_label))


def _unit_rows(vectors: csr_array) -> csr_array:
    norms = np.sqrt(vectors.power(2).sum(axis=1))
    return scaled(vectors, divided(1, norms), np.ones(vectors.shape[1]))
