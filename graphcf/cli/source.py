"""From the options that commands share to a graph, a method or a model."""

import os
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, get_args

from cyclopts import App, ArgumentCollection, Parameter, Token

from graphcf.cli.database import Connection, ModelOption, is_uri, only_model
from graphcf.cli.fitting import Fitting
from graphcf.cli.output import note
from graphcf.cli.reading import Reading, SideData, noted
from graphcf.errors import InputError

if TYPE_CHECKING:
    from graphcf.files.archive import Access
    from graphcf.files.outputs import Output
    from graphcf.graph import RatingGraph
    from graphcf.methods import Method
    from graphcf.model import Model, Recommender
    from graphcf.neo4j import Neo4jStore
    from graphcf.refitting import Decisions
    from graphcf.types import Task


@Parameter(name="*")
@dataclass(frozen=True)
class Source:
    source: Annotated[
        str, Parameter(help="A file of events, a saved model, or a database's URL or Neo4j URI.")
    ]
    _: KW_ONLY
    more_files: Annotated[tuple[str, ...], Parameter(parse=False)] = ()
    side_data: SideData = SideData()
    reading: Reading = Reading()
    published: ModelOption = None
    connection: Connection = Connection()

    @property
    def name(self) -> str:
        from graphcf.read.urls import without_password

        return Path(without_password(self.source)).name or "a query"

    @property
    def is_saved(self) -> bool:
        """Whether the source is a model file."""
        from graphcf.files.archive import is_archive

        return is_archive(self.source)

    def own_model(self) -> "Recommender | None":
        """The model that the source is: a saved one, or a published one that is named."""
        return self._store().open(self.published) if self.published else self._saved()

    def graph(self, decisions: "Decisions | None" = None) -> "RatingGraph":
        """With its side data. What the options leave open is taken from the `decisions`."""
        return self.graph_of(self.own_model(), decisions)

    def graph_of(
        self, own_model: "Recommender | None", decisions: "Decisions | None" = None
    ) -> "RatingGraph":
        """Like `graph`, for a caller that has opened `own_model` already."""
        from graphcf.graph import RatingGraph

        if not decisions and (self.side_data.is_given or self.reading.guess):
            from graphcf.refitting import Decisions  # which loads every method

            decisions = Decisions()
        if own_model:
            graph = own_model.graph
        elif is_uri(self.source):
            graph = self.reading.read_store(self._store())
        else:
            files = [self.source, *self.more_files] if self.more_files else self.source or None
            read = decisions.read if decisions else RatingGraph.of
            graph = noted(read(files, **self.reading.options()))
        return self.side_data.added_to(graph, decisions) if decisions else graph

    def with_contexts(self, names: Iterable[str]) -> "Source":
        """A context that a question names is read, unless the columns are given."""
        columns = self.reading.context_column or list(names) or None
        return replace(self, reading=replace(self.reading, context_column=columns))

    def own_method(self, task: "Task") -> "Method | None":
        """What made the source, if that is a saved or a named model which can do the task."""
        from graphcf.methods.settings import method_of

        model = self.own_model()
        if model is None or (task == "rating" and not model.about.predicts):
            return None
        return method_of(model)[0]

    def method(self, fitting: Fitting, task: "Task") -> "Method":
        """The one that is named, else the source's own, else the default; with any settings."""
        return self._method_and_task(fitting, task)[0]

    def model(
        self, fitting: Fitting, task: "Task" = "ranking", access: "Access" = "in place"
    ) -> "Recommender":
        """The source's own model; or one fitted now, if it has none or a method is given.

        The default `access` is for a command that ends soon after it has opened the model.
        """
        if is_uri(self.source) and not fitting.is_given:
            if served := self.served(task):
                return served
            note("No model for this is published, so one is fitted now; see `neo4j publish`.")
        return self.fitted(fitting, task, access)

    def counted(self) -> "Recommender":
        """For lists that need no links: the source's own model, or the quickest to fit."""
        fitting = Fitting(method=None if self.is_saved else "popular")
        return self.served("ranking") or self.fitted(fitting, access="in place")

    def served(self, task: "Task") -> "Recommender | None":
        """The model that is published there, if the source is a database that has one."""
        if not is_uri(self.source):
            return None
        store = self._store()
        served = store.open(self.published) if self.published else only_model(store, task)
        if served:
            self.reading.refuse_for_model()
        if served and self.side_data.is_given:
            raise InputError("a published model reads attributes from Neo4j; import them there")
        return served

    def fitted(
        self, fitting: Fitting, task: "Task" = "ranking", access: "Access" = "read"
    ) -> "Model":
        """Like `model`, but always in memory."""
        if self.published or self.is_saved:
            self.reading.refuse_for_model()
        if not (fitting.is_given or self.published) and (model := self._saved(access)):
            if not self.side_data.is_given:  # its whole graph may take long to bring up to date
                return model
            from graphcf.refitting import Decisions

            return model.with_graph(self.side_data.added_to(model.graph, Decisions()))
        method, fitted_for = self._method_and_task(fitting, task)
        return method.fit(self.graph(), fitted_for)

    def protect(self, output: str, *others: str | None, kind: "Output" = "html") -> None:
        """Refuse to write over an input, or over anything but an output of this kind."""
        from graphcf.files.archive import is_archive
        from graphcf.files.outputs import check_replaceable

        names = (self.source, *self.more_files, *self.side_data.files, *others)
        inputs = [Path(name).expanduser().resolve() for name in names if name]
        if Path(output).expanduser().resolve() in inputs and not is_archive(output):
            raise InputError(f"{output} is an input of this command; write to another file")
        check_replaceable(output, kind)

    def _method_and_task(self, fitting: Fitting, task: "Task") -> tuple["Method", "Task | None"]:
        """Every model can rank, so a list is no reason to change the task of the source's own."""
        from graphcf.refitting import Decisions

        own = None if fitting.method else self.own_model()
        return fitting.over(Decisions(own), None if own and task == "ranking" else task)

    def _saved(self, access: "Access" = "read") -> "Model | None":
        if not self.is_saved:
            return None
        from graphcf.store.local import open_model

        return open_model(self.source, access)

    def _store(self) -> "Neo4jStore":
        if not is_uri(self.source):
            raise InputError("--model names a model in Neo4j, so SOURCE must be a Neo4j URI")
        return self.connection.store(self.source)


def reclaim_source(_: App, command: tuple[str, ...], arguments: ArgumentCollection) -> None:
    """Take SOURCE back from an option that has swallowed it, as in `--history A B ratings.csv`.

    A query needs no SOURCE, and neither does `fit`, whose earlier model may remember one.
    """
    source = next((argument for argument in arguments if argument.keys == ("source",)), None)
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
    if command == ("fit",) or any(given.tokens and given.name == "--sql" for given in arguments):
        source.append(Token(value="", source="cli"))


def _is_source(word: str) -> bool:
    return "://" in word or os.path.exists(word)  # noqa: PTH110 (an id may be too long for a Path)
