"""A model's data at a glance, for a user interface."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphcf.filters.where import as_text
from graphcf.graph import RatingGraph

SAMPLE = 20_000  # the ratings, and in Neo4j the items, that are looked at
MOST_VALUES = 5_000
MOST_LEVELS = 21
LONGEST_VALUE = 80  # anything longer is a description, and no category


@dataclass(frozen=True)
class AttributeSummary:
    """The commonest `values` of an attribute or, if all are numbers, their range."""

    name: str
    values: list[str]
    min: float | None = None
    max: float | None = None


@dataclass(frozen=True)
class Overview:
    """The size of the data, and the values that a user interface can offer.

    Args:
        users: How many there are.
        items: How many there are.
        ratings: How many edges lead from users to items. In Neo4j each event is one.
        levels: The ratings that occur, unless they are too many to be the steps of a scale.
        attributes: Those of the items, but for their titles.
        notes: What was inferred when the data was read.
    """

    users: int
    items: int
    ratings: int
    levels: list[float]
    attributes: list[AttributeSummary]
    notes: list[str]


def overview_of(graph: RatingGraph) -> Overview:
    ratings = graph.rated.rows.data
    return Overview(
        users=len(graph.users),
        items=len(graph.items),
        ratings=len(graph.rows.data),
        levels=levels_among(ratings[:: len(ratings) // SAMPLE + 1]) if graph.feedback.scale else [],
        attributes=summaries(graph.item_attributes.values()),
        notes=list(graph.notes),
    )


def levels_among(ratings: Any) -> list[float]:
    levels = np.unique(np.asarray(ratings, float))
    return levels.tolist() if len(levels) <= MOST_LEVELS else []


def summaries(items: Iterable[Mapping[str, Any]]) -> list[AttributeSummary]:
    """Return a summary of each attribute that these items have, apart from the title."""
    found: dict[str, list[Any]] = defaultdict(list)
    for attributes in items:
        for name, value in attributes.items():
            found[name] += value if isinstance(value, list) else [value]
    return [_summary(name, found[name]) for name in sorted(found.keys() - {"title"}) if found[name]]


def _summary(name: str, values: list[Any]) -> AttributeSummary:
    if all(type(value) in (int, float) for value in values):
        return AttributeSummary(name, [], min(values), max(values))
    counts: Counter[str] = Counter()
    # Normalising a text is slow, so each is counted first and normalised once.
    for text, count in Counter(v if type(v) is str else as_text(v) for v in values).items():
        if len(text := as_text(text)) <= LONGEST_VALUE:
            counts[text] += count
    commonest = sorted(counts, key=lambda text: (-counts[text], text))
    return AttributeSummary(name, commonest[:MOST_VALUES])
