"""Friends, and ratings in contexts, go into Neo4j. A second run changes nothing."""

from collections.abc import Sequence

from graphcf import progress
from graphcf.graph import RatingGraph
from graphcf.graph.edits import situated
from graphcf.neo4j import conventions
from graphcf.neo4j.batches import BATCH, spans
from graphcf.neo4j.database import Database
from graphcf.types import Id

_FRIENDS = """
UNWIND $rows AS row MATCH (user:User {userId: row[0]}), (friend:User {userId: row[1]})
MERGE (user)-[edge:TRUSTS]->(friend) SET edge.weight = row[2]
"""
_IN_CONTEXTS = """
UNWIND $rows AS row MATCH (user:User {userId: row.user}), (item:Item {itemId: row.item})
SET user.graphcfLock = true REMOVE user.graphcfLock
WITH row, user, item CALL (row, user, item) {
  MATCH (user)-[r:RATED]->(item)
  WHERE all(name IN $names WHERE coalesce(toString(r[name]), '') = coalesce(row.context[name], ''))
  DELETE r
}
CREATE (user)-[r:RATED]->(item) SET r += row.context, r.countsAs = row.events
SET r.rating = row.rating
SET r.timestamp = row.time
"""


def write_friends(database: Database, graph: RatingGraph, users: Sequence[Id]) -> None:
    rows = [
        [users[graph.users.index(user)], users[graph.users.index(friend)], strength]
        for user, theirs in graph.friends.items()
        for friend, strength in theirs.items()
    ]
    _write(database, "Writing friends", _FRIENDS, rows)


def write_in_contexts(
    database: Database,
    graph: RatingGraph,
    users: Sequence[Id],
    items: Sequence[Id],
    names: list[str],
) -> None:
    """One relationship for each pair and situation. The pair's other situations stay."""
    given, is_unary = situated(graph), graph.kind == "unary"
    clock, owners = conventions.time_writer(database), graph.rows.owners()
    rows = [
        {
            "user": users[owners[pair]],
            "item": items[graph.rows.indices[pair]],
            "context": dict(zip(given.names, given.situations[code], strict=True)),
            "rating": None if is_unary else value,
            "events": value if is_unary and value != 1 else None,
            "time": clock(time),
        }
        for pair, code, value, time in zip(*(c.tolist() for c in given.columns), strict=True)
    ]
    _write(database, "Writing ratings", _IN_CONTEXTS, rows, names=names)


def _write(
    database: Database, label: str, query: str, rows: Sequence[object], **more: object
) -> None:
    with progress.step(label, len(rows)) as advance:
        for span in spans(len(rows), BATCH // 4):
            database.write(query, rows=rows[span], **more)
            advance(span.stop - span.start)
