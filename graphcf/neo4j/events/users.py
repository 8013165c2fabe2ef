"""Users join, are merged into accounts, and are forgotten."""

import math
import secrets
from collections.abc import Sequence

import numpy as np

from graphcf.errors import InputError, UnknownIdError
from graphcf.events.table import NO_EVENTS, LabelledEvents
from graphcf.events.tombstones import digest, erased
from graphcf.graph.rules import Rule, Rules
from graphcf.ids import typed_id
from graphcf.neo4j import encoding
from graphcf.neo4j.database import Database, Transaction
from graphcf.neo4j.events import marking
from graphcf.neo4j.events.relationships import Relationships
from graphcf.neo4j.events.tombstones import Tombstones, add_tombstones
from graphcf.types import Id

_ALIASES = """
MATCH (alias:GraphcfAlias)-[:GRAPHCF_ALIAS]->(account:<<User>>)
RETURN alias.visitor AS visitor, account.<<userId>> AS account
"""
_TALLIED = "MATCH (tally:GraphcfTally) RETURN DISTINCT tally.user AS user"


def join(tx: Transaction, database: Database, users: Sequence[Id], items: Sequence[Id]) -> None:
    """Add the nodes that are new, and hold the users until the commit."""
    # In one order, so that two writers never wait for each other's users.
    ids = {"users": sorted(users, key=str), "items": sorted(items, key=str)}
    tx.run(database.template("store/join"), **ids)


def aliases(database: Database) -> dict[str, Id]:
    """Return the account of each visitor who was merged, by the visitor's id as text."""
    rows = database.read(database.cypher(_ALIASES))
    return {row["visitor"]: encoding.whole(row["account"]) for row in rows}


def account_of(tx: Transaction, database: Database, user: Id) -> Id:
    (found,) = tx.run(database.template("store/accounts"), users=[user], earliest=math.inf)
    return encoding.whole(found["accounts"][0])


def merge(tx: Transaction, stored: Relationships, visitor: Id, into: Id) -> bool:
    """Give a visitor's events to an account, and return whether they were not its own already."""
    database = stored.database
    account = account_of(tx, database, into)
    if account_of(tx, database, visitor) == account:
        return False
    moved = tx.run(database.template("store/merge", python=True), user=visitor, into=account)
    if not moved:
        raise UnknownIdError(f"unknown user {visitor!r}", "user")
    pairs = LabelledEvents(NO_EVENTS, [account], moved[0]["items"], [{}])
    marking.write(tx, stored, stored.read(tx, pairs, np.arange(len(pairs.items))), pairs)
    return True


def forget(
    tx: Transaction,
    database: Database,
    user: Id,
    everything: bool | None,
    time: float,
    salt: str | None = None,
) -> None:
    """Erase a user, and leave a tombstone for their id and for each that they had as a visitor."""
    (found,) = tx.run(database.template("store/user"), user=user)
    if found["owners"] and everything is None:
        raise InputError(
            f"forgetting {user!r} would delete nodes that graphcf did not write; say "
            "everything=True (--everything) to delete them too, or everything=False "
            "(--no-everything) to erase what graphcf wrote and never read the rest"
        )
    salt = salt or found["salt"] or secrets.token_hex(16)
    digests = {str(id): digest(salt, id) for id in (user, *found["visitors"])}
    request = {"everything": bool(everything), "time": time, "salt": salt, "digests": digests}
    tx.run(database.template("store/forget", python=True), user=user, request=request)
    database.graphs.clear()


def adopt(stored: Relationships, rules: Rules, integers: bool) -> None:
    """Forget and merge in Neo4j the users whom a graph in memory has forgotten or merged."""
    database = stored.database
    if not rules.tombstones and not rules.merges:
        return
    tombstones, accounts = Tombstones.read(database), aliases(database)
    new = {r.subject: r for r in rules if r.kind == "forget" and not tombstones.has(r)}
    if new:
        others = [*accounts, *(row["user"] for row in database.read(_TALLIED))]
        ids = [*encoding.all_users(database), *(typed_id(id, integers) for id in others)]
        for salt in {rule.name for rule in new.values()}:
            for user in ids:
                if rule := new.pop(digest(salt, user), None):
                    _forget_as_of(stored, user, rule)
        database.transact(lambda tx: add_tombstones(tx, new.values()), writes=True)
    for visitor, rule in rules.merges.items():
        account = typed_id(rules.account_of(visitor), integers)
        forgotten = max(tombstones.time_of(visitor), tombstones.time_of(account))
        if visitor not in accounts and rule.time > forgotten:
            _merge_unseen(stored, typed_id(visitor, integers), account)


def _forget_as_of(stored: Relationships, user: Id, tombstone: Rule) -> None:
    """What the user has done since they were forgotten elsewhere is a new beginning, and stays."""
    database = stored.database

    def work(tx: Transaction) -> None:
        tx.run(database.template("store/lock_users", side="user"), users=[user])
        (found,) = tx.run(database.template("store/user"), user=user)
        events = LabelledEvents(NO_EVENTS, [user], found["items"], [{}])
        held = stored.read(tx, events, np.arange(len(events.items)))
        later = held.take(
            (held.origins != "") & ~erased(held.table, tombstone.time, stored.calendar)
        )
        forget(tx, database, user, False, tombstone.time, tombstone.name)
        if len(later.table):
            join(tx, database, [user], [])
            marking.write(tx, stored, later.take(slice(0)), events._replace(table=later.table))

    database.transact(work, writes=True)


def _merge_unseen(stored: Relationships, visitor: Id, account: Id) -> None:
    """Merge a visitor whom Neo4j need not know."""

    def work(tx: Transaction) -> None:
        own, other = (account_of(tx, stored.database, user) for user in (visitor, account))
        if own == visitor and other != visitor:
            join(tx, stored.database, [visitor], [])
            merge(tx, stored, visitor, account)

    stored.database.transact(work, writes=True)
