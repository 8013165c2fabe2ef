"""The journal: an SQLite file of live events and rules, which any number of processes share.

Every write and every checkpoint of the write-ahead log is made under one file lock, because SQLite
before 3.51.3 can lose commits when they overlap. Each write ends with a checkpoint, so that the
file is whole by itself.
"""

import json
import os
import sqlite3
import time as clock
import uuid
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from graphcf.errors import GraphcfError, GraphcfWarning, InputError
from graphcf.events.table import UNDO, EventRow
from graphcf.events.tombstones import digest
from graphcf.files.atomic import sync_folder
from graphcf.files.locks import locked, version_of
from graphcf.files.permissions import OWNER, follow
from graphcf.graph.overlay import Entries
from graphcf.graph.rules import Rule, RuleKind
from graphcf.ids import plain_id
from graphcf.types import Id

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
_TABLES = (
    """CREATE TABLE journal (id TEXT NOT NULL, last INTEGER NOT NULL, pruned INTEGER NOT NULL,
    owner TEXT NOT NULL, model TEXT, snapshot TEXT)""",
    f"""CREATE TABLE events (number INTEGER PRIMARY KEY, key INTEGER NOT NULL,
    mark INTEGER NOT NULL CHECK (mark BETWEEN 1 AND {UNDO}), user NOT NULL, item NOT NULL,
    type TEXT, amount REAL, rating REAL, time REAL NOT NULL, basket, id, context TEXT,
    arrived REAL, CHECK (typeof(time) = 'real' AND json_valid(coalesce(context, '{{}}'))))""",
    """CREATE TABLE rules (number INTEGER PRIMARY KEY, kind TEXT NOT NULL, subject TEXT NOT NULL,
    name TEXT NOT NULL, rule TEXT NOT NULL, UNIQUE (kind, subject, name) ON CONFLICT REPLACE)""",
    "CREATE TABLE erasures (digest TEXT PRIMARY KEY ON CONFLICT REPLACE, number INTEGER, user)",
    "CREATE TABLE histories (rank INTEGER PRIMARY KEY, id TEXT UNIQUE)",
)


class NotStoredError(GraphcfError):
    """A change could not be made to last, so it was not taken."""


class Head(NamedTuple):
    """The state of a journal. One that does not exist, or is of an earlier format, has no id."""

    id: str | None = None
    last: int = 0  # the number of the latest row that there has been
    pruned: int = 0  # rows up to this number may be gone
    owner: str = ""  # the model file that it belongs to, from the journal's folder
    model: str | None = None  # the version of that file which the snapshot stands for
    snapshot: str | None = None  # the snapshot's own version


