"""Graphs with other events or nodes. Each function keeps the edges and the events in step."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from graphcf.events.columns import pair_order, ranges
from graphcf.events.contexts import Context
from graphcf.events.fold import Fold, fold
from graphcf.events.table import GUEST, NO_EVENTS, EventTable, user_ranges
from graphcf.graph.core import Graph, GraphCore
from graphcf.graph.edges import Edges
from graphcf.graph.partitions import map_partitions
from graphcf.id_index import Ids
from graphcf.parallel.blocks import map_ahead
from graphcf.read import without_examples
from graphcf.spill import blocks, collected
from graphcf.types import Bools, Ints


def fold_of(
    graph: GraphCore, *tables: EventTable, preferred: Bools | None = None
) -> tuple[EventTable, Fold]:
    """Return some of a graph's events as one table, and their fold."""
    events = EventTable.joined([table.without("baskets", "ids") for table in tables])
    return events, fold(events, graph.feedback, graph.calendar, preferred)


def folded(graph: Graph, preferred: Bools | None = None) -> Graph:
    """Make all edges anew from the events."""

    def edges(_: int, part: Graph) -> Edges:
        history = part.history.split_guests()[1]
        return _edges(part, fold_of(part, history, part.live, preferred=preferred)[1])

    return _with_edges(graph, map_partitions(edges, graph, "Folding"))


def refolded(graph: Graph, users: Ints) -> Graph:
    """Make these users' edges anew from their events. `users` is sorted."""

    def edges(first: int, part: Graph) -> Edges:
        own = users[slice(*users.searchsorted([first, first + len(part.users)]))] - first
        if not len(own):
            return part.edges
        _, found = fold_of(part, part.history.of_users(own), part.live.of_users(own))
        return part.edges.with_rows_of(_edges(part, found), own, part.feedback)

    graph = replace(graph, edges=graph.edges.grown(len(graph.users)))
    return _with_edges(graph, map_partitions(edges, graph, "Folding")) if len(users) else graph


def with_events(graph: Graph, keep: Bools, preferred: Bools | None = None) -> Graph:
    """Keep only these rows of the graph's `log`."""
    size = len(graph.history)
    history, live = graph.history.take(keep[:size]), graph.live.take(keep[size:])
    if is_one_row_per_edge(graph):
        return replace(graph, history=history, edges=graph.edges.where(keep))
    return folded(replace(graph, history=history, live=live), preferred)


def is_one_row_per_edge(graph: GraphCore) -> bool:
    return (
        graph.types is None and len(graph.history) == len(graph.rows.data) and not len(graph.live)
    )


def in_context(graph: Graph, context: Context) -> Graph:
    assert graph.contexts is not None, "`checked_context` has seen to that"
    possible, certain = graph.contexts.fitting(context)
    situations = np.concatenate([graph.history.situations, graph.live.situations])
    return replace(with_events(graph, possible[situations], certain), contexts=None)


def with_only(graph: Graph, keep: Bools) -> Graph:
    """Keep only these edges, their events and the guests'."""
    if is_one_row_per_edge(graph):
        return with_events(graph, keep)
    edges = graph.edges.where(keep)

    def theirs(events: EventTable) -> EventTable:
        def are_kept(ends: tuple[int, int]) -> Bools:
            rows, pairs = events.between(*ends), edges.between(*ends).pairs()
            return np.isin(rows.pairs, pairs, kind="sort") | (rows.users == GUEST)

        return events.take(collected(map(are_kept, user_ranges(events, len(graph.users)))))

    return replace(graph, edges=edges, history=theirs(graph.history), live=theirs(graph.live))


def reindexed(graph: Graph, users: Ints, items: Ints) -> Graph:
    """Keep only these nodes, in this order."""
    all_users, all_items = graph.users.take(users), graph.items.take(items)
    if all_users is graph.users and all_items is graph.items:
        return graph
    new_users, new_items = _inverse(users, len(graph.users)), _inverse(items, len(graph.items))
    ends = np.append(0, graph.rows.lengths[users].cumsum())
    cuts = ends.searchsorted([block.start for block in blocks(int(ends[-1]))[1:]])

    def edges(some: Ints) -> Edges:
        starts, stops = (graph.rows.indptr[some + end].astype(np.intp) for end in (0, 1))
        places, owners = ranges(starts, stops), np.repeat(np.arange(len(some)), stops - starts)
        kept = (columns := new_items[graph.edges.items[places]]) >= 0
        places, owners, columns = places[kept], owners[kept], columns[kept]
        order, lengths = pair_order(owners, columns), np.bincount(owners, minlength=len(some))
        return replace(graph.edges.at(lengths, places[order]), items=columns[order])

    return replace(
        _with_edges(graph, map_ahead(edges, np.split(users, cuts), "Indexing")),
        users=all_users,
        items=all_items,
        history=graph.history.renumbered(new_users, new_items).by_pair(),
        live=graph.live.renumbered(new_users, new_items).by_user(),
    )


def items_only(graph: Graph) -> Graph:
    """Keep only the items and their rules."""
    edges = graph.edges.at(np.empty(0, np.intp), np.empty(0, np.intp))
    emptied = replace(graph, users=Ids("user", []), edges=edges, history=NO_EVENTS, live=NO_EVENTS)
    return replace(emptied, user_attributes={}, friends={})


def without_users(graph: Graph, users: Ints) -> Graph:
    """Drop these users with their events, attributes and friendships."""
    gone = set(graph.users.at(users))
    friends = {
        user: {friend: trust for friend, trust in theirs.items() if friend not in gone}
        for user, theirs in graph.friends.items()
        if user not in gone
    }
    kept = np.delete(np.arange(len(graph.users)), users)
    return replace(
        reindexed(graph, kept, np.arange(len(graph.items))),
        user_attributes={user: a for user, a in graph.user_attributes.items() if user not in gone},
        friends={user: theirs for user, theirs in friends.items() if theirs},
        notes=without_examples(graph.notes),
    )


def _edges(graph: GraphCore, found: Fold) -> Edges:
    return Edges.of_fold(found, len(graph.users), graph.feedback, graph.times is not None)


def _with_edges(graph: Graph, parts: Iterable[Edges]) -> Graph:
    return replace(graph, edges=Edges.stacked(parts, graph.feedback))


def _inverse(chosen: Ints, size: int) -> Ints:
    places = np.full(size, -1, np.int32)
    places[chosen] = np.arange(len(chosen))
    return places
