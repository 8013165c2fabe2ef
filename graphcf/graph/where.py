"""Hard requirements on an item's attributes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphcf.errors import InputError, suggest
from graphcf.graph.rating_graph import RatingGraph
from graphcf.io.ids import plain_id
from graphcf.types import AttributeValue, Bools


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
    known = {name for attributes in graph.item_attributes.values() for name in attributes}
    meets = np.ones(len(graph.items), bool)
    for requirement in required:
        name = requirement.attribute
        if name not in known:
            hint = suggest(name, sorted(known)) or "; give the items' attributes with --items"
            raise InputError(f"no item has the attribute {name!r}{hint}")
        values = (graph.item_attributes.get(item, {}).get(name) for item in graph.items)
        meets &= np.fromiter(map(requirement.is_met_by, values), bool)
    return meets


def _requirement(attribute: str, wanted: Any) -> Requirement:
    if not isinstance(wanted, Mapping):
        choices = wanted if isinstance(wanted, list | tuple | set | frozenset) else [wanted]
        return Requirement(attribute, any_of=tuple(map(_as_text, choices)))
    if set(wanted) - {"min", "max"} or not all(isinstance(v, int | float) for v in wanted.values()):
        raise InputError(f"a range of {attribute!r} has a numeric 'min', 'max' or both: {wanted}")
    return Requirement(attribute, low=wanted.get("min"), high=wanted.get("max"))


def _as_text(value: object) -> str:
    return str(plain_id(value))
