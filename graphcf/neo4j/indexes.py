"""The indexes and constraints that graphcf needs. Those of the graph's owner are left alone."""

import hashlib
from collections.abc import Iterator
from typing import get_args

from graphcf.errors import InputError
from graphcf.neo4j.connection import StoreError
from graphcf.neo4j.database import Database, Row
from graphcf.neo4j.schema import Schema
from graphcf.neo4j.templating import quoted
from graphcf.types import Side

FOR_MODELS = "graphcf_models_"  # what is named so goes when the last model does
WAIT_SECONDS = 3600

_UNIQUE = "CONSTRAINT <<name>> IF NOT EXISTS FOR (n:<<on>>) REQUIRE n.<<property>> IS UNIQUE"
_ON_IDS = "INDEX <<name>> IF NOT EXISTS FOR (n:<<on>>) ON (n.<<property>>)"
_ON_RELATIONSHIPS = "INDEX <<name>> IF NOT EXISTS FOR ()-[r:<<on>>]-() ON (r.<<property>>)"
# It holds the weights too, so a request reads one model's links and touches no other's.
_ON_LINKS = """INDEX <<name>> IF NOT EXISTS
FOR ()-[l:SIMILAR]-() ON (l.graphcfPart, l.source, l.weight)"""

_DUPLICATE = """
MATCH (n:<<label[side]>>) WITH n.<<key[side]>> AS id, count(*) AS nodes
WHERE id IS NOT NULL AND nodes > 1 RETURN id LIMIT 1
"""


def prepare_for_events(database: Database, *, guests: bool) -> None:
    """Make ids unique, unless they have a plain index already."""
    present = _indexes(database)
    wanted = [_rule(database, _UNIQUE, "graphcf_ratings", "GraphcfRatings", "pattern")]
    if guests:
        wanted.append(_rule(database, _UNIQUE, "graphcf_guests", "GraphcfGuest", "basket"))
    wanted += _on_ids(database, present, _UNIQUE, "graphcf_unique_")
    _create(database, dict(wanted), present)


def prepare_for_models(database: Database) -> None:
    present = _indexes(database)
    wanted = [
        _rule(database, _UNIQUE, f"{FOR_MODELS}lock", "Graphcf", "version"),
        _rule(database, _UNIQUE, f"{FOR_MODELS}names", "GraphcfModel", "name"),
        _rule(database, _UNIQUE, f"{FOR_MODELS}generations", "GraphcfGeneration", "id"),
        _rule(database, _ON_RELATIONSHIPS, f"{FOR_MODELS}changed_links", "SIMILAR", "only"),
        _rule(database, _ON_IDS, f"{FOR_MODELS}aliases", "GraphcfAlias", "visitor"),
        _rule(database, _ON_IDS, f"{FOR_MODELS}tombstones", "GraphcfTombstone", "time"),
        _rule(database, _ON_LINKS, f"{FOR_MODELS}links"),
    ]
    wanted += _on_ids(database, present, _ON_IDS, FOR_MODELS)
    _create(database, dict(wanted), present)


def remove_indexes(database: Database, prefix: str = FOR_MODELS) -> None:
    for name, index in _indexes(database).items():
        if name.startswith(prefix):
            kind = "CONSTRAINT" if index["owningConstraint"] else "INDEX"
            database.write(f"DROP {kind} {quoted(name)} IF EXISTS")


def refuse_duplicates(database: Database, side: Side) -> None:
    if rows := database.read(database.cypher(_DUPLICATE, side=side)):
        raise duplicate(database.schema, side, rows[0]["id"])


def duplicate(schema: Schema, side: Side, label: object) -> InputError:
    return InputError(f"several nodes {schema.node(side)} have the id {label!r}")


def _rule(
    database: Database, template: str, name: str, on: str = "", property: str = ""
) -> tuple[str, str]:
    return name, database.cypher(template, name=name, on=quoted(on), property=quoted(property))


def _create(database: Database, wanted: dict[str, str], present: dict[str, Row]) -> None:
    """Wait for these indexes alone: one of the owner's may be slow to build, or have failed."""
    pending = [name for name in wanted if name not in present or present[name]["state"] != "ONLINE"]
    for name in pending:
        database.write(f"CREATE {wanted[name]}")
    # Where the owner has an equal index under another name, ours was not made.
    for name in _indexes(database).keys() & pending if pending else ():
        database.write("CALL db.awaitIndex($name, $seconds)", name=name, seconds=WAIT_SECONDS)


def _indexes(database: Database) -> dict[str, Row]:
    rows = database.write(
        "SHOW INDEXES "
        "YIELD name, type, state, entityType, labelsOrTypes AS labels, properties, owningConstraint"
    )
    return {row["name"]: row for row in rows}


def _on_ids(
    database: Database, present: dict[str, Row], template: str, prefix: str
) -> Iterator[tuple[str, str]]:
    """Rules for the labels whose ids have no index. Ids that no constraint holds are checked."""
    schema = database.schema
    for side in get_args(Side):
        key = schema.id_property(side)
        found = {label: _index_on(present, label, key) for label in schema.labels(side)}
        if len(found) > 1 or not all(
            index and index["owningConstraint"] for index in found.values()
        ):
            refuse_duplicates(database, side)
        for label in (label for label, index in found.items() if index is None):
            yield _rule(database, template, f"{prefix}{side}s_{_digest(label, key)}", label, key)


def _index_on(indexes: dict[str, Row], label: str, key: str) -> Row | None:
    """The index that finds a node by its id. Neo4j allows only one, whoever made it."""
    wanted = ("RANGE", "NODE", [label], [key])
    for name, index in indexes.items():
        if (index["type"], index["entityType"], index["labels"], index["properties"]) == wanted:
            if index["state"] == "FAILED":
                raise StoreError(f"the index {name} on (:{label} {{{key}}}) has failed; drop it")
            return index
    return None


def _digest(*names: str) -> str:
    return hashlib.sha256(repr(names).encode()).hexdigest()[:8]
