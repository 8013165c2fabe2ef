"""The items' attributes as arrays, so that a request need not visit every item."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import filterfalse
from typing import Any

import numpy as np

from graphcf.arguments import as_tuple
from graphcf.graph.rating_graph import RatingGraph
from graphcf.graph.where import (
    Requirement,
    as_text,
    is_truth,
    no_attribute,
    not_numbers,
    warn_of_absence,
)
from graphcf.types import Attributes, Bools, Floats, Id


@dataclass(frozen=True)
class Column:
    """One attribute: each item's value, or None."""

    name: str
    values: list[Any]

    def meeting(self, requirement: Requirement) -> Bools:
        if requirement.any_of is not None:
            meets = np.zeros(len(self.values), bool)
            for text in requirement.any_of:
                meets[self._holders.get(text, [])] = True
            return ~meets if requirement.negated else meets
        if not requirement.dated and not self._is_number.any():
            raise not_numbers(self.name, next(iter(self._holders), None))
        low = -np.inf if requirement.low is None else requirement.low
        high = np.inf if requirement.high is None else requirement.high
        if requirement.dated:
            return (self._times >= low) & (self._times <= high)
        return self._is_number & (self.numbers >= low) & (self.numbers <= high)

    def check_values(self, requirement: Requirement) -> None:
        """Warn of each value in the requirement that no item has."""
        for text in filterfalse(is_truth, (requirement.any_of or ())[:20]):
            if not self.meeting(Requirement(self.name, (text,))).any():
                warn_of_absence(self.name, text, self._holders)

    def texts(self, item: int) -> list[str]:
        """An item's values, as requirements compare them."""
        return [as_text(value) for value in as_tuple(self.values[item])]

    @cached_property
    def _times(self) -> Floats:
        from graphcf.read.times import attribute_times

        texts = (self.texts(item) for item in range(len(self.values)))
        return attribute_times(self.name, [own[0] if own else "" for own in texts])

    @cached_property
    def numbers(self) -> Floats:
        """Numbers that are written as text count too. NaN if there is none."""
        found = np.full(len(self.values), np.nan)
        for at, value in enumerate(self.values):
            with suppress(TypeError, ValueError):
                found[at] = float(value)
        return np.where(np.isinf(found), np.nan, found)

    @cached_property
    def _is_number(self) -> Bools:
        return np.array([isinstance(value, int | float) for value in self.values])

    @cached_property
    def _holders(self) -> dict[str, Any]:
        text = lru_cache(None, typed=True)(as_text)  # True is not 1
        holders = defaultdict(list)
        for at, value in enumerate(self.values):
            for one in value if isinstance(value, list) else [value]:
                if one is not None:
                    holders[text(one)].append(at)
        return {value: np.array(items) for value, items in holders.items()}


class Catalogue:
    """Makes each column when it is first asked for."""

    def __init__(self, items: list[Id], attributes: Attributes) -> None:
        self._items, self._attributes = items, attributes
        self._columns: dict[str, Column] = {}

    @classmethod
    def of(cls, graph: RatingGraph) -> "Catalogue":
        """It is kept with the items' ids, which outlive the graph when a rating changes."""
        known = graph.items.derived.get(cls)
        if known is None or known._attributes is not graph.item_attributes:
            known = graph.items.derived[cls] = cls(graph.items.labels, graph.item_attributes)
        return known

    @cached_property
    def names(self) -> set[str]:
        return {name for item in self._items for name in self._attributes.get(item, ())}

    def __getitem__(self, name: str) -> Column:
        if name not in self.names:
            raise no_attribute(name, self.names)
        if name not in self._columns:
            values = [self._attributes.get(item, {}).get(name) for item in self._items]
            self._columns[name] = Column(name, values)
        return self._columns[name]

    def numbers(self, *names: str) -> Floats:
        """Each item's number under the first of these names that has one; NaN if none does."""
        found = np.full(len(self._items), np.nan)
        for name in filter(self.names.__contains__, names):
            found = np.where(np.isnan(found), self[name].numbers, found)
        return found
