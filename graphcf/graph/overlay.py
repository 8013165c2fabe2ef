"""A frozen graph with the changes that have come since, at a cost that ignores the graph's size.

New events gather in segments, and neighbouring segments are joined when they are near in length,
so there are only a few. A changed user's edges are folded when someone asks for them.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, Generic

import numpy as np

from graphcf.errors import UnknownIdError
from graphcf.events.counting import Meanings
from graphcf.events.feedback import Feedback
from graphcf.events.table import NO_EVENTS, RECORDED, EventTable, LabelledEvents
from graphcf.events.tombstones import digest, erased
from graphcf.graph.baskets import BasketIndex
from graphcf.graph.core import Graph
from graphcf.graph.edges import Edges
from graphcf.graph.edits import fold_of, refolded, without_users
from graphcf.graph.entries import Entries, on_the_scale
from graphcf.graph.rules import ITEM_KINDS, Rule, Rules
from graphcf.graph.time_decay import latest
from graphcf.id_index import Ids
from graphcf.ids import id_order, new_id, typed_id
from graphcf.layered_map import LayeredMap
from graphcf.types import Id, Ints

GROWTH = 4  # each segment is at least so many times as long as the next
MOST_CACHED_USERS = 2_000  # in one segment

_NOBODY = np.empty(0, np.int32)


@dataclass(eq=False)
class Segment:
    """Some changes. What is cached here follows from them and from all that came before."""

    events: EventTable  # by user
    removed: Ints
    folds: dict[int, dict[str, Any]] = field(default_factory=dict)
    baskets: tuple[BasketIndex, BasketIndex] | None = None  # of its users, before it and after
    latest: float | None = None  # the time of its latest evidence

    def __len__(self) -> int:
        return len(self.events) + len(self.removed)

    def __add__(self, later: Segment) -> Segment:
        return Segment(
            (self.events + later.events).by_user(), np.append(self.removed, later.removed)
        )

    def has(self, user: np.int32) -> bool:
        users = self.events.users
        return (place := int(users.searchsorted(user))) < len(users) and users.item(place) == int(
            user
        )


@dataclass(frozen=True, eq=False)
class Overlay(Generic[Graph]):
    """It never changes. A user who leaves gives up their index, and gets a new one on return."""

    frozen: Graph
    base: Graph  # `frozen`, with today's items, contexts and rules
    size: int  # how many indices users have had
    segments: tuple[Segment, ...] = ()
    indices: LayeredMap[Id, int] = field(default_factory=LayeredMap)  # of users who have joined
    labels: LayeredMap[int, Id | None] = field(default_factory=LayeredMap)  # None for who has left

    @classmethod
    def over(cls, graph: Graph) -> Overlay[Graph]:
        return cls(graph, graph, len(graph.users))

    def find_user(self, value: object) -> int | None:
        return self._current(value, self.base.users.find(value))

    def user_index(self, value: object) -> int:
        if (index := self.find_user(value)) is None:
            raise UnknownIdError(
                f"unknown user {typed_id(value, self.base.users.integers)!r}", "user"
            )
        return index

    def user_label(self, index: int) -> Id:
        return self.labels[index] if index in self.labels else self.base.users[index]  # type: ignore[return-value]

    def users_by_id(self) -> Iterator[Id]:
        users = self.base.users
        frozen = (users[index] for index in map(int, users.order) if index not in self.labels)
        joined = sorted((user for user in self.labels.values() if user is not None), key=id_order)
        return heapq.merge(frozen, joined, key=id_order)

    def events_of(self, users: Ints) -> list[EventTable]:
        """Return these users' history, followed by the tables of their later rows."""
        tables = (self.base.history, self.base.live, *(part.events for part in self.segments))
        return [table.of_users(users) for table in tables]

    def graph_of(self, user: Id, alone: bool = False) -> Graph:
        """Return a graph in which one user's edges are up to date. It may lack all other users."""
        index = self.user_index(user)
        key = np.int32(index)
        segment = next((part for part in reversed(self.segments) if part.has(key)), None)
        if segment is None and not alone and index < len(self.base.users):
            return self.base
        cache = segment.folds if segment else {}
        if (parts := cache.get(index)) is None:
            if len(cache) >= MOST_CACHED_USERS:
                cache.clear()
            parts = cache[index] = self._folded_user(index)
        return replace(self.base, **parts)

    def _folded_user(self, index: int) -> dict[str, Any]:
        events, found = fold_of(self.base, *self.events_of(np.array([index])))
        timed = self.base.times is not None
        edges = Edges.of_fold(
            found._replace(users=found.users - index), 1, self.base.feedback, timed
        )
        events = replace(events, users=events.users - index)
        users = Ids("user", [self.user_label(index)])
        # The rows' marks tell the imported ones apart, and they need not be sorted again.
        return {"users": users, "edges": edges, "history": NO_EVENTS, "live": events}

    @property
    def latest_time(self) -> float:
        """The time of the latest event that is evidence, or -inf."""
        frozen = self.frozen
        if (known := vars(frozen).get("latest_time")) is None:
            imported = math.nan if frozen.times is None else latest(frozen.times)
            known = float(np.fmax(imported, _latest_live(frozen.live, frozen.feedback)))
            vars(frozen)["latest_time"] = known
        for segment in self.segments:
            if segment.latest is None:
                segment.latest = _latest_live(segment.events, frozen.feedback)
            known = max(known, segment.latest)
        return known

    def baskets(self) -> Iterator[tuple[int, BasketIndex]]:
        """Yield indexes with signs. Their signed sum is today's baskets."""
        yield 1, self.frozen.basket_index
        for at, segment in enumerate(self.segments):
            if segment.baskets is None:
                segment.baskets = replace(self, segments=self.segments[:at])._baskets(segment)
            yield from zip((-1, 1), segment.baskets, strict=True)

    def _baskets(self, segment: Segment) -> tuple[BasketIndex, BasketIndex]:
        events, base = segment.events, self.base
        matters = (events.baskets.codes >= 0) | (events.marks != RECORDED)
        users = np.union1d(events.users[matters], segment.removed)
        if not len(users):
            return _NO_BASKETS, _NO_BASKETS
        before = EventTable.joined([table.without("ids") for table in self.events_of(users)])
        after = before + events.of_users(users).without("ids")
        after = after.take(~np.isin(after.users, segment.removed))
        old, new = (BasketIndex.of(rows, base.feedback, base.calendar) for rows in (before, after))
        return old, new

    @cached_property
    def graph(self) -> Graph:
        """The whole graph with all changes in it, which takes a copy of its edges."""
        if not self.segments:
            return self.base
        graph, changes = self.base, sum(self.segments[1:], self.segments[0])
        joined = map(self.labels.__getitem__, range(len(graph.users), self.size))
        if new := [" " if label is None else label for label in joined]:  # no id is a blank
            graph = replace(graph, users=graph.users.followed_by(new))
        if not (is_live := changes.events.is_live).all():
            graph = replace(
                graph, history=(graph.history + changes.events.take(~is_live)).by_pair()
            )
        graph = replace(graph, live=(graph.live + changes.events.take(is_live)).by_user())
        graph = refolded(graph, np.unique(changes.events.users))
        return without_users(graph, changes.removed) if len(changes.removed) else graph

    @property
    def removed(self) -> list[int]:
        """The indices of the frozen graph's users who have left, highest first."""
        indices = (index for part in self.segments for index in part.removed.tolist())
        return sorted((index for index in indices if index < len(self.base.users)), reverse=True)

    def with_entries(self, entries: Entries) -> Overlay[Graph]:
        overlay = self
        if entries.events:
            overlay, events = self.encoded(entries.events)
            overlay = overlay.with_events(events)
        return overlay.with_rules(entries.rules) if entries.rules else overlay

    def encoded(self, rows: Sequence[Sequence[Any]]) -> tuple[Overlay[Graph], EventTable]:
        """Return the overlay with the rows' nodes in it, and the rows in its terms."""
        events, user_ids, item_ids, named = LabelledEvents.of(rows)
        overlay, users = self._with_users(user_ids)
        base, situations = self.base.with_nodes(items=item_ids), [0] * len(named)
        if base.contexts:
            contexts, situations = base.contexts.including(named)
            base = base if contexts is base.contexts else replace(base, contexts=contexts)
        events = replace(
            events,
            users=users[events.users],
            items=base.items.indices(item_ids).astype(np.int32)[events.items],
            situations=np.array(situations, np.int32)[events.situations],
        )
        return replace(overlay, base=base), on_the_scale(events, base)

    def with_events(self, events: EventTable, removed: Ints = _NOBODY) -> Overlay[Graph]:
        if not len(events) and not len(removed):
            return self
        segments, last = list(self.segments), Segment(events.by_user(), removed)
        while segments and len(segments[-1]) < GROWTH * len(last):
            last = segments.pop() + last
        return replace(self, segments=(*segments, last))

    def with_rules(self, rules: Iterable[Rule], applied: Rules | None = None) -> Overlay[Graph]:
        """Take in the rules that are new, and forget and merge the users whom they name.

        The tombstones in `applied` have erased their events before, and spare what was merged in.
        """
        canonical = self.base.items.canonical
        new = self.base.rules.newer(
            rule._replace(subject=canonical(rule.subject)) if rule.kind in ITEM_KINDS else rule
            for rule in rules
        )
        base = self.base.with_nodes(
            items=[rule.subject for rule in new if rule.kind == "attribute"]
        )
        overlay = replace(self, base=replace(base, rules=base.rules.updated(new)))
        if tombstones := [rule for rule in new if rule.kind == "forget"]:
            overlay = overlay._forgetting(tombstones, applied or Rules())
        merges = overlay.base.rules.merges
        visitors = [rule.subject for rule in new if rule.kind == "merge" and rule.subject in merges]
        found = [index for index in overlay._find_users(visitors) if index is not None]
        return overlay._moved(np.unique(found)) if found else overlay

    def _forgetting(self, tombstones: list[Rule], applied: Rules) -> Overlay[Graph]:
        named = [rule.value for rule in tombstones]
        if None in named:  # only their digests are known
            wanted = {rule.subject for rule in tombstones}
            salts = {rule.name for rule in tombstones}
            everyone = chain(self.base.users, self.indices)
            named = [user for user in everyone for salt in salts if digest(salt, user) in wanted]
        users = np.unique([index for index in self._find_users(named) if index is not None])
        if not len(users):
            return self
        labels, base = list(map(self.user_label, users.tolist())), self.base
        events = EventTable.joined(self.events_of(users))
        times = np.array(list(map(base.rules.forgotten_at, labels)))
        is_new = times > np.array(list(map(applied.forgotten_at, labels)))
        owners = users.searchsorted(events.users)
        is_erased = erased(events, times[owners], base.calendar) & is_new[owners]
        # Who has come back, and has nothing left to erase, keeps their index and so their links.
        stays = np.isin(users, np.setdiff1d(events.users, events.users[is_erased]))
        for at in np.flatnonzero(stays).tolist():
            stays[at] = labels[at] not in base.user_attributes and labels[at] not in base.befriended
        leaving = users[~stays]
        kept = events.take(~is_erased & np.isin(events.users, leaving))
        return self._moved(leaving, kept) if len(leaving) else self

    def _moved(self, users: Ints, events: EventTable | None = None) -> Overlay[Graph]:
        """Remove users, and add their events again under the ids that those now belong to."""
        events = EventTable.joined(self.events_of(users)) if events is None else events
        owners, codes = np.unique(events.users, return_inverse=True)
        labels = list(map(self.user_label, owners.tolist()))
        overlay = replace(self, labels=self.labels.updated(dict.fromkeys(users.tolist())))
        overlay, indices = overlay._with_users(labels)
        return overlay.with_events(replace(events, users=indices[codes]), users.astype(np.int32))

    def _with_users(self, users: Sequence[Id]) -> tuple[Overlay[Graph], Ints]:
        """The overlay with these users' accounts in it, and the index of each."""
        if self.base.rules.merges:
            users = list(map(self.base.rules.account_of, users))
        found, integers = self._find_users(users), self.base.users.integers
        new: dict[Id, int] = {}
        for at, index in enumerate(found):
            if index is None:
                found[at] = new.setdefault(
                    new_id(users[at], "user", integers), self.size + len(new)
                )
        if not new:
            return self, np.array(found, np.int32)
        labels = self.labels.updated({index: label for label, index in new.items()})
        overlay = replace(self, size=self.size + len(new), indices=self.indices.updated(new))
        return replace(overlay, labels=labels), np.array(found, np.int32)

    def _find_users(self, users: Sequence[Id]) -> list[int | None]:
        found = self.base.users.find_all(users)
        return list(map(self._current, users, found)) if self.labels else found

    def _current(self, user: object, frozen_index: int | None) -> int | None:
        if not self.labels or (frozen_index is not None and frozen_index not in self.labels):
            return frozen_index
        index = self.indices.get(typed_id(user, self.base.users.integers))
        return None if index is None or self.labels[index] is None else index


def _latest_live(events: EventTable, feedback: Feedback) -> float:
    """An event with a time in the future counts from its arrival."""
    if not len(events):
        return -math.inf
    counts = (events.marks == RECORDED) & Meanings.of(events, feedback).each("is_evidence")
    return float(np.fmin(events.times, events.arrived)[counts].max(initial=-math.inf))


_NO_BASKETS = BasketIndex(np.zeros(1, np.int32), _NOBODY, np.zeros(1, np.int32), _NOBODY)
