"""A journal's rows, laid over a model."""

from __future__ import annotations

import math
import time as clock
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from graphcf.graph import RatingGraph
from graphcf.graph.applying import Pair, by_pair, source_by_pair
from graphcf.graph.carrying import conformed
from graphcf.graph.changes import Change, Covered, Event, Forget, PairChange, Rate, Unrate
from graphcf.graph.core import JournalPosition
from graphcf.graph.settling import comparable, settled
from graphcf.graph.time_decay import DAY
from graphcf.graph.zones import is_in_local_time
from graphcf.journal.database import Head, Journal
from graphcf.journal.rows import Forgotten, Row, digest, encoded
from graphcf.model import Model
from graphcf.types import Id


@dataclass
class Replay:
    """What a graph lacks of a journal, and the rows that its source has overtaken."""

    head: Head
    changes: list[Change] = field(default_factory=list)
    gone: list[int] = field(default_factory=list)
    changed: list[Row] = field(default_factory=list)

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
        replay = cls(head)
        replay._settle(graph, rows)
        return replay

    def over(self, model: Model) -> Model:
        model = model.with_accepted(self.changes) if self.changes else model
        return model.with_graph(at_head(model.graph, self.head))

    @property
    def erases(self) -> bool:
        return any(isinstance(change, Forget) for change in self.changes)

    def _settle(self, graph: RatingGraph, rows: list[Row]) -> None:
        erased = forgotten_in(rows, graph, self.head)
        forgets = [Forget(user) for user in erased.values()]
        graph = graph.with_accepted(forgets)
        self.gone = [
            row.number
            for row in rows
            if isinstance(row.change, Forgotten) and row.number not in erased
        ]
        left: dict[int, Change] = {}
        pairs: defaultdict[Pair, list[Row]] = defaultdict(list)
        for row, change in _conformed_rows(graph, rows):
            left[row.number] = change
            if isinstance(change, PairChange):
                pairs[change.user, change.item].append(Row(row.number, change, row.source))
        after, own = source_by_pair(graph, pairs), by_pair(graph.live.changes(graph))
        live = {
            pair: [row.change for row in theirs if isinstance(row.change, PairChange)]
            for pair, theirs in pairs.items()
        }
        local_time = is_in_local_time((live[pair], after[pair]) for pair in pairs)
        for pair, theirs in pairs.items():
            if pair in own:  # rows that come after the file's own live events are newer than it
                continue
            _, first = min((change.time, at) for at, change in enumerate(live[pair]))
            before = theirs[first].source
            found = settled(live[pair], before, after[pair], graph.feedback, local_time)
            for at, row in enumerate(theirs):
                self._note(row, found.get(at), after[pair])
                del left[row.number]
                if at in found:
                    left[row.number] = found[at]
        self.changes = [*forgets, *(left[number] for number in sorted(left))]

    def _note(self, row: Row, left: PairChange | None, source: Sequence[Event]) -> None:
        if left is None or isinstance(left, Covered):
            self.gone.append(row.number)
            return
        now = Row(row.number, left, comparable(source, left.time))
        if now != row and encoded(now) != encoded(row):  # NaN differs from itself, except in JSON
            self.changed.append(now)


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
    return [*forgets, *(change for _, change in _conformed_rows(graph, rows))]


def forgotten_in(rows: list[Row], graph: RatingGraph, head: Head) -> dict[int, Id]:
    """By row, the forgotten users whom an export still holds, unless they have come back since."""
    users, found = _digests(rows, graph, head), {}
    for number, change, _ in rows:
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
    source = source_by_pair(graph, by_pair(one for one in changes if isinstance(one, PairChange)))
    rows: list[Row] = []
    for number, change in enumerate(changes, head.last + 1):
        if isinstance(change, Forget):
            rows.append(Row(number, Forgotten(digest(head.id, change.user), clock.time())))
        elif isinstance(change, PairChange):
            rows.append(
                Row(number, change, comparable(source[change.user, change.item], change.time))
            )
        else:
            rows.append(Row(number, change))
    journal.add(rows)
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


def _conformed_rows(graph: RatingGraph, rows: list[Row]) -> list[tuple[Row, Change]]:
    stored = [(row, row.change) for row in rows if not isinstance(row.change, Forgotten)]
    fit = conformed(graph, [change for _, change in stored])
    return [(stored[at][0], change) for at, change in fit.items()]
