"""The calls that change a model. Once one is answered, its change lasts."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from starlette.responses import Response

from graphcf.errors import InputError
from graphcf.events.changes import (
    Change,
    Event,
    Forget,
    Hide,
    Ignore,
    Merge,
    PairChange,
    Rate,
    Undo,
    Unrate,
)
from graphcf.events.types import RATING
from graphcf.model import Recommender
from graphcf.model.writing import (
    checked_event,
    checked_items,
    checked_rating,
    is_known_user,
    note_on_unknown_types,
)
from graphcf.server import questions as ask
from graphcf.server import replies
from graphcf.server.calls import Calls
from graphcf.server.reading import unknown_items
from graphcf.server.service import Service

calls = Calls(writes=True)


@calls.add("/events", "POST")
def record(service: Service, events: ask.NewEvents) -> replies.Recorded:
    """Add events: all of them or, if one is refused, none. With ids, a retry is safe."""
    now = time.time()

    def checked(model: Recommender, at: int, event: ask.NewEvent) -> Event:
        fields: dict[str, Any] = {**dict(event), "time": now if event.time is None else event.time}
        del fields["list_id"]
        try:
            return checked_event(model, **fields)
        except InputError as error:
            raise InputError(f"event {at}: {error}") from error

    new_items = unknown_items(service.model(), list({event.item: None for event in events.root}))
    made = service.write(
        lambda model: [checked(model, *numbered) for numbered in enumerate(events.root)]
    )
    _count_answers(service, events.root)
    reply: replies.Recorded = {"recorded": len(made), "new_items": new_items}
    if note := note_on_unknown_types(service.model(), made):
        reply["note"] = note
    return reply


@calls.add("/rate", "POST", reply=replies.Stored)
def rate(service: Service, new: ask.NewRating) -> Response:
    """Set a rating or a whole count. The user and the item may be new."""
    is_new = bool(unknown_items(service.model(), [new.item]))
    now = time.time() if new.time is None else new.time
    made = service.write(lambda model: [replace(checked_rating(model, **new.given()), time=now)])
    match made:
        case [Rate(rating=value)]:
            rating = value
        case _:  # one was added, or this is a retry
            rating = _count(service.model(), new)
    return _stored(new, made, rating, is_new)


@calls.add("/unrate", "POST", reply=replies.Stored)
def unrate(service: Service, pair: ask.Removal) -> Response:
    """Make a user's rating of an item, or all their events with it, stop counting."""
    removal = Unrate(pair.user, pair.item, time.time() if pair.time is None else pair.time)
    return _stored(pair, service.write(lambda _: [removal]), None, is_new=False)


@calls.add("/undo", "POST")
def undo(service: Service, change: ask.PastChange) -> replies.Undone:
    """Take back a rating, a removal or an event. All that it replaced counts again."""
    return {"undone": bool(service.write(lambda _: [Undo(change.user, change.item, change.time)]))}


@calls.add("/forget", "POST")
def forget(service: Service, question: ask.Forgetting) -> replies.Forgotten:
    """Erase a user for good, with all that they did. No later import brings them back."""
    known = []

    def erasure(model: Recommender) -> list[Change]:
        known.append(is_known_user(model, question.user))
        return [Forget(question.user, question.everything)]

    service.write(erasure)
    return {"forgotten": any(known)}


@calls.add("/merge", "POST")
def merge(service: Service, question: ask.Merging) -> replies.Merged:
    """Give a visitor's events to the account that they have signed in to."""
    return {"merged": bool(service.write(lambda _: [Merge(question.user, question.into)]))}


@calls.add("/hide", "POST")
def hide(service: Service, rule: ask.Hiding) -> replies.Marked:
    """Keep items out of every list. They still count as evidence."""
    service.write(lambda _: [Hide(tuple(rule.items), rule.hidden)])
    return {"items": rule.items, "unknown": unknown_items(service.model(), rule.items)}


@calls.add("/ignore", "POST")
def ignore(service: Service, rule: ask.Ignoring) -> replies.Marked:
    """Keep items, such as postage, out of every list and out of the evidence too."""
    service.write(lambda _: [Ignore(tuple(rule.items), rule.ignored)])
    return {"items": rule.items, "unknown": unknown_items(service.model(), rule.items)}


@calls.add("/items", "POST")
def set_items(service: Service, attributes: ask.NewAttributes) -> replies.Changed:
    """Add items or change their attributes, as {id: {name: value}}. A null removes one."""
    change = checked_items(attributes.root)
    new_items = unknown_items(service.model(), list(change.attributes))
    service.write(lambda _: [change])
    return {"new_items": new_items}


def _stored(pair: ask.Pair, made: Sequence[Change], rating: float | None, is_new: bool) -> Response:
    content = {"user": pair.user, "item": pair.item, "rating": rating, "new_item": is_new}
    when = next((change.time for change in made if isinstance(change, PairChange)), None)
    return replies.json_reply(content, headers={replies.CHANGE_HEADER: str(when)} if when else None)


def _count(model: Recommender, pair: ask.Pair) -> float:
    (item,) = model.known_items([pair.item])
    return sum(had.rating for had in model.ratings_of(pair.user) if had.item == item)


def _count_answers(service: Service, events: list[ask.NewEvent]) -> None:
    """An answer counts once for its list and type, so a retry can only make up for a lost one."""
    named = [(event.list_id, event) for event in events if event.list_id]
    if not (named and service.recorder):
        return
    feedback = service.model().feedback
    for list_id, event in named:
        is_rating = event.rating is not None
        meaning = RATING if is_rating and not event.event else feedback.type_of(event.event)
        is_dislike = is_rating and not feedback.weights(feedback.checked(event.rating))
        is_taken = not meaning.cancels and (event.amount is None or event.amount > 0)
        if meaning.is_evidence and meaning.worth > 0 and is_taken and not is_dislike:
            service.recorder.add_answer(list_id, event.user, meaning.name)
    service.recorder.flush()
