"""Nodes that are alike in their attributes. A rare attribute counts for more."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from graphcf.errors import InputError, suggest
from graphcf.graph import RatingGraph
from graphcf.graph.place import LATITUDE, LONGITUDE
from graphcf.methods.solvers.svd import scaled
from graphcf.model.shapes.attribute_vectors import AttributeVectors
from graphcf.sparse import Rows, divided, transposed, with_data, without_zeros
from graphcf.types import AttributeValue, Bools, Side

NOT_COMPARED = ("title", "name", *LATITUDE, *LONGITUDE)
MOST_LEVELS = 12  # numbers with more different values are cut into bands
BANDS = 8
MOST_PEERS = 2000  # that one attribute leads to, the most rated: it bounds the work for each node
LEANING = 0.25  # among equally alike peers, those with more ratings have more to pass on

Column = dict[int, AttributeValue]


def vectors_of(
    graph: RatingGraph, side: Side, names: Sequence[str] | None = None
) -> AttributeVectors:
    """Unit vectors of log(nodes / nodes that have it), over the values that some nodes share."""
    columns, size = _columns(graph, side), len(graph.ids(side))
    for name in set(names or ()) - columns.keys():
        raise InputError(f"no {side} has the attribute {name!r}{suggest(name, columns)}")
    owners: dict[str, set[int]] = defaultdict(set)
    for name in names or [
        n for n in columns if n not in NOT_COMPARED and not _is_serial(columns[n])
    ]:
        for node, label in _labelled(name, columns[name], side):
            owners[label].add(node)
    labels = sorted(label for label, nodes in owners.items() if len(nodes) > 1)
    counts = np.array([len(owners[label]) for label in labels], np.intp)
    nodes = np.array([node for label in labels for node in owners[label]], np.intp)
    rarity = np.repeat(np.log((size + 1) / counts), counts)
    vectors = transposed(
        csr_array((rarity, nodes, np.append(0, counts.cumsum())), (len(labels), size))
    )
    norms = np.sqrt(vectors.power(2).sum(axis=1))
    return AttributeVectors(labels, scaled(vectors, divided(1, norms), np.ones(len(labels))))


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


def _numbers(column: Column) -> list[float]:
    """Its values, if all are numbers."""
    numbers = [value for value in column.values() if isinstance(value, int | float)]
    return numbers if len(numbers) == len(column) else []


def _is_serial(column: Column) -> bool:
    """Whole numbers that hardly recur are ids, and neighbouring ids have nothing in common."""
    numbers = _numbers(column)
    is_whole = all(isinstance(number, int) for number in numbers)
    return is_whole and len(set(numbers)) > max(0.9 * len(column), 2 * MOST_LEVELS)


def _labelled(name: str, column: Column, side: Side) -> list[tuple[int, str]]:
    numbers = _numbers(column)
    if side == "item" and numbers and set(numbers) <= {0, 1}:  # a column of a matrix
        return [(node, name) for node, value in column.items() if value]
    if len(set(numbers)) > MOST_LEVELS:
        values = np.array(numbers)
        bands = np.nanquantile(values, np.arange(1, BANDS) / BANDS).searchsorted(values)
        spans = {
            b: f"{values[bands == b].min():g} to {values[bands == b].max():g}" for b in {*bands}
        }
        column = {node: spans[band] for node, band in zip(column, bands, strict=True)}
    several = {
        node: value if isinstance(value, list) else [value] for node, value in column.items()
    }
    return [(node, f"{name}: {value}") for node, values in several.items() for value in values]
