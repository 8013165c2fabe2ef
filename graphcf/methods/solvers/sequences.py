"""Each user's events in the order of time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphcf import sparse, spill
from graphcf.graph import RatingGraph
from graphcf.graph.partitions import map_partitions
from graphcf.graph.time_decay import latest
from graphcf.parallel.blocks import map_ahead
from graphcf.types import Bools, Floats, Ints

Result = TypeVar("Result")

MOST_TICKS = 1 << 16
COLUMNS = {"users": "i4", "items": "i4", "times": "f8", "edges": "i4", "has": "?", "ticks": "u2"}

_BY_GRAPH: WeakKeyDictionary[RatingGraph, "Sequences"] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Sequences:
    """The dated events that have weight, by user and oldest first. A moment has an item once.

    The columns may be larger than memory, so work on all of them goes through `map`.
    """

    users: Ints
    items: Ints
    times: Floats
    edges: Ints  # where the graph stores each event's edge
    has: Bools  # whether it gave the user the item, as a view does not
    ticks: Ints  # the place of its time on the clock
    clock: Floats  # ascending quantiles of all times

    @classmethod
    def of(cls, graph: RatingGraph) -> "Sequences":
        """A fit asks several times, so they are kept for as long as the graph is."""
        if graph not in _BY_GRAPH:
            _BY_GRAPH[graph] = cls._read(graph)
        return _BY_GRAPH[graph]

    @classmethod
    def _read(cls, graph: RatingGraph) -> "Sequences":
        dated = partial(_dated, graph.rows.indptr)
        parts = () if graph.times is None else map_partitions(dated, graph, "Ordering events")
        events = _joined(parts, np.empty(0))
        if not len(events):
            return events
        if graph.calendar and (now := latest(events.times)) < events.times.max():
            events = events.where(lambda block: block.times <= now)
        sample = np.linspace(0, len(events) - 1, min(len(events), MOST_TICKS), dtype=np.intp)
        clock = np.unique(events.times[sample])
        ticks = events.map(lambda block: clock[1:].searchsorted(block.times, "right"))
        return replace(events, clock=clock, ticks=spill.collected(ticks, np.uint16))

    @classmethod
    def unordered(cls, graph: RatingGraph, late: float = 0, seed: int = 0) -> "Sequences":
        """Each edge with weight as an event at time 0, or with the chance `late` at time 1."""
        weights = graph.weights

        def events(users: slice, block: csr_array) -> Sequences:
            rng = np.random.default_rng([seed, users.start])
            ticks = (rng.random(block.nnz) < late).astype(np.uint16)
            owners = sparse.Rows.of(block).owners()
            order = np.argsort(2 * owners + ticks, kind="stable")
            order = order[block.data[order] > 0]
            edges, ticks = order + weights.indptr[users.start], ticks[order]
            owners, items = owners[order] + users.start, block.indices[order]
            return cls(owners, items, 1.0 * ticks, edges, graph.has_at(edges), ticks, clock)

        clock = np.arange(2.0)
        return _joined(sparse.map_row_blocks(events, weights), clock)

    def __len__(self) -> int:
        return len(self.users)

    def at(self, which: Ints | Bools | slice) -> "Sequences":
        return replace(self, **{name: getattr(self, name)[which] for name in COLUMNS})

    def of_users(self, users: slice) -> "Sequences":
        return self.at(slice(*self.users.searchsorted(np.array([users.start, users.stop], "i4"))))

    def map(self, work: Callable[["Sequences"], Result]) -> Iterator[Result]:
        """Yield `work` of the events of one range of users after another, from several threads."""
        cuts = self.users.searchsorted(self.users[:: sparse.BLOCK])
        spans = list(pairwise(sorted({*cuts.tolist(), len(self)})))
        blocks = [self.at(slice(*span)) for span in spans] if len(spans) != 1 else [self]
        return map_ahead(work, blocks)

    def where(self, test: Callable[["Sequences"], Bools]) -> "Sequences":
        return _joined(self.map(lambda block: block.at(test(block))), self.clock)

    def total(self, sums: Callable[["Sequences"], NDArray[Any]]) -> NDArray[Any]:
        """Add up what each block gives. There must be an event."""
        return sum(self.map(sums), np.zeros((), np.intp))

    def counts(self, size: int) -> Ints:
        """How many events each of `size` items has."""
        return self.total(lambda block: np.bincount(block.items, minlength=size))

    @cached_property
    def are_ordered(self) -> bool:
        return bool(len(self) and self.times.min() < self.times.max())

    @cached_property
    def ages(self) -> Floats:
        """For each tick, the share of all events that are later, with half of its own."""
        return ages_of(self.total(lambda block: np.bincount(block.ticks, None, len(self.clock))))

    @cached_property
    def latest(self) -> "Sequences":
        """Each user's latest event with each item."""
        return self.where(lambda block: is_last_of_its_kind(block.edges))

    @property
    def has_repeats(self) -> bool:
        return len(self.latest) < len(self)

    def moments(self) -> Ints:
        """A number for each moment of each user, from 0."""
        return np.cumsum(starts_of_runs(self.users, self.times)) - 1


def ages_of(masses: Floats) -> Floats:
    """For each of these masses in a row, the share that lies after it, with half of its own."""
    return (masses.sum() - np.cumsum(masses) + masses / 2) / masses.sum()


def starts_of_runs(*columns: Ints | Floats) -> Bools:
    """Whether each row differs from the one before it."""
    starts = np.ones(len(columns[0]), bool)
    starts[1:] = np.any([column[1:] != column[:-1] for column in columns], axis=0)
    return starts


def is_last_of_its_kind(numbers: Ints) -> Bools:
    """
    >>> is_last_of_its_kind(np.array([7, 5, 7])).tolist()
    [False, True, True]
    """
    kinds, places = numbers - numbers.min(), np.arange(len(numbers))
    lasts = np.zeros(kinds.max() + 1, np.intp)
    np.maximum.at(lasts, kinds, places)
    return lasts[kinds] == places


def _dated(indptr: Ints, first_user: int, part: RatingGraph) -> Sequences:
    """The events of one partition, as yet with no clock."""
    line = part.timeline()
    users = np.repeat(np.arange(len(part.users)) + first_user, np.diff(line.indptr))
    firsts = np.flatnonzero(starts_of_runs(line.places, line.times))
    places, times = line.places[firsts], line.times[firsts]
    events = Sequences(
        users=users[firsts],
        items=line.items[firsts],
        times=times,
        edges=places + int(indptr[first_user]),
        has=np.logical_or.reduceat(line.has, firsts),
        ticks=np.zeros(len(firsts), np.uint16),
        clock=np.empty(0),
    )
    return events.at((part.weights.data[places] > 0) & ~np.isnan(times))


def _joined(parts: Iterable[Sequences], clock: Floats) -> Sequences:
    columns = {name: spill.Appender(dtype) for name, dtype in COLUMNS.items()}
    for part in parts:
        for name, column in columns.items():
            column.append(getattr(part, name))
    return Sequences(clock=clock, **{name: column.finish() for name, column in columns.items()})
