"""The journal: the tables of live events and rules, which any number of processes share."""

import json
import os
import sqlite3
import uuid
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from graphcf.errors import GraphcfWarning
from graphcf.events.table import UNDO, EventRow
from graphcf.events.tallies import Tally
from graphcf.events.tombstones import digest
from graphcf.graph.entries import Entries
from graphcf.graph.rules import Rule, RuleKind
from graphcf.ids import plain_id
from graphcf.store.database import VERSION, Database, NotStoredError
from graphcf.types import Id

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
# Only a journal that has served an experiment has this table.
_TALLIES = """CREATE TABLE IF NOT EXISTS tallies (user TEXT, experiment TEXT, model TEXT,
list_id TEXT, event TEXT, lists INTEGER NOT NULL, time REAL NOT NULL,
PRIMARY KEY (user, experiment, model, list_id, event)) WITHOUT ROWID"""


class Head(NamedTuple):
    """The state of a journal. One that does not exist, or is of an earlier format, has no id."""

    id: str | None = None
    last: int = 0  # the number of the latest row that there has been
    pruned: int = 0  # rows up to this number may be gone
    owner: str = ""  # the model file that it belongs to, from the journal's folder
    model: str | None = None  # the version of that file which the snapshot stands for
    snapshot: str | None = None  # the snapshot's own version


class Journal(Database):
    """All but `owner`, `scrub` and `is_at` are for use inside `reading` or `writing`."""

    @contextmanager
    def reading(self) -> Iterator[Head]:
        """A transaction in which the journal stands still."""
        with self._read_transaction():
            yield self._head()

    def is_at(self, position: tuple[str, int] | None) -> bool:
        """Return whether this is the journal's id and last row, by one statement alone.

        Each call into SQLite hands the interpreter to another thread, and every request asks this.
        """
        with suppress(sqlite3.Error, OSError):  # `reading` will name the cause
            if position and self._connected():
                return self.execute("SELECT id, last FROM journal").fetchall() == [position]
        return False

    @contextmanager
    def writing(self) -> Iterator[Head]:
        """A transaction that has the journal to itself. After it, its writes are on the disk."""
        with self._write_transaction():
            yield self._head() if self.version() else self.start()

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
        tables = ("events", "tallies") if self._has_tallies() else ("events",)
        if user is None:  # another copy of the model forgot them
            query = " UNION ".join([*(f"SELECT user FROM {table}" for table in tables), visitors])
            known = (id for (id,) in self.execute(query))
            user = next(
                (id for id in known if digest(tombstone.name, id) == tombstone.subject), None
            )
        self.execute("INSERT INTO erasures VALUES (?, ?, ?)", (tombstone.subject, number, user))
        if user is None:
            return
        ids = {"id": plain_id(user), "text": str(user), "time": tombstone.time}
        merge = "FROM rules WHERE kind = 'merge' AND subject = :text"
        theirs = "user IN (:id, :text)"
        # What a visitor did is their account's, and goes only with the account.
        for (rule,) in self.execute(f"SELECT rule {merge}", ids).fetchall():
            account = {"account": Rule(*json.loads(rule)).value}
            self.execute(f"UPDATE events SET user = :account WHERE {theirs}", ids | account)
        self.execute(f"DELETE {merge}", ids)
        self.execute(f"DELETE FROM events WHERE {theirs} AND coalesce(arrived, time) <= :time", ids)
        if "tallies" in tables:
            self.execute("DELETE FROM tallies WHERE user = :text", ids)

    def tallies(self) -> list[Tally]:
        rows = self.execute("SELECT * FROM tallies") if self._has_tallies() else ()
        return list(map(Tally._make, rows))

    def add_tallies(self, tallies: Sequence[Tally], are_copies: bool = False) -> int:
        """Add tallies, and return how many were left out because their user was ever forgotten.

        Copies, as from a backup, may be here already, so the higher count of lists holds.
        """
        users = {tally.user for tally in tallies}
        tombstones = "FROM rules WHERE kind = 'forget'"
        for (salt,) in self.execute(f"SELECT DISTINCT name {tombstones}").fetchall():
            digests = {digest(salt, user): user for user in users}
            query = f"SELECT subject {tombstones} AND subject IN (SELECT value FROM json_each(?))"
            users -= {digests[key] for (key,) in self.execute(query, [json.dumps(list(digests))])}
        kept = [tally for tally in tallies if tally.user in users]
        lists = "max(lists, excluded.lists)" if are_copies else "lists + excluded.lists"
        self.execute(_TALLIES)
        self._database.executemany(
            f"""INSERT INTO tallies VALUES (?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT (user, experiment, model, list_id, event)
            DO UPDATE SET lists = {lists}, time = min(time, excluded.time)""",
            kept,
        )
        return len(tallies) - len(kept)

    def _has_tallies(self) -> bool:
        return bool(self.execute("SELECT 1 FROM sqlite_master WHERE name = 'tallies'").fetchone())

    def prune(self, keys: list[int], rules: Iterable[Rule], before: int) -> None:
        """Delete these events and rules, unless they were written after the row `before`."""
        gone = "FROM events WHERE key IN (SELECT value FROM json_each(?))"
        listed = [json.dumps(keys)]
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
        if not self._vacuumed():
            raise NotStoredError(
                f"the user is forgotten, but a program that reads {self.path} keeps some of "
                "their bytes in it; repeat this when it has finished"
            )
        with self.writing():
            self.execute("DELETE FROM erasures WHERE number IS NULL")

    def _head(self) -> Head:
        if self.version() < VERSION:
            return Head()
        return Head(*self.execute("SELECT * FROM journal").fetchone())


def _decoded(text: str, user: Id | None) -> Rule | None:
    try:
        rule = Rule(*json.loads(text))
    except (TypeError, ValueError):
        return None
    is_sound = isinstance(rule.subject, int | str) and isinstance(rule.time, int | float)
    return (rule._replace(value=user) if rule.kind == "forget" else rule) if is_sound else None
