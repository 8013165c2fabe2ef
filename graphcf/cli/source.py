"""From the options that commands share to a graph, a method or a model."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from graphcf.cli.database import Connection, is_uri, only_model
from graphcf.cli.output import note
from graphcf.errors import InputError

if TYPE_CHECKING:
    from graphcf.graph import RatingGraph
    from graphcf.methods import Method
    from graphcf.model import Model, Recommender
    from graphcf.neo4j import Neo4jStore
    from graphcf.types import Task


def _text(help: str, metavar: str) -> Any:
    return Option(help=help, metavar=metavar)


@dataclass(frozen=True)
class Reading:
    """How to read a ratings file. Each option is needed only where the file is ambiguous."""

    user_column: Annotated[str | None, _text("Its name, or its number from 1.", "COLUMN")] = None
    item_column: Annotated[str | None, _text("Likewise.", "COLUMN")] = None
    rating_column: Annotated[str | None, _text("Likewise, or none.", "COLUMN")] = None
    time_column: Annotated[str | None, _text("Likewise, or none.", "COLUMN")] = None
    title_column: Annotated[str | None, _text("Likewise, or none.", "COLUMN")] = None
    context_column: Annotated[
        list[str] | None, _text("Such as the day or the company. Repeat it for more.", "COLUMN")
    ] = None
    kind: Annotated[
        str | None, _text("continuous, interval, ordinal, binary, unary or counts.", "KIND")
    ] = None
    scale: Annotated[str | None, _text("Such as 1,5 or poor,fair,good.", "LOW,HIGH")] = None
    header: Annotated[bool | None, Option(help="Whether the first row names the columns.")] = None
    wide: Annotated[bool | None, Option(help="Whether each item has a column.")] = None
    separator: Annotated[str | None, _text("One character, tab, space or ::.", "MARK")] = None
    decimal: Annotated[str | None, _text("A point or a comma.", "MARK")] = None
    dates: Annotated[str | None, _text("day-first or month-first.", "ORDER")] = None
    sheet: Annotated[str | None, _text("Of a workbook: its name or number.", "SHEET")] = None

    def read(self, path: str, **overrides: Any) -> "RatingGraph":
        from graphcf.graph import RatingGraph

        return _noted(RatingGraph.read(path, **{**self._options(), **overrides}))

    def read_store(self, store: "Neo4jStore") -> "RatingGraph":
        options = self._options()
        for name in options.keys() - {"kind", "scale", "context"}:
            raise InputError(
                f"{name!r} is an option for files; Neo4j has --rating-property and the like"
            )
        return _noted(store.read(**options))

    def refuse_for_model(self) -> None:
        for name in self._options().keys() - {"context"}:
            raise InputError(f"{name!r} says how to read ratings, and this is a fitted model")

    def _options(self) -> dict[str, Any]:
        options = {}
        for name, value in asdict(self).items():
            if value is not None:
                is_place = (
                    name.endswith("_column") and name != "context_column"
                ) or name == "sheet"
                options[name.removesuffix("_column")] = _place(value) if is_place else value
        if self.scale:
            options["scale"] = [_number_or_text(end.strip()) for end in self.scale.split(",")]
        return options


def _join_cluster(context: Context, address: str | None) -> str | None:
    if address is not None:
        from graphcf.parallel.cluster import cluster

        context.with_resource(cluster(address))
    return address


@dataclass(frozen=True)
class Fitting:
    method: Annotated[str | None, _text("Such as item-knn. Default: the best.", "NAME")] = None
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="A parameter of the method.")
    ] = None
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask cluster to use.", callback=_join_cluster)
    ] = None

    def chosen(self, task: "Task", usual: "Method | None" = None) -> "Method":
        from graphcf.methods import default_method, named

        given = map(key_and_value, self.settings or ())
        parameters: dict[str, Any] = {key.replace("-", "_"): value for key, value in given}
        if self.method is None:
            return replace(usual or default_method(task), **parameters)
        return named(self.method, **parameters)


@dataclass(frozen=True)
class SideData:
    items: Annotated[str | None, _text("The items' titles and attributes.", "FILE")] = None
    users: Annotated[str | None, _text("The users' attributes.", "FILE")] = None
    friends: Annotated[str | None, _text("Rows of a user and one whom they trust.", "FILE")] = None
    items_header: Annotated[str | None, _text("Column names for --items.", "ID,NAME,...")] = None
    users_header: Annotated[str | None, _text("Column names for --users.", "ID,NAME,...")] = None

    @property
    def files(self) -> list[str]:
        return [name for name in (self.items, self.users, self.friends) if name]

    def added_to(self, graph: "RatingGraph") -> "RatingGraph":
        known = len(graph.notes)
        if self.items:
            graph = graph.with_items(
                self.items, columns=self.items_header and self.items_header.split(",")
            )
        if self.users:
            graph = graph.with_users(
                self.users, columns=self.users_header and self.users_header.split(",")
            )
        if self.friends:
            graph = graph.with_friends(self.friends)
        for sentence in graph.notes[known:]:
            note(f"{self.friends}: {sentence}")
        return graph


@dataclass(frozen=True, kw_only=True)
class Source:
    source: Annotated[
        str, Argument(metavar="SOURCE", help="A ratings file, a saved model or a Neo4j URI.")
    ]
    side_data: SideData
    reading: Reading
    published: Annotated[
        str | None, Option("--model", metavar="NAME", help="Neo4j: which published model.")
    ] = None
    connection: Connection

    def graph(self, mapped: bool = True) -> "RatingGraph":
        from graphcf.io.archive import is_archive
        from graphcf.model import load

        if self.published:
            graph = _noted(self._store().open(self.published).graph)
        elif is_uri(self.source):
            graph = self.reading.read_store(self._store())
        elif is_archive(self.source):
            graph = load(self.source, mapped).graph
        else:
            graph = self.reading.read(self.source)
        return self.side_data.added_to(graph)

    def with_contexts(self, names: Iterable[str]) -> "Source":
        """A context that a question names is read, unless the columns are given."""
        columns = self.reading.context_column or list(names) or None
        return replace(self, reading=replace(self.reading, context_column=columns))

    def own_method(self, task: "Task") -> "Method | None":
        """What made the source, if that is a saved or a named model which can do the task."""
        from graphcf.io.archive import is_archive
        from graphcf.methods import named
        from graphcf.model import load

        if self.published:
            about = self._store().open(self.published).about
        elif is_archive(self.source):
            about = load(self.source).about
        else:
            return None
        is_able = task == "ranking" or about.predicts
        return named(about.method, **about.parameters) if is_able else None

    def method(self, fitting: Fitting, task: "Task") -> "Method":
        """The one that is named, else the source's own, else the default; with any settings."""
        return fitting.chosen(task, None if fitting.method else self.own_method(task))

    def model(self, fitting: Fitting, task: "Task" = "ranking") -> "Recommender":
        """The source's own model; or one fitted now, if it has none or a method is given."""
        served = None if fitting.method or fitting.settings else self.served(task)
        return served or self.fitted(fitting, task)

    def served(self, task: "Task") -> "Recommender | None":
        """The model that is published there, if the source is a database that has one."""
        if not is_uri(self.source):
            return None
        store = self._store()
        served = store.open(self.published) if self.published else only_model(store, task)
        if served:
            self.reading.refuse_for_model()
        if served and self.side_data.files:
            raise InputError("a published model reads attributes from Neo4j; import them there")
        return served

    def fitted(self, fitting: Fitting, task: "Task" = "ranking", mapped: bool = True) -> "Model":
        """Likewise, but always in memory."""
        from graphcf.io.archive import is_archive
        from graphcf.model import load

        if is_archive(self.source) and not (fitting.method or fitting.settings or self.published):
            self.reading.refuse_for_model()
            model = load(self.source, mapped)
            return model.with_graph(self.side_data.added_to(model.graph))
        return self.method(fitting, task).fit(self.graph(mapped), task)

    def protect(self, output: str, *others: str | None) -> None:
        """Refuse to write over the ratings or the titles that are being read."""
        from graphcf.io.archive import is_archive

        names = (self.source, *self.side_data.files, *others)
        inputs = [Path(name).expanduser().resolve() for name in names if name]
        if Path(output).expanduser().resolve() in inputs and not is_archive(output):
            raise InputError(f"{output} is an input of this command; write to another file")

    def _store(self) -> "Neo4jStore":
        if not is_uri(self.source):
            raise InputError("--model names a model in Neo4j, so SOURCE must be a Neo4j URI")
        return self.connection.store(self.source)


def _noted(graph: "RatingGraph") -> "RatingGraph":
    for sentence in graph.notes:
        note(sentence)
    return graph


def key_and_value(setting: str) -> tuple[str, str]:
    key, equals, value = setting.partition("=")
    if not equals:
        raise InputError(f"expected KEY=VALUE, not {setting!r}")
    return key.strip(), value.strip()


def _place(text: str) -> str | int | bool:
    return False if text.lower() == "none" else int(text) if text.isdecimal() else text


def _number_or_text(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text
