"""From changes as callers give them to the entries that are stored. One wrong change fails all."""

from __future__ import annotations

import math
import secrets
import time as clock
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any, Generic, NamedTuple

import numpy as np

from graphcf.events.changes import (
    Change,
    Forget,
    Hide,
    Ignore,
    Merge,
    PairChange,
    SetItems,
    Undo,
    Unrate,
    checked,
)
from graphcf.events.counting import FIRST_DATE, Verdicts, retries
from graphcf.events.table import RECORDED, UNDO, EventRow, EventTable
from graphcf.events.tombstones import digest
from graphcf.graph.core import Graph
from graphcf.graph.entries import Entries
from graphcf.graph.overlay import Overlay
from graphcf.graph.rules import ITEM_KINDS, Rule
from graphcf.types import Id


class Accepted(NamedTuple, Generic[Graph]):
    overlay: Overlay[Graph]  # with the changes made
    changes: list[Change]  # without retries, and with ids as the graph spells them
    entries: Entries


def accept(overlay: Overlay[Graph], changes: Iterable[Change]) -> Accepted[Graph]:
    base = overlay.base
    names = base.contexts.names if base.contexts else ()
    given = [checked(change, base.feedback, names) for change in changes]
    made: list[Change] = []
    events: list[Any] = []
    rules: list[Rule] = []
    now = -math.inf
    for is_event, run in groupby(given, lambda change: isinstance(change, PairChange)):
        for batch in [list(run)] if is_event else ([change] for change in run):
            now = max(clock.time(), math.nextafter(now, math.inf))
            if is_event:
                overlay, accepted, entries = _events(overlay, batch, now)  # type: ignore[arg-type]
            else:
                accepted, entries = _other(overlay, batch[0], now)
                overlay = overlay.with_entries(entries)
            made += accepted
            events += entries.events
            rules += entries.rules
    return Accepted(overlay, made, Entries(events, rules))


def adopt(overlay: Overlay[Graph], entries: Entries) -> Entries:
    """Return those of another copy's entries that the overlay lacks, and that may still count."""
    rules, canonical = overlay.base.rules, overlay.base.items.canonical
    new_rules = rules.newer(
        rule._replace(subject=canonical(rule.subject)) if rule.kind in ITEM_KINDS else rule
        for rule in entries.rules
        if rule.kind != "merge" or rule.time > rules.forgotten_at(rule.subject)
    )
    tables = (overlay.base.live, *(segment.events for segment in overlay.segments))
    known = {key for table in tables for key in table.keys.tolist()}
    rows = [EventRow(*row) for row in entries.events if row[0] not in known]
    rows = [row for row in rows if not _is_forgotten(overlay, row.user, row.time, row.arrived)]
    return Entries(_without_retries(overlay, rows, is_checked=True)[2] if rows else (), new_rules)


def _events(overlay: Overlay[Graph], changes: list[PairChange], now: float) -> Accepted[Graph]:
    base = overlay.base
    _refuse_unknown(overlay, changes)
    users = {user: _account(overlay, user) for user in {change.user for change in changes}}
    items = {item: base.items.canonical(item) for item in {change.item for change in changes}}
    if base.rules.tombstones:  # a visitor's own id may have one, and so may their account
        changes = [
            c
            for c in changes
            if not any(_is_forgotten(overlay, id, c.time, now) for id in {c.user, users[c.user]})
        ]
    changes = [
        change
        if (users[change.user], items[change.item]) == (change.user, change.item)
        else replace(change, user=users[change.user], item=items[change.item])
        for change in changes
    ]
    if not changes:
        return Accepted(overlay, [], Entries())
    first_key, has_scale = secrets.randbits(62), base.scale is not None
    rows = [EventRow.of(c, key, now, has_scale) for key, c in enumerate(changes, first_key)]
    overlay, events, rows = _without_retries(overlay, rows)
    made: list[Change] = [changes[row.key - first_key] for row in rows]
    return Accepted(overlay.with_events(events), made, Entries(rows))


