"""A graph as ranges of users, so that work on all of it needs the memory of one range."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from graphcf.events.table import GUEST, EventTable
from graphcf.graph.core import Graph
from graphcf.memory import partition_size


def partitions(graph: Graph, size: int | None = None) -> Iterator[tuple[int, Graph]]:
    for start, stop in user_ranges(graph.history, len(graph.users), size):
        yield start, partition(graph, start, stop)


def user_ranges(history: EventTable, users: int, size: int | None = None) -> list[tuple[int, int]]:
    """Cut the users into ranges of about `size` events. One user's events are never parted."""
    size = size or partition_size()
    cuts = {0, *history.users[size::size].tolist(), *range(size, users, size)} - {GUEST}
    return list(pairwise([*sorted(cuts), users]))


def partition(graph: Graph, start: int, stop: int) -> Graph:
    """Return the graph of a range of users, whose indices count from 0. Guests go with user 0."""
    if stop - start == len(graph.users):
        return graph
    return replace(
        graph,
        users=graph.users.between(start, stop),
        edges=graph.edges.between(start, stop),
        history=graph.history.between(start, stop),
        live=graph.live.between(start, stop),
    )
