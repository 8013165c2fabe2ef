"""Graphs with other events or nodes. Each function keeps the edges and the log in step."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphcf.events.contexts import Context
from graphcf.events.fold import Edges, EdgeTypes, fold, plain_type
from graphcf.events.table import GUEST, EventLog, pair_keys
from graphcf.events.types import EventType
from graphcf.graph.core import Graph, GraphCore
from graphcf.id_index import Ids
from graphcf.sparse import from_lengths, with_data
from graphcf.types import Bools, Ints


def folded(graph: Graph, preferred: Bools | None = None) -> Graph:
    """With all edges made anew from the log."""
    edges = fold(graph.log, graph.feedback, preferred)
    lengths = np.bincount(edges.users, minlength=len(graph.users))
    return replace(
        graph,
        matrix=from_lengths(lengths, edges.items, edges.values).matrix(len(graph.items)),
        times=None if graph.times is None else edges.times,
        types=None if edges.are_plain(graph.feedback) else edges.types,
    )


def with_live(graph: Graph, added: EventLog) -> Graph:
    return _refolded(graph, graph.live + added, np.unique(added.pairs))


def without_live(graph: Graph, row: int) -> Graph:
    live = graph.live.take(np.arange(len(graph.live)) != row)
    return _refolded(graph, live, graph.live.pairs[[row]])


def _refolded(graph: Graph, live: EventLog, pairs: Ints) -> Graph:
    """With other live events. Only the pairs in which they differ are folded again."""
    theirs = graph.source_events.between(pairs, pairs) + live.of_pairs(pairs)
    edges = fold(theirs, graph.feedback)
    starts, had = places_of(graph, pairs)
    has = np.isin(pairs, pair_keys(edges.users, edges.items))
    stops, new_stops = (starts + had).tolist(), has.cumsum().tolist()
    cuts = list(zip([0, *stops], starts.tolist(), [0, *new_stops], new_stops, strict=False))

    def spliced(old: NDArray[Any], new: NDArray[Any]) -> NDArray[Any]:
        pieces = [piece for a, b, c, d in cuts for piece in (old[a:b], new[c:d])]
        return np.concatenate([*pieces, old[stops[-1] :]], dtype=old.dtype, casting="unsafe")

    lengths = graph.rows.lengths
    np.add.at(lengths, pairs >> 32, has.astype(np.intp) - had)
    rows = from_lengths(
        lengths, spliced(graph.rows.indices, edges.items), spliced(graph.rows.data, edges.values)
    )
    types = None
    if graph.types or not edges.are_plain(graph.feedback):
        old = graph.types or _plain_types(graph)
        table = (*old.table, *(one for one in edges.types.table if one not in old.table))
        codes = spliced(old.codes, _codes_in(table, edges))
        strengths = spliced(old.strengths, edges.types.strengths)
        types = EdgeTypes(table, codes, strengths, spliced(old.occasions, edges.types.occasions))
    return replace(
        graph,
        matrix=rows.matrix(len(graph.items)),
        times=None if graph.times is None else spliced(graph.times, edges.times),
        types=types,
        source=graph.source_events,
        live=live,
    )


def places_of(graph: GraphCore, pairs: Ints) -> tuple[Ints, Bools]:
    """Where the edge of each key is stored or would be, and whether it is."""
    users, rows = np.unique(pairs >> 32, return_inverse=True)
    theirs = graph.rows.take(users)
    keys = np.append(pair_keys(users[theirs.owners()], theirs.indices), np.iinfo(np.int64).max)
    found = keys.searchsorted(pairs)
    return found - theirs.indptr[rows] + graph.rows.indptr[users[rows]], keys[found] == pairs


def with_events(graph: Graph, keep: Bools, preferred: Bools | None = None) -> Graph:
    if graph.source is None:
        return with_only(graph, keep)
    size = len(graph.source)
    source, live = graph.source.take(keep[:size]), graph.live.take(keep[size:])
    return folded(replace(graph, source=source, live=live), preferred)


def in_context(graph: Graph, context: Context) -> Graph:
    assert graph.contexts is not None, "`checked_context` has seen to that"
    possible, certain = graph.contexts.fitting(context)
    return replace(with_events(graph, possible[graph.log.situations], certain), contexts=None)


def with_only(graph: Graph, keep: Bools) -> Graph:
    """With only these edges, their events and the guests'."""
    indices, data = graph.rows.indices[keep], graph.rows.data[keep]
    dropped = np.flatnonzero(~keep).searchsorted(graph.rows.indptr)
    rows = from_lengths(graph.rows.lengths - np.diff(dropped), indices, data)
    smaller = _with_edges_at(replace(graph, matrix=rows.matrix(len(graph.items))), keep)
    if graph.source is None:
        return smaller
    pairs = pair_keys(rows.owners(), indices)

    def theirs(log: EventLog) -> EventLog:
        return log.take(np.isin(log.pairs, pairs, kind="sort") | (log.users == GUEST))

    return replace(smaller, source=theirs(graph.source), live=theirs(graph.live))


def reindexed(graph: Graph, users: Ints, items: Ints) -> Graph:
    """With only these nodes, in this order."""
    places = with_data(graph.matrix, np.arange(graph.matrix.nnz))[users][:, items].sorted_indices()
    new_users, new_items = _inverse(users, len(graph.users)), _inverse(items, len(graph.items))
    source = graph.source
    return replace(
        _with_edges_at(graph, places.data),
        users=Ids("user", graph.users.at(users)),
        items=Ids("item", graph.items.at(items)),
        matrix=with_data(places, graph.matrix.data[places.data]),
        source=None if source is None else source.renumbered(new_users, new_items).by_pair(),
        live=graph.live.renumbered(new_users, new_items),
    )


def _with_edges_at(graph: Graph, places: Ints | Bools) -> Graph:
    """With what is stored beside the matrix taken from these places."""
    return replace(
        graph,
        times=None if graph.times is None else graph.times[places],
        types=graph.types and graph.types.at(places),
    )


def _inverse(chosen: Ints, size: int) -> Ints:
    places = np.full(size, -1)
    places[chosen] = np.arange(len(chosen))
    return places


def _plain_types(graph: GraphCore) -> EdgeTypes:
    size = graph.matrix.nnz
    strengths = np.full(size, np.nan) if graph.scale else graph.rows.data
    first, once = np.zeros(size, np.int32), np.ones(size, np.int32)
    return EdgeTypes((plain_type(graph.feedback),), first, strengths, once)


def _codes_in(table: tuple[EventType, ...], edges: Edges) -> Ints:
    return np.array([table.index(one) for one in edges.types.table], np.int32)[edges.types.codes]
