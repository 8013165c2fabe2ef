"""A Neo4j database as the home of a rating graph and of the models that are fitted to it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, Self

import neo4j

from graphcf.arguments import as_tuple
from graphcf.errors import InputError
from graphcf.events.feedback import Kind, Scale
from graphcf.graph import RatingGraph
from graphcf.ids import id_order
from graphcf.memory import limited
from graphcf.model import Model
from graphcf.neo4j import connection
from graphcf.neo4j.connection import Connection
from graphcf.neo4j.database import Database, Row
from graphcf.neo4j.events.importing import Imported, write_graph
from graphcf.neo4j.events.reading import read_graph, with_listed
from graphcf.neo4j.migrations import migrate
from graphcf.neo4j.publish import generations
from graphcf.neo4j.publish.publishing import Footprint, publish
from graphcf.neo4j.published import PublishedModel
from graphcf.neo4j.schema import Schema
from graphcf.neo4j.status import Status, count_events, status
from graphcf.neo4j.uninstall import uninstall
from graphcf.types import Id

LONGEST_NAME = 200


class Neo4jStore:
    """Takes a caller's driver, which stays open, or opens its own with `connect`.

    A graph that has other names than `Schema`'s gives them as a `schema` or one by one, such as
    `item_label="Movie"`.

    Args:
        driver: A driver of the `neo4j` package. Its settings decide the retries and timeouts.
        database: The database's name, if it is not the server's default one.
        schema: The names that the graph uses.
        follower_reads: Let a cluster's followers answer, who may lack other processes' writes.
        **names: Single fields of the schema.
    """

    def __init__(
        self,
        driver: neo4j.Driver,
        *,
        database: str | None = None,
        schema: Schema | None = None,
        follower_reads: bool = False,
        **names: Any,
    ) -> None:
        self._database = Database(
            Connection(driver), database, (schema or Schema()).with_names(**names), follower_reads
        )
        # Single names change a published model's schema, and a whole schema takes its place.
        self._names = names if schema in (None, Schema()) else None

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
        follower_reads: bool = False,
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
            follower_reads: Let a cluster's followers answer, who may lack other processes' writes.
            **names: Single fields of the schema, such as `item_label="Movie"`.
        """
        (schema or Schema()).with_names(**names)  # a mistake needs no connection
        given = connection.settings(credentials)
        username = username or given.get("NEO4J_USERNAME") or "neo4j"
        password = password or given.get("NEO4J_PASSWORD")
        login = (username, password) if password else None
        opened = Connection.open(uri or given.get("NEO4J_URI"), login, retry_seconds)
        name = database or given.get("NEO4J_DATABASE") or None
        store = cls(
            opened.driver, database=name, schema=schema, follower_reads=follower_reads, **names
        )
        store._database = replace(store._database, connection=opened)
        try:
            store._database.check()
        except BaseException:
            opened.close()
            raise
        return store

    @property
    def schema(self) -> Schema:
        return self._database.schema

    @property
    def driver(self) -> neo4j.Driver:
        return self._database.connection.driver

    def write(
        self, graph: Any, *, replace: bool = False, force: bool = False, retain: float | None = None
    ) -> Imported:
        """Add a graph's events, nodes and attributes. A row that is there already counts once.

        Args:
            graph: A `RatingGraph`, or anything that `RatingGraph.of` takes.
            replace: Drop the events of earlier imports that the graph lacks. Live events stay.
            force: Replace even if more than a fifth of the imported events would be lost.
            retain: The days for which this and later imports keep events; inf keeps all again.
        """
        return write_graph(self._database, RatingGraph.of(graph), replace, force, retain)

    def read(
        self,
        *,
        kind: Kind | None = None,
        scale: Scale | None = None,
        context: Sequence[str] | None = None,
        worth: Mapping[str, float] | None = None,
        model: str | None = None,
        fresh: bool = False,
        memory: int | str | None = None,
    ) -> RatingGraph:
        """The graph as it is now, with the items that its published models hide and ignore.

        Args:
            kind: The kind of feedback, if neither an import nor the values tell it.
            scale: The lowest and the highest rating.
            context: The properties of the events that are contexts, if no import named them.
            worth: What each type of event counts as, such as `{"view": 1, "purchase": 5}`.
            model: The name that this is read for. If a model has it, its schema, the options that
                were given for it, and its hidden and ignored items are kept.
            fresh: Keep nothing of any published model.
            memory: The most memory to take, in bytes or such as "4G". The rest goes to the disk.
        """
        served = {} if fresh else generations.served_models(self._database)
        database = self._for(model, served)
        kept = json.loads(served[model].get("reading", "{}")) if model in served else {}
        given: Row = {"kind": kind, "scale": scale, "context": context, "worth": worth}
        options = {name: kept.get(name) if own is None else own for name, own in given.items()}
        options = {name: option for name, option in options.items() if option is not None}
        if "context" in options:
            options["context"] = as_tuple(options["context"])
        models = [served[model]] if model in served else served.values()
        alike = [other for other in models if _has_same_items(other, database.schema)]
        with limited(memory):
            graph = replace(read_graph(database, **options), reading=options)
        return with_listed(graph, _listed(alike, "hidden"), _listed(alike, "ignored"))

    def footprint(self, model: Model) -> Footprint:
        """How many nodes and relationships publishing a model would write."""
        return Footprint.of(model)

    def publish(
        self, model: Model, name: str, *, fresh: bool = False, force: bool = False
    ) -> PublishedModel:
        """Serve a model under a name. One that had the name serves until this one is whole.

        Args:
            model: A model that is fitted in memory.
            name: What queries and `open` call it.
            fresh: Forget the schema, and the hidden and ignored items, that the name had.
            force: Publish even if queries that were printed for the name would stop working.
        """
        if not isinstance(model, Model):
            raise InputError(f"publish takes a model that is fitted in memory, not {model!r}")
        if not isinstance(name, str) or not 0 < len(name.strip()) <= LONGEST_NAME:
            raise InputError(f"a model's name has 1 to {LONGEST_NAME} characters")
        migrate(self._database)
        served = {} if fresh else generations.served_models(self._database)
        publish(self._for(name, served), model, name, fresh=fresh, force=force)
        return self.open(name)

    def open(self, name: str) -> PublishedModel:
        """A published model. It knows the schema that it was published with.

        Args:
            name: The name that it was published under.
        """
        return PublishedModel(self._database, name)

    def names(self) -> list[str]:
        """Of the models that are served."""
        return sorted(generations.served_models(self._database))

    def drop(self, name: str) -> None:
        """Remove a model, and with the last one all that publishing has added.

        Args:
            name: The name that it was published under.
        """
        if name not in (model.name for model in status(self._database).models):
            raise generations.missing_model(self._database, name)
        generations.drop(self._database, name)
        self._database.graphs.pop(name, None)

    def uninstall(self, *, force: bool = False) -> None:
        """Remove all that graphcf has added: models, events, nodes, marks and indexes.

        Args:
            force: Do so even if that deletes events which were imported or recorded.
        """
        uninstall(self._database, force)

    def status(self) -> Status:
        """The graph's size, its unfinished imports, and each model with its age."""
        return status(self._for(None, generations.served_models(self._database)))

    def _for(self, name: str | None, served: dict[str, Row]) -> Database:
        """That model's schema with any given names, or all models' if the default finds nothing."""
        database = self._database
        schemas = {model: Schema.from_json(row["schema"]) for model, row in served.items()}
        if self._names is not None and name in schemas:
            return database.using(schemas[name].with_names(**self._names))
        if self.schema != Schema():
            return database
        if len(others := set(schemas.values())) == 1 and not count_events(database):
            return database.using(others.pop())
        return database

    def close(self) -> None:
        """Close the driver, if `connect` opened it."""
        self._database.connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _has_same_items(model: Row, schema: Schema) -> bool:
    return Schema.from_json(model["schema"]).node("item") == schema.node("item")


def _listed(models: list[Row], name: str) -> tuple[Id, ...]:
    return tuple(sorted({item for model in models for item in model[name]}, key=id_order))
