"""The events that count, by user and in the order of time."""

from typing import NamedTuple

import numpy as np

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
    if is_one_row_per_edge(graph):
        places: Ints = np.flatnonzero((graph.rows.data > 0) | (graph.scale is not None))
        has = np.ones(len(places), bool)
        times = None if graph.times is None else graph.times[places]
    else:
        events, found = fold_of(graph, graph.history, graph.live)
        edges, pairs = np.append(graph.edges.pairs(), -1), events.pairs[found.counted]
        places = edges[:-1].searchsorted(pairs)
        is_edge = edges[places] == pairs  # an older release may have folded otherwise
        places, times = places[is_edge], events.times[found.counted[is_edge]]
        has = np.array([meaning.has for meaning in found.types.table], bool)[
            found.counted_types[is_edge]
        ]
    if times is None or graph.times is None:  # live events alone give no order
        times = np.full(len(places), np.nan)
    users = graph.rows.owners()[places]
    order = np.lexsort((places, np.where(np.isnan(times), -np.inf, times), users))
    return Timeline(
        indptr=users[order].searchsorted(np.arange(len(graph.users) + 1)),
        items=graph.rows.indices[places[order]].view(np.int32),
        places=places[order],
        times=times[order],
        has=has[order],
    )
