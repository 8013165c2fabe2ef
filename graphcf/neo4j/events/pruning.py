"""At the end of an import, the events go that it replaces, or that are too old to keep."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from graphcf import progress
from graphcf.events.counting import FIRST_DATE, KEEP_SUPERSEDED
from graphcf.events.table import NO_EVENTS, LabelledEvents, pair_keys
from graphcf.neo4j import encoding
from graphcf.neo4j.batches import BATCH, spans
from graphcf.neo4j.database import Database, Transaction
from graphcf.neo4j.events import marking
from graphcf.neo4j.events.impressions import prune_impressions
from graphcf.neo4j.events.relationships import Relationships
from graphcf.types import Id

USERS_AT_ONCE = 200

_EMPTY_BASKETS = """
MATCH (n:GraphcfGuest) WHERE NOT EXISTS { (n)--() } WITH n LIMIT $batch
DELETE n RETURN count(*) AS deleted
"""
# A set count stays, since it still voids what came before it.
_SUPERSEDED = """
% import "store/macros.cypher.j2" as store with context
MATCH (:<<User>>)-[r:GRAPHCF_REPLACED {graphcfReplaced: 'superseded'}]->(:<<Item>>)
WHERE r.graphcfArrived < $before AND (r.graphcf = 'recorded' OR $ratings)
  AND <<store.is_of_schema()>>
WITH r LIMIT $batch DELETE r RETURN count(*) AS deleted
"""


def prune_superseded(stored: Relationships, now: float) -> None:
    """Delete the live events that an export has had for so long that no retry can come.

    Expired impressions go too.
    """
    prune_impressions(stored.database, stored.feedback)
    query, ratings = stored.database.cypher(_SUPERSEDED), stored.feedback.scale is not None
    _delete_all(stored.database, query, before=now - KEEP_SUPERSEDED, ratings=ratings)


def drop_others(stored: Relationships, kept: LabelledEvents | None, cutoff: float | None) -> int:
    """Drop the events from before `cutoff`, and the imported ones of pairs that `kept` lacks.

    Returns how many those were.
    """
    database = stored.database
    users, dropped = encoding.all_users(database, stored.actor), 0
    places = {user: index for index, user in enumerate(kept.users)} if kept else {}

    def items_of(user: Id) -> set[Id]:
        if kept is None or user not in places:
            return set()
        items = kept.table.of_users(np.array([places[user]])).items
        return {kept.items[index] for index in items.tolist()}

    def drop(tx: Transaction, users: Sequence[Id]) -> int:
        tx.run(database.template("store/lock_users", side=stored.actor), users=users)
        rows = tx.run(
            database.template("store/expired", side=stored.actor),
            users=users,
            replacing=kept is not None,
            ratings=stored.feedback.scale is not None,
            earliest=-math.inf if stored.calendar else FIRST_DATE,
            cutoff=cutoff,
        )
        items: dict[Id, int] = {}
        elements, pairs = set(), []
        for index, row in enumerate(rows):
            theirs = items_of(row["user"])
            for item, element, is_expired in row["events"]:
                if is_expired or item not in theirs:
                    elements.add(element)
                    pairs.append((index, items.setdefault(item, len(items))))
        if elements:
            events = LabelledEvents(NO_EVENTS, [row["user"] for row in rows], list(items), [{}])
            held = stored.read(tx, events, pair_keys(*np.array(pairs).T))
            is_gone = np.array([element in elements for element in held.elements], bool)
            marking.write(tx, stored, held, events, is_gone)
        return len(elements)

    with progress.step("Dropping old events", len(users)) as advance:
        for span in spans(len(users), USERS_AT_ONCE):
            dropped += database.transact(partial(drop, users=users[span]), writes=True)
            advance(span.stop - span.start)
    if stored.actor == "guest":
        _delete_all(database, _EMPTY_BASKETS)
    return dropped


def _delete_all(database: Database, query: str, **parameters: object) -> None:
    while database.write(query, batch=BATCH, **parameters)[0]["deleted"] == BATCH:
        pass
