"""Changes in memory: first checked against the graph, and then made."""

from __future__ import annotations

import time as clock
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from graphcf.events.changes import (
    Change,
    Event,
    Forget,
    Hide,
    Ignore,
    PairChange,
    Rate,
    SetItems,
    Undo,
    Unrate,
    checked,
)
from graphcf.events.table import COVERED, EventLog, pair_keys
from graphcf.graph import edits
from graphcf.graph.core import Graph, GraphCore
from graphcf.graph.matching import without_exported, without_repeats
from graphcf.ids import id_order
from graphcf.read import without_examples
from graphcf.types import Id, Ints

Pair = tuple[Id, Id]

JUST_NOW = 60  # seconds


def accepted(graph: GraphCore, changes: Iterable[Change]) -> list[Change]:
    """The changes as they are to be stored and made. If one is wrong, all are refused."""
    names = graph.contexts.names if graph.contexts else ()
    given = [spelled(graph, checked(change, graph.feedback, names)) for change in changes]
    _refuse_unknown(graph, given)
    result: list[Change] = []
    for kind, run in _runs(given):
        if kind is Forget:
            result += run
            continue
        before = with_accepted(graph, result) if result else graph
        result += _with_a_target(before, run) if kind is Undo else _new_and_in_order(before, run)
    return result


def with_accepted(graph: Graph, changes: Sequence[Change]) -> Graph:
    for _, run in _runs(changes):
        graph = _without_users(graph, [one.user for one in run if isinstance(one, Forget)])
        graph = _with_attributes(graph, [one for one in run if isinstance(one, SetItems)])
        graph = _with_rules(graph, [one for one in run if isinstance(one, Hide | Ignore)])
        graph = _with_pair_changes(graph, [one for one in run if isinstance(one, PairChange)])
        for undo in (one for one in run if isinstance(one, Undo)):
            if (row := _target(graph, undo)) is not None:
                graph = edits.without_live(graph, row)
    return graph


def _runs(changes: Iterable[Change]) -> Iterator[tuple[type | None, list[Change]]]:
    """Changes that add are made in bulk. Those that take away must keep their turn among them."""
    kinds = groupby(changes, lambda one: type(one) if isinstance(one, Forget | Undo) else None)
    return ((kind, list(run)) for kind, run in kinds)


def _target(graph: GraphCore, undo: Undo) -> int | None:
    """Its row among the live events. What an export has covered is no longer theirs to undo."""
    live, pair = graph.live, known_pairs(graph, [(undo.user, undo.item)])
    fits = np.isin(live.pairs, pair) & (live.times == undo.time) & (live.marks != COVERED)
    return int(np.flatnonzero(fits)[-1]) if fits.any() else None


def _with_a_target(graph: GraphCore, undos: list[Change]) -> list[Change]:
    unique = dict.fromkeys(one for one in undos if isinstance(one, Undo))
    return [undo for undo in unique if _target(graph, undo) is not None]


def known_pairs(graph: GraphCore, pairs: Iterable[Pair]) -> Ints:
    """The sorted keys of those pairs whose user and item are both in the graph."""
    found = [(graph.users.find(user), graph.items.find(item)) for user, item in set(pairs)]
    ends = np.array([pair for pair in found if None not in pair], np.intp).reshape(-1, 2)
    return np.unique(pair_keys(ends[:, 0], ends[:, 1]))


def by_pair(changes: Iterable[PairChange]) -> defaultdict[Pair, list[PairChange]]:
    groups = defaultdict(list)
    for change in changes:
        groups[change.user, change.item].append(change)
    return groups


def source_by_pair(graph: GraphCore, pairs: Iterable[Pair]) -> defaultdict[Pair, list[Event]]:
    """What the source says of each of these pairs."""
    keys = known_pairs(graph, pairs)
    groups = by_pair(graph.source_events.between(keys, keys).changes(graph))
    return defaultdict(list, {pair: _events(changes) for pair, changes in groups.items()})


def _events(changes: Iterable[PairChange]) -> list[Event]:
    return [change for change in changes if isinstance(change, Event)]


def spelled(graph: GraphCore, change: Change) -> Change:
    item_id = graph.items.spelled
    if isinstance(change, Hide | Ignore):
        return replace(change, items=tuple(map(item_id, change.items)))
    if isinstance(change, SetItems):
        return SetItems({item_id(item): given for item, given in change.attributes.items()})
    if isinstance(change, Forget):
        return Forget(graph.users.spelled(change.user))
    user, item = graph.users.spelled(change.user), item_id(change.item)
    is_same = (user, item) == (change.user, change.item)
    return change if is_same else replace(change, user=user, item=item)


