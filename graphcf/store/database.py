"""The journal's SQLite file: numbered rows of changes, which any number of processes share."""

import os
import sqlite3
import uuid
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from graphcf.errors import GraphcfError, GraphcfWarning, InputError
from graphcf.events.changes import PairChange
from graphcf.files.atomic import sync_folder
from graphcf.store.rows import Row, decoded, encoded, of_format_1
from graphcf.types import Id

VERSION = 2  # kept as SQLite's user_version
SECONDS_TO_WAIT = 60  # for another process's write

_SETTINGS = ("journal_mode = WAL", "synchronous = FULL", "fullfsync = ON", "secure_delete = ON")
_TABLES = (
    "CREATE TABLE journal (id TEXT NOT NULL, last INTEGER NOT NULL, retired INTEGER NOT NULL,"
    " revision INTEGER NOT NULL, owner TEXT NOT NULL)",
    "CREATE TABLE changes (number INTEGER PRIMARY KEY, user TEXT, kind TEXT NOT NULL,"
    " change TEXT NOT NULL, source TEXT NOT NULL)",
)


class NotStoredError(GraphcfError):
    """A change could not be made to last, so it was not taken."""


class Head(NamedTuple):
    """The state of a journal. One that has not been written to has no id."""

    id: str | None = None
    last: int = 0  # the number of the latest row that there has been
    retired: int = 0  # rows up to this number may be gone
    revision: int = 0  # how often it was held against a new export
    owner: str = ""  # the file that it belongs to, from the journal's folder


