"""A model that is served from a file, and follows that file and its journal."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from copy import copy
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from graphcf.errors import GraphcfError
from graphcf.events.changes import Change, Forget
from graphcf.model import Model
from graphcf.model.model import load as load_alone
from graphcf.store.database import Head, Journal, NotStoredError
from graphcf.store.files import (
    FilePath,
    Version,
    caught_up,
    exclusive,
    is_model_file,
    journal_of,
    version_of,
)
from graphcf.store.replay import Replay, migrate, with_new_rows, written
from graphcf.store.retiring import retire

log = logging.getLogger(__name__)


class _State(NamedTuple):
    model: Model
    head: Head  # of the journal, as far as the model has taken it in


class LiveModel:
    """Any number of threads may share one, and any number of processes its files.

    Args:
        path: The model file, or the ratings file that `open` fits.
        journal: Where changes are kept, if not at `path` + ".journal".
        open: Makes the model, without its journal. By default it is loaded from `path`.
    """

    def __init__(
        self,
        path: FilePath,
        journal: FilePath | None = None,
        open: Callable[[], Model] | None = None,
    ) -> None:
        self._path, self._journal_path = Path(path).expanduser(), journal
        self._is_saved = open is None or is_model_file(self._path)
        self._is_as_saved = open is None
        self._open = open or (lambda: load_alone(path))
        # A request looks through a connection of its own, so it never waits for a write to sync.
        self._looking, self._window = Lock(), self._connect()
        self._changing, self._journal = Lock(), self._connect()
        self._version: Version = None
        self._state = self._opened()

    def current(self) -> Model:
        """The model with every change that any process has acknowledged."""
        with self._looking, self._window.reading() as head:
            state = self._state
        if (head.id, head.last) == (state.head.id, state.head.last):
            return state.model
        with self._changing:
            self._follow()
            return self._state.model

    def apply(self, changes: Sequence[Change]) -> list[Change]:
        """Make all of the changes or none, and return those that were not retries.

        By then they will survive a kill, and are in the next answer of every process.
        """
        if not self._journal.path.exists():  # a refused change is no reason to make the file
            self._state.model.graph.accepted(changes)
        with self._changing:
            while (accepted := self._written(changes)) is None:
                self._follow()
            if erases := any(isinstance(change, Forget) for change in accepted):
                self._journal.scrub()
        if erases:
            self._save()
        return accepted

    def reload(self, prepare: Callable[[Model], object] | None = None) -> bool:
        """Take up the model file if it is new. If it is unusable, say so once and keep the old."""
        if not self._is_saved or version_of(self._path) == self._version:
            self.current()
            return False
        self._replace(self._opened(), prepare)
        return True

    def update(self) -> None:
        """Give new and changed items their links, in the model file too."""
        if self._is_as_saved:
            self._save(update=True)
            self.reload()
            return
        self.current()
        state = self._state
        model = copy(state.model)
        model.update()
        self._replace(state._replace(model=model), None)

    def close(self) -> None:
        with self._looking, self._changing:
            self._window.close()
            self._journal.close()

    def _connect(self) -> Journal:
        return journal_of(self._path, self._journal_path)

    def _replace(self, state: _State, prepare: Callable[[Model], object] | None) -> None:
        if prepare:
            prepare(state.model)
        with self._changing:
            self._state = state
            self._follow()

    def _opened(self) -> _State:
        """The model made anew. The journal drops the rows that it accounts for."""
        with closing(self._connect()) as journal:
            while True:
                version = self._version = version_of(self._path)
                model = self._open()
                with _housekeeping():
                    migrate(journal, model.graph)
                    retire(journal, model.graph)
                replay = Replay.of(model.graph, journal)
                if not self._is_saved or version_of(self._path) == version:
                    break
            if replay.shortening:
                with _housekeeping():
                    replay.shortening.make(journal)
        if replay.erases:  # an export from before the user was forgotten, or a kill midway
            with _housekeeping():
                self._save(wait=False)
        return _State(replay.over(model), replay.head)

    def _follow(self) -> None:
        """Take in what other processes have written."""
        with self._journal.reading() as head:
            if self._can_follow(head):
                self._state = self._followed(head)
                return
        try:
            self._state = self._opened()
        except GraphcfError as error:
            log.warning("Still serving the earlier model, which may lack some events: %s", error)
            with self._journal.reading() as head:
                self._state = self._followed(head)

    def _can_follow(self, head: Head) -> bool:
        """Whether the journal still has all the rows that the model lacks."""
        known = self._state.head
        return known.id in (None, head.id) and head.retired <= known.last

    def _followed(self, head: Head) -> _State:
        model = self._state.model
        return _State(with_new_rows(model, self._journal, head) if head.id else model, head)

    def _written(self, changes: Sequence[Change]) -> list[Change] | None:
        """None if the model must first be opened again."""
        with self._journal.writing() as head:
            if head.id is None:
                raise NotStoredError(
                    "the journal is of format 1 and in use; start the server again"
                )
            if not self._can_follow(head):
                return None
            model = self._followed(head).model
            model, head, accepted = written(model, self._journal, head, changes)
        self._state = _State(model, head)
        return accepted

    def _save(self, update: bool = False, wait: bool = True) -> None:
        """Bring the model file up to date with the journal."""
        if not self._is_saved:
            return
        with exclusive(self._path, wait), closing(self._connect()) as journal:
            model = caught_up(load_alone(self._path), journal)
            if update:
                model.update()
            model.save(self._path)


@contextmanager
def _housekeeping() -> Iterator[None]:
    """Work that must not stop a start if it fails, as in a folder that cannot be written."""
    try:
        yield
    except GraphcfError as error:
        log.warning("%s", error)
