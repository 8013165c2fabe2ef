"""The calls that change what a model knows. Each checks its input and applies it as changes."""

import time as clock
import warnings
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Any

from graphcf.arguments import as_ids, one_id
from graphcf.errors import GraphcfWarning, UnknownIdError
from graphcf.events.changes import (
    Change,
    Event,
    Forget,
    Hide,
    Ignore,
    Merge,
    Rate,
    SetItems,
    Unrate,
)
from graphcf.events.contexts import checked_context
from graphcf.graph.event_frames import changes_of
from graphcf.graph.time_decay import in_seconds
from graphcf.ids import plain_id
from graphcf.model.backend import Backend
from graphcf.read import read_attributes
from graphcf.types import Id


class Writer(Backend):
    """The next answer takes in each of these calls. The links wait for `update` or a fit."""

    def apply(self, changes: Any) -> Sequence[Change]:
        """Make many changes in their order: all of them or, if one is refused, none.

        Returns those that were made, which leaves out retries.

        Args:
            changes: A frame of events with the columns of `graph.events`, or a list of changes.
        """
        is_frame = hasattr(changes, "columns")
        given = changes_of(changes, self.about.contexts) if is_frame else list(changes)
        made = self._apply(given)
        warn_of_unknown_types(self, made)
        return made

    def record(
        self,
        user: Id,
        item: Id,
        event: str | None = None,
        *,
        amount: float | None = None,
        rating: float | str | None = None,
        time: float | date | str | None = None,
        basket: Id | None = None,
        id: Id | None = None,
        context: Mapping[str, Any] | None = None,
    ) -> None:
        """Add an event to those that happened before.

        Args:
            user: Who did it. They may be new.
            item: With which item. It may be new.
            event: Its type, such as "view", "cart", "purchase" or "return".
            amount: How many; one by default.
            rating: A rating that came with it.
            time: A date, an ISO 8601 text or seconds since 1970; now by default.
            basket: The order that it belongs to.
            id: A name for this event. An event that arrives twice under one name counts once.
            context: The situation, such as {"day": "weekend"}.
        """
        details = {"amount": amount, "rating": rating, "time": time, "basket": basket, "id": id}
        self.apply([checked_event(self, user, item, event, context=context, **details)])

    def rate(
        self,
        user: Id,
        item: Id,
        rating: float | str | None = None,
        *,
        context: Mapping[str, Any] | None = None,
    ) -> None:
        """Set a user's rating of an item, or their whole count of it.

        Args:
            user: Who rates. They may be new.
            item: What they rate. It may be new.
            rating: The new value. Without one, a rating is the top one and a count grows by one.
            context: The situation. The pair's ratings in other situations stay.
        """
        self.apply([checked_rating(self, user, item, rating, context)])

    def unrate(self, user: Id, item: Id) -> None:
        """Make a user's rating of an item, or all their events with it, stop counting."""
        self.apply([Unrate(one_id(user), one_id(item))])

    def forget(self, user: Id, everything: bool | None = None) -> None:
        """Erase a user for good: their events, attributes, friendships and links.

        Args:
            user: Whom to forget. They need not be known yet, and no later import brings them back.
            everything: In Neo4j, whether nodes that you wrote yourself, such as orders, go too.
        """
        self.apply([Forget(one_id(user), everything)])

    def merge(self, visitor: Id, into: Id) -> None:
        """Give a visitor's events to the account that they have signed in to.

        Args:
            visitor: The id that they had. Later events under it go to the account too.
            into: The account. It may be new.
        """
        self.apply([Merge(one_id(visitor), one_id(into))])

    def hide(self, items: Id | Iterable[Id]) -> None:
        """Keep items out of every list. Their ratings still count as evidence.

        An item need not be known yet: it is hidden when it arrives.
        """
        self.apply([Hide(as_ids(items))])

    def unhide(self, items: Id | Iterable[Id]) -> None:
        """Let hidden items back into lists."""
        self.apply([Hide(as_ids(items), hidden=False)])

    def ignore(self, items: Id | Iterable[Id]) -> None:
        """Keep items out of every list, and out of the evidence and the reasons too.

        This suits postage, fees and test products.
        """
        self.apply([Ignore(as_ids(items))])

    def unignore(self, items: Id | Iterable[Id]) -> None:
        """Let ignored items count again."""
        self.apply([Ignore(as_ids(items), ignored=False)])

    def set_items(self, items: Any, **options: Any) -> None:
        """Add items, or change some of their attributes, such as the title or the stock.

        Args:
            items: {id: {attribute: value}}, a data frame or a file. In a mapping, a value of None
                removes the attribute. Attributes that are not named stay as they are.
            options: How to read a file, as for `RatingGraph.with_items`.
        """
        self.apply([checked_items(items, **options)])


def is_known_user(model: Backend, user: Id) -> bool:
    try:
        model.ratings_of(user)
    except UnknownIdError:
        return False
    return True


def note_on_unknown_types(model: Backend, changes: Iterable[Change]) -> str | None:
    types = {change.event for change in changes if isinstance(change, Event) and change.event}
    return model.feedback.note_on_unknown(types)


def warn_of_unknown_types(model: Backend, changes: Iterable[Change]) -> None:
    if note := note_on_unknown_types(model, changes):
        warnings.warn(note, GraphcfWarning, stacklevel=3)


def checked_event(
    model: Backend,
    user: Id,
    item: Id,
    event: str | None = None,
    *,
    amount: Any = None,
    rating: Any = None,
    time: Any = None,
    basket: Any = None,
    id: Any = None,
    context: Mapping[str, Any] | None = None,
) -> Event:
    """The change that `record` makes."""
    return Event(
        user=one_id(user),
        item=one_id(item),
        event=event,
        amount=amount,
        rating=None if rating is None else model.feedback.checked(rating),
        time=clock.time() if time is None else in_seconds("time", time),
        basket=None if basket is None else one_id(basket),
        id=None if id is None else one_id(id),
        context=checked_context(context, model.about.contexts),
    )


def checked_rating(
    model: Backend, user: Id, item: Id, rating: Any = None, context: Mapping[str, Any] | None = None
) -> Rate | Event:
    """The change that `rate` makes."""
    if rating is None and model.feedback.scale is None:
        return checked_event(model, user, item, context=context)
    situation = checked_context(context, model.about.contexts)
    return Rate(one_id(user), one_id(item), model.feedback.checked(rating), situation)


def checked_items(items: Any, **options: Any) -> SetItems:
    """The change that `set_items` makes."""
    attributes: dict[Id, Any] = dict(read_attributes(items, "item", **options))
    for item, given in items.items() if isinstance(items, Mapping) else ():
        if removed := {name: None for name, value in dict(given).items() if value is None}:
            label = item if item in attributes else plain_id(item)
            attributes[label] = attributes.get(label, {}) | removed
    return SetItems(attributes)
