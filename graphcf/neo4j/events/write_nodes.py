"""An import's nodes, attributes and friendships. A second run changes nothing."""

from collections.abc import Mapping, Sequence
from typing import Any

from graphcf import progress
from graphcf.graph import RatingGraph
from graphcf.neo4j.batches import BATCH, spans
from graphcf.neo4j.database import Database, Row
from graphcf.neo4j.schema import Schema
from graphcf.types import Id, Side

_FRIENDS = """
UNWIND $rows AS row
MATCH (user:<<User>> {<<userId>>: row[0]}) USING INDEX SEEK user:<<User>>(<<userId>>)
MATCH (friend:<<User>> {<<userId>>: row[1]}) USING INDEX SEEK friend:<<User>>(<<userId>>)
MERGE (user)-[edge:<<TRUSTS>>]->(friend) SET edge.weight = row[2]
"""


def node_properties(schema: Schema, side: Side, attributes: Mapping[str, Any]) -> Row:
    """Attributes under their names in the graph. None of them may change the id."""
    names = {"title": schema.title} if side == "item" else {}
    properties = {names.get(name, name): value for name, value in attributes.items()}
    properties.pop(schema.id_property(side), None)
    return properties


def write_nodes(database: Database, graph: RatingGraph, side: Side, ids: Sequence[Id]) -> None:
    """A title that only came along with the events is for a node that has none."""
    known = graph.item_attributes if side == "item" else graph.user_attributes
    attributes = [dict(known.get(label, {})) for label in graph.ids(side)]
    is_incidental = side == "item" and not graph.titles_given
    titles = [own.pop("title", None) if is_incidental else None for own in attributes]
    properties = [node_properties(database.schema, side, own) for own in attributes]
    query = database.template("store/import_nodes", side=side)
    _write(database, f"Writing {side}s", query, ids=ids, attributes=properties, titles=titles)


def write_guests(database: Database, baskets: Sequence[Id]) -> None:
    query = database.template("store/import_nodes", side="guest")
    _write(database, "Writing guests' baskets", query, ids=baskets, attributes=[{}] * len(baskets))


def write_friends(database: Database, graph: RatingGraph, users: Sequence[Id]) -> None:
    rows = [
        [users[graph.users.index(user)], users[graph.users.index(friend)], strength]
        for user, theirs in graph.friends.items()
        for friend, strength in theirs.items()
    ]
    _write(database, "Writing friends", database.cypher(_FRIENDS), rows=rows)


def _write(database: Database, label: str, query: str, **columns: Sequence[object]) -> None:
    size = min(map(len, columns.values()))
    with progress.step(label, size) as advance:
        for span in spans(size, BATCH // 4):
            batch = {name: column[span] for name, column in columns.items()}
            database.write(query, pattern=str(database.schema), **batch)
            advance(span.stop - span.start)
