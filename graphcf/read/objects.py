"""Records from Python objects: edges, matrices and NetworkX graphs."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from graphcf.errors import InputError, suggest
from graphcf.read import names
from graphcf.read.arrays import cell_text, to_arrow
from graphcf.read.attributes import plain_attributes
from graphcf.read.convert import convert
from graphcf.read.formats.frames import columns_table
from graphcf.read.options import ROLES, ReadOptions
from graphcf.read.records import Coded, Records
from graphcf.read.report import counted
from graphcf.read.spec import Spec
from graphcf.read.values import labelled
from graphcf.types import Attributes, Friends, Id

_SHAPES = "(user, item), (user, item, rating) or (user, item, rating, time)"


def from_edges(edges: Iterable[Any], words: Sequence[str], source: str = "the edges") -> Records:
    """Read (user, item), (user, item, rating) or (user, item, rating, time)."""
    if isinstance(edges, Mapping) or not isinstance(edges, Iterable):
        raise InputError(f"expected edges as {_SHAPES}, not {type(edges).__name__}")
    rows = [edge if isinstance(edge, tuple) else _as_row(edge) for edge in edges]
    if not rows:
        raise InputError("there are no edges")
    for number, row in enumerate(rows, 1):
        if not 2 <= len(row) <= 4:
            raise InputError(f"edge {number} is {row!r:.60}; expected {_SHAPES}")
        if (len(row) == 2) != (len(rows[0]) == 2):
            raise InputError(
                f"edge {number} has {len(row)} parts, but the first has {len(rows[0])}"
            )
    columns = [
        to_arrow([row[at] if at < len(row) else None for row in rows])
        for at in range(max(map(len, rows)))
    ]
    roles = {role: at for at, role in enumerate(ROLES[: len(columns)])}
    if "time" in roles and columns[2].null_count == len(rows):
        del roles["rating"]  # events with times
    table = columns_table(source, list(ROLES[: len(columns)]), columns, "edge")
    table = replace(table, no_id=[""], layout="Read edges.")
    options: ReadOptions = {"words": words, "time": "time", "unrated": "none"}
    records = convert(table, Spec(table.names, roles), options)[0]
    return replace(records, rated=False, locate=None)


def _as_row(edge: Any) -> tuple[Any, ...]:
    is_row = isinstance(edge, Iterable) and not isinstance(edge, str | bytes | Mapping)
    return tuple(edge) if is_row else (edge,)


def from_matrix(matrix: Any, users: Iterable[Any] | None, items: Iterable[Any] | None) -> Records:
    """Read a matrix's stored entries, zeros too. In a dense one, NaN is missing."""
    try:
        if not sparse.issparse(matrix):
            matrix = np.ma.filled(np.ma.asarray(matrix, dtype=np.float64), np.nan)
    except (TypeError, ValueError):
        raise InputError("the matrix must hold numbers, in rows of one length") from None
    if matrix.ndim != 2:
        raise InputError(f"the matrix must have two dimensions, not {matrix.ndim}")
    if sparse.issparse(matrix):
        entries = matrix.tocoo()
        rows, columns, values = entries.row, entries.col, entries.data.astype(np.float64)
    else:
        rows, columns = np.nonzero(~np.isnan(matrix))
        values = matrix[rows, columns]
    if np.isinf(values).any():
        at = np.isinf(values).argmax()
        raise InputError(f"the matrix is infinite at row {rows[at]}, column {columns[at]}")
    rated = ~np.isnan(values)
    down, across = _axis("user", users, matrix.shape[0]), _axis("item", items, matrix.shape[1])
    return Records(
        replace(down, codes=down.codes[rows[rated]]),
        replace(across, codes=across.codes[columns[rated]]),
        values[rated],
        unrated_given=True,
    )


def _axis(side: str, ids: Iterable[Any] | None, size: int) -> Coded:
    if ids is None:
        return Coded(list(range(size)), np.arange(size, dtype=np.int32))
    texts = [cell_text(value) for value in ids]
    if len(texts) != size:
        raise InputError(f"there are {size} {side}s, but {len(texts)} {side} ids")
    coded = labelled(pa.array(texts, pa.string()))
    if (coded.codes < 0).any():
        raise InputError(f"the {side} id at position {coded.codes.argmin()} is missing")
    if len(coded.labels) < size:
        twice = coded.labels[int(np.bincount(coded.codes).argmax())]
        raise InputError(f"the {side} id {twice!r} occurs twice")
    return coded


