"""The events that count, by user and in the order of time."""

from typing import NamedTuple

import numpy as np

from graphcf.events.columns import Runs
from graphcf.events.counting import Meanings
from graphcf.events.types import DISLIKE
from graphcf.graph.core import GraphCore
from graphcf.graph.edits import fold_of, is_one_row_per_edge
from graphcf.types import Bools, Floats, Ints


class Timeline(NamedTuple):
    """Users' events, each user's oldest first. Those with no time lead, and ties go by item."""

    indptr: Ints  # the events of user u are at indptr[u]:indptr[u + 1]
    items: Ints
    places: Ints  # where the graph stores each event's edge
    times: Floats
    has: Bools  # whether the event is of a type that gives the user the item


def timeline_of(graph: GraphCore) -> Timeline:
    from graphcf.kernels.timeline import sort_rows

    if is_one_row_per_edge(graph):
        places: Ints = np.flatnonzero((graph.rows.data > 0) | (graph.scale is not None))
        has = np.ones(len(places), bool)
        times = None if graph.times is None else graph.times[places]
    else:
        places, times, has = _counted_events(graph)
    if times is None or graph.times is None:  # live events alone give no order
        times = np.full(len(places), np.nan)
    indptr, order = places.searchsorted(graph.rows.indptr), np.arange(len(places))
    sort_rows(indptr, np.fmax(times, -np.inf), order, np.empty_like(order))
    places = places[order]
    return Timeline(indptr, graph.edges.items[places], places, times[order], has[order])


def _counted_events(graph: GraphCore) -> tuple[Ints, Floats, Bools]:
    """The places, times and `has` of the events that edges rest on, by place.

    Where nothing can cancel a pair's events, it takes no fold to tell that they all count.
    """
    _, history = graph.history.split_guests()
    events = history.without("baskets", "ids") + graph.live.without("baskets", "ids")
    events = events.by_pair() if len(graph.live) else events
    meanings, pairs = Meanings.of(events, graph.feedback), Runs.of(events.pairs)
    is_dislike = np.array([meaning.name == DISLIKE.name for meaning in meanings.types], bool)
    may_cancel = events.is_live | (meanings.amounts < 0) | is_dislike[meanings.codes]
    if graph.scale:
        may_cancel |= (pairs.lasts > pairs.firsts)[pairs.numbers]
    counts = meanings.each("is_evidence").astype(bool) & (meanings.amounts > 0)
    if may_cancel.any():
        rows = np.flatnonzero(pairs.reduced(np.logical_or, may_cancel)[pairs.numbers])
        counts[rows] = False
        counts[rows[fold_of(graph, events.take(rows))[1].counted]] = True
    edges, keys = np.append(graph.edges.pairs(), np.iinfo(np.int64).max), events.pairs[pairs.firsts]
    places = edges[:-1].searchsorted(keys)
    counts &= (edges[places] == keys)[pairs.numbers]  # an older release may have folded otherwise
    has = meanings.each("has").astype(bool)
    return places[pairs.numbers[counts]], events.times[counts], has[counts]
