"""The store of a model file: a journal of live changes, and a snapshot with the history.

The model file is its owner's to copy, replace or roll back. The snapshot is the store's own: a
model file with the same links over the present history. It is never written in place, so
processes map it. Whatever either file holds of the journal is only a copy.
"""

from __future__ import annotations

import json
import shutil
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from graphcf.errors import InputError
from graphcf.events.impressions import expired
from graphcf.events.tallies import Tallies, Tally
from graphcf.files.archive import Access, is_archive
from graphcf.files.atomic import replacing
from graphcf.files.locks import locked, version_of
from graphcf.files.outputs import check_replaceable
from graphcf.files.permissions import OWNER, permissions_of
from graphcf.graph.core import new_history_id
from graphcf.model import Model
from graphcf.model.state import ModelState
from graphcf.store.journal import Journal
from graphcf.store.model_file import is_model_file, read_extra, read_model, write_model
from graphcf.store.rebuild import can_follow, followed, position_of, rebuilt
from graphcf.types import Id

FilePath = str | PathLike[str]


class ReplacedError(InputError):
    """Someone put another model file in place while this one was being rewritten."""


class LocalStore:
    """For one thread at a time. The methods that write files need `locked`."""

    def __init__(self, path: FilePath, journal: FilePath | None = None) -> None:
        self.path = _resolved(path)
        self._default_journal = Path(f"{Path(path).expanduser()}.journal")
        self.journal = Journal(_resolved(journal or self._default_journal), self.path)
        self.snapshot = Path(f"{self.journal.path}-snapshot")

    def close(self) -> None:
        self.journal.close()

    def exists(self) -> bool:
        return self.journal.path.exists()

    def versions(self) -> tuple[str | None, str | None]:
        return version_of(self.path), version_of(self.snapshot)

    @contextmanager
    def locked(self, purpose: str = "files") -> Iterator[None]:
        """Wait until no other process is about to rewrite the model file or the snapshot."""
        if not self.journal.path.parent.is_dir():
            raise InputError(f"cannot write {self.journal.path}: there is no such folder")
        try:
            with locked(self.journal.path, f"{purpose}-lock"):
                yield
        except OSError as error:
            raise InputError(f"cannot write {self.path}: {error.strerror or error}") from error

    def other_owner(self) -> Path | None:
        """Return the model file whose journal this is, if that is another one."""
        if self.journal.path == self._default_journal.resolve():
            return None
        owner = self.journal.owner()
        return owner if owner != self.path and owner.is_file() else None

    def mapped(self) -> ModelState | None:
        """Return the present state from the snapshot, unless one of the files has changed."""
        with self.journal.reading() as head, suppress(InputError):  # as for another account's file
            if None not in (versions := self.versions()) and versions == (
                head.model,
                head.snapshot,
            ):
                state = read_model(self.snapshot, "shared")
                if self.versions() == versions and can_follow(state, head):
                    return followed(state, self.journal, head)
        return None

    def read(self, access: Access = "read", model: ModelState | None = None) -> ModelState:
        """Return the present state of the file's model, or of another, and write nothing."""
        while not (state := None if model else self.mapped()):
            versions = self.versions()
            state = model or read_model(self.path, access)
            if self.exists():
                with closing(self.journal.copy()) as journal:
                    with journal.reading() as head:
                        position = position_of(head)
                    state = replace(rebuilt(state, self.stored(), journal), position=position)
            if versions == self.versions():
                break
        return state

    def open(self) -> ModelState:
        """Return the present state from the snapshot, which is made or renewed if need be."""
        while not (state := self.mapped()):
            version, own = version_of(self.path), read_model(self.path)
            state = rebuilt(own, self.stored(), self.journal)
            with self.journal.reading():
                tombstones = self.journal.rules("forget")
            if self._restore_tallies() or own.overlay.with_rules(tombstones).removed:
                with suppress(ReplacedError):
                    self.write(state, over=version)
            elif not self.other_owner():
                self._write_snapshot(state, version)
            if self.other_owner():
                break
        return state

    def attach(self, state: ModelState) -> ModelState:
        """Return the present state under the links of a model that is not the file's."""
        stored = self.stored()
        state = rebuilt(state, stored, self.journal, force=not is_model_file(self.path))
        self._restore_tallies()
        is_stored = stored and stored.history_id == state.history_id
        if not is_stored and not self.other_owner():
            self._write_snapshot(state, None)
        return state

    def stored(self) -> ModelState | None:
        """Return the snapshot as it is, unless it is damaged or is left from another journal."""
        with self.journal.reading() as head, suppress(InputError):
            if head.id:
                is_sound = version_of(self.snapshot) == head.snapshot
                state = read_model(self.snapshot, "shared" if is_sound else "read")
                return state if state.history_id in self.journal.history_ranks() else None
        return None

    def save(self, state: ModelState, has_changes: bool, was_loaded_here: bool) -> None:
        """Write a model to the file, and its own changes to the journal."""
        if self.exists() or has_changes:
            with suppress(InputError):  # a missing or damaged file has nothing to keep
                known, own = self.open().overlay.base.rules, state.overlay.base.rules
                self.keep_merged(lambda user: own.forgotten_at(user) > known.forgotten_at(user))
            with self.journal.writing() as head:
                if head.id and was_loaded_here:  # so a refit in between has the later history
                    self.journal.add_history(state.history_id, "earliest")
        self.write(replace(state, position=None))
        self.erase()

    def write(self, state: ModelState, over: str | None = None) -> ModelState:
        """Replace the model file, or only its version `over`, with all that the journal has now."""
        if not self.exists() and self._backed_up_tallies():
            self.open()  # else they would go with the file
        state = self._caught_up(state)
        if has_snapshot := state.position is not None and self.exists() and not self.other_owner():
            self._write_snapshot(state, None)
        with replacing(self.path, state.overlay.base.permissions) as draft:
            if has_snapshot:
                shutil.copyfile(self.snapshot, draft)
            else:
                write_model(state, draft)
            version = version_of(draft)
            if over is not None and over != version_of(self.path):
                raise ReplacedError(f"{self.path} was replaced meanwhile")
        if has_snapshot:
            self._record(version)
        self._mark_erased(state)
        return state

    def without_expired(self, state: ModelState) -> ModelState:
        """Delete the impressions that have no more effect, from the journal and from a state."""
        graph = state.whole.graph
        keys = graph.live.keys[expired(graph.live, graph.feedback, time.time())]
        if not len(keys):
            return state
        is_gone = np.isin(graph.live.keys, [keys, ~keys])  # with any undo of them
        with self.journal.writing():
            self.journal.prune(graph.live.keys[is_gone].tolist(), (), before=0)
        return state.with_graph(replace(graph, live=graph.live.take(~is_gone).compacted()))

    def keep_merged(self, is_forgotten: Callable[[Id], bool]) -> None:
        """Before a visitor's id is forgotten, make their rows their account's in the history."""
        with self.journal.reading() as head:
            merges = self.journal.rules("merge") if head.id else []
        if any(is_forgotten(merge.subject) and not is_forgotten(merge.value) for merge in merges):
            state = self.open()
            self.write(state.with_graph(replace(state.whole.graph, history_id=new_history_id())))

    def erase(self, served: ModelState | None = None) -> None:
        """Take forgotten users out of every file. `served` stands in where there is no model."""
        if served and not is_model_file(self.path) and self.erasure() == "files":
            self._write_snapshot(state := self._caught_up(served), None)
            self._mark_erased(state)
        while self.erasure() == "files" and is_model_file(self.path):
            with suppress(ReplacedError):
                self.write(self.open(), over=version_of(self.path))
                break
        if self.erasure():
            self.journal.scrub()

    def erasure(self) -> str | None:
        with self.journal.reading() as head:
            return self.journal.erasure() if head.id else None

    def tallies(self, state: ModelState | None = None) -> Tallies:
        """Return what experiments have counted, and write nothing. `state` is the present one."""
        if (
            state is None
            and self.path.is_file()
            and not is_archive(self.path)
            and not self.exists()
        ):
            return Tallies([], {})
        if state is None:  # a file of events that is served has its state in the snapshot
            state = self.read(model=None if is_model_file(self.path) else self.stored())
        rules = state.overlay.base.rules
        with self.journal.reading() as head:
            rows = self.journal.tallies() if head.id else []
            is_restored = head.model == version_of(self.path)
        if not is_restored:
            copies = (row for row in self._backed_up_tallies() if rules.forgotten_at(row.user) < 0)
            by_lists = sorted([*copies, *rows], key=lambda row: row.lists)
            rows = list({row[:-2]: row for row in by_lists}.values())
        return Tallies(rows, {str(id): str(rules.account_of(id)) for id in rules.merges})

    def _backed_up_tallies(self) -> list[Tally]:
        """Return the tallies in the model file, which has some only if it is a backup."""
        with suppress(InputError, zlib.error):  # a damaged file is refused where it is read
            if (
                is_model_file(self.path)
                and (packed := read_extra(self.path, "tallies")) is not None
            ):
                return list(map(Tally._make, json.loads(zlib.decompress(packed))))
        return []

    def _restore_tallies(self) -> bool:
        """Copy a backup's tallies to the journal, and return whether any is a forgotten user's."""
        if not (tallies := self._backed_up_tallies()):
            return False
        with self.journal.writing():
            return self.journal.add_tallies(tallies, are_copies=True) > 0

    def _caught_up(self, state: ModelState) -> ModelState:
        while self.exists():
            with self.journal.reading() as head:
                if can_follow(state, head):
                    return followed(state, self.journal, head)
            state = rebuilt(state, self.stored(), self.journal)
        return state

    def _mark_erased(self, state: ModelState) -> None:
        if state.position and self.erasure():
            with self.journal.writing():
                self.journal.mark_files_erased(state.position.row)

    def _write_snapshot(self, state: ModelState, model_version: str | None) -> None:
        with self.journal.writing():
            self.journal.add_history(state.history_id, "next")
        with replacing(self.snapshot, OWNER) as draft:
            write_model(state, draft)
        self._record(model_version)

    def _record(self, model_version: str | None) -> None:
        self.journal.follow_permissions(self.snapshot)
        with self.journal.writing():
            self.journal.set_files(model_version, version_of(self.snapshot))
        if model_version and not self._default_journal.exists():
            with suppress(OSError):  # so that a command which names no journal finds this one
                self._default_journal.symlink_to(self.journal.path)


