"""From the options that commands share to a graph, a method or a model."""

import os
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, get_args

from cyclopts import App, ArgumentCollection, Parameter, Token

from graphcf.cli.database import NEO4J, Connection, is_uri, only_model
from graphcf.cli.fitting import Fitting
from graphcf.cli.flags import value
from graphcf.cli.reading import Reading, SideData, noted
from graphcf.errors import InputError

if TYPE_CHECKING:
    from graphcf.graph import RatingGraph
    from graphcf.io.outputs import Output
    from graphcf.methods import Method
    from graphcf.model import Model, Recommender
    from graphcf.neo4j import Neo4jStore
    from graphcf.types import Task


@Parameter(name="*")
@dataclass(frozen=True)
class Source:
    source: Annotated[str, Parameter(help="A file of events, a saved model or a Neo4j URI.")]
    _: KW_ONLY
    side_data: SideData = SideData()
    reading: Reading = Reading()
    published: Annotated[
        str | None, value("Which published model.", "NAME", name="--model", group=NEO4J)
    ] = None
    connection: Connection = Connection()

    def graph(self, mapped: bool = True) -> "RatingGraph":
        from graphcf.io.archive import is_archive
        from graphcf.model import load

        if self.published:
            graph = noted(self._store().open(self.published).graph)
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

    def counted(self) -> "Recommender":
        """For lists that need no links: the source's own model, or the quickest to fit."""
        from graphcf.io.archive import is_archive

        has_model = is_uri(self.source) or is_archive(self.source)
        return self.model(Fitting(method=None if has_model else "popular"))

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

    def protect(self, output: str, *others: str | None, kind: "Output" = "html") -> None:
        """Refuse to write over an input, or over anything but an output of this kind."""
        from graphcf.io.archive import is_archive
        from graphcf.io.outputs import check_replaceable

        names = (self.source, *self.side_data.files, *others)
        inputs = [Path(name).expanduser().resolve() for name in names if name]
        if Path(output).expanduser().resolve() in inputs and not is_archive(output):
            raise InputError(f"{output} is an input of this command; write to another file")
        check_replaceable(output, kind)

    def _store(self) -> "Neo4jStore":
        if not is_uri(self.source):
            raise InputError("--model names a model in Neo4j, so SOURCE must be a Neo4j URI")
        return self.connection.store(self.source)


def reclaim_source(_: App, __: tuple[str, ...], arguments: ArgumentCollection) -> None:
    """Take SOURCE back from an option that has swallowed it, as in `--history A B ratings.csv`."""
    source = next((one for one in arguments if one.keys == ("source",)), None)
    if source is None or source.tokens:
        return
    for argument in arguments:
        is_switch = bool in get_args(argument.hint)  # with an optional value, like --repeats
        for token in argument.tokens:
            if (token.index or is_switch) and _is_source(token.value):
                source.append(Token(value=token.value, source="cli"))
                argument.tokens.remove(token)
                if is_switch:
                    argument.append(Token(keyword=token.keyword, implicit_value=True))
                return


def _is_source(word: str) -> bool:
    return is_uri(word) or os.path.exists(word)  # noqa: PTH110 (an id may be too long for a Path)
