"""A Neo4j database as the home of a rating graph and of the models that are fitted to it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from os import PathLike
from typing import Any, Self

import neo4j

from graphcf.arguments import as_tuple
from graphcf.errors import InputError, suggest
from graphcf.graph import RatingGraph
from graphcf.graph.feedback import Kind, Scale
from graphcf.model import Model
from graphcf.neo4j import connection, generations
from graphcf.neo4j.database import Database
from graphcf.neo4j.importing import write_graph
from graphcf.neo4j.published import PublishedModel
from graphcf.neo4j.publishing import publish
from graphcf.neo4j.reading import read_graph
from graphcf.neo4j.schema import Schema
from graphcf.neo4j.served import missing_model

LONGEST_NAME = 200

_SIZES = """
RETURN COUNT { (:User) } AS users, COUNT { (:Item) } AS items,
       COUNT { ()-[:RATED]->(:Item) } AS ratings
"""
_MODELS = """
MATCH (generation:GraphcfGeneration)
WITH generation.model AS name, collect(generation) AS every
OPTIONAL MATCH (named:GraphcfModel {name: name})
WITH name, [one IN every WHERE one.id = named.generation][0] AS current, size(every) AS generations
RETURN name, current.method AS method, coalesce(current.links, 0) AS links,
       toString(current.published) AS published,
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


@dataclass(frozen=True)
class Status:
    users: int
    items: int
    ratings: int
    models: list[ModelStatus]


class Neo4jStore:
    """Takes a caller's driver, which stays open, or opens its own with `connect`.

    A graph that has other names than `Schema`'s gives them as a `schema` or one by one, such as
    `item_label="Movie"`.
    """

    def __init__(
        self,
        driver: neo4j.Driver,
        *,
        database: str | None = None,
        schema: Schema | None = None,
        **names: Any,
    ) -> None:
        self._database = Database(driver, database, _schema(schema, names))
        self._owns_driver = False

    @classmethod
    def connect(
        cls,
        uri: str | None = None,
        username: str | None = None,
        password: str | None = None,
        *,
        database: str | None = None,
        schema: Schema | None = None,
        credentials: str | PathLike[str] | None = None,
        retry_seconds: float = connection.RETRY_SECONDS,
        **names: Any,
    ) -> Self:
        """Open a driver. A wrong address or login fails at once.

        Args:
            uri: The server's address. By default NEO4J_URI.
            username: By default NEO4J_USERNAME, or else "neo4j".
            password: By default NEO4J_PASSWORD.
            database: By default NEO4J_DATABASE, or else the server's default database.
            schema: The names that the graph uses.
            credentials: A file with those variables, such as the one that Aura gives, to use in
                place of the environment.
            retry_seconds: For how long a later call is tried again while Neo4j is out of reach.
            **names: Single fields of the schema, such as `item_label="Movie"`.
        """
        schema, given = _schema(schema, names), connection.settings(credentials)
        username = username or given.get("NEO4J_USERNAME") or "neo4j"
        password = password or given.get("NEO4J_PASSWORD")
        opened = connection.connected(
            uri or given.get("NEO4J_URI"),
            login=(username, password) if password else None,
            name=database or given.get("NEO4J_DATABASE") or None,
            schema=schema,
            retry_seconds=retry_seconds,
        )
        store = cls(opened.driver)
        store._database, store._owns_driver = opened, True
        return store

    @property
    def schema(self) -> Schema:
        return self._database.schema

    @property
    def driver(self) -> neo4j.Driver:
        return self._database.driver

    def write(self, graph: Any) -> None:
        """Add a graph's nodes, attributes and ratings. A pair that is there gets the new value."""
        write_graph(self._database, RatingGraph.of(graph))

    def read(
        self,
        *,
        kind: Kind | None = None,
        scale: Scale | None = None,
        context: Sequence[str] | None = None,
    ) -> RatingGraph:
        """The graph as it is now. `context` names properties of the ratings, if no import did."""
        return read_graph(
            self._database, kind, scale, None if context is None else as_tuple(context)
        )

    def publish(self, model: Model, name: str) -> PublishedModel:
        """Serve a model under a name. One that had the name serves until this one is whole."""
        if not isinstance(model, Model):
            raise InputError(f"publish takes a model that is fitted in memory, not {model!r}")
        if not isinstance(name, str) or not 0 < len(name.strip()) <= LONGEST_NAME:
            raise InputError(f"a model's name has 1 to {LONGEST_NAME} characters")
        publish(self._database, model, name)
        return self.open(name)

    def open(self, name: str) -> PublishedModel:
        """A published model. It knows the schema that it was published with."""
        return PublishedModel(self._database, name)

    def drop(self, name: str) -> None:
        """Remove a model, and with the last one all that publishing has added."""
        if name not in (model.name for model in self.status().models):
            raise missing_model(self._database, name)
        generations.drop(self._database, name)

    def status(self) -> Status:
        models = [ModelStatus(**row) for row in self._database.read(_MODELS)]
        return Status(**self._database.read(_SIZES)[0], models=models)

    def close(self) -> None:
        if self._owns_driver:
            self.driver.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _schema(schema: Schema | None, names: dict[str, Any]) -> Schema:
    valid = [field.name for field in fields(Schema)]
    for name in names.keys() - valid:
        raise InputError(f"a schema has no {name!r}{suggest(name, valid)}")
    return replace(schema or Schema(), **names)
