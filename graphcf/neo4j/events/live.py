"""Live changes go into Neo4j: all of a call or none, and once however often the call is retried."""

import math
import secrets
import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import get_args

import numpy as np

from graphcf.errors import UnknownIdError
from graphcf.events.changes import (
    Change,
    Event,
    Forget,
    Hide,
    Ignore,
    Merge,
    PairChange,
    SetItems,
    Undo,
    checked,
)
from graphcf.events.counting import DAY, FIRST_DATE, retries
from graphcf.events.impressions import is_impression
from graphcf.events.table import NO_EVENTS, UNDO, UNRATE, EventRow, LabelledEvents
from graphcf.ids import typed_id
from graphcf.neo4j import encoding
from graphcf.neo4j.database import Database, Row, Transaction
from graphcf.neo4j.events import marking, users
from graphcf.neo4j.events.impressions import prune_some
from graphcf.neo4j.events.relationships import Relationships
from graphcf.neo4j.events.tombstones import Tombstones
from graphcf.neo4j.events.write_nodes import node_properties
from graphcf.neo4j.publish.event_types import known_spelling
from graphcf.types import Id, Side

_MISSING = """
RETURN [id IN $user WHERE NOT EXISTS { (:<<User>> {<<userId>>: id}) }] AS user,
       [id IN $item WHERE NOT EXISTS { (:<<Item>> {<<itemId>>: id}) }] AS item
"""
_LATEST = """
MATCH (model:GraphcfGeneration {pattern: $pattern}) WHERE coalesce(model.latest, 0) < $latest
SET model.latest = $latest
"""


def apply_changes(database: Database, model: Row, changes: Sequence[Change]) -> list[Change]:
    """Make changes, in their order, to the graph of a served model with these properties.

    Returns them without the retries, and without what a forgotten user did before.
    """
    feedback, contexts = encoding.feedback_from(model), model.get("contexts", [])
    clock, calendar = model.get("clock", "seconds"), model["calendar"]
    stored = Relationships(database, feedback, contexts, clock, calendar)
    given = [_as_stored(checked(change, feedback, contexts), model) for change in changes]
    start, first_key = time.time(), secrets.randbits(62)

    def work(tx: Transaction) -> list[Change]:
        made: list[Change] = []
        now = start
        for is_event, run in groupby(enumerate(given), lambda at: isinstance(at[1], PairChange)):
            rows = []
            for place, change in run:
                if isinstance(change, PairChange):
                    has_scale = feedback.scale is not None
                    rows.append(EventRow.of(change, first_key + place, now, has_scale))
                elif _write_other(tx, stored, model["model"], change, now):
                    made.append(change)
            if is_event:
                written = write_rows(tx, stored, rows, strict=True)
                made += [given[row.key - first_key] for row in written]
            now = math.nextafter(now, math.inf)
        _follow_events(tx, stored, model, made, start)
        return made

    with encoding.readable_times(database.schema):
        return database.transact(work, writes=True)


def _follow_events(
    tx: Transaction, stored: Relationships, model: Row, made: list[Change], now: float
) -> None:
    """Note a new latest day, which decides what is due, and delete expired impressions."""
    feedback, events = stored.feedback, [change for change in made if isinstance(change, Event)]
    times = (event.time for event in events if feedback.type_of(event.event).is_evidence)
    latest = min(max(times, default=0), now)
    if latest // DAY > model.get("latest", 0) // DAY:
        tx.run(_LATEST, pattern=model["pattern"], latest=latest)
    if shown := {event.user for event in events if is_impression(event.event or "", feedback)}:
        prune_some(stored.database, feedback, list(shown), tx)


def write_rows(
    tx: Transaction, stored: Relationships, rows: Sequence[EventRow], strict: bool = False
) -> list[EventRow]:
    """Store live rows under their users' accounts, and return those that are no retries.

    With `strict`, a removal may not name a new user or item.
    """
    rows = _of_present_users(tx, stored.database, rows)
    if not rows:
        return []
    events = LabelledEvents.of(rows)
    if strict:
        _refuse_unknown(tx, stored.database, rows)
    users.join(tx, stored.database, events.users, events.items)
    table = stored.storable(events.table)
    held = stored.read(tx, events, table.pairs)
    is_stored = np.isin(table.keys, held.table.keys)  # by a commit whose reply was lost
    is_new = ~is_stored & (table.marks != UNDO) & ~np.isin(~table.keys, table.keys)
    earlier = held.table.take(~np.isin(held.table.keys, table.keys))
    is_new &= ~retries(table, earlier, stored.feedback)
    undone = np.isin(~held.table.keys, table.keys)
    marking.write(tx, stored, held, events._replace(table=table.take(is_new)), undone=undone)
    return [row for row, is_made in zip(rows, is_new | is_stored, strict=True) if is_made]


