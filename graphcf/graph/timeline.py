"""The events that count: by user in the order of time, by basket, and as a frame."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from graphcf.events.fold import fold, in_force, typed_amounts
from graphcf.events.table import (
    COVERED,
    RATE,
    UNRATE,
    factorised,
    pair_keys,
)
from graphcf.graph.core import GraphCore
from graphcf.types import Bools, Floats, Ints

if TYPE_CHECKING:
    import pandas as pd


class Timeline(NamedTuple):
    """Users' events, each user's oldest first. Those with no time lead, and ties go by item."""

    indptr: Ints  # the events of user u are at indptr[u]:indptr[u + 1]
    items: Ints
    places: Ints  # where the graph stores each event's edge
    times: Floats
    has: Bools  # whether the event is of a type that gives the user the item


def timeline_of(graph: GraphCore) -> Timeline:
    if graph.source is None:
        places: Ints = np.flatnonzero((graph.rows.data > 0) | (graph.scale is not None))
        has = np.ones(len(places), bool)
        times = None if graph.times is None else graph.times[places]
    else:
        edges = fold(graph.log, graph.feedback)
        places = pair_keys(edges.users, edges.items).searchsorted(graph.log.pairs[edges.counted])
        has = np.array([one.has for one in edges.types.table], bool)[edges.counted_types]
        times = graph.log.times[edges.counted]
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


def baskets_of(graph: GraphCore) -> csr_array | None:
    """Baskets × items, with a one where a basket holds the item."""
    if graph.source is None:
        return None
    log = graph.log
    log = log.take(np.not_equal(log.baskets, np.array(None)) & in_force(log, graph.feedback))
    table, types, amounts = typed_amounts(log, graph.feedback)
    log = log.take(np.array([one.has for one in table], bool)[types] & (amounts > 0))
    if not len(log):
        return None
    labels, codes = factorised(log.baskets)
    held = csr_array((np.ones(len(log)), (codes, log.items)), (len(labels), len(graph.items)))
    held.data[:] = 1
    return held


def frame_of(graph: GraphCore) -> pd.DataFrame:
    import pandas as pd

    log = graph.log.take(graph.log.marks != COVERED)
    is_set = (log.marks == RATE) & (graph.scale is None)
    events = np.where(log.marks == UNRATE, "unrate", np.where(is_set, "set", log.types))
    users = np.array([*graph.users, None], object)[log.users]
    columns = {
        "event": events,
        "amount": log.amounts,
        "rating": log.ratings,
        "time": log.times,
        "basket": log.baskets,
        "id": log.ids,
    }
    if contexts := graph.contexts:
        values = np.array(contexts.situations, object)[log.situations]
        columns |= dict(zip(contexts.names, values.T, strict=True))
    table = pd.DataFrame({"user": users, "item": graph.items.at(log.items), **columns})
    table = table.drop(columns=[name for name in columns if table[name].isna().all()])
    # Ids stay objects where some are missing, lest whole numbers become floats.
    return table.assign(**{n: table[n].infer_objects() for n in table if table[n].notna().all()})
