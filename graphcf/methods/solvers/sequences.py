"""Each user's events in the order of time."""

from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from graphcf.graph import RatingGraph
from graphcf.graph.time_decay import latest
from graphcf.types import Bools, Floats, Ints

_BY_GRAPH: WeakKeyDictionary[RatingGraph, "Sequences"] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Sequences:
    """The dated events that have weight, by user and oldest first. A moment has an item once."""

    users: Ints
    items: Ints
    times: Floats
    edges: Ints  # where the graph stores each event's edge
    has: Bools  # whether it gave the user the item, as a view does not

    @classmethod
    def of(cls, graph: RatingGraph) -> "Sequences":
        """A fit asks several times, so they are kept for as long as the graph is."""
        if graph not in _BY_GRAPH:
            _BY_GRAPH[graph] = cls._read(graph)
        return _BY_GRAPH[graph]

    @classmethod
    def _read(cls, graph: RatingGraph) -> "Sequences":
        if graph.times is None:
            nothing = np.empty(0, np.intp)
            return cls(nothing, nothing, np.empty(0), nothing, np.empty(0, bool))
        line = graph.timeline()
        users = np.repeat(np.arange(len(graph.users), dtype=np.int32), np.diff(line.indptr))
        firsts = np.flatnonzero(starts_of_runs(line.places, line.times))
        events = cls(users, line.items, line.times, line.places, line.has).at(firsts)
        if len(events):
            events = replace(events, has=np.logical_or.reduceat(line.has, firsts))
        now = latest(events.times) if graph.calendar else np.inf
        return events.at((graph.weights.data[events.edges] > 0) & (events.times <= now))

    def __len__(self) -> int:
        return len(self.users)

    def at(self, which: Ints | Bools) -> "Sequences":
        return Sequences(
            self.users[which],
            self.items[which],
            self.times[which],
            self.edges[which],
            self.has[which],
        )

    @property
    def are_ordered(self) -> bool:
        return bool(len(self) and self.times.min() < self.times.max())

    @cached_property
    def moments(self) -> Ints:
        """A number for each moment of each user, from 0."""
        return np.cumsum(starts_of_runs(self.users, self.times)) - 1

    @cached_property
    def is_last(self) -> Bools:
        """Whether each event belongs to its user's last moment."""
        ends = np.cumsum(np.bincount(self.users)) - 1
        return self.moments == self.moments[ends[self.users]]

    @cached_property
    def ages(self) -> Floats:
        """For each event, the share of all events that are later, with half of its own time's."""
        _, times, counts = np.unique(self.times, return_inverse=True, return_counts=True)
        return ((len(self) - np.cumsum(counts) + counts / 2) / len(self))[times]


def starts_of_runs(*columns: Ints | Floats) -> Bools:
    """Whether each row differs from the one before it."""
    starts = np.ones(len(columns[0]), bool)
    starts[1:] = np.any([column[1:] != column[:-1] for column in columns], axis=0)
    return starts