class Journal:
    """One connection, for one thread at a time. The first write makes the file."""

    def __init__(self, path: Path, owner: Path) -> None:
        self.path, self._owner = path, owner
        self._connection: sqlite3.Connection | None = None
        self._opened: object = None  # which file the connection is to
        self._is_prepared = self._is_frozen = False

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
        with self._alone() as database:
            with database:
                database.execute("BEGIN IMMEDIATE")
                yield self._head() if self.version() else self.start()
            with suppress(sqlite3.Error):  # the write is safe in the log, whatever happens here
                database.execute("PRAGMA wal_checkpoint(PASSIVE)")

    def start(self, id: str | None = None, last: int = 0) -> Head:
        """Make the tables."""
        for statement in (*_TABLES, f"PRAGMA user_version = {VERSION}"):
            self.execute(statement)
        head = Head(id or uuid.uuid4().hex, last, owner=self.owner_name)
        self.execute("INSERT INTO journal VALUES (?, ?, ?, ?, ?, ?)", head)
        return head

    @property
    def owner_name(self) -> str:
        return os.path.relpath(self._owner, self.path.parent)

    def owner(self) -> Path:
        """Return the model file that the journal belongs to."""
        with self.reading():
            if self.version() < 2:
                return self._owner
            (name,) = self.execute("SELECT owner FROM journal").fetchone()
        return Path(self.path.parent, name).resolve()

    def entries(self, after: int = 0) -> Entries:
        """Return the rows that come after a number."""
        query = f"SELECT {', '.join(EventRow._fields)} FROM events WHERE number > ?"
        return Entries(
            self.execute(query, (after,)).fetchall(), self._rules("rules.number >", after)
        )

    def rules(self, *kinds: RuleKind) -> list[Rule]:
        return [rule for kind in kinds for rule in self._rules("kind =", kind)]

    def _rules(self, comparison: str, value: object) -> list[Rule]:
        """A tombstone names its user until they are erased, so that others need not search."""
        query = f"""SELECT rule, user FROM rules LEFT JOIN erasures ON digest = subject
        WHERE {comparison} ? ORDER BY rules.number"""
        rules = [_decoded(*row) for row in self.execute(query, (value,))]
        if damaged := rules.count(None):
            warnings.warn(f"Left out {damaged:,} damaged rows of {self.path}.", GraphcfWarning, 2)
        return [rule for rule in rules if rule]

    def append(self, head: Head, entries: Entries) -> Head:
        """Add entries, and delete the events of the users whom they forget."""
        numbered = ((number, *row) for number, row in enumerate(entries.events, head.last + 1))
        places = ", ".join("?" * (len(EventRow._fields) + 1))
        self._database.executemany(f"INSERT INTO events VALUES ({places})", numbered)
        last = head.last + len(entries.events)
        for last, rule in enumerate(entries.rules, last + 1):  # noqa: B020
            if rule.kind == "forget":
                self._erase(rule, last)
                rule = rule._replace(value=None)
            values = (last, rule.kind, str(rule.subject), rule.name, json.dumps(rule))
            self.execute("INSERT INTO rules VALUES (?, ?, ?, ?, ?)", values)
        self.execute("UPDATE journal SET last = ?", (last,))
        return head._replace(last=last)

    def _erase(self, tombstone: Rule, number: int) -> None:
        user, visitors = tombstone.value, "SELECT subject FROM rules WHERE kind = 'merge'"
        if user is None:  # another copy of the model forgot them
            known = (id for (id,) in self.execute(f"SELECT user FROM events UNION {visitors}"))
            user = next(
                (id for id in known if digest(tombstone.name, id) == tombstone.subject), None
            )
        self.execute("INSERT INTO erasures VALUES (?, ?, ?)", (tombstone.subject, number, user))
        if user is None:
            return
        ids = {"id": plain_id(user), "text": str(user), "time": tombstone.time}
        merge, theirs = (
            "FROM rules WHERE kind = 'merge' AND subject = :text",
            "user IN (:id, :text)",
        )
        # What a visitor did is their account's, and goes only with the account.
        for (rule,) in self.execute(f"SELECT rule {merge}", ids).fetchall():
            account = {"account": Rule(*json.loads(rule)).value}
            self.execute(f"UPDATE events SET user = :account WHERE {theirs}", ids | account)
        self.execute(f"DELETE {merge}", ids)
        self.execute(f"DELETE FROM events WHERE {theirs} AND coalesce(arrived, time) <= :time", ids)

    def prune(self, keys: list[int], rules: Iterable[Rule], before: int) -> None:
        """Delete these events and rules, unless they were written after the row `before`."""
        gone, listed = (
            "FROM events WHERE key IN (SELECT value FROM json_each(?))",
            [json.dumps(keys)],
        )
        self.execute(
            f"UPDATE journal SET pruned = (SELECT max(pruned, coalesce(max(number), 0)) {gone})",
            listed,
        )
        self.execute(f"DELETE {gone}", listed)
        self._database.executemany(
            "DELETE FROM rules WHERE kind = ? AND subject = ? AND name = ? AND number <= ?",
            ((rule.kind, str(rule.subject), rule.name, before) for rule in rules),
        )

    def history_ranks(self) -> dict[str, int]:
        """Return the ids of the histories that the store has had. A later one ranks higher."""
        return dict(self.execute("SELECT id, rank FROM histories"))

    def add_history(self, id: str, rank: Literal["earliest", "next", "latest"]) -> None:
        """Rank a history before or after all others. Only "latest" moves one that is known."""
        place = "min(rank) - 1" if rank == "earliest" else "max(rank) + 1"
        conflict = "REPLACE" if rank == "latest" else "IGNORE"
        query = f"INSERT OR {conflict} INTO histories SELECT coalesce({place}, 0), ? FROM histories"
        self.execute(query, (id,))

    def set_files(self, model: str | None, snapshot: str | None) -> None:
        values = (self.owner_name, model, snapshot)
        self.execute("UPDATE journal SET owner = ?, model = ?, snapshot = ?", values)

    def erasure(self) -> Literal["files", "journal"] | None:
        """Return what may still hold bytes of a forgotten user, the other files first."""
        count, in_files = self.execute("SELECT count(*), count(number) FROM erasures").fetchone()
        return "files" if in_files else "journal" if count else None

    def mark_files_erased(self, until: int) -> None:
        self.execute("UPDATE erasures SET number = NULL, user = NULL WHERE number <= ?", (until,))

    def scrub(self) -> None:
        """Leave no bytes of deleted rows in the file or in its write-ahead log."""
        with self._alone() as database:
            database.execute("VACUUM")
        deadline = clock.monotonic() + SECONDS_FOR_READERS
        while not self._emptied_log():
            if clock.monotonic() > deadline:
                raise NotStoredError(
                    f"the user is forgotten, but a program that reads {self.path} keeps some of "
                    "their bytes in it; repeat this when it has finished"
                )
            clock.sleep(0.02)
        with self.writing():
            self.execute("DELETE FROM erasures WHERE number IS NULL")

    def _emptied_log(self) -> bool:
        with self._alone() as database:
            database.execute("PRAGMA busy_timeout = 0")  # writers must not wait for a reader
            try:
                return not database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
            finally:
                database.execute(f"PRAGMA busy_timeout = {SECONDS_TO_WAIT * 1000}")

    def follow_permissions(self, *others: Path) -> None:
        """Open the journal to those who can open its owner, and to nobody else."""
        with suppress(FileNotFoundError):
            owner = self._owner.stat()
            for path in (self.path, self._beside("-wal"), self._beside("-shm"), *others):
                follow(path, owner, OWNER | owner.st_mode & 0o066)

    def copy(self) -> "Journal":
        """Return a copy in memory, which can be written to without a trace."""
        copy = _JournalInMemory(self.path, self._owner)
        with self.reading():
            if self._connection:
                self._connection.backup(copy._database)
        return copy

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

    def _head(self) -> Head:
        if self.version() < VERSION:
            return Head()
        return Head(*self.execute("SELECT * FROM journal").fetchone())

    @contextmanager
    def _alone(self) -> Iterator[sqlite3.Connection]:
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
        if (found := self._identity()) != self._opened:
            self.close()
        if found is not None and self._connection is None:
            # A write-ahead log needs files beside it, unless SQLite is told that nothing changes.
            can_write = os.access(self.path.parent, os.W_OK)
            self._is_frozen = not can_write and not self._beside("-wal").exists()
            self._opened, self._is_prepared = self._identity(), False
            self._connection = sqlite3.connect(
                f"{self.path.as_uri()}?{'immutable=1' if self._is_frozen else 'mode=rw'}",
                timeout=SECONDS_TO_WAIT,
                isolation_level=None,
                check_same_thread=False,
                uri=True,
            )
        return self._connection

    def _identity(self) -> object:
        """SQLite does not look for changes to a frozen file, so each one makes it another file."""
        try:
            inode = self.path.stat().st_ino
        except (FileNotFoundError, NotADirectoryError):
            return None
        return (version_of(self.path), self._beside("-wal").exists()) if self._is_frozen else inode

    def _beside(self, suffix: str) -> Path:
        return self.path.with_name(self.path.name + suffix)


class _JournalInMemory(Journal):
    def __init__(self, path: Path, owner: Path) -> None:
        super().__init__(path, owner)
        self._connection = sqlite3.connect(":memory:", isolation_level=None)

    def _connected(self) -> sqlite3.Connection:
        return self._database

    @contextmanager
    def _alone(self) -> Iterator[sqlite3.Connection]:
        yield self._database


def _decoded(text: str, user: Id | None) -> Rule | None:
    try:
        rule = Rule(*json.loads(text))
    except (TypeError, ValueError):
        return None
    is_sound = isinstance(rule.subject, int | str) and isinstance(rule.time, int | float)
    return (rule._replace(value=user) if rule.kind == "forget" else rule) if is_sound else None
