"""Attributes in Neo4j: properties, and the names of related nodes, such as a film's genres."""

from collections.abc import Iterator
from typing import Any

from graphcf.errors import InputError
from graphcf.filters.place import NO_PLACES
from graphcf.filters.where import (
    Requirement,
    is_truth,
    no_attribute,
    not_dates,
    not_numbers,
    warn_of_absence,
)
from graphcf.ids import plain_id
from graphcf.model.request import Request
from graphcf.neo4j.database import Database, Row
from graphcf.neo4j.query.rendering import Related
from graphcf.neo4j.schema import OURS
from graphcf.types import Id, Side

_TYPES = "CALL db.relationshipTypes() YIELD relationshipType AS type RETURN type ORDER BY type"
_RELATED = """
MATCH (n:<<label[side]>>)-[:<<types | map("quoted") | join("|")>>]-(other)
WHERE n.<<key[side]>> <<"= $id" if one else "IS NOT NULL">>
  AND NOT other:<<Item>> AND NOT other:<<User>>
WITH n.<<key[side]>> AS id, toStringOrNull(other.name) AS value WHERE value IS NOT NULL
"""
_VALUES = "WITH id, value ORDER BY value RETURN id, collect(DISTINCT value) AS values"
_HAS = """
RETURN EXISTS { MATCH (n:<<Item>>) WHERE n[$key] IS NOT NULL } AS values,
       $numeric AND NOT EXISTS {
         MATCH (n:<<Item>>) WHERE $numeric AND n[$key] IS :: INTEGER NOT NULL | FLOAT NOT NULL
       } AS text,
       $dated AND NOT EXISTS {
         MATCH (n:<<Item>>) WHERE $dated AND toStringOrNull(n[$key]) =~ '[0-9]{4}-[0-9-]{5}.*'
       } AS undated,
       [values IN $wanted WHERE NOT EXISTS {
         MATCH (n:<<Item>>) WHERE any(value IN [] + n[$key] WHERE value IN values)
       } | values[0]] AS absent
"""
_EXAMPLES = """
MATCH (n:<<Item>>) UNWIND [] + n[$key] AS value
RETURN DISTINCT toStringOrNull(value) AS value LIMIT 1001
"""
_KEYS = """
MATCH (n:<<Item>>) UNWIND keys(n) AS key
WITH DISTINCT key WHERE NOT key STARTS WITH 'graphcf' RETURN key
"""
_PLACED = """
MATCH (n:<<Item>>)
WHERE coalesce(n.latitude, n.lat) IS NOT NULL OR n.location IS :: POINT NOT NULL
RETURN 1 LIMIT 1
"""


def related_attributes(
    database: Database, side: Side, node: Id | None = None
) -> Iterator[tuple[Id, str, list[str]]]:
    """(node, attribute, values), for each type of relationship that leads to named nodes."""
    for name, types in _relationships(database).items():
        query = database.cypher(_RELATED + _VALUES, side=side, types=types, one=node is not None)
        for row in database.read(query, id=node):
            yield row["id"], name, row["values"]


def related_types(database: Database, names: set[str] | None = None) -> Related:
    """The relationships that give items attributes, or those of these names."""
    return tuple(
        (name, kind)
        for name, types in _relationships(database).items()
        if names is None or name in names
        for kind in types
        if database.read(
            database.cypher(_RELATED + "RETURN 1 LIMIT 1", side="item", types=(kind,), one=False)
        )
    )


def checked_attributes(database: Database, request: Request) -> Related:
    """Refuses an attribute that no item has, and gives those that come from related nodes."""
    if request.place and not database.read(database.cypher(_PLACED)):
        raise InputError(NO_PLACES)
    numeric = {
        need.attribute for need in request.requirements if need.any_of is None and not need.dated
    }
    numeric |= {request.utility} if request.utility else set()
    tests = [*request.requirements, *(need for need, _ in request.value_boosts)]
    names = {*(need.attribute for need in tests), *(request.at_most or ()), *numeric}
    names |= {request.new_in} if request.new_in else set()
    related = related_types(database, names) if names else ()
    for name in sorted(names):
        if name in dict(related):
            is_text = name in numeric
        else:
            needs = [need for need in tests if need.attribute == name]
            found = _checked_values(database, name, needs, numeric=name in numeric)
            if not found["values"]:
                keys = [row["key"] for row in database.read(database.cypher(_KEYS))]
                raise no_attribute(name, [*keys, *dict(related_types(database))])
            is_text = found["text"]
        if is_text:
            raise not_numbers(name)
    return related


def _checked_values(database: Database, name: str, needs: list[Requirement], numeric: bool) -> Row:
    """Refuse dates for a property that has none, and warn of a value that no item has."""
    key = property_of(database.schema.title, name)
    texts = [text for need in needs for text in (need.any_of or ())[:20] if not is_truth(text)]
    asked = {"dated": any(need.dated for need in needs), "wanted": list(map(values_of, texts))}
    (found,) = database.read(database.cypher(_HAS), key=key, numeric=numeric, **asked)
    if found["values"] and (found["undated"] or found["absent"]):
        held = [str(row["value"]) for row in database.read(database.cypher(_EXAMPLES), key=key)]
        if found["undated"]:
            raise not_dates(name, held[0])
        for text in found["absent"]:
            warn_of_absence(name, text, held)
    return found


def property_of(title: str, attribute: str) -> str:
    """The property that holds an attribute, in a graph that keeps its titles in `title`."""
    return title if attribute == "title" else attribute


def _relationships(database: Database) -> dict[str, tuple[str, ...]]:
    """The types by the attribute that they stand for: IN_GENRE and HAS_GENRE are `genre`."""
    schema = database.schema
    found: dict[str, tuple[str, ...]] = {}
    events = (*schema.direct, *(schema.path.types if schema.path else ()))
    for kind in (row["type"] for row in database.read(_TYPES)):
        if kind not in events and not OURS.fullmatch(kind):
            prefix, _, rest = kind.lower().partition("_")
            name = rest if prefix in ("in", "has") and rest else kind.lower()
            found[name] = (*found.get(name, ()), kind)
    return found


def values_of(text: str) -> list[Any]:
    """Return the values that read as this text."""
    if text in ("True", "False"):
        return [text, text == "True"]
    try:
        return [text, plain_id(text)] if str(float(text)) != text else [text, float(text)]
    except ValueError:
        return [text]
