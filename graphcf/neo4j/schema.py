"""The names that a graph uses, and Cypher in those names."""

import re
from dataclasses import dataclass, fields
from functools import lru_cache

from graphcf.errors import InputError
from graphcf.neo4j import queries
from graphcf.types import Side

# The default names, where Cypher has them. A rating relationship is always called r.
_NAMES = re.compile(
    r"(?P<verbatim>//.*|`[^`]*`)"
    r"|(?P<setter>^ *SET )?\br\.(?P<optional>rating|timestamp)\b(?(setter)(?P<rest>.*\n))"
    r"|(?<=:)(?:User|Item|RATED|TRUSTS)\b|\b(?:userId|itemId)\b|(?<=\.)title\b",
    re.MULTILINE,
)
OURS = re.compile(r"Graphcf\w*|SIMILAR|RANKS|FITTED|HAS_PART")


@dataclass(frozen=True)
class Schema:
    """By default: (:User {userId})-[:RATED {rating, timestamp}]->(:Item {itemId, title})

    >>> shop = Schema(item_label="Product line", relationship="BOUGHT", rating=None)
    >>> shop.rewrite("MATCH (:User)-[r:RATED]->(item:Item) RETURN item.itemId, r.rating")
    'MATCH (:User)-[r:`BOUGHT`]->(item:`Product line`) RETURN item.itemId, null'
    """

    user_label: str = "User"
    item_label: str = "Item"
    relationship: str = "RATED"
    user_id: str = "userId"
    item_id: str = "itemId"
    rating: str | None = "rating"  # None if a relationship is a bare event
    time: str | None = "timestamp"
    title: str = "title"
    friendship: str = "TRUSTS"  # between two users, with an optional `weight`

    def __post_init__(self) -> None:
        for field in fields(self):
            name = getattr(self, field.name)
            if name is None and field.name in ("rating", "time"):
                continue
            if not isinstance(name, str) or not name or "\0" in name:
                raise InputError(f"{name!r} cannot be the schema's {field.name}")
        for name in filter(OURS.fullmatch, (self.user_label, self.item_label, self.relationship)):
            raise InputError(f"graphcf keeps the name {name} for published models")

    def label(self, side: Side) -> str:
        return self.user_label if side == "user" else self.item_label

    def id_property(self, side: Side) -> str:
        return self.user_id if side == "user" else self.item_id

    def cypher(self, query: str = "recommend") -> str:
        """A query of cypher/ in these names, ready to paste."""
        return self.rewrite(queries.source(query))

    @lru_cache(maxsize=256)  # noqa: B019 (a program has few schemas)
    def rewrite(self, query: str) -> str:
        """A query that is written for the default schema, in the names of this one."""
        names = {field.default: getattr(self, field.name) for field in fields(self)}

        def renamed(found: re.Match[str]) -> str:
            default = found["optional"] or found[0]
            if found["verbatim"] or (names[default] == default and not found["setter"]):
                return found[0]
            if not found["optional"]:
                return quoted(names[default])
            if names[default] is None:  # what is not stored reads as null and is not written
                return "" if found["setter"] else "null"
            key = default if names[default] == default else quoted(names[default])
            return f"{found['setter'] or ''}r.{key}{self.rewrite(found['rest'] or '')}"

        return _NAMES.sub(renamed, query)

    def __str__(self) -> str:
        return self.rewrite("(:User {userId})-[:RATED]->(:Item {itemId})")


def quoted(name: str) -> str:
    r"""Any text as a label, a type or a property key.

    Cypher resolves \u escapes before it looks for the closing backtick, so one is escaped too.

    >>> print(quoted(r"a`b\u0060"))
    `a``b\u005Cu0060`
    """
    return "`" + name.replace("`", "``").replace("\\", r"\u005C") + "`"


def on_side(side: Side, query: str) -> str:
    """A query about items, turned to either side."""
    return query if side == "item" else query.replace(":Item", ":User").replace("itemId", "userId")