def _refuse_unknown(graph: GraphCore, changes: list[Change]) -> None:
    """Only what adds may name a new user or item."""
    users, items = set(), set()
    for change in changes:
        if isinstance(change, Event | Rate):
            users.add(change.user)
            items.add(change.item)
        if isinstance(change, Unrate | Forget) and change.user not in users:
            graph.users.index(change.user)
        if isinstance(change, Unrate) and change.item not in items:
            graph.items.index(change.item)


def _new_and_in_order(graph: GraphCore, changes: list[Change]) -> list[Change]:
    """Without retries, and dated so that a pair's future date cannot silence what is said now."""
    arriving = by_pair(change for change in changes if isinstance(change, PairChange))
    if not arriving:
        return changes
    source = source_by_pair(graph, arriving)
    live = by_pair(graph.live.of_pairs(known_pairs(graph, arriving)).changes(graph))
    now = clock.time()
    taken: dict[int, PairChange] = {}
    for pair, theirs in arriving.items():
        held = [*source[pair], *live[pair]]
        fresh = without_repeats(_events(theirs), _events(held), graph.feedback)
        new = set(map(id, without_exported(fresh, source[pair], graph.feedback)))
        latest = max((one.time for one in held if one.time == one.time), default=-np.inf)
        reset = max((one.time for one in held if not isinstance(one, Event)), default=-np.inf)
        for change in theirs:
            if isinstance(change, Event) and id(change) not in new:
                continue
            floor = reset if isinstance(change, Event) else latest
            is_silenced = now - JUST_NOW <= change.time < floor
            dated = taken[id(change)] = replace(change, time=floor) if is_silenced else change
            latest = max(latest, dated.time)
            reset = reset if isinstance(change, Event) else max(reset, dated.time)
    kept = (one for one in changes if id(one) in taken or not isinstance(one, PairChange))
    return [taken.get(id(change), change) for change in kept]


def _with_pair_changes(graph: Graph, changes: list[PairChange]) -> Graph:
    if not changes:
        return graph
    source = graph.source_events  # its cache would not survive the edits
    graph = graph.with_nodes([one.user for one in changes], [one.item for one in changes])
    contexts, situations = graph.contexts, None
    if contexts:
        contexts, situations = contexts.including(getattr(one, "context", {}) for one in changes)
    graph = replace(graph, source=source, contexts=contexts)
    return edits.with_live(graph, EventLog.of_changes(changes, graph, situations))


def _with_rules(graph: Graph, changes: list[Hide | Ignore]) -> Graph:
    if not changes:
        return graph
    hidden, ignored = set(graph.hidden), set(graph.ignored)
    for change in changes:
        named, is_on = (
            (hidden, change.hidden) if isinstance(change, Hide) else (ignored, change.ignored)
        )
        (named.update if is_on else named.difference_update)(map(graph.items.spelled, change.items))
    return replace(
        graph,
        hidden=tuple(sorted(hidden, key=id_order)),
        ignored=tuple(sorted(ignored, key=id_order)),
    )


def _with_attributes(graph: Graph, changes: list[SetItems]) -> Graph:
    if not changes:
        return graph
    attributes, replaced = dict(graph.item_attributes), dict(graph.replaced_attributes)
    named = []
    for change in changes:
        for key, given in change.attributes.items():
            named.append(item := graph.items.spelled(key))
            before = attributes.get(item, {})
            replaced[item] = {name: before.get(name) for name in given} | replaced.get(item, {})
            after = {**before, **given}
            attributes[item] = {name: value for name, value in after.items() if value is not None}
    titled = any("title" in given for given in replaced.values())
    graph = replace(graph.with_nodes(items=named), titles_given=graph.titles_given or titled)
    return replace(graph, item_attributes=attributes, replaced_attributes=replaced)


def _without_users(graph: Graph, users: list[Id]) -> Graph:
    gone = {graph.users.label(user) for user in users if user in graph.users}
    if not gone:
        return graph
    kept = np.delete(np.arange(len(graph.users)), graph.users.indices(gone))
    friends = {
        user: {friend: trust for friend, trust in theirs.items() if friend not in gone}
        for user, theirs in graph.friends.items()
        if user not in gone
    }
    return replace(
        edits.reindexed(graph, kept, np.arange(len(graph.items))),
        items=graph.items,
        user_attributes={user: a for user, a in graph.user_attributes.items() if user not in gone},
        friends={user: theirs for user, theirs in friends.items() if theirs},
        notes=without_examples(graph.notes),
    )
