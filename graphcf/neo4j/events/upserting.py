"""Imported rows replace the stored rows that have the same key. Unchanged ones are not written."""

import os
from collections import defaultdict
from collections.abc import Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from graphcf import progress
from graphcf.events.counting import WINDOW, Meanings, dates_of, upsert
from graphcf.events.table import EventTable, LabelledEvents, user_ranges
from graphcf.graph import Feedback
from graphcf.neo4j.database import Transaction
from graphcf.neo4j.events import marking, tiles
from graphcf.neo4j.events.relationships import Relationships
from graphcf.types import Ints

WRITERS = 3


class Upsert:
    """Writes one import's rows, which are sorted by pair.

    Args:
        stored: How the graph stores its events.
        events: The rows.
        replacing: Whether the other imported rows of their pairs go.
    """

    def __init__(self, stored: Relationships, events: LabelledEvents, replacing: bool) -> None:
        self.stored, self.events, self.replacing = stored, events, replacing
        self.added = self.dropped = 0
        # How many events each user has if we made them all; -1 once we have met another's.
        self._made = np.zeros(len(events.users), np.intp)

    def run(self) -> None:
        table = self.events.table
        with (
            progress.step(f"Writing {self.stored.actor}s' events", len(table)) as advance,
            ThreadPoolExecutor(min(WRITERS, os.cpu_count() or 1)) as writers,
        ):
            for round in self._rounds():
                for tile, counts in zip(round, writers.map(self._write_tile, round), strict=True):
                    self.added += sum(added for added, _ in counts)
                    self.dropped += sum(dropped for _, dropped in counts)
                    advance(len(tile))

    def _rounds(self) -> Iterator[list[Ints]]:
        """The tiles of one range of users after another."""
        done, table = 0, self.events.table
        for ends in user_ranges(table, len(self.events.users)):
            for round in tiles.rounds(part := table.between(*ends)):
                yield [tile + done for tile in round]
            done += len(part)

    def _write_tile(self, tile: Ints) -> list[tuple[int, int]]:
        return list(map(self._write_batch, tiles.batches(self.events.table, tile)))

    def _write_batch(self, rows: Ints) -> tuple[int, int]:
        table, stored = self.events.table.take(rows).compacted(), self.stored
        who, at, counts = np.unique(table.users, return_inverse=True, return_counts=True)
        users = [self.events.users[index] for index in who.tolist()]
        lock = stored.database.template("store/lock_users", side=stored.actor)

        def work(tx: Transaction) -> tuple[Ints, tuple[int, int]]:
            degrees = {row["id"]: row["degree"] for row in tx.run(lock, users=users)}
            is_fresh = self._made[who] == [degrees.get(user) for user in users]
            is_present = np.array([user in degrees for user in users])  # and not just forgotten
            new = table.take(is_present[at])
            written = self._write(tx, new, table.pairs[(is_present & ~is_fresh)[at]])
            return np.where(is_fresh, self._made[who] + counts, -1), written

        self._made[who], written = stored.database.transact(work, writes=True)
        return written

    def _write(self, tx: Transaction, new: EventTable, known: Ints) -> tuple[int, int]:
        """Return how many rows were added and dropped. Only the `known` pairs have stored ones."""
        stored = self.stored
        events = self.events._replace(contexts=list(self.events.contexts))
        held = stored.read(tx, events, known)
        dropped = np.zeros(len(held.table), bool)
        if len(old := np.flatnonzero(~held.table.is_live & (held.causes != marking.DROPPED))):
            replaced, new = upsert(held.table.take(old), new, stored.feedback, stored.calendar)
            dropped[old] = replaced | (self.replacing & (held.origins[old] == "imported"))
            before, after = _unchanged(held.table, old[replaced], new, stored.feedback)
            dropped[before] = False

            # A row that arrived long after its date supersedes all that it ever can.
            is_settled = held.table.arrived > dates_of(held.table, stored.calendar) + WINDOW
            is_due = ~is_settled[before] & (held.origins[before] == "imported")
            is_due &= new.arrived[after] > np.fmax(held.table.arrived[before], -np.inf)
            stored.set_arrival(tx, held.elements[before[is_due]].tolist(), new.take(after[is_due]))
            arrived = np.array(held.table.arrived)
            arrived[before[is_due]] = new.arrived[after[is_due]]
            held = held._replace(table=replace(held.table, arrived=arrived))
            new = new.take(np.delete(np.arange(len(new)), after))
        marking.write(tx, stored, held, events._replace(table=new), dropped)
        return len(new), int(np.count_nonzero(dropped))


def _unchanged(
    held: EventTable, rows: Ints, new: EventTable, feedback: Feedback
) -> tuple[Ints, Ints]:
    """Pair some of the held rows with the new rows that are equal to them."""
    both = held.take(rows) + new
    meanings = Meanings.of(both, feedback)
    numbers = (np.fmax(column, -np.inf) for column in (both.times, both.ratings, meanings.amounts))
    codes = (both.pairs, meanings.signed_types, both.baskets.codes, both.ids.codes, both.situations)
    keys = list(zip(*(column.tolist() for column in (*codes, *numbers)), strict=True))
    waiting: defaultdict[Hashable, list[int]] = defaultdict(list)
    for row, key in zip(rows.tolist(), keys, strict=False):
        waiting[key].append(row)
    found = [(waiting[key].pop(), at) for at, key in enumerate(keys[len(rows) :]) if waiting[key]]
    before, after = np.array(found, np.intp).reshape(-1, 2).T
    return before, after
