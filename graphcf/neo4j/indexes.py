"""The indexes and constraints that graphcf needs. Those of the graph's owner are left alone."""

import hashlib
from typing import get_args

from graphcf.neo4j.database import Database, Row
from graphcf.neo4j.schema import on_side, quoted
from graphcf.types import Side

FOR_MODELS = "graphcf_models_"  # what is named so goes when the last model does

_OURS = {
    "lock": "CONSTRAINT {} IF NOT EXISTS FOR (n:Graphcf) REQUIRE n.version IS UNIQUE",
    "names": "CONSTRAINT {} IF NOT EXISTS FOR (n:GraphcfModel) REQUIRE n.name IS UNIQUE",
    "generations": "CONSTRAINT {} IF NOT EXISTS FOR (n:GraphcfGeneration) REQUIRE n.id IS UNIQUE",
    # It holds the weights too, so a request reads one model's links and touches no other's.
    "links": "INDEX {} IF NOT EXISTS FOR ()-[l:SIMILAR]-() ON (l.graphcfPart, l.source, l.weight)",
}


def prepare_for_ratings(database: Database) -> None:
    """Make ids unique, unless the graph's owner has chosen a plain index."""
    indexes = _indexes(database)
    if all(index["labels"] != ["GraphcfRatings"] for index in indexes):
        database.write(
            "CREATE CONSTRAINT graphcf_ratings IF NOT EXISTS "
            "FOR (n:GraphcfRatings) REQUIRE n.pattern IS UNIQUE"
        )
    for side in get_args(Side):
        index = _on_ids(indexes, database, side)
        if index and index["name"].startswith(FOR_MODELS):
            database.write(f"DROP INDEX {index['name']} IF EXISTS")
        elif index:
            continue
        name = f"graphcf_unique_{_tag(database, side)}"
        rule = f"CREATE CONSTRAINT {name} IF NOT EXISTS FOR (n:Item) REQUIRE n.itemId IS UNIQUE"
        database.write(on_side(side, rule))


def prepare_for_models(database: Database) -> None:
    indexes = _indexes(database)
    wanted = {FOR_MODELS + name: rule for name, rule in _OURS.items()}
    for side in get_args(Side):
        if not _on_ids(indexes, database, side):
            rule = on_side(side, "INDEX {} IF NOT EXISTS FOR (n:Item) ON (n.itemId)")
            wanted[FOR_MODELS + _tag(database, side)] = rule
    online = {index["name"] for index in indexes if index["state"] == "ONLINE"}
    if missing := wanted.keys() - online:
        for name in missing:
            database.write("CREATE " + wanted[name].format(name))
        database.write("CALL db.awaitIndexes(3600)")


def remove_for_models(database: Database) -> None:
    for index in _indexes(database):
        if index["name"].startswith(FOR_MODELS):
            kind = "CONSTRAINT" if index["owningConstraint"] else "INDEX"
            database.write(f"DROP {kind} {quoted(index['name'])} IF EXISTS")


def _indexes(database: Database) -> list[Row]:
    return database.write(
        "SHOW RANGE INDEXES "
        "YIELD name, state, entityType, labelsOrTypes AS labels, properties, owningConstraint"
    )


def _on_ids(indexes: list[Row], database: Database, side: Side) -> Row | None:
    wanted = ("NODE", [database.schema.label(side)], [database.schema.id_property(side)])
    matching = (i for i in indexes if (i["entityType"], i["labels"], i["properties"]) == wanted)
    return next(matching, None)


def _tag(database: Database, side: Side) -> str:
    names = (database.schema.label(side), database.schema.id_property(side))
    return f"{side}s_{hashlib.sha256(repr(names).encode()).hexdigest()[:8]}"
