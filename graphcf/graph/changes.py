"""What can happen to a graph. Memory, the journal and Neo4j all take these, in their order."""

import time as clock
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from graphcf.types import AttributeValue, Id


@dataclass(frozen=True, kw_only=True)
class Event:
    """Something that a user did with an item. It adds to what happened before."""

    user: Id
    item: Id
    event: str | None = None  # its type, such as "view" or "purchase"
    amount: float | None = None
    rating: float | None = None
    time: float = field(default_factory=clock.time)  # in seconds since 1970
    basket: Id | None = None
    id: Id | None = None  # an event that arrives again under the same id counts once
    context: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Rate:
    """A pair's rating, or its whole count, from now on."""

    user: Id
    item: Id
    rating: float
    context: Mapping[str, str] = field(default_factory=dict)
    time: float = field(default_factory=clock.time)


@dataclass(frozen=True)
class Unrate:
    """A pair's events so far stop counting."""

    user: Id
    item: Id
    time: float = field(default_factory=clock.time)


@dataclass(frozen=True)
class Forget:
    """A user is erased, with all that they did."""

    user: Id


@dataclass(frozen=True)
class Hide:
    """Items stay out of every list, or with `hidden=False` come back. They need not exist yet."""

    items: tuple[Id, ...]
    hidden: bool = True


@dataclass(frozen=True)
class Ignore:
    """Like `Hide`, and the items are no evidence either."""

    items: tuple[Id, ...]
    ignored: bool = True


@dataclass(frozen=True)
class SetItems:
    """Items are added, or the given attributes of theirs change. None removes an attribute."""

    attributes: Mapping[Id, Mapping[str, AttributeValue | None]]


Change: TypeAlias = Event | Rate | Unrate | Forget | Hide | Ignore | SetItems