def _of_present_users(
    tx: Transaction, database: Database, rows: Sequence[EventRow]
) -> list[EventRow]:
    """Give visitors' rows to their accounts, and drop those from before a user was forgotten."""

    def earliest(row: EventRow) -> float:
        assert row.time is not None
        arrived = row.time if row.arrived is None else row.arrived
        return min(row.time, arrived) if row.time >= FIRST_DATE else arrived

    ids = list({row.user for row in rows})
    query = database.template("store/accounts")
    (found,) = tx.run(query, users=ids, earliest=min(map(earliest, rows)))
    accounts = dict(zip(ids, map(encoding.whole, found["accounts"]), strict=True))
    tombstones = Tombstones(found["tombstones"])
    forgotten = {user: max(map(tombstones.time_of, {user, accounts[user]})) for user in ids}
    kept = (row for row in rows if earliest(row) > forgotten[row.user])
    return [row._replace(user=accounts[row.user]) for row in kept]


def _refuse_unknown(tx: Transaction, database: Database, rows: Sequence[EventRow]) -> None:
    """Only what adds may name a new user or item."""
    added: dict[str, set[Id]] = {"user": set(), "item": set()}
    needed: dict[str, list[Id]] = {"user": [], "item": []}
    for row in rows:
        for side, label in (("user", row.user), ("item", row.item)):
            if row.mark != UNRATE:
                added[side].add(label)
            elif label not in added[side]:
                needed[side].append(label)
    if needed["user"] or needed["item"]:
        (missing,) = tx.run(database.cypher(_MISSING), **needed)
        for side in get_args(Side):
            if missing[side]:
                raise UnknownIdError(f"unknown {side} {missing[side][0]!r}", side)


def _write_other(
    tx: Transaction, stored: Relationships, name: str, change: Change, now: float
) -> bool:
    """Make a change that is no event, and return whether it had anything to do."""
    database = stored.database
    if isinstance(change, Undo):
        return _undo(tx, stored, change)
    if isinstance(change, Merge):
        return users.merge(tx, stored, change.visitor, change.account)
    if isinstance(change, Forget):
        users.forget(tx, database, change.user, change.everything, now)
    elif isinstance(change, Hide):
        query = database.template("store/hide")
        tx.run(query, model=name, item=list(change.items), hidden=change.hidden)
    elif isinstance(change, Ignore):
        query = database.template("store/ignore")
        tx.run(query, model=name, item=list(change.items), ignored=change.ignored)
    elif isinstance(change, SetItems):
        items = [
            {"item": item, "attributes": node_properties(database.schema, "item", given)}
            for item, given in change.attributes.items()
        ]
        tx.run(database.template("store/set_items"), items=items)
    return True


def _undo(tx: Transaction, stored: Relationships, undo: Undo) -> bool:
    """What an import has superseded is the import's, and cannot be taken back."""
    user = users.account_of(tx, stored.database, undo.user)
    tx.run(stored.database.template("store/lock_users", side="user"), users=[user])
    pair = LabelledEvents(NO_EVENTS, [user], [undo.item], [{}])
    held = stored.read(tx, pair, np.zeros(1, np.int64))
    is_live = held.table.is_live & np.isin(held.causes, ["", marking.VOIDED])
    found = np.flatnonzero(is_live & (held.table.times == undo.time))
    if len(found):
        marking.write(tx, stored, held, pair, undone=np.arange(len(is_live)) == found[-1])
    return bool(len(found))


def _as_stored(change: Change, model: Row) -> Change:
    """Give a change's ids the graph's types, and its type a spelling that the model knows."""

    def user(label: Id) -> Id:
        return typed_id(label, model["integerUsers"])

    def item(label: Id) -> Id:
        return typed_id(label, model["integerItems"])

    if isinstance(change, Hide | Ignore):
        return replace(change, items=tuple(map(item, change.items)))
    if isinstance(change, SetItems):
        return SetItems({item(label): given for label, given in change.attributes.items()})
    if isinstance(change, Merge):
        return Merge(user(change.visitor), user(change.account))
    if isinstance(change, Forget):
        return replace(change, user=user(change.user))
    if isinstance(change, Event) and change.event:
        change = replace(change, event=known_spelling(change.event, model))
    return replace(change, user=user(change.user), item=item(change.item))
