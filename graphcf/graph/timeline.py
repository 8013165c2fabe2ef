"""The events that count: by user in the order of time, by basket, and as a frame."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from graphcf.graph.core import GraphCore
from graphcf.graph.edits import places_of
from graphcf.graph.fold import fold, in_force, typed_amounts
from graphcf.graph.log import (
    COVERED,
    RATE,
    UNRATE,
    EventLog,
    factorised,
    pair_keys,
    ranges,
)
from graphcf.types import Bools, Floats, Ints

if TYPE_CHECKING:
    import pandas as pd


class Timeline(NamedTuple):
    """Users' events, each user's oldest first. Those with no time lead, and ties go by item."""

    indptr: Ints  # the events of the r-th user are at indptr[r]:indptr[r + 1]
    items: Ints
    places: Ints  # where the graph stores each event's edge
    times: Floats
    has: Bools  # whether the event is of a type that gives the user the item


class _Counted(NamedTuple):
    """Events that count, by user, time and item."""

    users: Ints
    items: Ints
    times: Floats
    has: Bools

    @classmethod
    def of(cls, log: EventLog, graph: GraphCore) -> _Counted:
        edges = fold(log, graph.feedback)
        has = np.array([one.has for one in edges.types.table], bool)[edges.counted_types]
        users, items = log.users[edges.counted], log.items[edges.counted]
        times = np.full(len(users), np.nan) if graph.times is None else log.times[edges.counted]
        order = np.lexsort((items, np.where(np.isnan(times), -np.inf, times), users))
        return cls(users[order], items[order], times[order], has[order])


def timeline_of(graph: GraphCore, users: Ints) -> Timeline:
    if graph.source is None:
        return _of_edges(graph, users)
    if _Counted not in graph.source.derived:
        graph.source.derived[_Counted] = _Counted.of(graph.source, graph)
    counted: _Counted = graph.source.derived[_Counted]
    users = users.astype(np.int32)
    starts, stops = counted.users.searchsorted(users), counted.users.searchsorted(users, "right")
    columns: list[Any] = [column[ranges(starts, stops)] for column in counted]
    rows: Ints = np.repeat(np.arange(len(users)), stops - starts)
    if len(graph.live) and (theirs := np.isin(graph.live.users, users, kind="sort")).any():
        rows, columns = _with_live(graph, users, graph.live.take(theirs), rows, columns)
    owners, items, times, has = columns
    if len(users) == 1:
        span = graph.rows.span(users.item(0))
        places = span.start + graph.rows.indices[span].searchsorted(items)
    else:
        places = places_of(graph, pair_keys(owners, items))[0]
    return Timeline(rows.searchsorted(np.arange(len(users) + 1)), items, places, times, has)


def _of_edges(graph: GraphCore, users: Ints) -> Timeline:
    indptr, stored = graph.rows.locate(users)
    places = np.arange(stored.start, stored.stop) if isinstance(stored, slice) else stored
    rows = np.repeat(np.arange(len(users)), np.diff(indptr))
    if graph.scale is None:
        counts = graph.rows.data[places] > 0
        places, rows = places[counts], rows[counts]
    times = np.full(len(places), np.nan) if graph.times is None else graph.times[places]
    order = np.lexsort((np.where(np.isnan(times), -np.inf, times), rows))
    return Timeline(
        indptr=rows.searchsorted(np.arange(len(users) + 1)),
        items=graph.rows.indices[places[order]].view(np.int32),
        places=places[order],
        times=times[order],
        has=np.ones(len(places), bool),
    )


def _with_live(
    graph: GraphCore, users: Ints, live: EventLog, rows: Ints, columns: list[Any]
) -> tuple[Ints, list[Any]]:
    """The rows and columns, with the users who have live events folded again."""
    changed = np.unique(live.users)
    first = pair_keys(changed, np.zeros_like(changed))
    fresh = _Counted.of(graph.source_events.between(first, first + len(graph.items)) + live, graph)
    starts, stops = fresh.users.searchsorted(users), fresh.users.searchsorted(users, "right")
    kept, added = ~np.isin(columns[0], changed), ranges(starts, stops)
    rows = np.append(rows[kept], np.repeat(np.arange(len(users)), stops - starts))
    order = np.argsort(rows, kind="stable")
    both = zip(columns, fresh, strict=True)
    return rows[order], [np.append(old[kept], new[added])[order] for old, new in both]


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
