"""Events go into Neo4j. They add to those that are there, and none is added twice."""

import math
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from graphcf import progress
from graphcf.errors import InputError
from graphcf.events.changes import Covered
from graphcf.events.table import GUEST, EventLog, factorised, pair_keys
from graphcf.graph import RatingGraph
from graphcf.graph.zones import is_in_local_time
from graphcf.neo4j import encoding
from graphcf.neo4j.batches import BATCH, spans
from graphcf.neo4j.database import Database, Transaction
from graphcf.neo4j.events import import_notes
from graphcf.neo4j.events.live import write_name, write_pairs
from graphcf.neo4j.events.relationships import Relationships, Table, events_of
from graphcf.neo4j.events.write_nodes import write_friends, write_guests, write_nodes
from graphcf.neo4j.indexes import prepare_for_events
from graphcf.neo4j.publish.event_types import add_spellings
from graphcf.types import Id, Ints, Side

WRITERS = 3
LONGEST_ID = 8000  # bytes: an index key ends there


@dataclass(frozen=True)
class Imported:
    """How many `events` an import was given, and how many of them it `added` as new."""

    events: int
    added: int


def write_graph(database: Database, graph: RatingGraph) -> Imported:
    schema = database.schema
    if schema.rating is None and graph.scale:
        raise InputError("the schema has no rating property, so these values would be lost")
    names = graph.contexts.names if graph.contexts else ()
    if taken := sorted(schema.event_properties.intersection(names)):
        raise InputError(f"the context {taken[0]!r} has the name of another property of a rating")
    users, items = (_checked_ids(database, graph, side) for side in ("user", "item"))
    log = _storable(graph.source_events, database)
    if graph.kind == "unary":  # a row is one event, and says nothing of an amount
        log = replace(log, amounts=np.where(log.amounts == 1, np.nan, log.amounts))
    is_guest = log.users == GUEST
    baskets, places = factorised(log.baskets[is_guest])

    prepare_for_events(database, guests=bool(baskets))
    found = encoding.survey(database)
    known = import_notes.begin(database, graph, has_events=found["any"])
    feedback = encoding.feedback_from(known) if "kind" in known else graph.feedback
    stored = Relationships(database, feedback, known["contexts"], found["clock"] or "seconds")
    add_spellings(database, factorised(graph.log.types)[0])
    write_nodes(database, graph, "user", users)
    write_nodes(database, graph, "item", items)
    write_guests(database, baskets)
    write_friends(database, graph, users)

    merged = bool(known.get("merged"))
    guests_log = replace(log.take(is_guest), users=places).by_pair()
    with encoding.readable_times(schema):
        added = _Import(stored, graph, log.take(~is_guest), users, items, merged).run()
        added += _Import(replace(stored, actor="guest"), graph, guests_log, baskets, items).run()
        _write_live(stored, graph, users, items)
    import_notes.finish(database, graph)
    return Imported(len(log), added)


