"""The ratings that a server has taken, kept in SQLite so that no other file is ever rewritten."""

import json
import sqlite3
from contextlib import closing
from os import PathLike
from pathlib import Path

from graphcf.errors import InputError
from graphcf.graph import RatingGraph
from graphcf.graph.changes import Rate, Unrate
from graphcf.graph.edits import Change
from graphcf.journal.database import NotStoredError

VERSION = 1  # of the table, kept as SQLite's user_version

_TABLE = """CREATE TABLE IF NOT EXISTS changes (
    user TEXT NOT NULL, item TEXT NOT NULL, rating REAL, context TEXT NOT NULL, time REAL NOT NULL,
    PRIMARY KEY (user, item, context)
)"""
_EVERY_CONTEXT = "null"  # of a removal, which a later rating in one context must not replace


class Journal:
    """Each pair's last removal and its ratings since, in their order. The first makes the file."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)

    def record(self, change: Change) -> None:
        """Return only when the change is on the disk."""
        pair, is_removal = (str(change.user), str(change.item)), change.rating is None
        context = _EVERY_CONTEXT if is_removal else json.dumps(change.context, sort_keys=True)
        try:
            with closing(sqlite3.connect(self.path)) as database, database:
                database.execute("PRAGMA synchronous = EXTRA")
                database.execute("BEGIN IMMEDIATE")
                database.execute(_TABLE)
                database.execute(f"PRAGMA user_version = {VERSION}")
                if is_removal:
                    database.execute("DELETE FROM changes WHERE user = ? AND item = ?", pair)
                row = (*pair, change.rating, context, change.time)
                database.execute("INSERT OR REPLACE INTO changes VALUES (?, ?, ?, ?, ?)", row)
        except sqlite3.Error as error:
            raise NotStoredError(
                f"the rating was not taken: its journal cannot be written ({error}); see --journal"
            ) from error

    def applied_to(self, graph: RatingGraph) -> RatingGraph:
        """The graph with every change made. Where both know a pair, the journal wins."""
        try:
            return graph.with_changes(self._changes() if self.path.exists() else [])
        except (sqlite3.Error, InputError) as error:
            raise InputError(f"cannot apply the journal {self.path}: {error}") from error

    def _changes(self) -> list[Rate | Unrate]:
        with closing(sqlite3.connect(self.path)) as database:
            # A kill during the very first write leaves a file with no table.
            if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                return []
            if database.execute("PRAGMA user_version").fetchone()[0] > VERSION:
                raise InputError("a later graphcf wrote it; upgrade graphcf")
            rows = database.execute("SELECT * FROM changes ORDER BY rowid")
            return [
                Unrate(user, item, time)
                if rating is None
                else Rate(user, item, rating, json.loads(context), time)
                for user, item, rating, context, time in rows
            ]
