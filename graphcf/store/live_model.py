"""A model that is served from a file, and follows that file and its journal."""

import logging
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from copy import copy
from dataclasses import replace
from pathlib import Path
from threading import Lock

from graphcf.errors import GraphcfError, InputError
from graphcf.events.changes import Change, Forget
from graphcf.events.tallies import Tallies, Tally
from graphcf.files.locks import version_of
from graphcf.ids import plain_id
from graphcf.model import Model
from graphcf.model.state import ModelState
from graphcf.model.writing import warn_of_unknown_types
from graphcf.store.database import NotStoredError
from graphcf.store.local import FilePath, LocalStore, ReplacedError
from graphcf.store.model_file import is_model_file
from graphcf.store.rebuild import can_follow, followed, position_of

log = logging.getLogger(__name__)


class LiveModel:
    """Any number of threads may share one, and any number of processes its files.

    Args:
        path: The model file, or the ratings file that `open` fits.
        journal: Where changes are kept, if not at `path` + ".journal".
        open: Makes the model. By default it is the one in the file.
    """

    def __init__(
        self,
        path: FilePath,
        journal: FilePath | None = None,
        open: Callable[[], Model] | None = None,
    ) -> None:
        self._files, self._open = (path, journal), open
        # A request looks through a connection of its own, so it never waits for a write to sync.
        self._read_lock, self._reader = Lock(), self._connect()
        self._write_lock, self._store = Lock(), self._connect()
        self._tally_lock, self._tally_store = Lock(), self._connect()
        self._is_saved = open is None or is_model_file(self._store.path)
        self._model = Model.of(self._opened())

    @property
    def journal(self) -> Path:
        return self._store.journal.path

    def current(self) -> Model:
        """Return the model with every change that any process has acknowledged."""
        with self._read_lock:
            if self._reader.journal.is_at((model := self._model).state.position):
                return model
            with self._reader.journal.reading() as head:
                model = self._model
        if head.id is None or position_of(head) == model.state.position:
            return model
        with self._write_lock:
            self._follow()
            return self._model

    def apply(self, changes: Sequence[Change]) -> list[Change]:
        """Make all of the changes or none, and return those that were not retries.

        By then they will survive a kill, and are in the next answer of every process.
        """
        forgotten = {str(change.user) for change in changes if isinstance(change, Forget)}
        merges = (self.current() if forgotten else self._model).state.overlay.base.rules.merges
        if self._is_saved and any(user in merges for user in forgotten):
            with closing(self._connect()) as store, store.locked():
                store.keep_merged(lambda user: str(user) in forgotten)
        with self._write_lock:
            while (accepted := self._written(changes)) is None:
                state = self._model.state
                state.accepting(changes)  # a refused change is no reason to make a journal
                self._model = Model.of(self._stored(state if self._open else None))
        warn_of_unknown_types(self._model, accepted)
        if forgotten:
            with closing(self._connect()) as store, store.locked():
                store.erase(self._model.state)
        return accepted

    def add_tallies(self, tallies: Sequence[Tally]) -> None:
        """Add to an experiment's counts. No request waits for this."""
        if self._model.state.position is None or not self._store.exists():
            self.apply([])  # which makes the journal
        users, journal = self._model.state.overlay.base.users, self._tally_store.journal
        if users.integers:
            tallies = [tally._replace(user=str(plain_id(tally.user))) for tally in tallies]
        with self._tally_lock, journal.writing():
            journal.add_tallies(tallies)

    def tallies(self) -> Tallies:
        with closing(self._connect()) as store:
            return store.tallies(self.current().state)

    def reload(self, prepare: Callable[[Model], object] | None = None) -> bool:
        """Take up the model file if it is new. If it is unusable, say so once and keep the old."""
        self._store.journal.follow_permissions(self._store.snapshot)
        if not self._is_saved or self._watched() == self._version:
            self.current()
            return False
        self._replace(self._opened(), prepare)
        return True

    def update(self) -> None:
        """Give new and changed items their links, in the model file too."""
        if self._open:
            (model := copy(self.current())).update()
            with closing(self._connect()) as store:
                self._replace(store.without_expired(model.state), None)
            return
        with closing(self._connect()) as store, store.locked("fit"):
            with store.locked():
                model, version = Model.of(store.open()), version_of(store.path)
            model.update()
            with store.locked(), suppress(ReplacedError):
                store.write(store.without_expired(model.state), over=version)
        self.reload()

    def close(self) -> None:
        with self._read_lock, self._write_lock, self._tally_lock:
            for store in (self._reader, self._store, self._tally_store):
                store.close()

    def _connect(self) -> LocalStore:
        return LocalStore(*self._files)

    def _watched(self) -> object:
        return self._store.versions()[: 1 if self._open else 2]

    def _replace(self, state: ModelState, prepare: Callable[[Model], object] | None) -> None:
        model = Model.of(state)
        if prepare:
            prepare(model)
        with self._write_lock:
            old, self._model = self._model, model
            self._follow()
        del old  # outside the lock, since the system may now have a large file to delete

    def _opened(self) -> ModelState:
        """The model made anew. It is served even if the store's folder cannot be written."""
        while True:
            self._version = self._watched()
            made = self._open().state if self._open else None
            with closing(self._connect()) as store:
                try:
                    state = made if made and not store.exists() else self._stored(made)
                except NotStoredError as error:
                    state = store.read("copied", made)
                    log.warning("%s", error)
            if not self._is_saved or self._watched() == self._version:
                return state

    def _stored(self, made: ModelState | None) -> ModelState:
        """The present state from a store that is in order, and so can take changes."""
        with closing(self._connect()) as store:
            if made is None and (state := store.mapped()) and not store.erasure():
                return state
            try:
                with store.locked():
                    state = store.attach(made) if made else store.open()
                    store.erase(state)
                    return state
            except InputError as error:
                raise NotStoredError(f"changes cannot be stored: {error}; see --journal") from error

    def _follow(self) -> None:
        """Take in what other processes have written."""
        state, journal = self._model.state, self._store.journal
        with journal.reading() as head:
            if head.id is None:
                return
            if can_follow(state, head):
                self._model = Model.of(followed(state, journal, head))
                return
        try:
            self._model = Model.of(self._stored(state) if self._open else self._opened())
        except GraphcfError as error:
            log.warning("Still serving the earlier model, which may lack some events: %s", error)
            self._model = Model.of(replace(state, position=position_of(head)))

    def _written(self, changes: Sequence[Change]) -> list[Change] | None:
        """None if the model must first be opened again."""
        state, journal = self._model.state, self._store.journal
        if state.position is None or not self._store.exists():
            return None
        with journal.writing() as head:
            if not can_follow(state, head):
                return None
            state, accepted, entries = followed(state, journal, head).accepting(changes)
            head = journal.append(head, entries)
        self._model = Model.of(replace(state, position=position_of(head)))
        return accepted
