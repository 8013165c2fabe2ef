"""Nodes that are alike in their attributes. A rare attribute counts for more."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, hstack
from threadpoolctl import threadpool_limits

from graphcf.errors import InputError, suggest
from graphcf.graph import RatingGraph
from graphcf.methods.neighbours.features import (
    Column,
    as_embedding,
    features,
    is_comparable,
    is_text,
)
from graphcf.methods.solvers.svd import scaled
from graphcf.model.shapes.attribute_vectors import AttributeVectors
from graphcf.sparse import (
    Rows,
    divided,
    from_lengths,
    stacked,
    transposed,
    with_data,
    without_zeros,
)
from graphcf.types import Bools, Floats, Side, Singles

MOST_PEERS = 2000  # that one attribute leads to, the most rated: it bounds the work for each node
LEANING = 0.25  # among equally alike peers, those with more ratings have more to pass on


def vectors_of(
    graph: RatingGraph, side: Side, names: Sequence[str] | None = None
) -> AttributeVectors:
    """Vectors of log(nodes / nodes that have it), whose products are cosines.

    Words and the other attributes count for half each, however many there are of either.
    """
    columns, size = _columns(graph, side), len(graph.ids(side))
    if unknown := min(set(names or ()) - columns.keys(), default=None):
        raise InputError(f"no {side} has the attribute {unknown!r}{suggest(unknown, columns)}")
    names = names or [name for name in columns if is_comparable(name, columns[name], side)]
    texts = [name for name in names if is_text(name, columns[name], side)]
    others = [name for name in names if name not in texts]
    labels, values = _weighted(_owners(others, columns, side, fewest=2), size)
    # A word that no other title has still counts against two titles being alike.
    word_labels, words = _weighted(_owners(texts, columns, side, fewest=1), size)
    vectors = _unit_rows(hstack([values, words], format="csr"))
    labels += word_labels
    shared = np.flatnonzero(np.bincount(vectors.indices, minlength=len(labels)) > 1)
    return AttributeVectors([labels[at] for at in shared], vectors[:, shared])


def embeddings_of(graph: RatingGraph) -> dict[str, Singles]:
    """Each column of equally long lists of numbers, as unit rows; zeros where an item has none."""
    tables = {}
    for name, column in _columns(graph, "item").items():
        if (vectors := as_embedding(column)) is not None:
            tables[name] = np.zeros((len(graph.items), vectors.shape[1]), np.float32)
            tables[name][list(column)] = unit_rows(vectors)
    return tables


def unit_rows(vectors: Floats) -> Singles:
    norms = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.ascontiguousarray(vectors / np.maximum(norms, 1e-9), np.float32)


def nearest_by_embedding(vectors: Singles, links: int, nodes: Bools) -> csr_array:
    """Row a, for each of `nodes`, holds its positive cosines with the `links` nearest others."""
    from graphcf.parallel.blocks import map_blocks

    size, chosen = len(vectors), np.flatnonzero(nodes)
    links = min(links, size)

    def block(start: int, stop: int) -> Rows:
        cosines = vectors[chosen[start:stop]] @ vectors.T
        cosines[np.arange(stop - start), chosen[start:stop]] = 0
        peers = np.argpartition(cosines, -links)[:, -links:]
        values = np.maximum(np.take_along_axis(cosines, peers, 1), 0)
        return from_lengths(np.full(stop - start, links), peers.ravel(), values.ravel())

    with threadpool_limits(1):  # the blocks are the threads
        found = stacked(map_blocks(block, len(chosen), "Comparing embeddings", size))
    return without_zeros(from_lengths(nodes * links, found.indices, found.data).matrix(size))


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
    weights: Floats, attribute_vectors: AttributeVectors, links: int, nodes: Bools, peers: Bools
) -> csr_array:
    """Row a, for each of `nodes`, holds its cosine with the `links` nearest of `peers`.

    `weights` has the total weight of each node's edges.
    """
    chosen = nearest_by_attributes(weights, attribute_vectors, links, nodes, peers)
    terms = attribute_vectors.terms(Rows.of(chosen).owners(), chosen.indices)
    return with_data(chosen, terms.sum(axis=1))


def nearest_by_attributes(
    weights: Floats, attribute_vectors: AttributeVectors, links: int, nodes: Bools, peers: Bools
) -> csr_array:
    """The entries of `alike`, with values that only rank them."""
    from graphcf.kernels.similarity import Quotient
    from graphcf.methods.neighbours.nearest import nearest

    activity = 1 + weights
    every = np.ones(len(attribute_vectors.labels))
    seekers, found = (
        without_zeros(scaled(attribute_vectors.vectors, who, every)) for who in (nodes, peers)
    )
    members = Rows.of(transposed(found))
    order = np.lexsort((-activity[members.indices], members.owners()))
    members.data[order[np.arange(len(order)) - members.indptr[members.owners()] >= MOST_PEERS]] = 0
    leaning = Quotient(np.ones(len(activity)), activity**-LEANING)
    return nearest(seekers, without_zeros(members.matrix(len(activity))), leaning, links)


def _columns(graph: RatingGraph, side: Side) -> dict[str, Column]:
    attributes = graph.item_attributes if side == "item" else graph.user_attributes
    columns: dict[str, Column] = {}
    for node, label in enumerate(graph.ids(side)):
        for name, value in attributes.get(label, {}).items():
            columns.setdefault(name, {})[node] = value
    return columns


def _owners(
    names: Sequence[str], columns: dict[str, Column], side: Side, fewest: int
) -> dict[str, set[int]]:
    """The nodes that have each feature, if they are at least `fewest`."""
    owners: dict[str, set[int]] = defaultdict(set)
    for name in names:
        for node, label in features(name, columns[name], side):
            owners[label].add(node)
    return {label: nodes for label, nodes in owners.items() if len(nodes) >= fewest}


def _weighted(owners: dict[str, set[int]], size: int) -> tuple[list[str], csr_array]:
    """The features, and each node's unit vector over them."""
    labels = sorted(owners)
    counts = np.array([len(owners[label]) for label in labels], np.intp)
    nodes = np.array([node for label in labels for node in owners[label]], np.intp)
    rarity = np.repeat(np.log((size + 1) / counts), counts)
    by_label = csr_array((rarity, nodes, np.append(0, counts.cumsum())), (len(labels), size))
    return labels, _unit_rows(transposed(by_label))


def _unit_rows(vectors: csr_array) -> csr_array:
    norms = np.sqrt(vectors.power(2).sum(axis=1))
    return scaled(vectors, divided(1, norms), np.ones(vectors.shape[1]))
