"""Graphs with other ratings. Each function keeps the times and the contexts in step."""

from __future__ import annotations

import time as clock
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from graphcf.graph.contexts import Context, Contexts
from graphcf.graph.ids import Ids
from graphcf.sparse import Rows, from_lengths, with_data
from graphcf.types import Bools, Id, Ints

if TYPE_CHECKING:
    from graphcf.graph.rating_graph import RatingGraph


@dataclass(frozen=True)
class Change:
    """A pair's new rating in one context; or with no rating, its removal from all."""

    user: Id
    item: Id
    rating: float | None
    context: Context = field(default_factory=dict)
    time: float = field(default_factory=clock.time)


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


def with_changes(graph: RatingGraph, changes: Iterable[Change]) -> RatingGraph:
    """With checked changes to known nodes made in their order, in one pass over the ratings."""
    old, width = situated(graph), len(graph.items)
    code_of = {situation: code for code, situation in enumerate(old.situations)}
    removed: list[int] = []
    rated: dict[int, dict[int, Change]] = {}  # by the pair's key, then by the situation's code
    for change in changes:
        key = graph.users.index(change.user) * width + graph.items.index(change.item)
        if change.rating is None:
            removed.append(key)
            rated.pop(key, None)
        else:
            code = code_of.setdefault(tuple(map(change.context.get, old.names)), len(code_of))
            rated.setdefault(key, {})[code] = change
    new = [(key, code, one.rating, one.time) for key in rated for code, one in rated[key].items()]

    keys = (graph.rows.owners().astype(np.int64) * width + graph.rows.indices)[old.pairs]
    replaced = [key * len(code_of) + code for key, code, *_ in new]
    kept = ~np.isin(keys, removed) & ~np.isin(keys * len(code_of) + old.codes, replaced)
    keys, codes, values, times = (
        np.append(column[kept], np.array([entry[at] for entry in new], column.dtype))
        for at, column in enumerate((keys, old.codes, old.values, old.times))
    )
    keys, pairs = np.unique(keys, return_inverse=True)
    contexts = Contexts(old.names, list(code_of), pairs, codes, values, times)
    _, values, times = contexts.pooled({}, len(keys), adds=not graph.scale)
    users, items = np.divmod(keys, width)
    rows = from_lengths(np.bincount(users, minlength=len(graph.users)), items, values)
    return replace(
        graph,
        matrix=rows.matrix(width),
        times=None if graph.times is None else times,
        contexts=graph.contexts and contexts,
    )


def situated(graph: RatingGraph) -> Contexts:
    """Each rating with its situation, which in a graph with no contexts is the same for all."""
    if graph.contexts:
        return graph.contexts
    size = graph.matrix.nnz
    times = np.full(size, np.nan) if graph.times is None else graph.times
    return Contexts((), [()], np.arange(size), np.zeros(size, np.intp), graph.rows.data, times)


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
