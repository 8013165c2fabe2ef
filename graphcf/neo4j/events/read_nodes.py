"""Users and items come out of Neo4j, with their attributes and friendships."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphcf.errors import InputError
from graphcf.neo4j.database import Database, Transaction
from graphcf.neo4j.encoding import whole
from graphcf.neo4j.indexes import duplicate
from graphcf.neo4j.query.attributes import related_attributes
from graphcf.packed import PackedIds, are_many
from graphcf.types import Attributes, Friends, Id, Ints, Side

_FRIENDS = """
MATCH (user:<<User>>)-[edge:<<TRUSTS>>]->(friend:<<User>>)
WHERE user.<<userId>> <> '' AND friend.<<userId>> <> '' AND edge.graphcfReplaced IS NULL
RETURN user.<<userId>> AS user, friend.<<userId>> AS friend,
       max(coalesce(toFloatOrNull(edge.weight), 1.0)) AS strength
"""


class Nodes(NamedTuple):
    """The nodes of one side, by ascending id."""

    ids: Sequence[Id]
    degrees: Ints  # how many relationships hold a user's events, also those that no longer count
    attributes: Attributes  # of those that have any


def read_nodes(database: Database, side: Side) -> Nodes:
    """Return every node of a side. A user has only the imported or named attributes."""
    schema = database.schema
    query = database.template("store/read_nodes", side=side)
    named = list(schema.user_attributes)

    def read(tx: Transaction) -> tuple[PackedIds, Ints, Attributes]:
        ids, degrees, attributes = [], [], {}
        for stored, degree, own in tx.native.run(query, id=schema.id_property(side), named=named):
            if type(id := whole(stored)) not in (int, str):
                raise InputError(f"the id {id!r} of {schema.node(side)} is no integer or string")
            ids.append(id)
            degrees.append(degree)
            if own is not None:
                attributes[id] = {k: str(v) if type(v) is bool else v for k, v in own}
        return PackedIds.of(ids), np.array(degrees, np.int64), attributes

    ids, degrees, attributes = database.transact(read, writes=False)
    spellings, counts = ids.to_arrow().value_counts().flatten()
    if len(spellings) < len(ids):
        raise duplicate(schema, side, spellings[np.argmax(counts)].as_py())
    if side == "item" and schema.title != "title":
        for own in attributes.values():
            own.pop("title", None)
            own |= {"title": own[schema.title]} if schema.title in own else {}
    if side == "item" or named:
        for id, name, values in related_attributes(database, side):
            if id in attributes and (side == "item" or name in named):
                attributes[id][name] = values
    order = ids.order()
    ids, attributes = ids.take(order), {id: own for id, own in attributes.items() if own}
    return Nodes(ids if are_many(len(ids)) else list(ids), degrees[order], attributes)


def read_friends(database: Database) -> Friends:
    friends: Friends = {}
    for row in database.read(database.cypher(_FRIENDS)):
        friends.setdefault(whole(row["user"]), {})[whole(row["friend"])] = row["strength"]
    return friends
