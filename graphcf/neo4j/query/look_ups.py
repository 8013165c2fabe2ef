"""Small reads of nodes, which need no scores."""

from collections.abc import Iterable, Sequence

from graphcf.ids import id_order
from graphcf.neo4j.database import Database, Row
from graphcf.neo4j.query.answers import title
from graphcf.neo4j.query.attributes import related_attributes
from graphcf.neo4j.query.served import unknown
from graphcf.types import AttributeValue, Id

_CHECK = """
RETURN COLLECT { MATCH (m:GraphcfModel {name: $model}) RETURN m.generation }[0] AS generation,
       [id IN $user WHERE NOT EXISTS { (:<<User>> {<<userId>>: id}) }] AS user,
       [id IN $item WHERE NOT EXISTS { (:<<Item>> {<<itemId>>: id}) }] AS item
"""
_LISTED = "MATCH (named:GraphcfModel {name: $model}) UNWIND named[$list] AS id RETURN id"
_PRESENT = """
% import "macros/events.cypher.j2" as events with context
MATCH (n:<<User>>) WHERE n.<<userId>> IS NOT NULL AND <<events.is_present("n")>>
RETURN n.<<userId>> AS id ORDER BY id
"""
_PROPERTIES = "MATCH (n:<<Item>> {<<itemId>>: $item}) RETURN properties(n) AS properties"
_TITLES = "UNWIND $items AS id MATCH (n:<<Item>> {<<itemId>>: id}) RETURN id, n.<<title>> AS title"
_ANY_BASKET = """
% import "macros/events.cypher.j2" as events with context
MATCH (item:<<Item>>)
CALL (item) {
  <<events.match("user", "item", "user")>> RETURN <<events.row>>
UNION ALL
  <<events.match_guests("item", "holder")>> RETURN <<events.row>>
}
WITH * WHERE <<events.basket()>> IS NOT NULL
RETURN 1 LIMIT 1
"""


def check(database: Database, name: str, users: Iterable[Id], items: Iterable[Id] = ()) -> Row:
    """Return the `generation` that is served, and the ids that are missing on each side."""
    return database.read(database.cypher(_CHECK), model=name, user=[*users], item=[*items])[0]


def listed(database: Database, name: str, which: str) -> list[Id]:
    """Return a model's "hidden" or "ignored" items."""
    rows = database.read(_LISTED, model=name, list=which)
    return sorted((row["id"] for row in rows), key=id_order)


def present_users(database: Database) -> list[Id]:
    return [row["id"] for row in database.read(database.cypher(_PRESENT))]


def attributes_of(database: Database, item: Id) -> dict[str, AttributeValue]:
    schema = database.schema
    if not (rows := database.read(database.cypher(_PROPERTIES), item=item)):
        raise unknown("item", item)
    own = {"title" if k == schema.title else k: v for k, v in rows[0]["properties"].items()}
    own |= {name: values for _, name, values in related_attributes(database, "item", item)}
    return {k: v for k, v in own.items() if k != schema.item_id and not k.startswith("graphcf")}


def titles(database: Database, items: Sequence[Id]) -> list[str | None]:
    found = {row["id"]: title(row) for row in database.read(database.cypher(_TITLES), items=items)}
    return list(map(found.get, items))


def has_baskets(database: Database) -> bool:
    return bool(database.read(database.cypher(_ANY_BASKET)))
