"""All that Neo4j holds of one user and one item, and what a write does to it.

Readers only skip what is marked as replaced. So it is decided here, once, which events a removal,
a set count or a new rating replaces, also when they arrive after it.
"""

import math
import time as clock
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from graphcf.events.changes import Event, PairChange, Rate, Undo, Unrate
from graphcf.graph import Feedback, matching
from graphcf.graph.applying import JUST_NOW

Origin = Literal["imported", "recorded", "set", "unrated"]
# What was "corrected" is gone for good. The rest is remembered, so that it cannot come back.
Cause = Literal["set", "unrated", "imported", "covered", "corrected"]


@dataclass(eq=False)
class Entry:
    """One relationship. A set count or rating and a removal are events of their own origin."""

    event: Event
    origin: Origin | None  # None if graphcf did not write it
    replaced: Cause | None = None
    write: int | None = None  # names a live write, so that a retry finds it
    element: str | None = None  # None until it is stored
    is_changed: bool = False

    def give_way(self, cause: Cause) -> None:
        self.replaced, self.is_changed = cause, True


class PairHistory:
    def __init__(self, entries: Sequence[Entry], feedback: Feedback) -> None:
        self.entries = [entry for entry in entries if entry.replaced != "corrected"]
        self.feedback = feedback

    @property
    def recorded(self) -> list[Event]:
        return _events(self._of("recorded"))

    def take_live(self, changes: Sequence[tuple[PairChange, int]]) -> None:
        """Changes in their order, each with the name of its write."""
        done = {entry.write for entry in self.entries}
        changes = [(change, write) for change, write in changes if write not in done]
        events = [change for change, _ in changes if isinstance(change, Event)]
        held = _events(self._of(None, "imported", "recorded"))
        fresh = matching.without_repeats(events, held, self.feedback)
        fresh = matching.without_exported(fresh, _events(self._of(None, "imported")), self.feedback)
        is_fresh = set(map(id, fresh))
        for change, write in changes:
            if not isinstance(change, Event):
                self._reset(change, write)
            elif id(change) in is_fresh:
                time = _dated(change.time, self._of("set", "unrated"))
                self._add(Entry(replace(change, time=time), "recorded", write=write))

    def take_back(self, undo: Undo) -> bool:
        """Whether there was such a change. What it alone had replaced counts again."""
        live = (one for one in self._of("recorded", "set", "unrated") if one.replaced != "covered")
        if not (found := [one for one in live if one.event.time == undo.time]):
            return False
        found[-1].give_way("corrected")
        if found[-1].origin == "recorded":
            return True
        resets = [one for one in self._of("set", "unrated") if one.replaced != "corrected"]
        for entry in self._of(None, "imported", "recorded", "set"):
            others = (reset for reset in resets if reset is not entry)
            is_free = not any(self._replaces(reset, entry.event) for reset in others)
            if is_free and entry.replaced in ("set", "unrated"):
                entry.replaced, entry.is_changed = None, True
        return True

    def take_export(self, events: Sequence[Event], *, merged: bool, local_time: bool) -> int:
        """Returns how many of the events are new.

        In a graph that is `merged`, a lone relationship may stand for all events up to its time.
        """
        if merged:
            events = [event for event in events if not self._is_merged(event)]
        stored = self._of(None, "imported")
        live = [
            entry
            for entry in self._of("recorded", "set")
            if entry.replaced != "covered" and (entry.origin == "recorded" or self.feedback.scale)
        ]
        new, covered = matching.match(
            _events(stored), _events(live), events, self.feedback, local_time
        )
        for entry in (live[place] for place in covered):
            is_named = entry.event.id is not None or entry.event.basket is not None
            is_known = matching.is_repeat(entry.event, new, self.feedback)
            entry.give_way("covered" if is_named and not is_known else "corrected")

        added = [event for event in new if not matching.is_bare(event)]
        for event in added:
            self._correct_rating(event, stored)
            self._add(Entry(event, "imported"))
        growth = {self._total(event): event for event in new if matching.is_bare(event)}
        for total, grown in growth.items():
            parts = [one for one in events if matching.is_bare(one) and self._total(one) == total]
            added += self._take_total(parts, grown, stored)
        return len(added)

    def _reset(self, change: Rate | Unrate, write: int) -> None:
        event = Event(user=change.user, item=change.item, time=_dated(change.time, self.entries))
        if isinstance(change, Unrate):
            reset = Entry(event, "unrated", replaced="unrated", write=write)
        elif self.feedback.scale:
            reset = Entry(replace(event, rating=change.rating, context=change.context), "set")
        else:
            reset = Entry(replace(event, amount=change.rating, context=change.context), "set")
        reset.write = write
        for entry in self.entries:
            if not entry.replaced and self._replaces(reset, entry.event):
                entry.give_way("set" if isinstance(change, Rate) else "unrated")
        self._add(reset)

    def _add(self, new: Entry) -> None:
        for reset in self._of("set", "unrated"):
            is_later = not new.event.time >= reset.event.time
            if is_later and reset.replaced != "corrected" and self._reaches(reset, new.event):
                new.replaced = "set" if reset.origin == "set" else "unrated"
        self.entries.append(new)

    def _replaces(self, reset: Entry, stored: Event) -> bool:
        return not stored.time > reset.event.time and self._reaches(reset, stored)

    def _reaches(self, reset: Entry, event: Event) -> bool:
        """A removal takes all. A new rating leaves the views and purchases beside it."""
        if reset.origin == "unrated":
            return True
        is_alike = (event.rating is None) == (reset.event.rating is None)
        return is_alike and event.context == reset.event.context

    def _correct_rating(self, event: Event, stored: list[Entry]) -> None:
        """Of two ratings at one moment, the one that was imported later is the mended one."""
        for entry in stored if event.rating is not None else ():
            if entry.event.time == event.time and self._total(entry.event) == self._total(event):
                entry.give_way("corrected")

    def _take_total(self, parts: list[Event], growth: Event, stored: list[Entry]) -> list[Event]:
        """An export with no times gives a pair's rating or its whole count, which has changed."""
        if growth.rating is None and (growth.amount or 0) < 0 and parts[0].amount is None:
            return []  # fewer rows than before: they are some of the events, and no total
        total = self._total(growth)
        for entry in stored:
            if self._total(entry.event) == total and matching.is_bare(entry.event):
                entry.give_way("corrected")
            elif self._total(entry.event) == total and growth.rating is not None:
                entry.give_way("imported")
        for reset in self._of("set"):
            if self._reaches(reset, growth):
                reset.give_way("corrected")
        self.entries += [Entry(event, "imported") for event in parts]
        return parts

    def _is_merged(self, event: Event) -> bool:
        """Whether a relationship that schema 1 merged already accounts for an event."""
        found = [entry.event for entry in self._of(None) if entry.event.context == event.context]
        found = [one for one in found if one.amount != 0]  # schema 1 marked those that it replaced
        if len(found) != 1:
            return False
        return event.time <= found[0].time if event.rating is None else event.time < found[0].time

    def _total(self, event: Event) -> Hashable:
        name = self.feedback.type_of(event.event).name if event.rating is None else None
        return name, frozenset(event.context.items())

    def _of(self, *origins: Origin | None) -> list[Entry]:
        return [entry for entry in self.entries if entry.origin in origins]


def _events(entries: Sequence[Entry]) -> list[Event]:
    return [entry.event for entry in entries]


def _dated(time: float, before: Sequence[Entry]) -> float:
    """A stored date in the future must not silence what is said now."""
    times = (entry.event.time for entry in before)
    latest = max((one for one in times if not math.isnan(one)), default=-math.inf)
    is_silenced = clock.time() - JUST_NOW <= time < latest
    return math.nextafter(latest, math.inf) if is_silenced else time  # an undo needs their order
