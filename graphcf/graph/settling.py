"""What is left of live changes once a new export is in.

An export takes the place of the source before it. A live event that it accounts for retires, and
any other is kept.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from graphcf.events.changes import Covered, Event, PairChange, Rate, Unrate
from graphcf.events.feedback import Feedback
from graphcf.graph.core import GraphCore
from graphcf.graph.matching import WINDOW, is_dated, is_near, match
from graphcf.graph.time_decay import DAY
from graphcf.graph.zones import is_in_local_time

Left = dict[int, PairChange]  # by their places among the pair's live changes


@dataclass(frozen=True)
class Export:
    """What holds for all of a new export's pairs."""

    feedback: Feedback
    local_time: bool
    until: float  # it has caught up with all that happened before this time

    @classmethod
    def of(
        cls, graph: GraphCore, pairs: Iterable[tuple[Sequence[PairChange], Sequence[Event]]]
    ) -> Self:
        """Each pair has its live and its exported events."""
        until = -math.inf
        if graph.calendar:  # less a day, for a local clock
            until = float(np.fmax.reduce(graph.source_events.times, initial=-math.inf)) - DAY
        return cls(graph.feedback, is_in_local_time(pairs), until)


def settled(
    live: Sequence[PairChange], before: Sequence[Event], after: Sequence[Event], export: Export
) -> Left:
    """Of one pair's live changes, those that still say something.

    `before` and `after` are the pair's events in the old source and in the new one.
    """
    in_force = _without_replaced(live)
    left = _beside_source(in_force, before, after, export)
    if len(live) == 1 or left != in_force:
        return left
    # The export says nothing about them, so what they replaced stays too, for an undo.
    return {at: change for at, change in enumerate(live) if not isinstance(change, Covered)}


def comparable(source: Iterable[Event], since: float) -> list[Event]:
    """The part of a pair's source that `settled` needs as `before`, for changes since a time."""
    return [one for one in source if not is_dated(one) or one.time >= since - DAY - WINDOW]


def _beside_source(
    left: Left, before: Sequence[Event], after: Sequence[Event], export: Export
) -> Left:
    feedback, local_time = export.feedback, export.local_time
    resets = [at for at, change in left.items() if _is_reset(change, feedback)]
    reset = max(resets, key=lambda at: (left[at].time, at), default=None)
    if reset is None:
        return _without_covered(left, before, after, feedback, local_time)

    turn = (left[reset].time, reset)
    earlier = {at: change for at, change in left.items() if (change.time, at) <= turn}
    later = {at: change for at, change in left.items() if at not in earlier}
    if after and not any(map(is_dated, after)):
        return _around_undated_reset(earlier, later, reset, before, after, feedback)
    void = [event for event in after if not event.time > left[reset].time]
    valid = [event for event in after if event.time > left[reset].time]
    earlier = _without_covered(earlier, before, void, feedback, local_time)
    is_idle = isinstance(left[reset], Unrate) and not void and len(earlier) == 1
    is_known = left[reset].time < export.until or not all(map(is_dated, before))
    if is_idle and is_known:  # to the source, so no later export can bring what it removed
        earlier = {}
    return earlier | _without_covered(later, before, valid, feedback, local_time)


def _is_reset(change: PairChange, feedback: Feedback) -> bool:
    return isinstance(change, Unrate) or (isinstance(change, Rate) and feedback.scale is None)


def _without_replaced(live: Sequence[PairChange]) -> Left:
    """Without old receipts, and without the ratings and removals that a later one replaces."""
    if len(live) == 1:
        return {} if isinstance(live[0], Covered) else {0: live[0]}
    left: Left = {}
    removed, rated = False, set()
    for at in sorted(range(len(live)), key=lambda at: (live[at].time, at), reverse=True):
        change = live[at]
        if isinstance(change, Unrate):
            is_replaced, removed = removed, True
        elif change.rating is not None:
            situation = frozenset(change.context.items())
            is_replaced = removed or situation in rated
            rated.add(situation)
        else:
            is_replaced = False
        if not is_replaced and not isinstance(change, Covered):
            left[at] = change
    return dict(sorted(left.items()))


def _without_covered(
    left: Left,
    before: Sequence[Event],
    after: Sequence[Event],
    feedback: Feedback,
    local_time: bool = False,
) -> Left:
    if not after:
        return left
    events = {at: one for at, one in left.items() if isinstance(one, Event) and one.rating is None}
    new, covered = match(before, list(events.values()), after, feedback, local_time)
    gone = set(map(list(events).__getitem__, covered))
    if feedback.scale:
        gone |= {at for at, change in left.items() if _is_rated_since(change, after, new)}
    known = {(event.id, event.basket) for event in after} | {(None, None)}
    receipts = {
        at: Covered(**vars(change))
        for at in gone
        if isinstance(change := left[at], Event) and (change.id, change.basket) not in known
    }
    return {at: change for at, change in left.items() if at not in gone} | receipts


def _is_rated_since(change: PairChange, after: Sequence[Event], new: Sequence[Event]) -> bool:
    """Whether the export holds this rating or a later one. With no dates, a new one is later."""
    if isinstance(change, Unrate) or change.rating is None:
        return False
    rated = [one for one in after if one.rating is not None and one.context == change.context]
    if not rated:
        return False
    last = max(reversed(rated), key=lambda one: -math.inf if math.isnan(one.time) else one.time)
    if not is_dated(last):
        return last.rating == change.rating or any(one is last for one in new)
    is_same = last.rating == change.rating and is_near(change.time, last.time)
    return is_same or last.time > change.time


def _around_undated_reset(
    earlier: Left,
    later: Left,
    at: int,
    before: Sequence[Event],
    after: Sequence[Event],
    feedback: Feedback,
) -> Left:
    """A source with no dates lies wholly before a reset, so what it gains is added to the reset."""
    reset, left = earlier[at], earlier | later
    new = match(before, [], after, feedback).new
    if feedback.scale:
        if not any(event.rating is not None for event in new):
            return left
        del left[at]  # the user has rated the item again
        return _without_covered(left, before, after, feedback)

    own = feedback.type_of(None).name

    def total(changes: Iterable[PairChange]) -> float:
        typed = ((feedback.type_of(one.event), one) for one in changes if isinstance(one, Event))
        return sum(meaning.signed(one.amount) for meaning, one in typed if meaning.name == own)

    count = reset.rating if isinstance(reset, Rate) else 0.0
    if new and len(left) == 1 and total(after) == count > 0:
        return {}  # the source was corrected to this count
    others = {
        place: change
        for place, change in later.items()
        if isinstance(change, Event) and feedback.type_of(change.event).name != own
    }
    kept = _without_covered(
        {p: c for p, c in left.items() if p not in others}, before, after, feedback
    )
    void = [change for place, change in earlier.items() if kept.get(place) is not change]
    count = max(count + total(new) - total(void), 0.0)
    if isinstance(reset, Rate):
        kept[at] = replace(reset, rating=count)
    elif count:
        kept[at] = Rate(reset.user, reset.item, count, time=reset.time)
    return kept | others
