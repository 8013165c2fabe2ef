"""A graph goes into Neo4j: its events are added to those that are there, or take their place."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real

import numpy as np

from graphcf.errors import InputError
from graphcf.events.columns import DictionaryColumn, Runs, sorted_by
from graphcf.events.counting import DAY, MOST_LOST, dates_of
from graphcf.events.table import EventTable, LabelledEvents, user_ranges
from graphcf.events.tombstones import erased
from graphcf.graph import RatingGraph
from graphcf.neo4j import encoding
from graphcf.neo4j.batches import spans
from graphcf.neo4j.database import Database
from graphcf.neo4j.events import import_notes, live, pruning, users, write_nodes
from graphcf.neo4j.events.relationships import Relationships
from graphcf.neo4j.events.tombstones import Tombstones
from graphcf.neo4j.events.upserting import Upsert
from graphcf.neo4j.indexes import prepare_for_events
from graphcf.neo4j.migrations import migrate
from graphcf.neo4j.publish.event_types import add_spellings
from graphcf.spill import blocks, collected, computed, taken
from graphcf.types import Bools, Id, Side

LONGEST_ID = 8000  # bytes: an index key ends there

_IMPORTED = """
% import "store/macros.cypher.j2" as store with context
MATCH (holder:<<User>>|GraphcfGuest)
      -[r:<<schema.direct | map("quoted") | join("|")>>|GRAPHCF_REPLACED]->(:<<Item>>)
WHERE r.graphcf = 'imported' AND <<store.is_of_schema()>>
RETURN count(*) AS rows
"""


@dataclass(frozen=True)
class Imported:
    """How many `events` an import was given, how many it `added`, and how many it `dropped`."""

    events: int
    added: int
    dropped: int = 0  # stored events that it corrected or replaced, or that were past retention


def write_graph(
    database: Database, graph: RatingGraph, replacing: bool, force: bool, retain: float | None
) -> Imported:
    _refuse_unstorable(database, graph, retain)
    user_ids, items = (_checked_ids(database, graph, side) for side in ("user", "item"))
    migrate(database)
    contexts = graph.contexts
    situations = map(contexts.context, range(len(contexts.situations))) if contexts else [{}]
    events = LabelledEvents(graph.history, user_ids, items, list(situations))
    if replacing and not force:
        _refuse_loss(database, events, graph.calendar)
    has_guests = bool(len(graph.history.split_guests()[0]) and database.schema.basket)
    prepare_for_events(database, guests=has_guests)

    found, now = encoding.survey(database), time.time()
    known = import_notes.begin(database, graph, found["any"], retain)
    feedback = encoding.feedback_from(known) if "kind" in known else graph.feedback
    clock, calendar = found["clock"] or "seconds", known.get("calendar", True)
    stored = Relationships(database, feedback, known["contexts"], clock, calendar, found["owned"])
    cutoff = now - known["retention"] * DAY if "retention" in known else None
    add_spellings(database, map(str, (*graph.history.types.labels, *graph.live.types.labels)))

    with encoding.readable_times(database.schema):
        users.adopt(stored, graph.rules, integers=int in map(type, user_ids))
        rows = stored.storable(graph.history)
        parts = (rows.between(*ends) for ends in user_ranges(rows, len(user_ids)))
        kept = collected(_are_kept(part, calendar, cutoff) for part in parts)
        rows = rows if kept.all() else rows.take(kept)
        if graph.kind == "unary":  # a row is one event, and says nothing of an amount
            amounts = computed(lambda some: np.where(some == 1, np.nan, some), rows.amounts)
            rows = replace(rows, amounts=amounts)
        of_users, described = _of_accounts(database, events._replace(table=rows), calendar)
        of_guests = _of_guests(events._replace(table=rows))

        write_nodes.write_items(database, graph, items)
        write_nodes.write_users(database, graph, described, of_users)
        write_nodes.write_guests(database, of_guests.users)
        added = dropped = 0
        for actor, theirs in ((stored, of_users), (replace(stored, actor="guest"), of_guests)):
            upsert = Upsert(actor, theirs, replacing)
            upsert.run()
            added, dropped = added + upsert.added, dropped + upsert.dropped
            if replacing or cutoff is not None:
                dropped += pruning.drop_others(actor, theirs if replacing else None, cutoff)
        changes = list(graph.live.rows(user_ids, items, graph.contexts))
        for span in spans(len(changes)):
            write = partial(live.write_rows, stored=stored, rows=changes[span])
            database.transact(write, writes=True)
    pruning.prune_superseded(stored, now)
    import_notes.finish(database, graph, has_dropped=dropped > 0)
    return Imported(len(graph.history), added, dropped)


def _of_accounts(
    database: Database, events: LabelledEvents, calendar: bool
) -> tuple[LabelledEvents, Sequence[Id | None]]:
    """Return the users' rows, with visitors' under their accounts and without forgotten ones.

    With them come the users' ids, and None for those whose attributes and friends are dropped.
    """
    aliases, tombstones = users.aliases(database), Tombstones.read(database)
    table = events.table.split_guests()[1]
    if not aliases and not tombstones:
        return events._replace(table=table), events.users
    accounts = DictionaryColumn.of([aliases.get(str(user), user) for user in events.users])
    # An id that was forgotten may have become a visitor's since, so both ids count.
    forgotten = np.array(list(map(tombstones.time_of, events.users)))
    if aliases:
        of_accounts = np.array(list(map(tombstones.time_of, accounts.labels)))
        forgotten = np.maximum(forgotten, of_accounts[accounts.codes])

    def stay(rows: EventTable) -> Bools:
        return np.isinf(times := forgotten[rows.users]) | ~erased(rows, times, calendar)

    table = table.take(collected(stay(table.take(block)) for block in blocks(len(table))))
    table = replace(table, users=taken(accounts.codes, table.users)).by_pair()
    described = [
        user if math.isinf(time) and str(user) not in aliases else None
        for user, time in zip(events.users, forgotten.tolist(), strict=True)
    ]
    return events._replace(table=table, users=accounts.labels), described


def _of_guests(events: LabelledEvents) -> LabelledEvents:
    """Return the guests' rows, with each basket in the place of a user."""
    table = events.table.split_guests()[0]
    table = table.take(table.baskets.codes >= 0)
    baskets = table.baskets.compacted()
    table = replace(table, users=np.array(baskets.codes)).by_pair()
    return events._replace(table=table, users=baskets.labels)


