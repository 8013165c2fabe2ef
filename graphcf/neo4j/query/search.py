"""Finding items by title and users by id. The database finds candidates, ranked as in memory."""

from typing import Any

from graphcf.model.results import FoundItem
from graphcf.model.search import TitleIndex, slips_allowed, typed_words
from graphcf.neo4j.database import Database
from graphcf.neo4j.indexes import title_index
from graphcf.neo4j.query import answers
from graphcf.neo4j.templating import render, render_text
from graphcf.types import Side

MOST_CANDIDATES = 5000
MOST_WORDS = 8  # that the index is asked for; Lucene limits a query's clauses

_USERS = """
% import "macros/events.cypher.j2" as events with context
MATCH (user:<<User>>) WHERE toLower(toString(user.<<userId>>)) CONTAINS $text
  AND <<events.is_present("user")>>
RETURN user.<<userId>> AS user ORDER BY user LIMIT $n
"""
_INDEX = "SHOW FULLTEXT INDEXES YIELD name, state WHERE name = $name AND state = 'ONLINE'"


def search(database: Database, model: str, side: Side, text: str, n: int) -> list[Any]:
    n = min(n, 2**31 - 1)
    if side == "user":
        rows = database.read(render_text(_USERS, database.schema), text=text, n=n)
        return [row["user"] for row in rows]
    words, index = typed_words(text)[:MOST_WORDS], title_index(database.schema)
    is_indexed = bool(words and database.read(_INDEX, name=index))
    longest = max(words, key=len, default="")
    rows = database.read(
        render("search", database.schema, indexed=is_indexed),
        model=model,
        text=text,
        index=index,
        query=" AND ".join(f"(*{word}* OR {word}~{slips_allowed(word)})" for word in words),
        halves=[longest[: len(longest) // 2], longest[len(longest) // 2 :]],
        most=max(n, MOST_CANDIDATES) if text else n,
    )
    return TitleIndex(FoundItem(row["item"], answers.title(row)) for row in rows).search(text, n)
