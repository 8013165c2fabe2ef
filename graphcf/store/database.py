"""The journal's SQLite file: connections, transactions and permissions.

Every write and every checkpoint of the write-ahead log is made under one file lock, because SQLite
before 3.51.3 can lose commits when they overlap. Each write ends with a checkpoint, so that the
file is whole by itself.
"""

import os
import sqlite3
import time as clock
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, Self

from graphcf.errors import GraphcfError, InputError
from graphcf.files.atomic import sync_folder
from graphcf.files.locks import locked, version_of
from graphcf.files.permissions import OWNER, follow

VERSION = 3  # kept as SQLite's user_version
SECONDS_TO_WAIT = 60  # for another program's write
SECONDS_FOR_READERS = 3  # which an erasure waits for

_SETTINGS = (
    "journal_mode = WAL",
    "synchronous = FULL",
    "fullfsync = ON",
    "secure_delete = ON",
    "wal_autocheckpoint = 0",
)


class NotStoredError(GraphcfError):
    """A change could not be made to last, so it was not taken."""


class Database:
    """One connection, for one thread at a time. The first write makes the file."""

    def __init__(self, path: Path, owner: Path) -> None:
        self.path, self._owner = path, owner
        self._connection: sqlite3.Connection | None = None
        self._opened: object = None  # which file the connection is to
        self._is_prepared = self._is_immutable = self._is_copy = False

    def copy(self) -> Self:
        """Return a copy in memory, which can be written to without a trace."""
        copy = type(self)(self.path, self._owner)
        copy._connection, copy._is_copy = sqlite3.connect(":memory:", isolation_level=None), True
        with self._read_transaction():
            if self._connection:
                self._connection.backup(copy._connection)
        return copy

    def follow_permissions(self, *others: Path) -> None:
        """Open the journal to those who can open its owner, and to nobody else."""
        with suppress(FileNotFoundError):
            owner = self._owner.stat()
            for path in (self.path, self._sidecar("-wal"), self._sidecar("-shm"), *others):
                follow(path, owner, OWNER | owner.st_mode & 0o066)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = self._opened = None

    def execute(
        self, statement: str, values: Sequence[object] | dict[str, Any] = ()
    ) -> sqlite3.Cursor:
        return self._database.execute(statement, values)

    def version(self) -> int:
        """Return 0 for no file or no tables, which a kill during the very first write leaves."""
        if self._connection is None:
            return 0
        version: int = self.execute("PRAGMA user_version").fetchone()[0]
        if version > VERSION:
            raise sqlite3.DatabaseError("a later graphcf wrote it; upgrade graphcf")
        if version == 0 and self.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise sqlite3.DatabaseError("it is another program's database")
        return version

    @property
    def _database(self) -> sqlite3.Connection:
        assert self._connection is not None, "only inside a transaction"
        return self._connection

    @contextmanager
    def _read_transaction(self) -> Iterator[None]:
        try:
            with self._connected() or nullcontext() as database:
                if database:
                    database.execute("BEGIN")
                yield
        except (sqlite3.Error, OSError) as error:
            raise InputError(f"cannot read the journal {self.path}: {error}") from error

    @contextmanager
    def _write_transaction(self) -> Iterator[None]:
        with self._exclusive() as database:
            with database:
                database.execute("BEGIN IMMEDIATE")
                yield
            with suppress(sqlite3.Error):  # the write is safe in the log, whatever happens here
                database.execute("PRAGMA wal_checkpoint(PASSIVE)")

    def _vacuumed(self) -> bool:
        """Rewrite the file and empty its log. False if a reader holds on to the old pages."""
        with self._exclusive() as database:
            database.execute("VACUUM")
        deadline = clock.monotonic() + SECONDS_FOR_READERS
        while not (is_empty := self._emptied_log()) and clock.monotonic() < deadline:
            clock.sleep(0.02)
        return is_empty

    def _emptied_log(self) -> bool:
        with self._exclusive() as database:
            database.execute("PRAGMA busy_timeout = 0")  # writers must not wait for a reader
            try:
                return not database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
            finally:
                database.execute(f"PRAGMA busy_timeout = {SECONDS_TO_WAIT * 1000}")

    @contextmanager
    def _exclusive(self) -> Iterator[sqlite3.Connection]:
        if self._is_copy:
            yield self._database
            return
        try:
            if not self.path.parent.is_dir():
                raise FileNotFoundError(f"there is no folder {self.path.parent}")
            with locked(self.path):
                yield self._prepared()
        except (sqlite3.Error, OSError) as error:
            raise NotStoredError(
                f"the change was not taken: its journal cannot be written ({error}); see --journal"
            ) from error

    def _prepared(self) -> sqlite3.Connection:
        if self._connected() and self._is_prepared:
            return self._database
        with suppress(FileExistsError):
            self.path.touch(OWNER, exist_ok=False)
            sync_folder(self.path.parent)
        self._connected()
        self.version()
        self.follow_permissions()
        for setting in _SETTINGS:
            self.execute(f"PRAGMA {setting}")
        self._is_prepared = True
        return self._database

    def _connected(self) -> sqlite3.Connection | None:
        """The connection to the file that is at the path now, if there is one."""
        if self._is_copy:
            return self._connection
        if (found := self._identity()) != self._opened:
            self.close()
        if found is not None and self._connection is None:
            # A write-ahead log needs files beside it, unless SQLite is told that nothing changes.
            can_write = os.access(self.path.parent, os.W_OK)
            self._is_immutable = not can_write and not self._sidecar("-wal").exists()
            self._opened, self._is_prepared = self._identity(), False
            self._connection = sqlite3.connect(
                f"{self.path.as_uri()}?{'immutable=1' if self._is_immutable else 'mode=rw'}",
                timeout=SECONDS_TO_WAIT,
                isolation_level=None,
                check_same_thread=False,
                uri=True,
            )
        return self._connection

    def _identity(self) -> object:
        """SQLite ignores changes to an immutable file, so each one makes it another file."""
        try:
            inode = self.path.stat().st_ino
        except (FileNotFoundError, NotADirectoryError):
            return None
        if self._is_immutable:
            return version_of(self.path), self._sidecar("-wal").exists()
        return inode

    def _sidecar(self, suffix: str) -> Path:
        return self.path.with_name(self.path.name + suffix)
