"""Ratings go into Neo4j. Each pair's value is replaced, so a second run changes nothing."""

import math
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np

from graphcf import progress
from graphcf.errors import InputError
from graphcf.graph import Feedback, RatingGraph
from graphcf.neo4j import conventions
from graphcf.neo4j.batches import BATCH, ends, nodes, spans
from graphcf.neo4j.database import Database, Row, Transaction
from graphcf.neo4j.indexes import prepare_for_ratings
from graphcf.neo4j.schema import on_side
from graphcf.neo4j.side_data import write_friends, write_in_contexts
from graphcf.types import Id, Ints, Side

WRITERS = 3
LONGEST_ID = 8000  # bytes: an index key ends there

_REMEMBER = """
MERGE (known:GraphcfRatings {pattern: $pattern}) SET known.version = 1,
  known.contexts = [name IN coalesce(known.contexts, []) WHERE NOT name IN $names] + $names
RETURN properties(known) AS known, EXISTS { (:User)-[:RATED]->(:Item) } AS any
"""

# The locks stand in for a uniqueness constraint, where the graph has none.
_NODES = """
MATCH (known:GraphcfRatings {pattern: $pattern}) SET known.version = known.version
WITH known OPTIONAL MATCH (lock:Graphcf) SET lock.version = lock.version
WITH count(*) AS locked UNWIND range(0, size($ids) - 1) AS k
MERGE (n:Item {itemId: $ids[k]}) SET n += $attributes[k]
"""

_LOCK_USERS = """
UNWIND $users AS id MATCH (user:User {userId: id})
SET user.graphcfLock = true REMOVE user.graphcfLock
RETURN id, COUNT { (user)-[:RATED]->() } AS degree
"""

_EACH_PAIR = f"""
WITH {nodes("user", "users")} AS users, {nodes("item", "items")} AS items
UNWIND range(0, size($usersAt) - 1) AS k
WITH users[$usersAt[k]] AS user, items[$itemsAt[k]] AS item, k
"""
_CREATE = "CREATE (user)-[r:RATED]->(item)\n"
_REPLACE = """
MERGE (user)-[r:RATED]->(item)
WITH k, collect(r) AS parallel FOREACH (surplus IN parallel[1..] | DELETE surplus)
WITH k, parallel[0] AS r REMOVE r.countsAs
"""
_SET = {
    "ratings": "SET r.rating = $ratings[k]\n",
    "events": "SET r.countsAs = $events[k]\n",
    "times": "SET r.timestamp = coalesce($times[k], r.timestamp)\n",
}


def write_graph(database: Database, graph: RatingGraph) -> None:
    if database.schema.rating is None and graph.kind != "unary":
        raise InputError("the schema has no rating property, so these values would be lost")
    users, items = (_checked_ids(database, graph, side) for side in ("user", "item"))
    prepare_for_ratings(database)
    names = graph.contexts.names if graph.contexts else ()
    for name in {*names} & {database.schema.rating, database.schema.time, "countsAs"}:
        raise InputError(f"the context {name!r} has the name of another property of a rating")
    contexts = database.transact(lambda tx: _remember(tx, graph.feedback, names), writes=True)
    _write_nodes(database, graph, "user", users)
    _write_nodes(database, graph, "item", items)
    write_friends(database, graph, users)
    if contexts:
        write_in_contexts(database, graph, users, items, contexts)
        return
    ratings = _Ratings(database, graph, users, items)
    with (
        progress.step("Writing ratings", graph.matrix.nnz) as advance,
        ThreadPoolExecutor(min(WRITERS, os.cpu_count() or 1)) as writers,
    ):
        for tiles in _rounds(graph):
            for written in writers.map(ratings.write, tiles):
                advance(written)


