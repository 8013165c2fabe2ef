"""The options that say which Neo4j database, and what its graph calls things."""

import atexit
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

from graphcf.cli.flags import value
from graphcf.cli.output import note
from graphcf.errors import InputError

if TYPE_CHECKING:
    from graphcf.neo4j import Neo4jStore, PublishedModel, Schema
    from graphcf.types import Task

Name = str | None


NEO4J = Group("Neo4j", sort_key=6)


def _name(help: str) -> Parameter:
    return value(help[0].upper() + help[1:], "NAME")


@Parameter(name="*", group=NEO4J)
@dataclass(frozen=True, kw_only=True)
class Naming:
    user_label: Annotated[Name, _name("the users' label, if not User.")] = None
    item_label: Annotated[Name, _name("the items' label, if not Item.")] = None
    relationship: Annotated[Name, _name("the ratings' type, if not RATED.")] = None
    friendship: Annotated[Name, _name("the type between users, if not TRUSTS.")] = None
    user_id_property: Annotated[Name, _name("if not userId.")] = None
    item_id_property: Annotated[Name, _name("if not itemId.")] = None
    rating_property: Annotated[Name, _name("if not rating; or none.")] = None
    time_property: Annotated[Name, _name("if not timestamp; or none.")] = None
    title_property: Annotated[Name, _name("if not title.")] = None

    def schema(self) -> "Schema":
        from graphcf.neo4j import Schema

        names: dict[str, Any] = {
            option.removesuffix("_property"): name
            for option, name in asdict(self).items()
            if name is not None
        }
        absent = [key for key in ("rating", "time") if names.get(key, "").lower() == "none"]
        names.update(dict.fromkeys(absent))
        return Schema(**names)


@Parameter(name="*", group=NEO4J)
@dataclass(frozen=True, kw_only=True)
class Connection:
    """The login comes from NEO4J_USERNAME and NEO4J_PASSWORD, so that no shell records it."""

    database: Annotated[Name, _name("the database, if not the default one.")] = None
    naming: Naming = Naming()

    def store(self, uri: str | None) -> "Neo4jStore":
        from graphcf.neo4j import Neo4jStore

        store = Neo4jStore.connect(uri, database=self.database, schema=self.naming.schema())
        atexit.register(store.close)
        return store


def is_uri(source: str) -> bool:
    return "://" in source


def only_model(store: "Neo4jStore", task: "Task") -> "PublishedModel | None":
    """The one published model that can do the task, if there is any."""
    models = [store.open(model.name) for model in store.status().models if model.method]
    able = [model for model in models if task == "ranking" or model.about.predicts]
    if len(able) > 1:
        raise InputError(f"choose one with --model: {', '.join(model.name for model in able)}")
    if not able:
        note("No model for this is published, so one is fitted now; see `graphcf neo4j publish`.")
    return able[0] if able else None
