"""Sparse matrices, seen as a read-only NetworkX graph. Nothing is copied.

All data on nodes and edges are numbers or text, which is what GraphML and GEXF can hold.
"""

from collections.abc import Callable, ItemsView, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn

import networkx as nx
import numpy as np
from pydantic import TypeAdapter
from scipy.sparse import csr_array

from graphcf.events.feedback import Feedback
from graphcf.id_index import Ids
from graphcf.sparse import Rows, transposed, with_data
from graphcf.types import AttributeMap, Id, Node

Data = dict[str, Any]


@dataclass(frozen=True)
class Layer:
    """Edges from one kind of node to another; `describe` gives the data of a stored entry."""

    source: Ids
    target: Ids
    edges: Callable[[], Rows]
    describe: Callable[[int], Data]

    @classmethod
    def of(
        cls, source: Ids, target: Ids, matrix: csr_array, describe: Callable[[int], Data]
    ) -> "Layer":
        return cls(source, target, lambda: Rows.of(matrix), describe)

    @cached_property
    def rows(self) -> Rows:
        return self.edges()

    def reversed(self) -> "Layer":
        def edges() -> Rows:  # each entry holds its place in the forward direction
            forward = self.rows.matrix(len(self.target))
            return Rows.of(transposed(with_data(forward, np.arange(forward.nnz))))

        def describe(place: int) -> Data:
            return self.describe(int(backward.rows.data[place]))

        backward = Layer(self.target, self.source, edges, describe)
        return backward


def networkx_view(
    layers: Sequence[Layer],
    attributes: Mapping[str, AttributeMap],
    directed: bool,
    feedback: Feedback,
) -> nx.Graph:
    """A directed view has links within a side, so only an undirected one is marked bipartite."""
    sides: dict[str, Ids] = {}
    for ids in (ids for layer in layers for ids in (layer.source, layer.target)):
        known = sides.setdefault(ids.side, ids)
        sides[ids.side] = known if known is ids else known.including(ids)
    backward = [layer.reversed() for layer in layers]

    def node_data(side: str, index: int) -> Data:
        own = attributes.get(side, {}).get(sides[side][index], {})
        return _ReadOnly.of(own if directed else {**own, "bipartite": int(side != "user")})

    def adjacency(along: Sequence[Layer]) -> _PerNode:
        return _PerNode(sides, lambda side, index: _Neighbours(along, side, sides[side][index]))

    # NetworkX's own views are made like this: by replacing a graph's dictionaries.
    view = _DirectedView() if directed else _UndirectedView()
    view.graph = _ReadOnly(feedback=TypeAdapter(Feedback).dump_json(feedback).decode())
    view._node = _PerNode(sides, node_data)
    if directed:
        view._succ, view._pred = adjacency(layers), adjacency(backward)
    else:
        view._adj = adjacency([*layers, *backward])
    return nx.freeze(view)


def feedback_of_view(graph: nx.Graph) -> Feedback | None:
    """The feedback that a view, or a copy of one, carries."""
    try:
        return TypeAdapter(Feedback).validate_json(graph.graph["feedback"])
    except (KeyError, ValueError):  # someone else's graph
        return None


class _UndirectedView(nx.Graph):  # type: ignore[misc]
    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds a plain graph, which opens without graphcf."""
        return nx.Graph, (), vars(nx.Graph(self))


class _DirectedView(nx.DiGraph):  # type: ignore[misc]
    def __reduce__(self) -> tuple[Any, ...]:
        return nx.DiGraph, (), vars(nx.DiGraph(self))


class _ReadOnly(Data):
    """Data that is made when it is asked for, so that a write to it would be lost."""

    @classmethod
    def of(cls, data: Mapping[str, Any]) -> "_ReadOnly":
        """A list becomes text with bars between its values, as in a catalogue file."""
        return cls(
            (name, "|".join(map(str, value)) if isinstance(value, list) else value)
            for name, value in data.items()
        )

    def _refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise nx.NetworkXError("this view is read-only; change its .copy() instead")

    __setitem__ = __delitem__ = __ior__ = clear = popitem = setdefault = update = _refuse

    def pop(self, key: str, *default: Any) -> Any:
        """The writers of NetworkX pop keys that are not there, which changes nothing."""
        return self._refuse() if key in self else dict(self).pop(key, *default)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def _index_of(node: object, ids: Ids) -> int | None:
    if not isinstance(node, tuple) or len(node) != 2 or node[0] != ids.side:
        return None
    index = ids.find(node[1])
    return index if index is not None and ids[index] == node[1] else None


class _PerNode(Mapping[Node, Any]):
    """A value for every node, made when it is asked for."""

    def __init__(self, sides: dict[str, Ids], value: Callable[[str, int], Any]) -> None:
        self._sides, self._value = sides, value

    def __getitem__(self, node: Node) -> Any:
        for side, ids in self._sides.items():
            if (index := _index_of(node, ids)) is not None:
                return self._value(side, index)
        raise KeyError(node)

    def __iter__(self) -> Iterator[Node]:
        return ((side, label) for side, ids in self._sides.items() for label in ids)

    def __len__(self) -> int:
        return sum(map(len, self._sides.values()))


class _Neighbours(Mapping[Node, Data]):
    """One node's neighbours, each with the data of the edge to it."""

    def __init__(self, layers: Sequence[Layer], side: str, label: Id) -> None:
        rows = ((layer, layer.source.find(label)) for layer in layers if layer.source.side == side)
        self._rows = [(layer, row) for layer, row in rows if row is not None]

    def __getitem__(self, node: Node) -> Data:
        for layer, row in self._rows:
            column = _index_of(node, layer.target)
            if column is not None and (place := layer.rows.find(row, column)) is not None:
                return _ReadOnly.of(layer.describe(place))
        raise KeyError(node)

    def __iter__(self) -> Iterator[Node]:
        return (node for node, _, _ in self.entries())

    def __len__(self) -> int:
        spans = (layer.rows.span(row) for layer, row in self._rows)
        return sum(span.stop - span.start for span in spans)

    def entries(self) -> Iterator[tuple[Node, Layer, int]]:
        for layer, row in self._rows:
            span = layer.rows.span(row)
            for place, label in enumerate(layer.target.at(layer.rows.indices[span]), span.start):
                yield (layer.target.side, label), layer, place

    def items(self) -> ItemsView[Node, Data]:
        """In one pass, where the inherited method would search for each neighbour."""
        entries = self.entries()
        return {node: _ReadOnly.of(layer.describe(at)) for node, layer, at in entries}.items()
