"""The names that a graph uses for its users, items and events."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import Self

from graphcf.arguments import as_tuple
from graphcf.errors import InputError
from graphcf.events.types import RATING, usual_type
from graphcf.neo4j.query import rendering
from graphcf.neo4j.templating import quoted
from graphcf.types import Side

OURS = re.compile(r"Graphcf\w*|GRAPHCF_\w+|SIMILAR|RANKS|FITTED|HAS_PART")
OTHER_EVENTS = "GRAPHCF_EVENT"  # for an event that none of the schema's types describes

_PATH = re.compile(r"(\w+)(?:/|->)(\w+)")
_LISTS = ("relationship", "user_attributes")
_OPTIONAL = ("rating", "time", "event", "amount", "basket", "event_id")


@dataclass(frozen=True)
class Schema:
    """By default: (:User {userId})-[:RATED {rating, timestamp}]->(:Item {itemId, title})

    >>> print(Schema(user_label="Customer", relationship=["VIEWED", "PLACED/CONTAINS"]))
    (:`Customer` {userId})-[:`VIEWED`|`PLACED/CONTAINS`]->(:Item {itemId})

    Args:
        user_label: The label of the users' nodes.
        item_label: The label of the items' nodes.
        relationship: The type that leads from a user to an item, a list of types, or a mapping
            from each type to its worth. "PLACED/CONTAINS" is a path through an order.
        user_id: The property that identifies a user.
        item_id: The property that identifies an item.
        rating: The property with an event's rating or count. None if events are bare.
        time: The property with an event's time, on the relationship or on its order.
        title: The property with an item's title.
        friendship: The type between two users, which may have a `weight`.
        event: The property with an event's type. Without it, the relationship's type says it.
        amount: The property with an event's quantity, in a graph that has ratings too.
        basket: The property that the events of one basket share. An order is a basket too.
        event_id: The property that identifies an event.
        user_attributes: The users' properties and related nodes that models may read, beside the
            attributes that an import wrote.
    """

    user_label: str = "User"
    item_label: str = "Item"
    relationship: str | Sequence[str] | Mapping[str, float | None] = "RATED"
    user_id: str = "userId"
    item_id: str = "itemId"
    rating: str | None = "rating"
    time: str | None = "timestamp"
    title: str = "title"
    friendship: str = "TRUSTS"
    event: str | None = "event"
    amount: str | None = None
    basket: str | None = "basket"
    event_id: str | None = "eventId"
    user_attributes: Sequence[str] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "user_attributes", as_tuple(self.user_attributes))
        for name in self.user_attributes:
            _check_name(name, "user_attributes")
        for field in fields(self):
            name = getattr(self, field.name)
            if field.name not in _LISTS and not (name is None and field.name in _OPTIONAL):
                _check_name(name, field.name)
        for name in (self.user_label, self.item_label, *self._given):
            if OURS.fullmatch(name):
                raise InputError(f"graphcf keeps the name {name} for published models")
        if sum(bool(_PATH.fullmatch(name)) for name in self._given) > 1:
            raise InputError("a schema can have only one path through an order")

    def __hash__(self) -> int:
        return hash((self.user_label, self.item_label, frozenset(self._given)))

    @cached_property
    def _given(self) -> dict[str, float | None]:
        """Each type or path with its worth, if one was given."""
        named = [self.relationship] if isinstance(self.relationship, str) else self.relationship
        if not isinstance(named, Sequence | Mapping) or not named:
            raise InputError(f"{named!r} cannot be the schema's relationship")
        for name in named:
            _check_name(name, "relationship")
        given = dict(named) if isinstance(named, Mapping) else dict.fromkeys(named)
        for name, worth in given.items():
            if worth is not None and not (isinstance(worth, int | float) and math.isfinite(worth)):
                raise InputError(f"the worth of {name} is a number, not {worth!r}")
        return given

    @cached_property
    def _path(self) -> re.Match[str] | None:
        return next(filter(None, map(_PATH.fullmatch, self._given)), None)

    @property
    def placed(self) -> str | None:
        """The type from a user to their order, if events go through orders."""
        return self._path[1] if self._path else None

    @property
    def contains(self) -> str | None:
        """The type from an order to its items."""
        return self._path[2] if self._path else None

    @cached_property
    def types(self) -> tuple[str, ...]:
        """The types that lead straight from a user to an item."""
        return tuple(name for name in self._given if not _PATH.fullmatch(name))

    @cached_property
    def event_names(self) -> dict[str, str | None]:
        """For each type that ends at an item, its events' type. None leaves that to `event`."""
        names: dict[str, str | None] = {}
        for name in self.types:
            meaning = usual_type(name)
            is_neutral = meaning == RATING or (len(self._given) == 1 and meaning.verb is None)
            names[name] = None if is_neutral else name.lower()
        if self.contains:
            names[self.contains] = "purchase"
        return names if None in names.values() else {**names, OTHER_EVENTS: None}

    @property
    def relationships(self) -> tuple[str, ...]:
        """Every type that is an event."""
        return tuple(self.event_names)

    @property
    def neutral(self) -> str:
        """The type for an event that no other type describes."""
        return next(kind for kind, name in self.event_names.items() if name is None)

    @property
    def untyped(self) -> str:
        """The type for a rating, and for an event that does not say what it is."""
        return self.types[0] if len(self._given) == len(self.types) == 1 else self.neutral

    @property
    def event_properties(self) -> set[str]:
        """The properties that graphcf reads of an event, contexts aside."""
        return {"countsAs", *filter(None, (getattr(self, name) for name in _OPTIONAL))}

    @property
    def worth(self) -> dict[str, float]:
        """The worths that were given, by the events' type."""
        return {
            self.event_names.get(name) or "purchase": worth
            for name, worth in self._given.items()
            if worth is not None and usual_type(name) != RATING
        }

    def label(self, side: Side) -> str:
        return self.user_label if side == "user" else self.item_label

    def id_property(self, side: Side) -> str:
        return self.user_id if side == "user" else self.item_id

    def node(self, side: Side) -> str:
        """One side's pattern, for a message."""
        return f"(:{self.label(side)} {{{self.id_property(side)}}})"

    def cypher(self, query: str = "recommend") -> str:
        """A query of cypher/ in these names, ready to paste."""
        return rendering.documented(query, self)

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(**json.loads(text))

    def __str__(self) -> str:
        """The pattern, which is also the key of what imports have noted about it."""

        def shown(name: str, default: str) -> str:
            return name if name == default else _backticked(name)

        types = "|".join(shown(name, "RATED") for name in self._given)
        user = f"{shown(self.user_label, 'User')} {{{shown(self.user_id, 'userId')}}}"
        item = f"{shown(self.item_label, 'Item')} {{{shown(self.item_id, 'itemId')}}}"
        return f"(:{user})-[:{types}]->(:{item})"


def _backticked(name: str) -> str:
    return f"`{name}`" if quoted(name) == name else quoted(name)


def _check_name(name: object, role: str) -> None:
    if not isinstance(name, str) or not name or "\0" in name:
        raise InputError(f"{name!r} cannot be the schema's {role}")
