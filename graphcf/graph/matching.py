"""The same event counts once, however often and by whichever way it arrives.

Every function here takes the events of one pair. An event with no time has NaN.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from copy import copy
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from graphcf.events.changes import Event
from graphcf.events.feedback import Feedback
from graphcf.graph.time_decay import DAY
from graphcf.graph.zones import offset_between
from graphcf.read.records import FIRST_CALENDAR_TIME

WINDOW = 30 * 60  # the seconds by which an export's time may differ from the live event's


class Match(NamedTuple):
    """What an export adds to a pair."""

    new: list[Event]  # the events, or the growth of a total, that no earlier export had
    covered: list[int]  # the places of the live events that these account for


def match(
    stored: Sequence[Event],
    live: Sequence[Event],
    arriving: Sequence[Event],
    feedback: Feedback,
    local_time: bool = False,
) -> Match:
    """Hold an export's events against those of earlier exports, and then against live ones."""
    rules = _rules(feedback)
    new = rules.not_among(stored, arriving)
    return Match(new, rules.covered(live, new, len(arriving) == 1, local_time))


def without_repeats(
    events: Sequence[Event], held: Sequence[Event], feedback: Feedback
) -> list[Event]:
    """Of a batch of live events, those that have not arrived before.

    One batch may hold a basket's item twice, as an invoice may.
    """
    rules = _rules(feedback)
    ids = {rules.by_id(event) for event in held}
    fresh = []
    for event in events:
        if event.id is None or rules.by_id(event) not in ids:
            fresh.append(event)
            ids.add(rules.by_id(event))
    return _unmatched(fresh, list(held), rules.by_line, _ids_agree)[0]


def is_repeat(event: Event, held: Sequence[Event], feedback: Feedback) -> bool:
    return not without_repeats([event], held, feedback)


def without_exported(
    events: Sequence[Event], source: Sequence[Event], feedback: Feedback
) -> list[Event]:
    """Without the live events that an export brought first, at the very same time of day."""
    timed = [event for event in source if is_dated(event) and event.time % DAY]
    return _unmatched(list(events), timed, _rules(feedback).by_time, _may_be_one)[0]


def is_dated(event: Event) -> bool:
    return abs(event.time) >= FIRST_CALENDAR_TIME


def is_near(live: float, exported: float) -> bool:
    """An export's midnight is a date, which stands for its whole day."""
    return -WINDOW <= live - exported < (WINDOW if exported % DAY else DAY)


