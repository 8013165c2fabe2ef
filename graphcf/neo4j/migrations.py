"""What earlier releases stored is brought to the present schema, before the first write to it.

Queries read the older schemas as they are, so a login that may only read needs none of this.
"""

import time
from dataclasses import replace

from graphcf import progress
from graphcf.neo4j import encoding
from graphcf.neo4j.batches import spans
from graphcf.neo4j.database import Database, Row
from graphcf.neo4j.publish.event_types import event_properties
from graphcf.neo4j.publish.generations import VERSION
from graphcf.neo4j.query.attributes import related_attributes
from graphcf.neo4j.schema import Schema

USERS_AT_ONCE = 200

_OLD = """
RETURN COLLECT {
  MATCH (model:GraphcfGeneration) WHERE model.version < $version AND model.schema IS NOT NULL
  RETURN model {.*, parts: [(model)-[:HAS_PART]->(part) | part.name]}
} AS models, COLLECT {
  MATCH (known:GraphcfRatings) WHERE known.version < $version RETURN properties(known)
} AS imports
"""
_USER_PROPERTIES = "MATCH (n:<<User>>) UNWIND keys(n) AS name RETURN DISTINCT name"
_FINISH_IMPORTS = """
MATCH (known:GraphcfRatings {pattern: $pattern}) SET known.version = $version REMOVE known.merged
"""
_FINISH_MODEL = """
MATCH (model:GraphcfGeneration {id: $id}) SET model += $properties, model.version = $version
"""


def migrate(database: Database) -> None:
    """Migrate the old models, and the events of their schemas and of the database's own."""
    (old,) = database.read(_OLD, version=VERSION)
    imports = {known["pattern"]: known for known in old["imports"]}
    schemas = {Schema.from_json(model["schema"]) for model in old["models"]}
    if str(database.schema) in imports:
        schemas.add(database.schema)
    for schema in schemas:
        _migrate_events(database.using(schema), imports.get(str(schema), {}))
    for model in old["models"]:
        properties = _model_properties(database.using(Schema.from_json(model["schema"])), model)
        database.write(_FINISH_MODEL, id=model["id"], properties=properties, version=VERSION)


def _migrate_events(database: Database, known: Row) -> None:
    # An import noted the kind of feedback only if the graph had no events but its own.
    merged = "kind" in known and (known["version"] == 1 or bool(known.get("merged")))
    given = {"merged": merged, "counts": "top" not in known, "now": time.time()}
    users, query = encoding.all_users(database), database.template("migrate")
    with (
        encoding.readable_times(database.schema),
        progress.step("Migrating events", len(users)) as advance,
    ):
        for span in spans(len(users), USERS_AT_ONCE):
            database.write(query, users=users[span], **given)
            advance(span.stop - span.start)
    database.write(_FINISH_IMPORTS, pattern=str(database.schema), version=VERSION)


def _model_properties(database: Database, model: Row) -> Row:
    """Return the table of event types anew, and the users' attributes if the model uses them."""
    spellings = [key.removeprefix("event ") for key in model if key.startswith("event ")]
    spellings += filter(None, database.schema.event_names.values())
    properties = dict.fromkeys(f"event {spelling}" for spelling in spellings)
    properties |= event_properties(encoding.feedback_from(model), spellings)
    if "demographic" in (model["method"], *model["parts"]):
        names = {row["name"] for row in database.read(database.cypher(_USER_PROPERTIES))}
        names |= {name for _, name, _ in related_attributes(database, "user")}
        names -= {database.schema.user_id, "graphcf"}
        properties["schema"] = replace(database.schema, user_attributes=sorted(names)).to_json()
    return properties
