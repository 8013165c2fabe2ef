"""Finding items by title and users by id, in the database."""

from typing import Any

from graphcf.model.results import FoundItem
from graphcf.neo4j import answers
from graphcf.neo4j.database import Database
from graphcf.neo4j.served import capped
from graphcf.types import Side

_ITEMS = """
MATCH (served:GraphcfModel {name: $model})
MATCH (model:GraphcfGeneration {id: served.generation})
MATCH (n:Item) WHERE n.itemId IS NOT NULL
WITH model, n, toLower(toString(n.itemId)) = $text AS exact,
     toLower(coalesce(toStringOrNull(n.title), toString(n.itemId))) AS name
WHERE exact OR name CONTAINS $text
WITH n, exact OR name STARTS WITH $text AS leads,
     COLLECT { MATCH (n)<-[ranks:RANKS]-(model) RETURN ranks.rank }[0] AS rank
RETURN n.itemId AS item, n.title AS title ORDER BY leads DESC, rank, item LIMIT $n
"""
_USERS = """
MATCH (n:User) WHERE toLower(toString(n.userId)) CONTAINS $text
RETURN n.userId AS user ORDER BY user LIMIT $n
"""


def search(database: Database, model: str, side: Side, text: str, n: int) -> list[Any]:
    rows = database.read(_ITEMS if side == "item" else _USERS, model=model, text=text, n=capped(n))
    if side == "user":
        return [row["user"] for row in rows]
    return [FoundItem(row["item"], answers.title(row)) for row in rows]
