"""What can happen to a graph. Memory, the journal and Neo4j all take these, in their order."""

import math
import time as clock
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, TypeAlias

from graphcf.errors import InputError
from graphcf.events.contexts import checked_context
from graphcf.events.feedback import Feedback
from graphcf.ids import LONGEST_ID, checked_id, checked_text, plain_id
from graphcf.types import AttributeValue, Id

LARGEST_AMOUNT = 1e15
LATEST_TIME = 1e11  # the year 5138; a larger number is in milliseconds
LONGEST_ATTRIBUTE = 100_000

_NUMBERS = (float, int, Real)  # the first two only because they are quicker to test for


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
class Undo:
    """The pair's live change that has this time is taken back, as if it had not been made."""

    user: Id
    item: Id
    time: float


@dataclass(frozen=True)
class Forget:
    """A user is erased for good, with all that they did. They need not be known yet."""

    user: Id
    everything: bool | None = None  # in Neo4j: whether nodes that the owner wrote go too


@dataclass(frozen=True)
class Merge:
    """A visitor's events, past and future, belong to an account."""

    visitor: Id
    account: Id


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


PairChange: TypeAlias = Event | Rate | Unrate
Change: TypeAlias = PairChange | Undo | Forget | Merge | Hide | Ignore | SetItems


def checked(change: Change, feedback: Feedback, context_names: Collection[str] = ()) -> Change:
    """The change in plain values that every home can store, or an error that names the cause."""
    if isinstance(change, Hide | Ignore):
        return replace(change, items=tuple(checked_id(item, "item") for item in change.items))
    if isinstance(change, SetItems):
        items = change.attributes.items()
        return SetItems({checked_id(item, "item"): _attributes(given) for item, given in items})
    if isinstance(change, Merge):
        return Merge(checked_id(change.visitor, "user"), checked_id(change.account, "user"))
    user = checked_id(change.user, "user")
    if isinstance(change, Forget):
        return replace(change, user=user)
    item, time = checked_id(change.item, "item"), _time(change.time)
    if isinstance(change, Unrate | Undo):
        return type(change)(user, item, time)
    context = checked_context(change.context, context_names) if change.context else {}
    for value in context.values():
        checked_text(value, "a context", LONGEST_ID)
    if isinstance(change, Rate):
        rating = _number(feedback.checked(change.rating), "a rating", LARGEST_AMOUNT)
        return Rate(user, item, rating, context, time)
    if change.rating is not None and feedback.scale is None:
        raise InputError("this data has events and no ratings; give an amount in place of a rating")
    return Event(
        user=user,
        item=item,
        event=None if change.event is None else _type_name(change.event),
        amount=None if change.amount is None else _number(change.amount, "an amount"),
        rating=None if change.rating is None else feedback.checked(change.rating),
        time=time,
        basket=None if change.basket is None else plain_id(checked_id(change.basket, "basket")),
        id=None if change.id is None else plain_id(checked_id(change.id, "event")),
        context=context,
    )


def _number(value: Any, what: str, largest: float = LARGEST_AMOUNT) -> float:
    is_number = isinstance(value, _NUMBERS) and not isinstance(value, bool)
    if not is_number or not abs(value) <= largest:
        raise InputError(f"{what} is a number of at most {largest:g} in size, not {value!r}")
    return float(value)


def _time(value: Any) -> float:
    """Seconds, also from the milliseconds, microseconds or nanoseconds that clocks count in."""
    seconds = _number(value, "a time", LATEST_TIME * 1e9)
    while abs(seconds) >= LATEST_TIME:
        seconds /= 1000
    return seconds


def _type_name(name: Any) -> str:
    if not isinstance(name, str) or not name.strip():
        raise InputError(f"the type of an event is a name such as 'purchase', not {name!r}")
    return checked_text(name.strip(), "the type of an event", 100)


def _attributes(given: Any) -> dict[str, AttributeValue | None]:
    if not isinstance(given, Mapping):
        raise InputError(f"an item's attributes are such as {{'title': 'Mug'}}, not {given!r}")
    return {
        checked_text(str(name), "the name of an attribute", LONGEST_ID): _attribute(name, value)
        for name, value in given.items()
    }


def _attribute(name: str, value: Any) -> AttributeValue | None:
    if isinstance(value, str):
        return checked_text(value, f"the attribute {name!r}", LONGEST_ATTRIBUTE)
    if isinstance(value, list | tuple):
        return [str(_attribute(name, str(one))) for one in value]
    if isinstance(value, float) and not math.isinf(value):
        return None if math.isnan(value) else float(value)
    if value is None or (isinstance(value, int) and abs(value) < 2**63):
        return value
    raise InputError(f"the attribute {name!r} is text, a number or a list of texts, not {value!r}")
