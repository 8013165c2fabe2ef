"""How large the graph is, and how its imports and its models stand."""

import time
from dataclasses import dataclass

from graphcf.model.backend import Freshness
from graphcf.neo4j.database import Database, Row
from graphcf.neo4j.schema import Schema

# Each of these counts is kept by Neo4j, so none reads the graph.
_SIZES = """
RETURN COUNT { (:<<User>>) } AS users, COUNT { (:<<Item>>) } AS items,
% for type in schema.relationships
% if type in schema.direct
       COUNT { ()-[:<<type | quoted>>]->(:<<Item>>) } +
% else
       COUNT { ()-[:<<type | quoted>>]->() } +
% endif
% endfor
       0 AS ratings, COUNT { ()-[:GRAPHCF_REPLACED]->(:<<Item>>) } AS replaced
"""
_UNFINISHED = "MATCH (known:GraphcfRatings) RETURN sum(size(coalesce(known.importing, []))) AS n"
_MODELS = """
MATCH (generation:GraphcfGeneration) WHERE $name IS NULL OR generation.model = $name
WITH generation.model AS name, collect(generation) AS every
OPTIONAL MATCH (named:GraphcfModel {name: name})
WITH name, [own IN every WHERE own.id = named.generation][0] AS current, size(every) AS generations
RETURN name, current.method AS method, coalesce(current.links, 0) AS links,
       toString(current.published) AS published, current.schema AS schema, current.events AS events,
       coalesce(current.fitted, datetime(current.published).epochMillis / 1e3) AS fitted,
       generations - CASE WHEN current IS NULL THEN 0 ELSE 1 END AS leftovers
ORDER BY name
"""


@dataclass(frozen=True)
class ModelStatus:
    name: str
    method: str | None  # None if no publish under this name has finished
    links: int
    published: str | None  # an ISO 8601 time
    leftovers: int  # generations that are unfinished or replaced; a publish or a drop clears them
    age: float | None = None  # seconds since its links were fitted or updated
    events_since: int | None = None  # None if the model does not say how many it has seen


@dataclass(frozen=True)
class Status:
    users: int
    items: int
    ratings: int  # relationships, one for each event
    models: list[ModelStatus]
    unfinished_imports: int = 0  # that are running, or were cut off and should be run again


def sizes(database: Database) -> Row:
    return database.read(database.cypher(_SIZES))[0]


def status(database: Database) -> Status:
    counts = sizes(database)
    models = [
        ModelStatus(
            name=row["name"],
            method=row["method"],
            links=row["links"],
            published=row["published"],
            leftovers=row["leftovers"],
            age=row["fitted"] and time.time() - row["fitted"],
            events_since=_events_since(database, row["schema"], row["events"]),
        )
        for row in database.read(_MODELS, name=None)
    ]
    unfinished = database.read(_UNFINISHED)[0]["n"]
    return Status(counts["users"], counts["items"], counts["ratings"], models, unfinished)


def freshness(database: Database, name: str) -> Freshness:
    for row in database.read(_MODELS, name=name):
        return Freshness(row["fitted"], _events_since(database, row["schema"], row["events"]) or 0)
    return Freshness()


def count_events(database: Database) -> int:
    """How many events there have been, those that were since replaced included."""
    counts = sizes(database)
    return counts["ratings"] + counts["replaced"]


def _events_since(database: Database, schema: str | None, seen: int | None) -> int | None:
    if schema is None or seen is None:
        return None
    return max(count_events(database.using(Schema.from_json(schema))) - seen, 0)