def from_networkx(
    graph: Any,
    rating: str | bool | None = None,
    time: str | bool | None = None,
    users: Iterable[Hashable] | None = None,
    words: Sequence[str] = (),
) -> Records:
    """Read the edges between users and items, told apart by `users`, by tag or by `bipartite`."""
    is_user = _sides(graph, users)
    across = [edge for edge in graph.edges(data=True) if is_user[edge[0]] != is_user[edge[1]]]
    edges = [
        (start, end, data) if is_user[start] else (end, start, data)
        for start, end, data in across
        if is_user[start] or not (graph.is_directed() and graph.has_edge(end, start))  # a mirror
    ]
    if not edges:
        raise InputError("the graph has no edge between a user and an item")
    keys = {key for *_, data in edges for key in data}
    rating = _attribute(rating, keys, ("rating", "weight"))
    time = _attribute(time, keys, ("time", "timestamp"))

    # Edges are read by their nodes' positions, so that nodes without edges keep their ids too.
    user_nodes, item_nodes = ([n for n in graph if is_user[n] == side] for side in (True, False))
    place = {node: at for nodes in (user_nodes, item_nodes) for at, node in enumerate(nodes)}
    rows = [(place[u], place[i], data.get(rating), data.get(time)) for u, i, data in edges]
    records = from_edges(rows, words, "the graph")
    user_ids, user_attributes, label = _nodes(graph, "user", user_nodes, records.users)
    item_ids, item_attributes, _ = _nodes(graph, "item", item_nodes, records.items)
    friends: Friends = {}
    among_users = graph.subgraph(user_nodes).to_directed(as_view=True)
    for user, friend, strength in among_users.edges(data="weight", default=1):
        friends.setdefault(label[user], {})[label[friend]] = float(strength)
    within = graph.subgraph(item_nodes).number_of_edges()
    note = f"Left out {counted(within, 'edge')} between two items."
    return replace(
        records,
        users=user_ids,
        items=item_ids,
        counted=names.rank("amount", str(rating)) is not None,
        implied_type=names.implied_type(str(rating)),
        user_attributes=user_attributes,
        item_attributes=item_attributes,
        friends=friends,
        notes=(*records.notes, note) if within else records.notes,
    )


def _is_tagged(node: Any) -> bool:
    return isinstance(node, tuple) and len(node) == 2 and node[0] in ("user", "item")


def _sides(graph: Any, users: Iterable[Hashable] | None) -> dict[Any, bool]:
    """For each node, whether it is a user."""
    if users is not None:
        chosen = set(users)
        if unknown := chosen.difference(graph):
            raise InputError(f"the user {unknown.pop()!r} is not a node of the graph")
        return {node: node in chosen for node in graph}
    sides = {}
    for node, mark in graph.nodes(data="bipartite"):
        if not _is_tagged(node) and mark not in (0, 1):
            raise InputError(
                f"cannot tell whether the node {node!r} is a user or an item; "
                "pass users=, or set each node's bipartite attribute to 0 (user) or 1 (item)"
            )
        sides[node] = node[0] == "user" if _is_tagged(node) else mark == 0
    return sides


def _attribute(given: str | bool | None, keys: set[str], usual: tuple[str, ...]) -> str | None:
    if isinstance(given, str):
        if given not in keys:
            raise InputError(f"no edge has the attribute {given!r}{suggest(given, keys)}")
        return given
    return None if given is False else next((key for key in usual if key in keys), None)


def _is_list(name: str, value: object) -> bool:
    """GraphML has no lists, so they are written as `a|b`."""
    return name != "title" and isinstance(value, str) and "|" in value


def _nodes(
    graph: Any, side: str, nodes: list[Any], places: Coded
) -> tuple[Coded, Attributes, dict[Any, Id]]:
    """One side's column of ids, its attributes, and each node's id."""
    ids = _axis(side, [node[1] if _is_tagged(node) else node for node in nodes], len(nodes))
    labels = {node: ids.labels[code] for node, code in zip(nodes, ids.codes, strict=True)}
    attributes: Attributes = {}
    for node, label in labels.items():
        if own := plain_attributes({**graph.nodes[node], "bipartite": None}):
            attributes[label] = own
    lists = {name for own in attributes.values() for name in own if _is_list(name, own[name])}
    for own in attributes.values():
        own |= {name: text.split("|") for name in lists if isinstance(text := own.get(name), str)}
    return replace(ids, codes=ids.codes[np.array(places.labels)][places.codes]), attributes, labels
