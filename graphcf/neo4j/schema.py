"""The names that a graph uses for its users, items and events."""

import hashlib
import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

from graphcf.arguments import as_tuple
from graphcf.errors import InputError, suggest
from graphcf.events.types import RATING, usual_type
from graphcf.neo4j.pattern import Pattern
from graphcf.neo4j.query import rendering
from graphcf.neo4j.templating import quoted
from graphcf.types import Side

OURS = re.compile(r"Graphcf\w*|GRAPHCF_\w+|SIMILAR|RANKS|FITTED|HAS_PART")
OTHER_EVENTS = "GRAPHCF_EVENT"  # for an event that none of the schema's types describes

_PATH = re.compile(r"(\w+)(?:/|->)(\w+)")
_NO_NAMES = ("relationship", "user_attributes", "pattern", "path")
EVENT_ROLES = ("rating", "time", "event", "amount", "basket", "event_id")


@dataclass(frozen=True)
class Schema:
    """By default: (:User {userId})-[:RATED {rating, timestamp}]->(:Item {itemId, title})

    >>> print(Schema(user_label="Customer", relationship=["VIEWED", "PLACED/CONTAINS"]))
    (:`Customer` {userId})-[:`VIEWED`|`PLACED/CONTAINS`]->(:Item {itemId})

    With a `pattern`, the name of an event's property may start with a variable, as in "o.date".
    Otherwise it is looked for on every node and relationship between the user and the item.

    Args:
        user_label: The label of the users' nodes.
        item_label: The label of the items' nodes.
        relationship: The type that leads from a user to an item, a list of types, or a mapping
            from each type to its worth. "PLACED/CONTAINS" is short for a pattern through an order.
            By default "RATED", or none beside a pattern.
        user_id: The property that identifies a user.
        item_id: The property that identifies an item.
        rating: The property with an event's rating or count. None if events are bare.
        time: The property with an event's time, if it has one.
        title: The property with an item's title.
        friendship: The type between two users, which may have a `weight`.
        event: The property with an event's type. Without it, the relationship's type says it.
        amount: The property with an event's quantity, in a graph that has ratings too.
        basket: The property that the events of one basket share. An order is a basket too.
        event_id: The property that identifies an event.
        user_attributes: The users' properties and related nodes that models may read, beside the
            attributes that an import wrote.
        pattern: Any path in Cypher from a node `user` to a node `item`, with an optional WHERE.
    """

    user_label: str = "User"
    item_label: str = "Item"
    relationship: str | Sequence[str] | Mapping[str, float | None] | None = None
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
    pattern: str | None = None
    path: Pattern | None = field(init=False, repr=False)  # the pattern, taken apart

    def __post_init__(self) -> None:
        self._set(user_attributes=as_tuple(self.user_attributes))
        if self.relationship is None and self.pattern is None:
            self._set(relationship="RATED")
        for name in self.user_attributes:
            _check_name(name, "user_attributes")
        for role in (part.name for part in fields(self) if part.name not in _NO_NAMES):
            if getattr(self, role) is not None or role not in EVENT_ROLES:
                _check_name(getattr(self, role), role)
        self._set(path=self._parsed())
        on_path = self.path.types if self.path else ()
        for name in (self.user_label, *self.labels("item"), *self._given, *on_path):
            if OURS.fullmatch(name):
                raise InputError(f"graphcf keeps the name {name} for published models")

    def _set(self, **values: Any) -> None:
        for name, value in values.items():
            object.__setattr__(self, name, value)

    def _parsed(self) -> Pattern | None:
        """The pattern gives the labels, and takes the variables from the properties' names."""
        short = [_PATH.fullmatch(name) for name in self._given]
        texts = [f"(user)-[:`{hops[1]}`]->(order)-[:`{hops[2]}`]->(item)" for hops in short if hops]
        if self.pattern is not None:
            _check_name(self.pattern, "pattern")
            texts.append(self.pattern)
        if len(texts) > 1:
            raise InputError("a schema can have only one pattern or path through an order")
        if not texts:
            return None
        user, *between, item = (pattern := Pattern.parse(texts[0])).steps
        if len(user.labels) > 1:
            raise InputError(f"a pattern's users have one label, not {'|'.join(user.labels)}")
        user = replace(user, labels=user.labels or (self.user_label,))
        item = replace(item, labels=item.labels or (self.item_label,))
        self._set(user_label=user.labels[0], item_label=item.labels[0])
        holders = {}
        for role in (*EVENT_ROLES, "user_id", "item_id", "title") if self.pattern else ():
            variable, dot, key = (getattr(self, role) or "").partition(".")
            if dot:
                self._set(**{role: key})
                holders[role] = variable
        for role, side in {"user_id": "user", "item_id": "item", "title": "item"}.items():
            if holders.pop(role, side) != side:
                raise InputError(f"the {role} must be a property of the pattern's {side}")
        return replace(pattern, steps=(user, *between, item)).with_holders(holders)

    def __hash__(self) -> int:
        return hash((self.user_label, self.item_label, frozenset(self._given)))

    @cached_property
    def _given(self) -> dict[str, float | None]:
        """Each type or path with its worth, if one was given."""
        if self.relationship is None:
            return {}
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
    def types(self) -> tuple[str, ...]:
        """The types that lead straight from a user to an item."""
        return tuple(name for name in self._given if not _PATH.fullmatch(name))

    @cached_property
    def event_names(self) -> dict[str, str | None]:
        """For each type that ends at an item, its events' type. None leaves that to `event`."""
        names: dict[str, str | None] = {}
        for name in self.types:
            meaning = usual_type(name)
            is_alone = len(self._given) == 1 and not self.path
            names[name] = (
                None if meaning == RATING or (is_alone and not meaning.verb) else name.lower()
            )
        names[OTHER_EVENTS] = None
        for name in self.path.steps[self.path.event].labels if self.path else ():
            names.setdefault(name, self._event_on_path(name))
        return names

    def _event_on_path(self, own: str) -> str | None:
        """The first type with a meaning says what happened. An order's line is a purchase."""
        assert self.path is not None
        others = (step.labels[0] for step in self.path.steps[1::2] if len(step.labels) == 1)
        for name in (own, *others):
            if (meaning := usual_type(name)).verb:
                return None if meaning == RATING else name.lower()
        return "purchase" if len(self.path.steps) > 3 else None

    @property
    def direct(self) -> tuple[str, ...]:
        """Every type that leads straight from a user to an item, graphcf's own included."""
        return *self.types, OTHER_EVENTS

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
        return self.types[0] if len(self.types) == 1 and not self.path else self.neutral

    @property
    def event_properties(self) -> set[str]:
        """The properties that graphcf reads of an event, contexts aside."""
        return {"countsAs", *filter(None, (getattr(self, name) for name in EVENT_ROLES))}

    @property
    def worth(self) -> dict[str, float]:
        """The worths that were given, by the events' type."""
        return {
            self.event_names.get(name) or "purchase": worth
            for name, worth in self._given.items()
            if worth is not None and usual_type(name) != RATING
        }

    @cached_property
    def signature(self) -> str:
        """A short digest of the names that a query holds. It is empty for the default ones."""
        roles = ("rating", "time", "event", "amount", "basket", "title")
        own, usual = ([str(s), *map(s.to_dict().get, roles)] for s in (self, Schema()))
        return "" if own == usual else hashlib.sha256(json.dumps(own).encode()).hexdigest()[:8]

    def label(self, side: Side) -> str:
        return self.user_label if side == "user" else self.item_label

    def labels(self, side: Side) -> tuple[str, ...]:
        """Return a side's labels. Items may have several, and a new one gets the first."""
        return self.path.steps[-1].labels if self.path and side == "item" else (self.label(side),)

    def id_property(self, side: Side) -> str:
        return self.user_id if side == "user" else self.item_id

    def node(self, side: Side) -> str:
        """One side's pattern, for a message."""
        return f"(:{self.label(side)} {{{self.id_property(side)}}})"

    def cypher(self, query: str = "recommend") -> str:
        """A query of cypher/ in these names, ready to paste."""
        return rendering.documented(query, self)

    def to_dict(self) -> dict[str, Any]:
        """Return the arguments that make this schema again."""
        names = {part.name: getattr(self, part.name) for part in fields(self) if part.init}
        holders = self.path.holders if self.path else ()
        return names | {role: f"{variable}.{names[role]}" for role, variable in holders}

    def with_names(self, **names: Any) -> Self:
        """Return the schema with some fields changed. A new pattern or type replaces the old."""
        kept = self.to_dict()
        if unknown := sorted(names.keys() - kept):
            raise InputError(f"a schema has no {unknown[0]!r}{suggest(unknown[0], kept)}")
        if names.keys() & {"pattern", "relationship"}:
            kept |= {"pattern": None, "relationship": None}
        if "relationship" in names and "pattern" not in names:
            kept |= {role: getattr(self, role) for role in EVENT_ROLES}
        return type(self)(**kept | names)

    def to_json(self) -> str:
        return json.dumps(self.to_dict())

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
        direct = [f"(:{user})-[:{types}]->(:{item})"] if self._given else []
        return " and ".join(direct + ([" ".join(self.pattern.split())] if self.pattern else []))


def _backticked(name: str) -> str:
    return f"`{name}`" if quoted(name) == name else quoted(name)


def _check_name(name: object, role: str) -> None:
    if not isinstance(name, str) or not name or "\0" in name:
        raise InputError(f"{name!r} cannot be the schema's {role}")
