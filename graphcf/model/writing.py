"""The calls that change what a model knows. Each checks its input and applies it as changes."""

import time as clock
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any

from graphcf.arguments import as_ids, one_id
from graphcf.events.changes import Event, Forget, Hide, Ignore, Rate, SetItems, Unrate
from graphcf.events.contexts import checked_context
from graphcf.graph.time_decay import in_seconds
from graphcf.model.backend import Backend
from graphcf.read import plain_id, read_attributes
from graphcf.types import Id


class Writer(Backend):
    """The next answer takes in each of these calls. The links wait for `update` or a fit."""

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

    def forget(self, user: Id) -> None:
        """Erase a user: their events, attributes, friendships and links."""
        self.apply([Forget(one_id(user))])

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
    attributes: dict[Id, Any] = read_attributes(items, "item", **options)
    for item, given in items.items() if isinstance(items, Mapping) else ():
        if removed := {name: None for name, value in dict(given).items() if value is None}:
            label = item if item in attributes else plain_id(item)
            attributes[label] = attributes.get(label, {}) | removed
    return SetItems(attributes)
