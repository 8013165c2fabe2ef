"""The ratings that a server has taken, kept in SQLite so that no other file is ever rewritten."""

import sqlite3
import time
from contextlib import closing
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from graphcf.errors import GraphcfError, InputError
from graphcf.graph import RatingGraph
from graphcf.sparse import from_lengths
from graphcf.types import Id

_TABLE = """CREATE TABLE IF NOT EXISTS ratings (
    user TEXT NOT NULL, item TEXT NOT NULL, rating REAL, time REAL NOT NULL,
    removed INTEGER NOT NULL, PRIMARY KEY (user, item, removed)
)"""


class NotStoredError(GraphcfError):
    """A rating could not be made to last, so it was not taken."""


class Journal:
    """Each pair's last rating and its last removal, in their order. The first makes the file.

    A removal outlasts a later rating, because it also took the pair's ratings in other contexts.
    """

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)

    def record(self, user: Id, item: Id, rating: float | None) -> None:
        """Return only when the change is on the disk."""
        row = (str(user), str(item), rating, time.time(), rating is None)
        try:
            with closing(sqlite3.connect(self.path)) as database, database:
                database.execute("PRAGMA synchronous = EXTRA")
                database.execute(_TABLE)
                database.execute("INSERT OR REPLACE INTO ratings VALUES (?, ?, ?, ?, ?)", row)
        except sqlite3.Error as error:
            raise NotStoredError(
                f"the rating was not taken: its journal cannot be written ({error}); see --journal"
            ) from error

    def applied_to(self, graph: RatingGraph) -> RatingGraph:
        """The graph with every change made. Where both know a pair, the journal wins."""
        if not self.path.exists():
            return graph
        try:
            with closing(sqlite3.connect(self.path)) as database:
                # A kill during the very first write leaves a file with no table.
                begun = database.execute("SELECT 1 FROM sqlite_master").fetchone()
                query = "SELECT user, item, rating, time FROM ratings ORDER BY rowid"
                rows = database.execute(query).fetchall() if begun else []
            return _changed(graph, rows)
        except (sqlite3.Error, InputError) as error:
            raise InputError(f"cannot apply the journal {self.path}: {error}") from error


def _changed(graph: RatingGraph, rows: list[tuple[str, str, float | None, float]]) -> RatingGraph:
    """All the changes in one pass over the graph; `with_rating` would take one pass for each."""
    graph = graph.with_nodes([row[0] for row in rows], [r[1] for r in rows if r[2] is not None])
    if graph.contexts:  # a pair's other contexts stay, which only `with_rating` knows how to do
        for user, item, rating, _ in rows:
            if rating is not None:
                graph = graph.with_rating(user, item, rating)
            elif item in graph.items:
                graph = graph.without_rating(user, item)
        return graph
    width = len(graph.items)
    changes = {
        graph.users.index(user) * width + graph.items.index(item): (rating, when)
        for user, item, rating, when in rows
        if item in graph.items
    }
    if not changes:
        return graph
    new_pairs = np.array(list(changes), np.int64)
    new_values, new_times = np.array(list(changes.values()), np.float64).T  # a removal is NaN
    if problem := graph.feedback.problem(np.nan_to_num(new_values, nan=graph.feedback.top)):
        raise InputError(problem[1])

    old_pairs = graph.rows.owners().astype(np.int64) * width + graph.rows.indices
    pairs, values = np.append(old_pairs, new_pairs), np.append(graph.rows.data, new_values)
    kept = np.flatnonzero(np.append(~np.isin(old_pairs, new_pairs), ~np.isnan(new_values)))
    kept = kept[np.argsort(pairs[kept], kind="stable")]
    users, items = np.divmod(pairs[kept], width)
    ratings = from_lengths(np.bincount(users, minlength=len(graph.users)), items, values[kept])
    times = None if graph.times is None else np.append(graph.times, new_times)[kept]
    return replace(graph, matrix=ratings.matrix(width), times=times)
