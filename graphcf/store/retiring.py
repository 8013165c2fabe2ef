"""A row leaves the journal once an export accounts for it, or a later row replaces it."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from graphcf.events.changes import Covered, PairChange, Undo, Unrate
from graphcf.graph import RatingGraph
from graphcf.graph.applying import Pair, by_pair, source_by_pair
from graphcf.graph.carrying import conformed, lacking
from graphcf.graph.settling import Export, Left, comparable, settled
from graphcf.store.database import Head, Journal
from graphcf.store.rows import Row, encoded
from graphcf.store.rules import as_in, standing


@dataclass(frozen=True)
class Shortening:
    """How a journal is to be rewritten. Finding that out takes long, and holds up no writer."""

    revision: int
    gone: list[int]
    changed: list[Row]
    left: int

    @classmethod
    def of(
        cls, head: Head, numbers: Iterable[int], rows: Sequence[Row], kept: Sequence[Row]
    ) -> Shortening:
        """From the numbers that the journal has, its sound rows, and what is to stay of them."""
        stored = {row.number: row for row in rows}
        changed = [
            row  # NaN differs from itself, except in JSON
            for row in kept
            if row != stored[row.number] and encoded(row) != encoded(stored[row.number])
        ]
        gone = sorted(set(numbers) - {row.number for row in kept})
        return cls(head.revision, gone, changed, len(kept))

    def __bool__(self) -> bool:
        return bool(self.gone or self.changed)

    def make(self, journal: Journal) -> None:
        with journal.writing() as head:
            if head.revision != self.revision:  # another process has done it
                return
            journal.rewrite(self.gone, self.changed)
        if len(self.gone) > self.left:  # writers wait while all that is left is copied
            journal.scrub()


def retire(journal: Journal, graph: RatingGraph) -> None:
    """Once for each saved refit, drop the rows that its export accounts for."""
    if (position := graph.position) is None:
        return
    with journal.reading() as head:
        is_due = head.revision <= position.revision
        # A journal from an older backup than the file's must not reuse the numbers of rows.
        if head.id != position.journal or not (is_due or head.last < position.row):
            return
        numbers, rows = journal.numbers(), journal.rows(after=0)
    with journal.writing():
        journal.claim(position.row)
    if not is_due:
        return
    taken = [row for row in rows if row.number <= position.refitted]
    kept = [*settle(graph, taken)[0], *standing(taken, graph, as_in(graph))]
    kept += [row for row in taken if row.number in position.forgotten]
    kept += with_sources(graph, rows[len(taken) :])  # they are newer than this export too
    Shortening.of(head, numbers, rows, kept).make(journal)


def settle(graph: RatingGraph, rows: Sequence[Row]) -> tuple[list[Row], list[PairChange]]:
    """Of the rows about pairs, those that the source leaves over, and what the graph lacks."""
    stored = _not_undone(rows)
    fit = conformed(graph, [change for _, change in stored])
    kept = [row for at, (row, _) in enumerate(stored) if at not in fit]  # for a later export
    theirs: defaultdict[Pair, list[Row]] = defaultdict(list)
    live: defaultdict[Pair, list[PairChange]] = defaultdict(list)
    for at, change in fit.items():
        assert isinstance(change, PairChange)
        theirs[change.user, change.item].append(stored[at][0])
        live[change.user, change.item].append(change)

    after, own = source_by_pair(graph, live), by_pair(graph.live.changes(graph))
    export = Export.of(graph, ((live[pair], after[pair]) for pair in live))
    lacked: dict[int, PairChange] = {}
    for pair, changes in live.items():
        _, first = min((change.time, at) for at, change in enumerate(changes))
        before = theirs[pair][first].source
        left = settled(changes, before, after[pair], export)
        left = _removals_of(own[pair], changes) | left
        kept += [
            Row(theirs[pair][at].number, change, comparable(after[pair], change.time))
            for at, change in left.items()
            if not isinstance(change, Covered)
        ]
        new = (at for at in lacking(changes, own[pair]) if at in left)
        lacked |= {theirs[pair][at].number: left[at] for at in new}
    return kept, [lacked[number] for number in sorted(lacked)]


def with_sources(graph: RatingGraph, rows: Sequence[Row]) -> list[Row]:
    """Each row about a pair with what the graph's source holds of that pair."""
    pairs = {
        number: (graph.users.spelled(change.user), graph.items.spelled(change.item), change.time)
        for number, change, *_ in rows
        if isinstance(change, PairChange)
    }
    after = source_by_pair(graph, [(user, item) for user, item, _ in pairs.values()])
    sources = {at: comparable(after[user, item], time) for at, (user, item, time) in pairs.items()}
    return [row._replace(source=sources.get(row.number, ())) for row in rows]


def _not_undone(rows: Sequence[Row]) -> list[tuple[Row, PairChange]]:
    """The rows about pairs, with their changes. An undo and its target both go."""
    undos: Counter[tuple[str, str, float]] = Counter()
    left = []
    for row in reversed(rows):
        if isinstance(change := row.change, PairChange | Undo):
            target = (str(change.user), str(change.item), change.time)
            if isinstance(change, Undo):
                undos[target] += 1
            elif undos and undos[target]:
                undos[target] -= 1
            else:
                left.append((row, change))
    return left[::-1]


def _removals_of(own: Sequence[PairChange], changes: Sequence[PairChange]) -> Left:
    """A removal that finds nothing in the source may still have the graph's own events to undo."""
    only_own = [own[at] for at in lacking(own, changes) if not isinstance(own[at], Covered)]
    first = min((one.time for one in only_own), default=math.inf)
    return {
        at: one for at, one in enumerate(changes) if isinstance(one, Unrate) and one.time >= first
    }
