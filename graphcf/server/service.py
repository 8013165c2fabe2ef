"""The models that a server asks, and where the ratings that it takes go."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from pathlib import Path
from threading import Event, Lock, Thread
from typing import Generic, NamedTuple, TypeVar

from graphcf.errors import GraphcfError
from graphcf.graph import RatingGraph
from graphcf.graph.edits import Change
from graphcf.journal import Journal
from graphcf.model import Model, Recommender
from graphcf.types import Task

SECONDS_BETWEEN_LOOKS = 0.5

log = logging.getLogger(__name__)

Served = TypeVar("Served", bound=Recommender, covariant=True)


class Models(NamedTuple, Generic[Served]):
    """A model for each task, over the same ratings. One model may do both."""

    ranking: Served
    rating: Served


class Service:
    """Serves a model whose home keeps its ratings and follows new versions, as Neo4j does."""

    def __init__(self, models: Models[Recommender]) -> None:
        self.models = _warmed(models)

    def model(self, task: Task = "ranking") -> Recommender:
        return getattr(self.models, task)

    @property
    def keeps_ratings(self) -> bool:
        return not isinstance(self.model(), Model)

    def make(self, change: Change) -> None:
        """Set a checked rating, or remove one. On return it will survive a kill."""
        _make(change, self.model())

    @contextmanager
    def running(self) -> Iterator[None]:
        yield


class FileService(Service):
    """Serves models in memory, with a journal on top. If `watched` changes, they are opened anew.

    A request takes its model once and no model is ever edited, so only writers need the lock.
    """

    models: Models[Model]
    keeps_ratings = True

    def __init__(
        self,
        open_models: Callable[[], Models[Model]],
        journal: Journal,
        watched: Path | None = None,
    ) -> None:
        self._open, self._journal, self._watched = open_models, journal, watched
        self._writing = Lock()
        self._seen = self._version()
        self._reopen()

    def make(self, change: Change) -> None:
        with self._writing:
            _make(change, draft := copy(self.models.ranking))
            graph = draft.graph
            user, item = graph.users.label(change.user), graph.items.label(change.item)
            self._journal.record(replace(change, user=user, item=item))
            self.models = _over(graph, self.models)

    def refresh(self) -> None:
        """Take up the watched file if it is new. If it is unusable, keep what is served."""
        if (version := self._version()) == self._seen:
            return
        self._seen = version
        try:
            self._reopen()
            log.info("Serving the new %s.", self._watched)
        except Exception as error:  # whatever went wrong, a later file may be sound
            is_fault = not isinstance(error, GraphcfError)
            log.warning("Still serving the earlier model: %s", error, exc_info=is_fault)

    @contextmanager
    def running(self) -> Iterator[None]:
        stopped = Event()

        def watch() -> None:
            while self._watched and not stopped.wait(SECONDS_BETWEEN_LOOKS):
                self.refresh()

        Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            stopped.set()

    def _reopen(self) -> None:
        models = _warmed(self._open())
        with self._writing:
            self.models = _over(self._journal.applied_to(models.ranking.graph), models)

    def _version(self) -> tuple[int, ...] | None:
        try:
            stat = self._watched.stat() if self._watched else None
        except OSError:
            return None
        return stat and (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


def _make(change: Change, model: Recommender) -> None:
    if change.rating is None:
        model.unrate(change.user, change.item)
    else:
        model.rate(change.user, change.item, change.rating, context=change.context)


def _over(graph: RatingGraph, models: Models[Model]) -> Models[Model]:
    return Models(*(model.with_graph(graph) for model in models))


def _warmed(models: Models[Served]) -> Models[Served]:
    """Ask each kind of question once, so that no request waits for a compiler or a query plan."""
    ranker, predictor = models
    for user, found in zip(ranker.search_users("", 1), ranker.search_items("", 1), strict=False):
        ranker.recommend(user)
        ranker.explain(user, found.item, 1)
        ranker.similar_items(found.item)
        if ranker.about.takes_history:
            ranker.recommend(history=[found.item])
        if predicts(predictor):
            predictor.predict(user, found.item)
            predictor.explain(user, found.item, 1, task="rating")
    return models


def predicts(model: Recommender) -> bool:
    return model.about.predicts and model.feedback.kind != "unary"
