"""Finding items by title and users by id.

Titles are read whole and ranked as in memory. No analyser of Neo4j's could give the same results.
"""

import time
from threading import Lock
from typing import Any

from graphcf.model.results import FoundItem
from graphcf.model.search import TitleIndex
from graphcf.neo4j.database import Database, Row
from graphcf.types import Side

# Anyone may change a title, so they are read again, but the more there are the less often.
KEPT_SECONDS_PER_TITLE = 1e-4

_USERS = """
% import "macros/events.cypher.j2" as events with context
MATCH (user:<<User>>) WHERE toLower(toString(user.<<userId>>)) CONTAINS $text
  AND <<events.is_present("user")>>
RETURN user.<<userId>> AS user ORDER BY user LIMIT $n
"""
_TITLES = """
MATCH (served:GraphcfModel {name: $model}) MATCH (model:GraphcfGeneration {id: served.generation})
MATCH (item:<<Item>>) WHERE item.<<itemId>> IS NOT NULL
OPTIONAL MATCH (item)<-[ranks:RANKS]-(model)
WITH item.<<itemId>> AS id, coalesce(item.<<title>>, false) AS title, ranks.rank AS rank
ORDER BY rank, id
RETURN collect(id) AS ids, collect(title) AS titles
"""


class Search:
    """The searches of one published model, with the titles that it read last."""

    def __init__(self, model: str) -> None:
        self._model, self._lock = model, Lock()
        self._read: Row = {}
        self._index, self._expires = TitleIndex(()), 0.0

    def find(self, database: Database, side: Side, text: str, n: int) -> list[Any]:
        if side == "item":
            return self._current_index(database).search(text, n)
        rows = database.read(database.cypher(_USERS), text=text, n=min(n, 2**31 - 1))
        return [row["user"] for row in rows]

    def expire(self) -> None:
        """Have the next search read the titles again."""
        with self._lock:
            self._expires = 0.0

    def _current_index(self, database: Database) -> TitleIndex:
        with self._lock:
            if time.monotonic() >= self._expires:
                (read,) = database.read(database.cypher(_TITLES), model=self._model)
                if read != self._read:
                    titles = (None if title is False else str(title) for title in read["titles"])
                    self._read, self._index = read, TitleIndex(map(FoundItem, read["ids"], titles))
                self._expires = time.monotonic() + KEPT_SECONDS_PER_TITLE * len(read["ids"])
            return self._index
