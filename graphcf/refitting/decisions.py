"""What the owner of a model decided, and how it enters the next fit under the same name."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from graphcf.errors import InputError
from graphcf.graph import RatingGraph
from graphcf.methods import Method, default_method, named
from graphcf.methods.settings import method_of
from graphcf.model import Model, Recommender
from graphcf.read.urls import database_url, without_password
from graphcf.refitting.reading import kept_options
from graphcf.refitting.side_data import missing_catalogue, with_friends, with_user_attributes
from graphcf.store import load
from graphcf.store.model_file import is_model_file
from graphcf.store.refit import FRESH
from graphcf.types import Task

if TYPE_CHECKING:
    from graphcf.neo4j import Neo4jStore

RANKING: Task = "ranking"


@dataclass
class Decisions:
    """Each step takes from the earlier model what the caller leaves open, and notes that it did.

    Args:
        earlier: The model that is being replaced, if there is one.
        kept: What the steps so far have taken from it, in words.
    """

    earlier: Recommender | None = None
    kept: list[str] = field(default_factory=list)
    # The events' database, with its login.
    _database: str | None = field(default=None, init=False, repr=False)

    @classmethod
    def in_file(cls, path: str | PathLike[str], fresh: bool = False) -> Self:
        if fresh or not is_model_file(Path(path).expanduser()):
            return cls()
        try:
            return cls(load(path))
        except InputError as error:
            raise InputError(f"{error}; {FRESH}") from error

    @classmethod
    def published(cls, store: Neo4jStore, name: str, fresh: bool = False) -> Self:
        return cls(store.open(name) if not fresh and name in store.names() else None)

    def method(
        self,
        method: Method | str | None = None,
        settings: Mapping[str, Any] | None = None,
        task: Task | None = None,
    ) -> tuple[Method, Task | None]:
        """The method that is named, else the earlier one, else the default; and its task."""
        settings = settings or {}
        own, own_task = method_of(self.earlier) if self.earlier else (None, RANKING)
        if method is None and own and self._suits(own, own_task, task):
            chosen = own.from_presets(own.settings(), **settings)
            kept = {key: value for key, value in chosen.settings().items() if key not in settings}
            self.kept.append(f"the method {own.name}{_in_brackets(kept)}")
        else:
            default = default_method(task or own_task or RANKING)
            chosen = _with_settings(method or default, settings)
        return chosen, task or own_task

    def read(self, source: Any = None, *, guess: bool = False, **options: Any) -> RatingGraph:
        """Read a source as the earlier model's was read. None stands for its database or query.

        With `guess`, the columns may have changed, and their roles are guessed anew.
        """
        source = self._reading.get("database") if source is None else source
        self._database = database_url(source)
        if not self._graph or isinstance(source, RatingGraph):
            return RatingGraph.of(source, **options)
        kept = kept_options(self._reading, source, options)
        spec = kept.pop("spec", None)
        if kept:
            self.kept.append(f"the reading options{_in_brackets(kept)}")
        try:
            remembered = {"spec": spec} if spec and not guess else {}
            return self._on_the_same_scale(source, kept | remembered | options)
        except InputError as error:
            if not kept:
                raise
            raise InputError(
                f"{error}; options were kept{_in_brackets(kept)}, and {FRESH}"
            ) from error

    def with_items(self, graph: RatingGraph, source: Any = None, **options: Any) -> RatingGraph:
        """The graph with a catalogue: the given one, else its own, else the earlier model's."""
        source, options, remembered = self._catalogue("items", source, options)
        if source is not None or "sql" in options:
            graph = graph.with_items(source, **options)
        elif self._graph and (catalogue := missing_catalogue(graph, self._graph)):
            self.kept.append("the catalogue")
            graph = replace(graph.with_items(catalogue), notes=graph.notes)
        return _remembering(graph, "items", remembered)

    def with_users(self, graph: RatingGraph, source: Any = None, **options: Any) -> RatingGraph:
        """Likewise for the users' attributes."""
        source, options, remembered = self._catalogue("users", source, options)
        if source is not None or "sql" in options:
            graph = graph.with_users(source, **options)
        elif (old := self._graph) and old.user_attributes and not graph.user_attributes:
            self.kept.append("the users' attributes")
            graph = with_user_attributes(graph, old)
        return _remembering(graph, "users", remembered)

    def with_friends(self, graph: RatingGraph, source: Any = None) -> RatingGraph:
        """Likewise for who trusts whom."""
        if source is not None:
            return graph.with_friends(source)
        if (old := self._graph) and old.friends and not graph.friends:
            self.kept.append("the friendships")
            return with_friends(graph, old)
        return graph

    def summary(self, model: Model) -> str | None:
        """One sentence on what the new model has kept."""
        counts = {"hidden": len(model.hidden), "ignored": len(model.ignored)}
        items = [f"{n:,} {rule} item{'' if n == 1 else 's'}" for rule, n in counts.items() if n]
        kept = ", ".join(self.kept + items)
        return f"Kept {kept}; {FRESH}." if self.earlier and kept else None

    @property
    def _graph(self) -> RatingGraph | None:
        """Of a model file. Neo4j keeps all this by itself."""
        if not isinstance(self.earlier, Model):
            return None
        graph = self.earlier.state.overlay.base  # whose users' events may be out of date
        return self.earlier.graph if graph.user_attributes or graph.friends else graph

    @property
    def _reading(self) -> dict[str, Any]:
        return self._graph.reading if self._graph else {}

    def _catalogue(
        self, name: str, source: Any, given: dict[str, Any]
    ) -> tuple[Any, dict[str, Any], dict[str, Any]]:
        """Return a catalogue's source, its options, and what to remember of both.

        A query with no source of its own goes to the events' database. A catalogue that came from
        a database is read again, and one from a file is not.
        """
        reading = self._reading.get(name, {})
        if source is None:
            source = reading.get("database") or (self._database if "sql" in given else None)
            if self._database and source == without_password(self._database):
                source = self._database
        if source is None and "sql" not in given:
            return None, {}, reading | given
        options = kept_options(reading, source, given) | given
        url = database_url(source)
        return source, options, options | ({"database": without_password(url)} if url else {})

    def _suits(self, own: Method, own_task: Task | None, task: Task | None) -> bool:
        """Another task gets its own default, unless a method was chosen that can do it."""
        assert self.earlier is not None
        if task is None or task == (own_task or RANKING):
            return True
        was_chosen = own != default_method(own_task or RANKING)
        return was_chosen and (task == RANKING or self.earlier.about.predicts)

    def _on_the_same_scale(self, source: Any, options: dict[str, Any]) -> RatingGraph:
        """A scale that was only inferred holds for as long as the values fit it."""
        assert self.earlier is not None
        feedback = self.earlier.feedback
        if feedback.kind != "unary" and not options.keys() & {"kind", "scale"}:
            same = {"kind": feedback.kind, "scale": feedback.words or feedback.scale}
            with suppress(InputError):
                graph = RatingGraph.of(source, **options, **same)
                if feedback.scale:
                    self.kept.append("the scale {:g} to {:g}".format(*feedback.scale))
                reading = {name: value for name, value in graph.reading.items() if name not in same}
                return replace(graph, reading=reading)
        return RatingGraph.of(source, **options)


def _with_settings(method: Method | str, settings: Mapping[str, Any]) -> Method:
    """A blend cannot be made before its settings have named its methods."""
    return named(method, **settings) if isinstance(method, str) else replace(method, **settings)


def _remembering(graph: RatingGraph, catalogue: str, options: dict[str, Any]) -> RatingGraph:
    return replace(graph, reading=graph.reading | {catalogue: options}) if options else graph


def _in_brackets(values: Mapping[str, Any]) -> str:
    return f" ({', '.join(f'{key}={value}' for key, value in values.items())})" if values else ""
