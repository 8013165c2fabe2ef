"""Items' attributes as a request uses them: as hard requirements, or as numbers."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from graphcf.errors import InputError, suggest
from graphcf.graph.rating_graph import RatingGraph
from graphcf.io.ids import plain_id
from graphcf.types import AttributeValue, Bools, Floats


@dataclass(frozen=True)
class Requirement:
    """An attribute must have one of the values `any_of`, or lie from `low` to `high`."""

    attribute: str
    any_of: tuple[str, ...] | None = None
    low: float | None = None
    high: float | None = None

    def is_met_by(self, value: AttributeValue | None) -> bool:
        if self.any_of is not None:
            values = value if isinstance(value, list) else [value]
            return any(_as_text(one) in self.any_of for one in values if one is not None)
        return (
            isinstance(value, int | float)
            and (self.low is None or value >= self.low)
            and (self.high is None or value <= self.high)
        )


def requirements(where: Mapping[str, Any] | None) -> tuple[Requirement, ...]:
    """Read `{"genre": "Comedy", "director": ["Scott", "Mann"], "year": {"min": 1990}}`."""
    return tuple(_requirement(attribute, wanted) for attribute, wanted in (where or {}).items())


def items_meeting(graph: RatingGraph, required: tuple[Requirement, ...]) -> Bools:
    meets = np.ones(len(graph.items), bool)
    for requirement in required:
        values = values_of(graph, requirement.attribute)
        if requirement.any_of is None and not any(isinstance(v, int | float) for v in values):
            raise not_numbers(requirement.attribute)
        meets &= np.fromiter(map(requirement.is_met_by, values), bool)
    return meets


def values_of(graph: RatingGraph, name: str) -> list[AttributeValue | None]:
    """Each item's value of an attribute, which at least one must have."""
    values = [graph.item_attributes.get(item, {}).get(name) for item in graph.items]
    if values.count(None) == len(values):
        raise no_attribute(name, {name for one in graph.item_attributes.values() for name in one})
    return values


def numbers(graph: RatingGraph, *names: str) -> Floats:
    """Each item's number under the first of these names that it has; NaN if there is none."""
    known = _NUMBERS.setdefault(graph, {})
    if names not in known:
        found = np.full(len(graph.items), np.nan)
        for at, item in enumerate(graph.items):
            own: dict[str, Any] = graph.item_attributes.get(item, {})
            with suppress(StopIteration, TypeError, ValueError):
                found[at] = float(next(own[name] for name in names if name in own))
        known[names] = np.where(np.isinf(found), np.nan, found)
    return known[names]


_NUMBERS: WeakKeyDictionary[RatingGraph, dict[tuple[str, ...], Floats]] = WeakKeyDictionary()


def no_attribute(name: str, known: Iterable[str]) -> InputError:
    hint = suggest(name, sorted(known)) or "; give the items' attributes with --items"
    return InputError(f"no item has the attribute {name!r}{hint}")


def not_numbers(name: str) -> InputError:
    return InputError(f"the attribute {name!r} holds text, and this needs plain numbers")


def _requirement(attribute: str, wanted: Any) -> Requirement:
    if not isinstance(wanted, Mapping):
        choices = wanted if isinstance(wanted, list | tuple | set | frozenset) else [wanted]
        return Requirement(attribute, any_of=tuple(map(_as_text, choices)))
    if set(wanted) - {"min", "max"} or not all(isinstance(v, int | float) for v in wanted.values()):
        raise InputError(f"a range of {attribute!r} has a numeric 'min', 'max' or both: {wanted}")
    return Requirement(attribute, low=wanted.get("min"), high=wanted.get("max"))


def _as_text(value: object) -> str:
    return str(plain_id(value))
