"""A new export becomes the history: in place of the old one or added to it, under the changes."""

from __future__ import annotations

import time as clock
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from graphcf.errors import InputError
from graphcf.events.counting import (
    DAY,
    KEEP_SUPERSEDED,
    MOST_LOST,
    Verdicts,
    counts_from_arrival,
    dates_of,
    upsert,
)
from graphcf.events.feedback import Feedback
from graphcf.events.impressions import expired
from graphcf.events.table import NO_EVENTS, RECORDED, EventTable, user_ranges
from graphcf.graph.building import with_types
from graphcf.graph.core import Graph, GraphCore, new_history_id
from graphcf.graph.edits import folded, is_one_row_per_edge, refolded, reindexed
from graphcf.graph.entries import Entries
from graphcf.graph.overlay import Overlay
from graphcf.graph.rules import Rule, Rules
from graphcf.id_index import Ids
from graphcf.ids import typed_id
from graphcf.packed import ColumnAppender
from graphcf.parallel.blocks import map_ahead
from graphcf.spill import Appender, blocks, collected, counts_of, taken
from graphcf.types import AttributeMap, Bools, Floats, Id, Ints


def with_only_changes(graph: Graph, entries: Entries) -> Overlay[Graph]:
    """Lay these changes over a graph's history, in place of its own."""
    stale = np.unique(graph.live.users)
    history = replace(graph, live=NO_EVENTS, rules=Rules())
    overlay, events = Overlay.over(history).encoded(entries.events)
    history = refolded(overlay.base, np.setdiff1d(stale, events.users))
    overlay = replace(overlay, frozen=history, base=history)
    return overlay.with_events(events).with_rules(entries.rules, applied=graph.rules)


def as_imported(export: Graph, rules: Sequence[Rule]) -> Graph:
    """Return an export with visitors' rows under their accounts, less what either has forgotten."""
    graph = with_only_changes(export, Entries(rules=rules)).graph
    if not graph.rules.merges or not graph.rules.tombstones:
        return graph
    return with_only_changes(replace(graph, rules=export.rules), Entries(rules=rules)).graph


def loses_too_much(old: GraphCore, export: GraphCore) -> bool:
    return len(export.history) < (1 - MOST_LOST) * len(old.history)


def is_same_data(graph: GraphCore, other: GraphCore) -> bool:
    """Whether two graphs have the same kind of events, and share most of the fewer items."""
    return _mismatch(graph, other) is None and share_most(graph.items, other.items)


def share_most(items: Collection[Id], others: Collection[Id]) -> bool:
    few, many = sorted((items, others), key=len)
    return 2 * sum(item in many for item in few) > len(few)


def replacing(old: GraphCore, export: Graph) -> Graph:
    """Return the export, in which an unchanged row with no date is as old as it was."""
    rows = (old.history.take(block) for block in blocks(len(old.history)))
    is_carried = collected(counts_from_arrival(some, old.calendar) for some in rows)
    if not is_carried.any():
        return export
    export, carried = _in_terms_of(export, old, old.history.take(is_carried))
    _, history = _upserted(carried, export.history, export, export.feedback)
    if history is export.history:
        return export
    changed = replace(export, history=history, history_id=new_history_id())
    return changed if is_one_row_per_edge(changed) else folded(changed)


def adding(old: Graph, export: Graph) -> Graph:
    """Return the old graph with the export's rows, which replace those that have the same key."""
    if old.scale and export.scale and not old.feedback.problem(export.history.ratings):
        export = replace(export, feedback=replace(export.feedback, scale=old.scale))
    if problem := _mismatch(old, export):
        raise InputError(f"cannot add this data to the model's: {problem}")
    graph, rows = _in_terms_of(old.with_nodes(export.users, export.items), export, export.history)
    feedback = old.feedback
    if "worth" in export.reading:
        feedback = replace(feedback, worth=feedback.worth | export.feedback.worth)
    if export.kind == "counts":
        feedback = replace(feedback, kind="counts")
    kept, rows = _upserted(graph.history, rows, graph, feedback)
    history = ((graph.history if kept.all() else graph.history.take(kept)) + rows).by_pair()
    # A day of views alone says little of the data's own type.
    if len(history) and history.types.codes.min() >= 0:
        feedback = with_types(replace(feedback, event=None), history.types.labels, True)
    graph = replace(
        graph,
        history=history,
        history_id=new_history_id(),
        feedback=feedback,
        catalogue=joined_attributes(old.catalogue, graph.items, export.catalogue),
        titles_given=old.titles_given or export.titles_given,
        user_attributes=joined_attributes(old.user_attributes, graph.users, export.user_attributes),
        friends=old.friends | export.friends,
        notes=export.notes,
        reading=export.reading,
        permissions=old.permissions & export.permissions,
    )
    if feedback != old.feedback:
        return folded(graph)
    return refolded(
        graph, np.flatnonzero(counts_of(rows.split_guests()[1].users, len(graph.users)))
    )


def _upserted(
    old: EventTable, new: EventTable, graph: GraphCore, feedback: Feedback
) -> tuple[Bools, EventTable]:
    """Mark the old rows that stay, and return the new ones as they are stored."""

    def upserted(ends: tuple[int, int]) -> tuple[Bools, Floats, bool]:
        given = new.between(*ends)
        replaced, stored = upsert(old.between(*ends), given, feedback, graph.calendar)
        return ~replaced, stored.arrived, stored is given

    kept, arrived, is_same = Appender(bool), ColumnAppender(np.float64), True
    ranges = user_ranges(max(old, new, key=len), len(graph.users))
    for stay, times, are_unchanged in map_ahead(upserted, ranges, "Comparing imports"):
        kept.append(stay)
        arrived.append(times)
        is_same &= are_unchanged
    return kept.finish(), new if is_same else replace(new, arrived=arrived.finish())


