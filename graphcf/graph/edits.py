"""Graphs with other ratings. Each function keeps the times and the contexts in step."""

from __future__ import annotations

import time as clock
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from graphcf.graph.contexts import Context
from graphcf.graph.ids import Ids
from graphcf.sparse import Rows, from_lengths, with_data
from graphcf.types import Bools, Ints

if TYPE_CHECKING:
    from graphcf.graph.rating_graph import RatingGraph


def with_value(
    graph: RatingGraph, row: int, column: int, value: float, context: Context
) -> RatingGraph:
    """With one pair's value set, as of now."""
    (indptr, indices, data), span = graph.rows, graph.rows.span(row)
    place, now = span.start + int(indices[span].searchsorted(column)), clock.time()
    times, contexts = graph.times, graph.contexts
    if graph.rows.find(row, column) is None:
        indptr = indptr + (np.arange(len(indptr)) > row)
        indices, data = np.insert(indices, place, column), np.insert(data, place, value)
        times = None if times is None else np.insert(times, place, now)
        contexts = contexts and contexts.moved(np.delete(np.arange(len(data)), place))
    else:
        data, times = data.copy(), None if times is None else times.copy()
    if contexts:
        contexts = contexts.with_rating(place, context, value, np.nan if times is None else now)
        value = contexts.pooled({}, len(data), adds=not graph.scale).values[place]
    data[place] = value
    if times is not None:
        times[place] = now
    matrix = Rows(indptr, indices, data).matrix(len(graph.items))
    return replace(graph, matrix=matrix, times=times, contexts=contexts)


def with_only(graph: RatingGraph, keep: Bools) -> RatingGraph:
    indices, data = graph.rows.indices[keep], graph.rows.data[keep]
    dropped = np.flatnonzero(~keep).searchsorted(graph.rows.indptr)
    rows = from_lengths(graph.rows.lengths - np.diff(dropped), indices, data)
    return replace(
        graph,
        matrix=rows.matrix(len(graph.items)),
        times=None if graph.times is None else graph.times[keep],
        contexts=graph.contexts and graph.contexts.moved(np.where(keep, keep.cumsum() - 1, -1)),
    )


def reindexed(graph: RatingGraph, users: Ints, items: Ints) -> RatingGraph:
    """With only these nodes, in this order."""
    places = with_data(graph.matrix, np.arange(graph.matrix.nnz))[users][:, items].sorted_indices()
    new_places = np.full(graph.matrix.nnz, -1)
    new_places[places.data] = np.arange(places.nnz)
    return replace(
        graph,
        users=Ids("user", graph.users.at(users)),
        items=Ids("item", graph.items.at(items)),
        matrix=with_data(places, graph.matrix.data[places.data]),
        times=None if graph.times is None else graph.times[places.data],
        contexts=graph.contexts and graph.contexts.moved(new_places),
    )


def in_context(graph: RatingGraph, context: Context) -> RatingGraph:
    assert graph.contexts is not None, "`checked_context` has seen to that"
    rated, values, times = graph.contexts.pooled(context, graph.matrix.nnz, not graph.scale)
    pooled = replace(graph, matrix=with_data(graph.matrix, values), contexts=None)
    return with_only(pooled if graph.times is None else replace(pooled, times=times), rated)