class Journal:
    """One connection, for one thread at a time. The first write makes the file."""

    def __init__(self, path: Path, owner: Path) -> None:
        self.path, self._owner = path, owner
        self._owner_name = os.path.relpath(owner, path.parent)
        self._connection: sqlite3.Connection | None = None
        self._inode: int | None = None
        self._is_prepared = False

    @contextmanager
    def reading(self) -> Iterator[Head]:
        """A transaction in which the journal stands still."""
        try:
            if (database := self._connected()) is None:
                yield Head()
                return
            with database:
                database.execute("BEGIN")
                yield self._head()
        except (sqlite3.Error, OSError) as error:
            raise InputError(f"cannot read the journal {self.path}: {error}") from error

    @contextmanager
    def writing(self) -> Iterator[Head]:
        """A transaction that has the journal to itself. After it, its writes are on the disk."""
        try:
            database = self._prepared()
            with database:
                database.execute("BEGIN IMMEDIATE")
                yield self._head() if self._version() else self.start()
        except (sqlite3.Error, OSError) as error:
            raise NotStoredError(
                f"the change was not taken: its journal cannot be written ({error}); see --journal"
            ) from error

    def start(self) -> Head:
        """Make the tables of format 2, in place of any of format 1."""
        for statement in (
            "DROP TABLE IF EXISTS changes",
            *_TABLES,
            f"PRAGMA user_version = {VERSION}",
        ):
            self._execute(statement)
        head = Head(uuid.uuid4().hex, owner=self._owner_name)
        self._execute("INSERT INTO journal VALUES (?, ?, ?, ?, ?)", head)
        return head

    def rows(self, after: int) -> list[Row]:
        return self._rows("number > ?", after)

    def forgotten(self) -> list[Row]:
        return self._rows("kind = ?", "forgotten")

    def numbers(self) -> list[int]:
        """Of all rows, also of damaged ones."""
        return [number for (number,) in self._execute("SELECT number FROM changes")]

    def is_of_format_1(self) -> bool:
        return self._connection is not None and self._version() == 1

    def _rows(self, condition: str, value: object) -> list[Row]:
        query = (
            f"SELECT number, kind, change, source FROM changes WHERE {condition} ORDER BY number"
        )
        found = [decoded(*values) for values in self._execute(query, (value,))]
        if damaged := found.count(None):
            message = f"Left out {damaged:,} damaged rows of {self.path}."
            warnings.warn(message, GraphcfWarning, stacklevel=2)
        return [row for row in found if row]

    def changes_of_format_1(self) -> list[PairChange]:
        if not self.is_of_format_1():
            return []
        return [of_format_1(*row) for row in self._execute("SELECT * FROM changes ORDER BY rowid")]

    def add(self, rows: Sequence[Row]) -> None:
        """Rows whose numbers follow the head's last."""
        self._database.executemany("INSERT INTO changes VALUES (?, ?, ?, ?, ?)", map(encoded, rows))
        self._execute("UPDATE journal SET last = last + ?", (len(rows),))

    def erase(self, user: Id, before: int) -> None:
        self._execute("DELETE FROM changes WHERE user = ? AND number < ?", (str(user), before))

    def rewrite(self, gone: Sequence[int], changed: Sequence[Row]) -> None:
        self._database.executemany("DELETE FROM changes WHERE number = ?", zip(gone))
        update = (
            "UPDATE changes SET user = ?2, kind = ?3, change = ?4, source = ?5 WHERE number = ?1"
        )
        self._database.executemany(update, map(encoded, changed))
        self._execute(
            "UPDATE journal SET retired = max(retired, ?), revision = revision + 1",
            (max([0, *gone, *(row.number for row in changed)]),),
        )

    def claim(self, taken: int) -> None:
        """Belong to this owner, and number new rows after those that it has `taken` in."""
        self._execute(
            "UPDATE journal SET last = max(last, ?), owner = ?", (taken, self._owner_name)
        )

    def scrub(self) -> None:
        """Leave no bytes of deleted rows in the file or in its write-ahead log."""
        try:
            self._execute("VACUUM")
            is_busy = self._execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        except sqlite3.Error as error:
            raise NotStoredError(f"cannot clear the journal {self.path}: {error}") from error
        if is_busy:
            raise NotStoredError(f"cannot clear the journal {self.path}: a program holds it open")

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = self._inode = None

    @property
    def _database(self) -> sqlite3.Connection:
        assert self._connection is not None, "only inside a transaction"
        return self._connection

    def _execute(self, statement: str, values: Sequence[object] = ()) -> sqlite3.Cursor:
        return self._database.execute(statement, values)

    def _head(self) -> Head:
        if self._version() < VERSION:
            return Head()
        return Head(*self._execute("SELECT * FROM journal").fetchone())

    def _version(self) -> int:
        """0 for a file with no tables, which a kill during the very first write leaves."""
        version: int = self._execute("PRAGMA user_version").fetchone()[0]
        if version > VERSION:
            raise sqlite3.DatabaseError("a later graphcf wrote it; upgrade graphcf")
        if version == 0 and self._execute("SELECT 1 FROM sqlite_master").fetchone():
            raise sqlite3.DatabaseError("it is another program's database")
        return version

    def _connected(self) -> sqlite3.Connection | None:
        """The connection to the file that is at the path now, if there is one."""
        try:
            inode = self.path.stat().st_ino
        except (FileNotFoundError, NotADirectoryError):
            inode = None
        if inode != self._inode:
            self.close()
        if inode is not None and self._connection is None:
            # A write-ahead log needs files beside it, unless nothing can change.
            frozen = not os.access(self.path.parent, os.W_OK) and not self._beside("-wal").exists()
            uri = f"{self.path.as_uri()}?{'immutable=1' if frozen else 'mode=rw'}"
            self._connection = sqlite3.connect(
                uri,
                timeout=SECONDS_TO_WAIT,
                isolation_level=None,
                check_same_thread=False,
                uri=True,
            )
            self._inode, self._is_prepared = inode, False
        return self._connection

    def _prepared(self) -> sqlite3.Connection:
        """The connection, to a file that no more people can read than can read its owner."""
        if (database := self._connected()) and self._is_prepared:
            return database
        allowed = 0o600 | (self._owner.stat().st_mode & 0o066 if self._owner.exists() else 0)
        with suppress(FileExistsError):
            self.path.touch(allowed, exist_ok=False)
            sync_folder(self.path.parent)
        self._connected()
        self._version()
        for path in (self.path, self._beside("-wal"), self._beside("-shm")):
            with suppress(FileNotFoundError, PermissionError):  # another account's file
                path.chmod(path.stat().st_mode & allowed)
        # SQLite does not wait for others who switch a new file to its log at the same moment.
        with locked(self.path):
            for setting in _SETTINGS:
                self._execute(f"PRAGMA {setting}")
        self._is_prepared = True
        return self._database

    def _beside(self, suffix: str) -> Path:
        return self.path.with_name(self.path.name + suffix)


@contextmanager
def locked(path: Path, wait: bool = True) -> Iterator[None]:
    """For one process at a time, whatever takes the file's place meanwhile."""
    marker = path.with_name(f".{path.name}.lock")
    with FileLock(marker, blocking=wait):
        try:
            yield
        finally:
            with suppress(OSError):  # those who wait for it notice, and make another
                marker.unlink()