class _Ratings:
    """Creates relationships where there can be none yet, which is quicker than merging them."""

    def __init__(
        self, database: Database, graph: RatingGraph, users: Sequence[Id], items: Sequence[Id]
    ) -> None:
        self.database, self.graph, self.users, self.items = database, graph, users, items
        self.owners = graph.rows.owners()
        self.clock = conventions.time_writer(database)
        # How many ratings each user has if we made them all; -1 once we have met another's.
        self.made = np.zeros(len(users), np.intp)

    def write(self, tile: Ints) -> int:
        for span in spans(len(tile), 2 * BATCH):
            self._write_batch(tile[span])
        return len(tile)

    def _write_batch(self, places: Ints) -> None:
        who, at, counts = np.unique(self.owners[places], return_inverse=True, return_counts=True)
        users = [self.users[index] for index in who.tolist()]

        def work(tx: Transaction) -> Any:
            degrees = {row["id"]: row["degree"] for row in tx.run(_LOCK_USERS, users=users)}
            ours = self.made[who] == [degrees.get(user) for user in users]
            for verb, chosen in ((_CREATE, places[ours[at]]), (_REPLACE, places[~ours[at]])):
                if len(chosen):
                    columns = self._columns(chosen)
                    setters = "".join(_SET.get(name, "") for name in columns)
                    tx.run(_EACH_PAIR + verb + setters, **columns)
            return ours

        ours = self.database.transact(work, writes=True)
        self.made[who] = np.where(ours, self.made[who] + counts, -1)

    def _columns(self, places: Ints) -> Row:
        graph, values = self.graph, self.graph.rows.data[places]
        columns = ends("users", self.users, self.owners[places])
        columns |= ends("items", self.items, graph.rows.indices[places])
        if graph.kind != "unary":
            columns["ratings"] = values.tolist()
        elif (values != 1).any():
            columns["events"] = [None if value == 1 else value for value in values.tolist()]
        if graph.times is not None:
            columns["times"] = list(map(self.clock, graph.times[places].tolist()))
        return columns


def _rounds(graph: RatingGraph) -> Iterator[Sequence[Ints]]:
    """The ratings' places, cut into tiles of some users by some items.

    A commit pays for each node that it touches, and a square tile touches the fewest. The tiles of
    a round share no node, so they can be written at once without waiting for each other's locks.
    """
    size = graph.matrix.nnz
    bands = max(math.ceil(math.sqrt(size / BATCH)), 1)

    def band(indices: Ints) -> Ints:
        degrees = np.bincount(indices)
        return ((degrees.cumsum() - degrees) * bands // max(size, 1))[indices]

    rows, columns = band(graph.rows.owners()), band(graph.rows.indices)
    tiles = (columns - rows) % bands * bands + rows
    places = np.split(np.argsort(tiles, kind="stable"), np.bincount(tiles).cumsum()[:-1])
    for span in spans(len(places), bands):
        yield places[span]


def _checked_ids(database: Database, graph: RatingGraph, side: Side) -> Sequence[Id]:
    ids = conventions.as_stored(database, side, graph.ids(side))
    for label in ids:
        if isinstance(label, str) and len(label.encode()) > LONGEST_ID:
            raise InputError(f"the {side} id {label[:30]!r}… is over {LONGEST_ID:,} bytes long")
    return ids


def _write_nodes(database: Database, graph: RatingGraph, side: Side, ids: Sequence[Id]) -> None:
    schema = database.schema
    known = graph.item_attributes if side == "item" else graph.user_attributes
    keys = {"title": schema.title} if side == "item" else {}
    attributes = [
        {keys.get(name, name): value for name, value in known.get(label, {}).items()}
        for label in graph.ids(side)
    ]
    for properties in attributes:
        properties.pop(schema.id_property(side), None)  # an attribute must not change the id
    with progress.step(f"Writing {side}s", len(ids)) as advance:
        for span in spans(len(ids), BATCH // 4):
            batch = {"ids": ids[span], "attributes": attributes[span]}
            database.write(on_side(side, _NODES), pattern=str(schema), **batch)
            advance(span.stop - span.start)


def _remember(tx: Transaction, feedback: Feedback, names: Sequence[str]) -> list[str]:
    """Note what the values alone may not tell when they are read. Returns all contexts' names."""
    (row,) = tx.run(_REMEMBER, pattern=str(tx.schema), names=list(names))
    if "kind" in row["known"] or not row["any"]:  # else someone else wrote the ratings there
        if row["any"]:
            feedback = _covering(conventions.feedback_from(row["known"]), feedback)
        tx.run(
            "MATCH (known:GraphcfRatings {pattern: $pattern}) SET known += $feedback",
            pattern=str(tx.schema),
            feedback=conventions.feedback_properties(feedback),
        )
    return row["known"]["contexts"]


def _covering(old: Feedback, new: Feedback) -> Feedback:
    if old.scale and new.scale and old.words == new.words:
        scale = (min(old.scale[0], new.scale[0]), max(old.scale[1], new.scale[1]))
        return replace(new if old.kind == "binary" else old, scale=scale)
    if (old.kind, old.words) != (new.kind, new.words):
        raise InputError(
            f"the database holds {old.kind} feedback and this is {new.kind}; "
            "give its kind and scale, or another relationship type"
        )
    return old