class _Rules:
    """Keys by which two events are one. A key of None matches nothing."""

    def __init__(self, feedback: Feedback) -> None:
        self.type_of = lru_cache(maxsize=1024)(feedback.type_of)

    def amount(self, event: Event) -> float:
        return self.type_of(event.event).signed(event.amount)

    def total(self, event: Event) -> Hashable:
        """What the event adds to."""
        return self.type_of(event.event).name if event.rating is None else None, _situation(event)

    def kind(self, event: Event) -> Hashable:
        name = self.type_of(event.event).name if event.rating is None else None
        return name, self.amount(event) < 0

    def by_value(self, event: Event) -> Hashable:
        return self.kind(event), self.amount(event), event.rating

    def by_id(self, event: Event) -> Hashable:
        return None if event.id is None else (self.kind(event), str(event.id))

    def by_basket(self, event: Event) -> Hashable:
        return None if event.basket is None else (self.kind(event), str(event.basket), event.rating)

    def by_line(self, event: Event) -> Hashable:
        return None if event.basket is None else (self.by_value(event), str(event.basket))

    def by_time(self, event: Event) -> Hashable:
        if math.isnan(event.time):
            return None
        return self.by_value(event), round(event.time, 3), _situation(event)

    def not_among(self, stored: Sequence[Event], arriving: Sequence[Event]) -> list[Event]:
        new, old = list(arriving), list(stored)
        if not old:
            return new
        for key in (self.by_id, self.by_line, self.by_basket):
            new, old = _unmatched(new, old, key)
        new, old = _unmatched(new, old, self.by_time, _may_be_one)
        totals = _grouped(filter(is_bare, old), self.total)
        grown = [
            event
            for total, events in _grouped(filter(is_bare, new), self.total).items()
            for event in self._growth(totals[total], events)
        ]
        return [event for event in new if not is_bare(event)] + grown

    def _growth(self, before: list[Event], after: list[Event]) -> list[Event]:
        if not before:
            return after
        if after[-1].rating is not None:
            return after[-1:] if after[-1].rating != before[-1].rating else []
        growth = round(sum(map(self.amount, after)) - sum(map(self.amount, before)), 9)
        meaning = self.type_of(after[0].event)
        name = meaning.name if meaning.cancels else after[0].event
        return [replace(after[0], event=name, amount=growth)] if growth else []

    def covered(
        self, live: Sequence[Event], new: list[Event], is_total: bool, local_time: bool
    ) -> list[int]:
        # Copies, since two live events may be one object.
        events = list(live) if len(live) == 1 else list(map(copy, live))
        left = self._uncovered(
            sorted(events, key=lambda event: event.time), new, is_total, local_time
        )
        kept = set(map(id, left))
        return [place for place, event in enumerate(events) if id(event) not in kept]

    def _uncovered(
        self, left: list[Event], new: list[Event], is_total: bool, local_time: bool
    ) -> list[Event]:
        if any(event.id is not None or event.basket is not None for event in left):
            left, new = _unmatched(left, new, self.by_id)
            baskets = set(map(self.by_basket, new)) - {None}  # an export may merge a basket's lines
            new = _unmatched(new, left, self.by_basket)[0]
            left = [event for event in left if self.by_basket(event) not in baskets]

        def near(one: Event, exported: Event) -> bool:
            if not is_dated(exported):
                return one.time == exported.time and _may_be_one(one, exported)
            return is_near(one.time, exported.time) and _may_be_one(one, exported)

        def shifted(one: Event, exported: Event) -> bool:
            is_zoned = offset_between(one.time, exported.time) is not None
            return is_zoned and _may_be_one(one, exported)

        def includes(one: Event, exported: Event) -> bool:
            loose = one.amount is None or exported.amount is None
            larger = is_total and abs(self.amount(exported)) > abs(self.amount(one))
            return one.rating is None and (loose or larger) and near(one, exported)

        new = sorted(new, key=lambda event: -math.inf if math.isnan(event.time) else event.time)
        if local_time:
            left, new = _unmatched(left, new, self.by_value, shifted)
        left, new = _unmatched(left, new, self.by_value, near)
        left, new = _unmatched(left, new, self.kind, includes)
        if not left:
            return left
        undated = _grouped((event for event in new if not is_dated(event)), self.total)
        grown = {
            id(event)
            for total, events in _grouped(left, self.total).items()
            for event in self._within(events, undated[total])
        }
        return [event for event in left if id(event) not in grown]

    def _within(self, live: list[Event], growth: list[Event]) -> list[Event]:
        """The earliest live events that the growth of a total has room for."""
        live = [event for event in live if any(_may_be_one(event, other) for other in growth)]
        if not live or live[0].rating is not None:
            return live
        low, high = sorted((0, sum(map(self.amount, growth))))
        sums = enumerate(accumulate(map(self.amount, live)), start=1)
        return live[: max((n for n, total in sums if low <= round(total, 9) <= high), default=0)]


_rules = lru_cache(maxsize=8)(_Rules)


def _unmatched(
    first: list[Event],
    second: list[Event],
    key: Callable[[Event], Hashable],
    fits: Callable[[Event, Event], bool] = lambda *_: True,
) -> tuple[list[Event], list[Event]]:
    """What is left of two lists when each of the first has taken its first match in the second."""
    if not first or not second:
        return first, second
    waiting = defaultdict(list)
    for place, event in enumerate(second):
        waiting[key(event)].append(place)
    waiting.pop(None, None)
    left, taken = [], set()
    for event in first:
        places = waiting[key(event)]
        found = next((place for place in places if fits(event, second[place])), None)
        if found is None:
            left.append(event)
        else:
            places.remove(found)
            taken.add(found)
    return left, [event for place, event in enumerate(second) if place not in taken]


def _grouped(
    events: Iterable[Event], key: Callable[[Event], Hashable]
) -> defaultdict[Hashable, list[Event]]:
    groups = defaultdict(list)
    for event in events:
        groups[key(event)].append(event)
    return groups


def _situation(event: Event) -> Hashable:
    return frozenset(event.context.items())


def is_bare(event: Event) -> bool:
    """With nothing to tell it from another, an event is only a part of its pair's total."""
    return math.isnan(event.time) and event.id is None and event.basket is None


def _ids_agree(one: Event, other: Event) -> bool:
    return one.id is None or other.id is None or str(one.id) == str(other.id)


def _may_be_one(one: Event, other: Event) -> bool:
    baskets_agree = None in (one.basket, other.basket) or str(one.basket) == str(other.basket)
    return baskets_agree and _ids_agree(one, other)
