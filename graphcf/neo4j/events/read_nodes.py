"""Users and items come out of Neo4j, with their attributes and friendships."""

from graphcf.errors import InputError
from graphcf.neo4j.database import Database
from graphcf.neo4j.encoding import whole
from graphcf.neo4j.indexes import duplicate
from graphcf.neo4j.query.attributes import related_attributes
from graphcf.types import Attributes, Friends, Side

_FRIENDS = """
MATCH (user:<<User>>)-[edge:<<TRUSTS>>]->(friend:<<User>>)
WHERE user.<<userId>> IS NOT NULL AND friend.<<userId>> IS NOT NULL
  AND edge.graphcfReplaced IS NULL
RETURN user.<<userId>> AS user, friend.<<userId>> AS friend,
       max(coalesce(toFloatOrNull(edge.weight), 1.0)) AS strength
"""


def read_nodes(database: Database, side: Side) -> Attributes:
    """Return every node of a side with its attributes. A user has only imported or named ones."""
    schema = database.schema
    query = database.template("store/read_nodes", side=side)
    nodes: Attributes = {}
    spellings, erased, named = set(), set(), list(schema.user_attributes)
    for row in database.read(query, id=schema.id_property(side), named=named):
        label = whole(row["id"])
        if type(label) not in (int, str):
            raise InputError(f"the id {label!r} of {schema.node(side)} is no integer or string")
        if str(label) in spellings:
            raise duplicate(schema, side, label)
        spellings.add(str(label))
        if row["erased"]:
            erased.add(label)
        known = nodes[label] = {k: str(v) if type(v) is bool else v for k, v in row["attributes"]}
        if side == "item" and schema.title != "title":
            known.pop("title", None)
            known |= {"title": known[schema.title]} if schema.title in known else {}
    for label, name, values in related_attributes(database, side):
        if side == "item" or (name in named and label in nodes and label not in erased):
            nodes[label][name] = values
    return nodes


def read_friends(database: Database) -> Friends:
    friends: Friends = {}
    for row in database.read(database.cypher(_FRIENDS)):
        friends.setdefault(whole(row["user"]), {})[whole(row["friend"])] = row["strength"]
    return friends
