"""An order for items that the caller has chosen, such as search results."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

from graphcf.errors import InputError
from graphcf.model.backend import Backend, with_pins
from graphcf.model.request import Query, Request
from graphcf.model.results import Recommendation, Unscored
from graphcf.types import Id


def checked_weight(weight: Any) -> float:
    if not isinstance(weight, Real) or not 0 <= float(weight) <= 1:
        raise InputError(f"weight is a number from 0 to 1, not {weight!r:.60}")
    return float(weight)


def reranked(
    home: Backend, query: Query, items: Sequence[Id], weight: float, request: Request
) -> list[Recommendation]:
    """Return each item once: those with a score by it, and then the others as they were given."""
    known = home.known_items(items)
    labels = [item if label is None else label for item, label in zip(items, known, strict=True)]
    given = {label: place for place, label in enumerate(dict.fromkeys(labels))}
    among = tuple(label for label in known if label is not None)
    asked = replace(request, among=among, n=len(among), repeats=True, fill=False)
    pinned: dict[int, Recommendation] = {}
    if request.pin:
        last = max(len(given), *request.pin.values())
        pinned, asked = home._split_pins(query, replace(asked, n=last))
    results = list(home._recommend(query, asked))
    placed = {result.item for result in (*results, *pinned.values())}
    others = [label for label in given if label not in placed]
    titles = home._titles(others) if others else []
    results += [
        Unscored(label, 0.0, True, [], 0.0, 0.0, title, home.feedback)
        for label, title in zip(others, titles, strict=True)
    ]
    if weight:
        keys = {
            result.item: (
                round((1 - weight) * place + weight * given[result.item], 9),
                given[result.item],
            )
            for place, result in enumerate(results)
        }
        results.sort(key=lambda result: keys[result.item])
    return with_pins(results, pinned)