def _are_kept(table: EventTable, calendar: bool, cutoff: float | None) -> Bools:
    """Of the ratings that no time tells apart, keep the last, since Neo4j keeps no order."""
    kept = np.isnan(table.ratings)
    rows = np.flatnonzero(~kept)
    keys = (table.situations, np.fmax(table.times, -np.inf))
    rows = rows[sorted_by(table.pairs[rows], *(key[rows] for key in keys))]
    kept[rows[Runs.of(table.pairs[rows], *(key[rows] for key in keys)).lasts]] = True
    return kept if cutoff is None else kept & ~(dates_of(table, calendar) < cutoff)


def _refuse_unstorable(database: Database, graph: RatingGraph, retain: float | None) -> None:
    if database.schema.rating is None and graph.scale:
        raise InputError("the schema has no rating property, so these values would be lost")
    names = graph.contexts.names if graph.contexts else ()
    if taken := sorted(database.schema.event_properties.intersection(names)):
        raise InputError(f"the context {taken[0]!r} has the name of another property of a rating")
    if retain is not None and not (isinstance(retain, Real) and retain > 0):
        raise InputError(f"retain is a number of days above 0, or inf to keep all, not {retain!r}")
    if retain is not None and retain < math.inf and not graph.calendar:
        raise InputError("retain needs events with dates; name their column with time=")


def _refuse_loss(database: Database, events: LabelledEvents, calendar: bool) -> None:
    rows = len(_of_accounts(database, events, calendar)[0].table) + len(_of_guests(events).table)
    (old,) = database.read(database.cypher(_IMPORTED))
    if rows < (1 - MOST_LOST) * old["rows"]:
        raise InputError(
            f"this would replace {old['rows']:,} imported events by {rows:,}; to add them, leave "
            "out replace (--replace), and to replace them all the same, give force=True (--force)"
        )


def _checked_ids(database: Database, graph: RatingGraph, side: Side) -> Sequence[Id]:
    ids = encoding.as_stored(database, side, graph.ids(side))
    for label in ids:
        if isinstance(label, str) and len(label.encode()) > LONGEST_ID:
            raise InputError(f"the {side} id {label[:30]!r}… is over {LONGEST_ID:,} bytes long")
    return ids