class _Import:
    """Creates relationships where there can be none yet, and matches events everywhere else."""

    def __init__(
        self,
        stored: Relationships,
        graph: RatingGraph,
        log: EventLog,
        users: Sequence[Id],
        items: Sequence[Id],
        merged: bool = False,
    ) -> None:
        self.stored, self.log, self.merged = stored, log, merged
        self.users, self.items = np.array(users, object), np.array(items, object)
        contexts = graph.contexts
        situations = map(contexts.context, range(len(contexts.situations))) if contexts else [{}]
        self.situations = np.array(list(situations), object)
        # How many events each user has if we made them all; -1 once we have met another's.
        self.made = np.zeros(len(users), np.intp)

    def run(self) -> int:
        """Returns how many events were new."""
        added = 0
        with (
            progress.step(f"Writing {self.stored.actor}s' events", len(self.log)) as advance,
            ThreadPoolExecutor(min(WRITERS, os.cpu_count() or 1)) as writers,
        ):
            for tiles in _rounds(self.log) if len(self.log) else ():
                for tile, new in zip(tiles, writers.map(self._write_tile, tiles), strict=True):
                    added += new
                    advance(len(tile))
        return added

    def _write_tile(self, rows: Ints) -> int:
        pairs = self.log.pairs[rows]
        cuts = np.unique(pairs.searchsorted(pairs[:: 2 * BATCH]))  # never within a pair
        return sum(self._write_batch(batch) for batch in np.split(rows, cuts) if len(batch))

    def _write_batch(self, rows: Ints) -> int:
        who, at, counts = np.unique(self.log.users[rows], return_inverse=True, return_counts=True)
        users, stored = self.users[who].tolist(), self.stored
        lock = stored.database.template("store/lock_users", side=stored.actor)

        def work(tx: Transaction) -> tuple[Ints, int]:
            degrees = {row["id"]: row["degree"] for row in tx.run(lock, users=users)}
            ours = self.made[who] == [degrees.get(user) for user in users]
            unmatched, added = self._match(tx, rows[~ours[at]])
            new = np.concatenate([rows[ours[at]], unmatched])
            stored.create(tx, self._table(new), "imported")
            return np.where(ours, self.made[who] + counts, -1), added + len(new)

        self.made[who], added = stored.database.transact(work, writes=True)
        return added

    def _match(self, tx: Transaction, rows: Ints) -> tuple[Ints, int]:
        """Add to the pairs that have a history. Returns the other rows, and how many were added."""
        if not len(rows):
            return rows, 0
        users, items = self.users[self.log.users[rows]], self.items[self.log.items[rows]]
        pairs = list(zip(users.tolist(), items.tolist(), strict=True))
        histories = self.stored.histories(tx, dict.fromkeys(pairs))
        is_known = np.array([pair in histories for pair in pairs], bool)
        arriving = defaultdict(list)
        for event in events_of(self._table(rows[is_known])):
            arriving[event.user, event.item].append(self.stored.storable(event))
        local_time = is_in_local_time((histories[p].recorded, arriving[p]) for p in arriving)
        added = sum(
            histories[pair].take_export(events, merged=self.merged, local_time=local_time)
            for pair, events in arriving.items()
        )
        self.stored.save(tx, histories.values())
        return rows[~is_known], added

    def _table(self, rows: Ints) -> Table:
        log = self.log.take(rows)
        return {
            "user": self.users[log.users],
            "item": self.items[log.items],
            "event": log.types,
            "amount": log.amounts,
            "rating": log.ratings,
            "time": log.times,
            "basket": log.baskets,
            "id": log.ids,
            "context": self.situations[log.situations],
        }


def _rounds(log: EventLog) -> Iterator[Sequence[Ints]]:
    """The events' rows, cut into tiles of some users by some items.

    A commit pays for each node that it touches, and a square tile touches the fewest. The tiles of
    a round share no node, so they can be written at once without waiting for each other's locks.
    """
    bands = math.ceil(math.sqrt(len(log) / BATCH))

    def band(indices: Ints) -> Ints:
        degrees = np.bincount(indices)
        return ((degrees.cumsum() - degrees) * bands // len(log))[indices]

    rows, columns = band(log.users), band(log.items)
    tiles = (columns - rows) % bands * bands + rows
    places = np.split(np.argsort(tiles, kind="stable"), np.bincount(tiles).cumsum()[:-1])
    for span in spans(len(places), bands):
        yield places[span]


def _storable(log: EventLog, database: Database) -> EventLog:
    """Without what the graph has no place for, and the ratings that no time shows to be older."""
    if database.schema.basket is None:
        log = log.take(log.users != GUEST)
    rated = np.flatnonzero(~np.isnan(log.ratings))
    if (np.diff(log.pairs[rated]) != 0).all():
        return log
    times = np.nan_to_num(log.times, nan=-np.inf)
    slots = pair_keys(np.unique(log.pairs, return_inverse=True)[1], log.situations)
    rated = rated[np.lexsort((times[rated], slots[rated]))]
    is_tied = (times[rated[1:]] == times[rated[:-1]]) | (database.schema.time is None)
    losers = rated[:-1][is_tied & (np.diff(slots[rated]) == 0)]
    return log.take(np.delete(np.arange(len(log)), losers))


def _write_live(
    stored: Relationships, graph: RatingGraph, users: Sequence[Id], items: Sequence[Id]
) -> None:
    """What a model in memory took in after its source was read."""
    changes = [
        replace(
            one, user=users[graph.users.index(one.user)], item=items[graph.items.index(one.item)]
        )
        for one in graph.live.changes(graph)
        if not isinstance(one, Covered)
    ]
    seen: defaultdict[str, int] = defaultdict(int)
    writes = []
    for change in changes:
        seen[repr(change)] += 1
        writes.append((change, write_name(repr(change), seen[repr(change)])))
    for span in spans(len(writes)):
        batch = writes[span]
        stored.database.transact(lambda tx: write_pairs(tx, stored, batch), writes=True)  # noqa: B023


def _checked_ids(database: Database, graph: RatingGraph, side: Side) -> Sequence[Id]:
    ids = encoding.as_stored(database, side, graph.ids(side))
    for label in ids:
        if isinstance(label, str) and len(label.encode()) > LONGEST_ID:
            raise InputError(f"the {side} id {label[:30]!r}… is over {LONGEST_ID:,} bytes long")
    return ids
