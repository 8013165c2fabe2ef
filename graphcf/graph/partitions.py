"""A graph as ranges of users, so that work on all of it needs the memory of one range."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

from graphcf.events.table import user_ranges
from graphcf.graph.core import Graph
from graphcf.parallel.blocks import map_ahead

Result = TypeVar("Result")


def partitions(graph: Graph, size: int | None = None) -> Iterator[tuple[int, Graph]]:
    for start, stop in user_ranges(graph.history, len(graph.users), size):
        yield start, partition(graph, start, stop)


def map_partitions(
    work: Callable[[int, Graph], Result], graph: Graph, label: str
) -> Iterator[Result]:
    """Yield `work(first_user, partition)` in order, from this machine's threads or a cluster."""
    ranges = user_ranges(graph.history, len(graph.users))
    return map_ahead(lambda ends: work(ends[0], partition(graph, *ends)), ranges, label, True)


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
