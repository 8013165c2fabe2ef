"""The options that say which Neo4j database, and what its graph calls things."""

import atexit
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

from graphcf.cli.flags import value, values
from graphcf.cli.reading import worths
from graphcf.errors import InputError

if TYPE_CHECKING:
    from graphcf.neo4j import Neo4jStore, PublishedModel, Schema
    from graphcf.types import Task

Name = str | None


NEO4J = Group("Neo4j", sort_key=6)
OPTIONAL = ("rating", "time", "event", "amount", "basket", "event_id")

ModelOption = Annotated[Name, value("Which published model.", "NAME", name="--model", group=NEO4J)]


def _name(help: str) -> Parameter:
    return value(help, "NAME")


@Parameter(name="*", group=NEO4J)
@dataclass(frozen=True, kw_only=True)
class Naming:
    user_label: Annotated[Name, _name("The users' label. Default: User.")] = None
    item_label: Annotated[Name, _name("The items' label. Default: Item.")] = None
    relationship: Annotated[
        list[str] | None,
        value(
            "The events' type, or a path through an order such as PLACED/CONTAINS. Repeatable. "
            "Default: RATED.",
            "TYPE[=WORTH]",
        ),
    ] = None
    pattern: Annotated[
        Name,
        value("Any path in Cypher from (user) to (item), with an optional WHERE.", "CYPHER"),
    ] = None
    friendship: Annotated[Name, _name("The type between users. Default: TRUSTS.")] = None
    user_id_property: Annotated[Name, _name("Default: userId.")] = None
    item_id_property: Annotated[Name, _name("Default: itemId.")] = None
    title_property: Annotated[Name, _name("Default: title.")] = None
    rating_property: Annotated[Name, _name("Or none. Default: rating.")] = None
    time_property: Annotated[Name, _name("Or none. Default: timestamp.")] = None
    event_property: Annotated[Name, _name("An event's type, or none. Default: event.")] = None
    amount_property: Annotated[Name, _name("An event's quantity. Default: none.")] = None
    basket_property: Annotated[Name, _name("Or none. Default: basket.")] = None
    event_id_property: Annotated[Name, _name("Or none. Default: eventId.")] = None
    user_attributes: Annotated[
        list[str] | None, values("The users' properties that models may read.", "NAME")
    ] = None

    def schema(self) -> "Schema":
        from graphcf.neo4j import Schema

        return Schema(**self.names())

    def names(self) -> dict[str, Any]:
        names: dict[str, Any] = {
            option.removesuffix("_property"): name
            for option, name in asdict(self).items()
            if name is not None
        }
        names |= {key: None for key in OPTIONAL if names.get(key, "").lower() == "none"}
        if self.relationship:
            types = worths(self.relationship)
            is_plain = list(types.values()) == [None]
            names["relationship"] = self.relationship[0] if is_plain else types
        return names


@Parameter(name="*", group=NEO4J)
@dataclass(frozen=True, kw_only=True)
class Connection:
    """The login comes from NEO4J_USERNAME and NEO4J_PASSWORD, so that no shell records it."""

    database: Annotated[Name, _name("The database, if not the default one.")] = None
    credentials: Annotated[
        str | None, value("A file with the address and the login, such as Aura's.", "FILE")
    ] = None
    naming: Naming = Naming()

    def store(self, uri: str | None, **options: Any) -> "Neo4jStore":
        from graphcf.neo4j import Neo4jStore

        store = Neo4jStore.connect(
            uri,
            database=self.database,
            credentials=self.credentials,
            **self.naming.names(),
            **options,
        )
        atexit.register(store.close)
        return store


def is_uri(source: str) -> bool:
    """Tell whether a source is Neo4j's address, and not a file or an SQL database."""
    return "://" in source and not source.lower().startswith(("sqlite", "postgres"))


def only_model(store: "Neo4jStore", task: "Task") -> "PublishedModel | None":
    """The one published model that can do the task, if there is any."""
    models = map(store.open, store.names())
    able = [model for model in models if task == "ranking" or model.about.predicts]
    if len(able) > 1:
        raise InputError(f"choose one with --model: {', '.join(model.name for model in able)}")
    return able[0] if able else None