def _without_retries(
    overlay: Overlay[Graph], rows: list[EventRow], is_checked: bool = False
) -> tuple[Overlay[Graph], EventTable, list[EventRow]]:
    """The overlay with the rows' nodes, and the rows that are new, in both of their forms."""
    overlay, events = overlay.encoded(rows)
    if not (events.ids.labels or events.baskets.labels or (events.marks != RECORDED).any()):
        return overlay, events, rows
    _, *tables = overlay.events_of(np.unique(events.users))
    is_named = np.zeros(len(overlay.base.items), bool)
    is_named[events.items] = True
    found = ((table, is_named[table.items]) for table in tables)
    earlier = [table.take(same) for table, same in found if same.any()]
    if not earlier and len(events) == 1:
        return overlay, events, rows
    is_retry = retries(events, EventTable.joined(earlier), overlay.base.feedback, is_checked)
    if not is_retry.any():
        return overlay, events, rows
    repeated = set(events.keys[is_retry].tolist())
    return overlay, events.take(~is_retry), [row for row in rows if row.key not in repeated]


def _is_forgotten(overlay: Overlay[Any], user: Id, time: Any, arrived: float | None) -> bool:
    """A late copy of what a forgotten user did must not bring them back."""
    forgotten = overlay.base.rules.forgotten_at(user)
    return bool(
        FIRST_DATE <= time <= forgotten or (time if arrived is None else arrived) <= forgotten
    )


def _refuse_unknown(overlay: Overlay[Any], changes: list[PairChange]) -> None:
    """Only what adds may name a new user or item."""
    users, items = set(), set()
    for change in changes:
        if not isinstance(change, Unrate):
            users.add(str(change.user))
            items.add(str(change.item))
            continue
        if str(change.user) not in users:
            overlay.user_index(_account(overlay, change.user))
        if str(change.item) not in items:
            overlay.base.items.index(change.item)


def _account(overlay: Overlay[Any], user: Id) -> Id:
    base = overlay.base
    return base.users.canonical(base.rules.account_of(base.users.canonical(user)))


def _other(overlay: Overlay[Any], change: Change, now: float) -> tuple[list[Change], Entries]:
    if isinstance(change, Undo):
        row = _undo(overlay, change, now)
        return ([change], Entries([row])) if row else ([], Entries())
    rules = list(_rules(overlay, change, now))
    is_idle = isinstance(change, Merge) and not rules
    return [] if is_idle else [change], Entries(rules=rules)


def _undo(overlay: Overlay[Any], undo: Undo, now: float) -> EventRow | None:
    """What an import has superseded is the import's, and cannot be taken back."""
    base, user = overlay.base, _account(overlay, undo.user)
    index, item = overlay.find_user(user), base.items.find(undo.item)
    if index is None or item is None:
        return None
    events = EventTable.joined(overlay.events_of(np.array([index])))
    is_live = events.is_live & (events.marks != UNDO) & ~np.isin(~events.keys, events.keys)
    is_live &= ~Verdicts.of(events, base.feedback, base.calendar).superseded
    keys = events.keys[is_live & (events.items == item) & (events.times == undo.time)]
    if not len(keys):
        return None
    return EventRow(~keys.item(-1), UNDO, user, base.items[item], time=undo.time, arrived=now)


def _rules(overlay: Overlay[Any], change: Change, now: float) -> Iterator[Rule]:
    base = overlay.base
    if isinstance(change, Hide):
        yield from (Rule("hide", item, "", change.hidden, now) for item in change.items)
    elif isinstance(change, Ignore):
        yield from (Rule("ignore", item, "", change.ignored, now) for item in change.items)
    elif isinstance(change, SetItems):
        for item, given in change.attributes.items():
            read = base.catalogue.get(base.items.canonical(item), {})
            for name, value in (given or {"": None}).items():
                yield Rule("attribute", item, name, value, now, read.get(name))
    elif isinstance(change, Merge):
        visitor, account = base.users.canonical(change.visitor), _account(overlay, change.account)
        if _account(overlay, visitor) != account:
            overlay.user_index(visitor)
            yield Rule("merge", str(visitor), "", account, now)
    elif isinstance(change, Forget):
        user = base.users.canonical(change.user)
        salt = next(iter(base.rules.tombstones), None) or secrets.token_hex(16)
        if (account := _account(overlay, user)) != user:  # their own visitors stay the account's
            merges = base.rules.merges.items()
            theirs = (id for id, merge in merges if str(merge.value) == str(user))
            yield from (Rule("merge", id, "", account, now) for id in theirs)
        visitors = (id for id in base.rules.merges if _account(overlay, id) == user)
        yield from (Rule("forget", digest(salt, id), salt, id, now) for id in (*visitors, user))
