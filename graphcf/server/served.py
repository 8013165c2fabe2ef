"""One named model, as a worker holds it: in memory over a journal, or in Neo4j."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from os import PathLike
from typing import TYPE_CHECKING

from graphcf.errors import UnsupportedError
from graphcf.events.changes import Change
from graphcf.events.tallies import Tallies, Tally
from graphcf.model import Model, Recommender
from graphcf.store import LiveModel
from graphcf.types import Task

if TYPE_CHECKING:
    from graphcf.neo4j import PublishedModel


class Served:
    """A model for each task; one may do both. As it stands, it is in memory and never changes."""

    keeps_changes = False
    shares_updates = False  # whether one worker's update reaches the others
    threads = 1  # a list in memory holds the interpreter, so more would only take turns
    reload_failed = False

    def __init__(self, ranker: Recommender, predictor: Recommender) -> None:
        self._models = {"ranking": ranker, "rating": predictor}

    def model(self, task: Task = "ranking") -> Recommender:
        """The model as it is now. A request takes it once."""
        return self._models[task]

    @property
    def store(self) -> Hashable:
        """Equal for models that share their events."""
        return self

    def apply(self, changes: Sequence[Change]) -> Sequence[Change]:
        """Make changes so that they last, and give those that were not made before."""
        return self.model().apply(changes)

    def add_tallies(self, tallies: Sequence[Tally]) -> None:
        raise UnsupportedError("this model has no store to keep an experiment in")

    def tallies(self) -> Tallies:
        """Return what experiments have counted in the model's store."""
        return Tallies([], {})

    def reload(self) -> bool:
        """Take up a new version of the model, if there is one."""
        return False

    def update(self) -> None:
        self.model().update()

    def close(self) -> None:
        pass


class Published(Served):
    """Neo4j keeps the changes, and each answer follows the latest publish."""

    keeps_changes = shares_updates = True
    threads = 4

    def __init__(self, model: "PublishedModel") -> None:
        super().__init__(model, model)
        self._published = model
        self._labels = (model.schema.user_label, model.schema.item_label)

    @property
    def store(self) -> Hashable:
        return self._labels

    def add_tallies(self, tallies: Sequence[Tally]) -> None:
        self._published.add_tallies(tallies)

    def tallies(self) -> Tallies:
        return self._published.tallies()


class Journaled(Served):
    """A saved model, or one that is fitted from a file, under the journal that workers share.

    Args:
        path: The model file or the ratings file.
        journal: The journal's file, if not the one beside `path`.
        ranker: Makes the model, unless that is the saved one as it stands.
        predictor: Makes another model for predictions.
    """

    keeps_changes = True

    def __init__(
        self,
        path: str | PathLike[str],
        journal: str | PathLike[str] | None = None,
        ranker: Callable[[], Model] | None = None,
        predictor: Callable[[], Model] | None = None,
    ) -> None:
        self._ranker = LiveModel(path, journal, ranker)
        self._predictor = LiveModel(path, journal, predictor) if predictor else self._ranker
        self.shares_updates = ranker is None

    @property
    def store(self) -> Hashable:
        return self._ranker.journal

    def model(self, task: Task = "ranking") -> Model:
        return (self._ranker if task == "ranking" else self._predictor).current()

    def apply(self, changes: Sequence[Change]) -> Sequence[Change]:
        return self._ranker.apply(changes)

    def add_tallies(self, tallies: Sequence[Tally]) -> None:
        self._ranker.add_tallies(tallies)

    def tallies(self) -> Tallies:
        return self._ranker.tallies()

    def reload(self) -> bool:
        is_new = self._ranker.reload(warm)
        if self._predictor is not self._ranker:
            self._predictor.reload(warm)
        return is_new

    def update(self) -> None:
        self._ranker.update()

    def close(self) -> None:
        for live in {self._ranker, self._predictor}:
            live.close()


def predicts(model: Recommender) -> bool:
    return model.about.predicts and model.feedback.kind != "unary"


def warm(model: Recommender) -> None:
    """Ask each kind of question once, so that no request waits for a compiler or a query plan."""
    for user, found in zip(model.search_users("", 1), model.search_items("", 1), strict=False):
        model.recommend(user)
        model.explain(user, found.item, 1)
        model.similar_items(found.item)
        with suppress(UnsupportedError):  # the events have no baskets
            model.bought_together(found.item)
        model.recommend(history=[found.item] if model.about.takes_history else [])
        if predicts(model):
            model.predict(user, found.item)
            model.explain(user, found.item, 1, task="rating")
