"""Attributes in Neo4j: properties, and the names of related nodes, such as a film's genres."""

import re
from collections.abc import Iterator

from graphcf.errors import InputError
from graphcf.graph.place import NO_PLACES
from graphcf.graph.where import no_attribute, not_numbers
from graphcf.model.request import Request
from graphcf.neo4j.database import Database, Row
from graphcf.neo4j.schema import OURS, on_side, quoted
from graphcf.types import Id, Side

_PLACED = """
MATCH (n:Item) WHERE coalesce(n.latitude, n.lat) IS NOT NULL OR n.location IS :: POINT NOT NULL
RETURN 1 LIMIT 1
"""


def related_attributes(database: Database, side: Side) -> Iterator[tuple[Id, str, list[str]]]:
    """(node, attribute, values), for each type of relationship that leads to named nodes."""
    for name, kinds in _relationships(database).items():
        returned = "WITH id, value ORDER BY value RETURN id, collect(DISTINCT value) AS values"
        for row in database.read(_related(side, kinds, returned)):
            yield row["id"], name, row["values"]


def items_related(database: Database, need: Row) -> list[Id] | None:
    """The items that meet a requirement through related nodes; None if it is on a property."""
    kinds = _relationships(database).get(need["property"])
    if (
        not kinds
        or "anyOf" not in need
        or not database.read(_related("item", kinds, "RETURN 1 LIMIT 1"))
    ):
        return None
    query = _related("item", kinds, "AND value IN $values RETURN DISTINCT id")
    return [row["id"] for row in database.read(query, values=need["anyOf"])]


def require_attributes(database: Database, request: Request) -> None:
    """After an empty answer: whether a mistake in the request is the cause."""
    needs = [(need.attribute, need.any_of is None) for need in request.where]
    for name, is_numeric in needs + [(request.utility or "", True)] * bool(request.utility):
        key = database.schema.title if name == "title" else name
        (found,) = database.read(
            "MATCH (n:Item) RETURN count(n[$key]) AS values, "
            "count(CASE WHEN n[$key] IS :: INTEGER | FLOAT THEN n[$key] END) AS numbers",
            key=key,
        )
        is_related = items_related(database, {"property": name, "anyOf": []}) is not None
        if not found["values"] and not is_related:
            rows = database.read("MATCH (n:Item) UNWIND keys(n) AS key RETURN DISTINCT key")
            raise no_attribute(name, [row["key"] for row in rows])
        if is_numeric and not found["numbers"]:
            raise not_numbers(name)
    if request.place and not database.read(_PLACED):
        raise InputError(NO_PLACES)


def _related(side: Side, kinds: list[str], rest: str) -> str:
    own = on_side(side, "MATCH (n:Item)-[:{}]-(other) WITH n.itemId AS id, other")
    return f"""{own.format("|".join(map(quoted, kinds)))}
        WHERE id IS NOT NULL AND NOT other:Item AND NOT other:User
        WITH id, toStringOrNull(other.name) AS value WHERE value IS NOT NULL {rest}"""


def _relationships(database: Database) -> dict[str, list[str]]:
    """The types by the attribute that they stand for: IN_GENRE and HAS_GENRE are `genre`."""
    found: dict[str, list[str]] = {}
    for row in database.read("CALL db.relationshipTypes() YIELD relationshipType AS kind"):
        if row["kind"] != database.schema.relationship and not OURS.fullmatch(row["kind"]):
            found.setdefault(re.sub("^(in|has)_", "", row["kind"].lower()), []).append(row["kind"])
    return found