def superseded(graph: GraphCore) -> Bools:
    """Mark the live rows that the history supersedes."""
    history = graph.history.of_users(np.unique(graph.live.users))
    events = history.without("baskets", "ids") + graph.live.without("baskets", "ids")
    return Verdicts.of(events, graph.feedback, graph.calendar).superseded[len(history) :]


def without_superseded(graph: Graph) -> Graph:
    """Drop the superseded live events that are a month old, and expired impressions.

    No edge changes.
    """
    now, live = clock.time(), graph.live
    if (is_expired := expired(live, graph.feedback, now)).any():
        live = live.take(~is_expired).compacted()
        graph = replace(graph, live=live)
    is_reset = (live.marks != RECORDED) & np.isnan(live.ratings)
    if (is_old := ~is_reset & (live.came < now - KEEP_SUPERSEDED)).any():
        keys = live.keys[is_old & superseded(graph)]
        graph = replace(graph, live=live.take(~np.isin(live.keys, [keys, ~keys])).compacted())
    return graph


def within_retention(graph: Graph) -> Graph:
    """Drop the events that are past the retention, and the users who had nothing else."""
    if graph.retention is None:
        return graph
    if not graph.calendar:
        raise InputError("retain needs events with dates; name their column with time=")
    oldest, history, live = clock.time() - graph.retention * DAY, graph.history, graph.live
    recent, undated = Appender(bool), np.zeros(len(live), bool)
    for rows in (history.take(block) for block in blocks(len(history))):
        recent.append(~((dates := dates_of(rows, calendar=True)) < oldest))
        undated |= np.isin(live.pairs, rows.pairs[np.isnan(dates)])
    # What was said about an undated row must last as long as that row.
    history = history.take(recent.finish()).compacted()
    live = live.take((live.times >= oldest) | undated).compacted()

    def have_events(*tables: EventTable) -> Bools:
        users = (table.split_guests()[1].users for table in tables)
        return np.any([counts_of(some, len(graph.users)) > 0 for some in users], 0)

    stays = have_events(history, live) | ~have_events(graph.history, graph.live)
    stays[graph.users.indices({*graph.user_attributes, *graph.befriended})] = True
    graph = folded(replace(graph, history=history, live=live))
    return reindexed(graph, np.flatnonzero(stays), np.arange(len(graph.items)))


def indexed_like(graph: Graph, fitted: GraphCore, users_too: bool) -> Graph:
    """Give a graph's items the indices that they have in a fitted one. The others follow."""
    graph = graph.with_nodes(fitted.users if users_too else (), fitted.items)

    def order(ids: Ids, first: Ids | None) -> Ints:
        leading = ids.places_of(first) if first else np.empty(0, np.intp)
        return np.append(leading, np.delete(np.arange(len(ids)), leading))

    users = order(graph.users, fitted.users if users_too else None)
    graph = reindexed(graph, users, order(graph.items, fitted.items))
    return replace(graph, time_decay=fitted.time_decay)


def with_id_types_of(graph: Graph, old: GraphCore) -> Graph:
    """Make whole numbers integers where they were, and text where they were text."""
    users, items = _retyped(graph.users, old.users), _retyped(graph.items, old.items)
    if not users and not items:
        return graph
    return replace(
        graph,
        users=Ids("user", [users.get(user, user) for user in graph.users]),
        items=Ids("item", [items.get(item, item) for item in graph.items]),
        user_attributes={users.get(user, user): a for user, a in graph.user_attributes.items()},
        catalogue={items.get(item, item): a for item, a in graph.catalogue.items()},
        friends={
            users.get(user, user): {users.get(id, id): trust for id, trust in theirs.items()}
            for user, theirs in graph.friends.items()
        },
    )


def joined_attributes(known: AttributeMap, ids: Ids, newer: AttributeMap) -> AttributeMap:
    if not newer:
        return known
    joined = dict(known)
    for key, attributes in newer.items():
        label = ids.canonical(key)
        joined[label] = {**joined.get(label, {}), **attributes}
    return joined


def _mismatch(graph: GraphCore, other: GraphCore) -> str | None:
    def described(data: GraphCore) -> list[str]:
        times = "no times" if data.times is None else "dates" if data.calendar else "only an order"
        values = "ratings from {:g} to {:g}".format(*data.scale) if data.scale else "no ratings"
        names = ", ".join(data.contexts.names) if data.contexts else "none"
        return [values, times, f"the contexts {names}"]

    found = zip(described(graph), described(other), strict=True)
    return next(
        (f"it has {new}, and the model has {own}" for own, new in found if own != new), None
    )


def _in_terms_of(graph: Graph, source: GraphCore, rows: EventTable) -> tuple[Graph, EventTable]:
    """Another graph's rows with this one's indices, which may need more situations."""
    users, items = graph.users.places_of(source.users), graph.items.places_of(source.items)
    rows = rows.renumbered(users, items).by_pair()
    if not graph.contexts or not source.contexts:
        return graph, rows
    named = map(source.contexts.context, range(len(source.contexts.situations)))
    contexts, situations = graph.contexts.including(named)
    rows = replace(rows, situations=taken(np.array(situations, np.int32), rows.situations))
    return replace(graph, contexts=contexts), rows


def _retyped(ids: Ids, old: Ids) -> dict[Id, Id]:
    if ids.integers == old.integers or not len(old):
        return {}
    labels = {label: typed_id(label, old.integers) for label in ids}
    return labels if len(set(labels.values())) == len(labels) else {}
