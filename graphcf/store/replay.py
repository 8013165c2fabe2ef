"""A journal's rows, laid over a model."""

from __future__ import annotations

import math
import time as clock
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from graphcf.events.changes import Change, Forget, PairChange, Rate, SetItems, Undo, Unrate
from graphcf.graph import RatingGraph
from graphcf.graph.applying import by_pair, source_by_pair
from graphcf.graph.carrying import catalogue_value, conformed
from graphcf.graph.core import JournalPosition
from graphcf.graph.time_decay import DAY
from graphcf.model import Model
from graphcf.store.database import Head, Journal
from graphcf.store.retiring import Shortening, settle, with_sources
from graphcf.store.rows import Forgotten, Row, digest
from graphcf.store.rules import standing, unless_the_catalogue_changed
from graphcf.types import Id


@dataclass(frozen=True)
class Replay:
    """What a graph lacks of a journal, and what the journal can drop because of its source."""

    head: Head
    changes: Sequence[Change] = ()
    shortening: Shortening | None = None

    @classmethod
    def of(cls, graph: RatingGraph, journal: Journal) -> Replay:
        """A graph that has never met this journal is a new export, which may hold its events."""
        with journal.reading() as head:
            if head.id is None:
                return cls(head, upgraded(graph, journal.changes_of_format_1()))
            taken = row_in(graph, head)
            rows = journal.rows(after=taken or 0)
        if taken is not None:
            return cls(head, changes_in(rows, graph, head))

        # What takes away from the file's own events leads, and stays for as long as they do.
        forgets = {at: Forget(user) for at, user in forgotten_in(rows, graph, head).items()}
        leading = forgets | _undos_of_own(rows, graph)
        graph = graph.with_accepted(list(leading.values()))
        events, lacked = settle(graph, rows)
        rules = standing(rows, graph, unless_the_catalogue_changed(graph))
        kept = [*events, *rules, *(row for row in rows if row.number in leading)]
        changes = [*leading.values(), *_conformed(graph, rules), *lacked]
        return cls(head, changes, Shortening.of(head, [row.number for row in rows], rows, kept))

    def over(self, model: Model) -> Model:
        model = model.with_accepted(self.changes) if self.changes else model
        return model.with_graph(at_head(model.graph, self.head))

    @property
    def erases(self) -> bool:
        return any(isinstance(change, Forget) for change in self.changes)


def row_in(graph: RatingGraph, head: Head) -> int | None:
    """The last row of this journal that the graph has taken in; None if it has never met it."""
    return graph.position.row if graph.position and graph.position.journal == head.id else None


def at_head(graph: RatingGraph, head: Head) -> RatingGraph:
    if head.id is None or row_in(graph, head) == head.last:
        return graph
    if graph.position and graph.position.journal == head.id:
        return replace(graph, position=replace(graph.position, row=head.last))
    return replace(graph, position=JournalPosition(head.id, head.last))


def changes_in(rows: list[Row], graph: RatingGraph, head: Head) -> list[Change]:
    """Of rows that are newer than the graph. Forgetting can lead: it erased the earlier rows."""
    users = _digests(rows, graph, head)
    forgets = [Forget(users[row.number]) for row in rows if row.number in users]
    return [*forgets, *_conformed(graph, rows)]


def forgotten_in(rows: list[Row], graph: RatingGraph, head: Head) -> dict[int, Id]:
    """By row, the forgotten users whom an export still holds, unless they have come back since."""
    users, found = _digests(rows, graph, head), {}
    for number, change, *_ in rows:
        if number in users and isinstance(change, Forgotten):
            log = graph.source_events
            times = log.times[log.users == graph.users.index(users[number])]
            if not np.any((times > change.time) & (times <= clock.time() + DAY)):
                found[number] = users[number]
    return found


def with_new_rows(model: Model, journal: Journal, head: Head) -> Model:
    """Inside a transaction: the model with the rows that were written since it last looked."""
    if (taken := row_in(model.graph, head) or 0) == head.last:
        return model
    return Replay(head, changes_in(journal.rows(after=taken), model.graph, head)).over(model)


def written(
    model: Model, journal: Journal, head: Head, changes: Sequence[Change]
) -> tuple[Model, Head, list[Change]]:
    """Inside a write: check, store and make changes. It gives those that were accepted."""
    accepted = model.graph.accepted(changes)
    head = append(journal, head, model.graph, accepted)
    return Replay(head, accepted).over(model), head, accepted


def append(journal: Journal, head: Head, graph: RatingGraph, changes: Sequence[Change]) -> Head:
    """Inside a write: store changes that `graph` has accepted."""
    assert head.id is not None
    rows: list[Row] = []
    for number, change in enumerate(changes, head.last + 1):
        if isinstance(change, Forget):
            rows.append(Row(number, Forgotten(digest(head.id, change.user), clock.time())))
        elif isinstance(change, SetItems):
            replaced = {
                item: {name: catalogue_value(graph, item, name) for name in given}
                for item, given in change.attributes.items()
            }
            rows.append(Row(number, change, replaced=replaced))
        else:
            rows.append(Row(number, change))
    journal.add(with_sources(graph, rows))
    for row, change in zip(rows, changes, strict=True):
        if isinstance(change, Forget):
            journal.erase(change.user, before=row.number)
    return head._replace(last=head.last + len(rows))


def migrate(journal: Journal, graph: RatingGraph) -> None:
    """Turn a journal of format 1 into format 2, in one transaction."""
    with journal.reading():
        if not journal.is_of_format_1():
            return
    with journal.writing() as head:
        if head.id is None:
            changes = upgraded(graph, journal.changes_of_format_1())
            append(journal, journal.start(), graph, changes)


def upgraded(graph: RatingGraph, changes: list[PairChange]) -> list[Change]:
    """In format 1 the journal won over the source, so no change is dated before its pair."""
    fit = [
        change for change in conformed(graph, changes).values() if isinstance(change, Rate | Unrate)
    ]
    source = source_by_pair(graph, by_pair(fit))
    latest = {
        pair: max([-math.inf, *(one.time for one in events)]) for pair, events in source.items()
    }
    dated: list[Change] = []
    for change in fit:
        pair = (change.user, change.item)
        if isinstance(change, Rate) or pair in latest:
            latest[pair] = max(latest.get(pair, -math.inf), change.time)
            dated.append(replace(change, time=latest[pair]))
    return dated


def _digests(rows: list[Row], graph: RatingGraph, head: Head) -> dict[int, Id]:
    """By row, the users of the graph whom these rows say to forget."""
    wanted = {row.number: row.change.digest for row in rows if isinstance(row.change, Forgotten)}
    users = {digest(head.id, user): user for user in graph.users} if wanted and head.id else {}
    return {number: users[code] for number, code in wanted.items() if code in users}


def _undos_of_own(rows: list[Row], graph: RatingGraph) -> dict[int, Change]:
    if not len(graph.live):
        return {}
    undos = [(row.number, row.change) for row in rows if isinstance(row.change, Undo)]
    fit = conformed(graph, [undo for _, undo in undos])
    return {undos[at][0]: undo for at, undo in fit.items() if graph.accepted([undo])}


def _conformed(graph: RatingGraph, rows: list[Row]) -> list[Change]:
    changes = [row.change for row in rows if not isinstance(row.change, Forgotten)]
    return list(conformed(graph, changes).values())
