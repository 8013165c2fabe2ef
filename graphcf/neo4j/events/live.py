"""Live changes go into Neo4j: all of a call or none, and once however often the call is retried."""

import hashlib
import secrets
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from graphcf.errors import UnknownIdError
from graphcf.events.changes import (
    Change,
    Event,
    Forget,
    Hide,
    Ignore,
    PairChange,
    Rate,
    SetItems,
    Undo,
    Unrate,
    checked,
)
from graphcf.ids import typed_id
from graphcf.neo4j import encoding
from graphcf.neo4j.database import Database, Row, Transaction
from graphcf.neo4j.events.pair_history import PairHistory
from graphcf.neo4j.events.relationships import Relationships
from graphcf.neo4j.events.write_nodes import node_properties
from graphcf.neo4j.publish.generations import served_properties
from graphcf.types import Id, Side

_MISSING = """
RETURN [id IN $user WHERE NOT EXISTS { (:<<User>> {<<userId>>: id}) }] AS user,
       [id IN $item WHERE NOT EXISTS { (:<<Item>> {<<itemId>>: id}) }] AS item
"""


def apply_changes(database: Database, name: str, changes: Sequence[Change]) -> list[Change]:
    """Make changes, in their order, to the graph of the model that is served under a name.

    Returns them without the events that had arrived before.
    """
    model = served_properties(database, name)
    feedback, contexts = encoding.feedback_from(model), model.get("contexts", [])
    stored = Relationships(database, feedback, contexts, model.get("clock", "seconds"))
    changes = [_spelled(checked(change, feedback, contexts), model) for change in changes]
    _refuse_unknown(database, changes)
    call = secrets.token_hex(16)
    writes = [(change, write_name(call, number)) for number, change in enumerate(changes)]

    def work(tx: Transaction) -> list[Change]:
        made: list[Change] = []
        waiting: list[tuple[PairChange, int]] = []
        for change, write in writes:
            if isinstance(change, PairChange):
                waiting.append((change, write))
                continue
            made += write_pairs(tx, stored, waiting)
            waiting.clear()
            if not isinstance(change, Undo):
                _write_other(tx, database, name, change)
            elif not _take_back(tx, stored, change):
                continue
            made.append(change)
        return [*made, *write_pairs(tx, stored, waiting)]

    with encoding.readable_times(database.schema):
        return database.transact(work, writes=True)


def write_name(call: str, number: int) -> int:
    """What a relationship keeps of the change that made it, so that a retry finds it."""
    return int.from_bytes(hashlib.blake2b(f"{call} {number}".encode(), digest_size=7).digest())


def write_pairs(
    tx: Transaction, stored: Relationships, writes: Sequence[tuple[PairChange, int]]
) -> list[PairChange]:
    """Returns the changes as they are dated now, without the events that had arrived before."""
    if not writes:
        return []
    arriving = defaultdict(list)
    for change, write in writes:
        arriving[change.user, change.item].append((_storable(stored, change), write))
    # In one order, so that two writers never wait for each other's users.
    users, items = (sorted(set(ids), key=str) for ids in zip(*arriving, strict=True))
    tx.run(stored.database.template("store/join"), users=users, items=items)
    histories = stored.histories(tx, arriving)
    for pair, changes in arriving.items():
        histories.setdefault(pair, PairHistory([], stored.feedback)).take_live(changes)
    stored.save(tx, histories.values())
    times = {one.write: one.event.time for pair in histories.values() for one in pair.entries}
    return [replace(change, time=times[write]) for change, write in writes if write in times]


def _take_back(tx: Transaction, stored: Relationships, undo: Undo) -> bool:
    tx.run(stored.database.template("store/lock_users", side="user"), users=[undo.user])
    histories = list(stored.histories(tx, [(undo.user, undo.item)]).values())
    is_found = any(history.take_back(undo) for history in histories)
    stored.save(tx, histories)
    return is_found


def _storable(stored: Relationships, change: PairChange) -> PairChange:
    if not isinstance(change, Event):
        return change
    if change.rating is not None and stored.database.schema.time is None:
        # No time would show that it is the latest.
        return Rate(change.user, change.item, change.rating, change.context, change.time)
    return stored.storable(change)


def _write_other(
    tx: Transaction, database: Database, name: str, change: Forget | Hide | Ignore | SetItems
) -> None:
    if isinstance(change, Forget):
        tx.run(database.template("store/forget"), user=change.user)
        database.graphs.clear()
    elif isinstance(change, Hide):
        query = database.template("store/hide")
        tx.run(query, model=name, item=list(change.items), hidden=change.hidden)
    elif isinstance(change, Ignore):
        query = database.template("store/ignore")
        tx.run(query, model=name, item=list(change.items), ignored=change.ignored)
    else:
        items = [
            {"item": item, "attributes": node_properties(database.schema, "item", given)}
            for item, given in change.attributes.items()
        ]
        tx.run(database.template("store/set_items"), items=items)


def _spelled(change: Change, model: Row) -> Change:
    """With its ids in the types that the graph has."""

    def item(label: Id) -> Id:
        return typed_id(label, model["integerItems"])

    if isinstance(change, Hide | Ignore):
        return replace(change, items=tuple(map(item, change.items)))
    if isinstance(change, SetItems):
        return SetItems({item(label): given for label, given in change.attributes.items()})
    user = typed_id(change.user, model["integerUsers"])
    if isinstance(change, Forget):
        return Forget(user)
    return replace(change, user=user, item=item(change.item))


def _refuse_unknown(database: Database, changes: Sequence[Change]) -> None:
    """Only what adds may name a new user or item. A retry must not ask: it may have erased one."""
    added: dict[Side, set[Id]] = {"user": set(), "item": set()}
    needed: dict[Side, list[Id]] = {"user": [], "item": []}
    for change in changes:
        if isinstance(change, Event | Rate):
            added["user"].add(change.user)
            added["item"].add(change.item)
        if isinstance(change, Unrate | Forget) and change.user not in added["user"]:
            needed["user"].append(change.user)
        if isinstance(change, Unrate) and change.item not in added["item"]:
            needed["item"].append(change.item)
    if needed["user"] or needed["item"]:
        (missing,) = database.read(
            database.cypher(_MISSING), user=needed["user"], item=needed["item"]
        )
        for side, labels in missing.items():
            if labels:
                raise UnknownIdError(f"unknown {side} {labels[0]!r}")
