"""Accepted changes in the form that outlasts any one graph."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from graphcf.errors import GraphcfWarning
from graphcf.events.table import RATE, EventTable
from graphcf.graph.core import GraphCore
from graphcf.graph.rules import Rule


class Entries(NamedTuple):
    """Accepted changes, as a journal stores them. Their order among each other does not matter."""

    events: Sequence[Sequence[Any]] = ()  # with the fields of `EventRow`
    rules: Sequence[Rule] = ()

    @classmethod
    def of(cls, graph: GraphCore) -> Entries:
        """Return the live events and the rules that a graph holds."""
        events = graph.live.rows(graph.users.labels, graph.items.labels, graph.contexts)
        return cls(list(events), list(graph.rules))


def on_the_scale(events: EventTable, graph: GraphCore) -> EventTable:
    """Events outlive imports, so a rating counts as the nearest that today's scale allows."""
    values = np.fmax(events.ratings, np.where(events.marks == RATE, events.amounts, np.nan))
    if (is_plain := np.isnan(values)).all():
        return events
    if graph.scale:
        low, high = graph.scale
        if graph.kind == "binary":
            values = np.where(values - low < high - values, low, high)
        return replace(events, ratings=np.where(is_plain, np.nan, graph.feedback.clip(values)))
    fits = is_plain | (events.marks == RATE)
    if not fits.all():
        message = f"Left out {np.count_nonzero(~fits):,} stored ratings, as this data has none."
        warnings.warn(message, GraphcfWarning, stacklevel=2)
    amounts = np.where(is_plain, events.amounts, values)
    return replace(events, amounts=amounts, ratings=np.full(len(events), np.nan)).take(fits)
