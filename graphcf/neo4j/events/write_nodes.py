"""An import's nodes, attributes and friendships. A second run changes nothing."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from graphcf import progress
from graphcf.events.table import LabelledEvents
from graphcf.graph import RatingGraph
from graphcf.neo4j.batches import BATCH, spans
from graphcf.neo4j.database import Database, Row
from graphcf.neo4j.schema import Schema
from graphcf.spill import blocks, counts_of
from graphcf.types import Id, Side

_FRIENDS = """
UNWIND $rows AS row
MATCH (user:<<User>> {<<userId>>: row[0]}) USING INDEX SEEK user:<<User>>(<<userId>>)
MATCH (friend:<<User>> {<<userId>>: row[1]}) USING INDEX SEEK friend:<<User>>(<<userId>>)
MERGE (user)-[edge:<<TRUSTS>>]->(friend) ON CREATE SET edge.graphcf = 'imported'
SET edge.weight = row[2]
"""


def node_properties(schema: Schema, side: Side, attributes: Mapping[str, Any]) -> Row:
    """Attributes under their names in the graph. None of them may change the id."""
    names = {"title": schema.title} if side == "item" else {}
    properties = {names.get(name, name): value for name, value in attributes.items()}
    properties.pop(schema.id_property(side), None)
    return properties


def write_items(database: Database, graph: RatingGraph, ids: Sequence[Id]) -> None:
    """A title that only came along with the events is for a node that has none."""
    attributes = [dict(graph.item_attributes.get(item, {})) for item in graph.items]
    titles = [None if graph.titles_given else own.pop("title", None) for own in attributes]
    properties = [node_properties(database.schema, "item", own) for own in attributes]
    query = database.template("store/import_nodes", side="item")
    _write(database, "Writing items", query, ids=ids, attributes=properties, titles=titles)


def write_users(
    database: Database, graph: RatingGraph, ids: Sequence[Id | None], events: LabelledEvents
) -> None:
    """Write the users who have events, and the attributes and friends of those who have an id."""
    query = database.template("store/import_nodes", side="user")
    stored: dict[Id, Id] = {}  # of those who have friends
    if events.users is not ids:  # some were merged or forgotten
        active = np.flatnonzero(counts_of(events.table.users, len(events.users)))
        written = set(ids)
        with_events = [id for at in active.tolist() if (id := events.users[at]) not in written]
        _write(
            database, "Writing users", query, ids=with_events, attributes=[{}] * len(with_events)
        )
    for block in blocks(len(ids)):
        found = zip(graph.users.between(block.start, block.stop), ids[block], strict=True)
        users = {user: id for user, id in found if id is not None}
        described = (graph.user_attributes.get(user, {}) for user in users)
        attributes = [node_properties(database.schema, "user", own) for own in described]
        _write(database, "Writing users", query, ids=[*users.values()], attributes=attributes)
        stored |= {user: users[user] for user in users.keys() & graph.befriended}
    rows = [
        [stored[user], stored[friend], strength]
        for user, theirs in graph.friends.items()
        for friend, strength in theirs.items()
        if user in stored and friend in stored
    ]
    _write(database, "Writing friends", database.cypher(_FRIENDS), rows=rows)


def write_guests(database: Database, baskets: Sequence[Id]) -> None:
    query = database.template("store/import_nodes", side="guest")
    _write(database, "Writing guests' baskets", query, ids=baskets, attributes=[{}] * len(baskets))


def _write(database: Database, label: str, query: str, **columns: Sequence[object]) -> None:
    size = min(map(len, columns.values()))
    with progress.step(label, size) as advance:
        for span in spans(size, BATCH // 4):
            batch = {name: column[span] for name, column in columns.items()}
            database.write(query, pattern=str(database.schema), **batch)
            advance(span.stop - span.start)