def load(path: FilePath, mapped: bool = False, journal: FilePath | None = None) -> Model:
    """Open a saved model, with the present state of its store.

    Args:
        path: The model file.
        mapped: Map the arrays into memory, so that the system can page them out. They always are
            if the store has a snapshot.
        journal: Where the journal is, if not at `path` + ".journal".
    """
    return open_model(path, "copied" if mapped else "read", journal)


def open_model(path: FilePath, access: Access, journal: FilePath | None = None) -> Model:
    with closing(LocalStore(path, journal)) as store:
        model = Model.of(store.read(access))
        model.loaded_from = (store.path, store.journal.path)
        return model


def save(model: Model, path: FilePath) -> None:
    check_replaceable(path, "model")
    own_path, journal = model.loaded_from or (None, None)
    is_own = own_path == _resolved(path)
    with closing(LocalStore(path, journal if is_own else None)) as store, store.locked():
        store.save(model.state, model.has_changes, is_own)


def backup(path: FilePath, to: FilePath, journal: FilePath | None = None) -> Model:
    """Write a model and all that its store holds to one file. Servers may go on meanwhile.

    Args:
        path: The model file.
        to: The backup, which is a model file that needs no other.
        journal: Where the journal is, if not at `path` + ".journal".
    """
    check_replaceable(to, "model")
    with closing(LocalStore(path, journal)) as store:
        if _resolved(to) in (store.path, store.snapshot):
            raise InputError(f"{to} is the model itself; write the backup to another file")
        tallies = store.tallies(state := store.read()).rows
    packed = np.frombuffer(zlib.compress(json.dumps(tallies).encode()), np.uint8)
    with replacing(to, permissions_of(path)) as draft:
        write_model(state, draft, tallies=packed if tallies else None)
    return Model.of(state)


def _resolved(path: FilePath) -> Path:
    return Path(path).expanduser().resolve()
