"""The items' attributes as arrays, so that a request need not visit every item."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import filterfalse
from typing import Any, TypeVar

import numpy as np

from graphcf.arguments import as_tuple
from graphcf.filters.where import (
    Requirement,
    as_text,
    is_truth,
    no_attribute,
    not_dates,
    not_numbers,
    warn_of_absence,
)
from graphcf.graph.rating_graph import RatingGraph
from graphcf.graph.rules import Rule
from graphcf.types import AttributeMap, Bools, Floats, Id, Ints

Made = TypeVar("Made")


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
            if np.isnan(self._times).all():
                raise not_dates(self.name, next(iter(self._holders), ""))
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
        return np.array([isinstance(value, int | float) for value in self.values], bool)

    @cached_property
    def _holders(self) -> dict[str, Any]:
        text = lru_cache(None, typed=True)(as_text)  # True is not 1
        holders = defaultdict(list)
        for at, value in enumerate(self.values):
            for one in value if isinstance(value, list) else [value]:
                if one is not None:
                    holders[text(one)].append(at)
        return {value: np.array(items) for value, items in holders.items()}


@dataclass(frozen=True)
class PatchedColumn(Column):
    """A catalogue's column under the values that were set since. Later patches lie on top."""

    base: Column
    patches: list[tuple[Ints, Column]]  # each has the indices of its items, and their values

    def meeting(self, requirement: Requirement) -> Bools:
        if requirement.any_of is None:
            return super().meeting(requirement)
        return self._patched(lambda column: column.meeting(requirement))

    def texts(self, item: int) -> list[str]:
        for items, column in reversed(self.patches):
            if (at := items.searchsorted(item)) < len(items) and items[at] == item:
                return column.texts(int(at))
        return self.base.texts(item)

    @cached_property
    def numbers(self) -> Floats:
        return self._patched(lambda column: column.numbers)

    @cached_property
    def _is_number(self) -> Bools:
        return self._patched(lambda column: column._is_number)

    @cached_property
    def _times(self) -> Floats:
        return self._patched(lambda column: column._times)

    @cached_property
    def _holders(self) -> dict[str, Any]:
        """Only a message's examples come from here."""
        return {
            text: None for _, column in self.patches for text in column._holders
        } | self.base._holders

    def _patched(self, array_of: Callable[[Column], Any]) -> Any:
        array = array_of(self.base).copy()
        for items, column in self.patches:
            array[items] = array_of(column)
        return array


class Catalogue:
    """Makes each column when it is first asked for. A value that is set remakes only a patch."""

    def __init__(self, graph: RatingGraph, earlier: "Catalogue | None") -> None:
        self._items, self._attributes = graph.items, graph.item_attributes
        self._catalogue, self._overrides = graph.catalogue, graph.rules.attributes
        self._columns: dict[str, Column] = {}
        # What was made of the catalogue and of each layer of overrides, with its source.
        self._made: dict[Hashable, tuple[object, Any]] = earlier._made if earlier else {}

    @classmethod
    def of(cls, graph: RatingGraph) -> "Catalogue":
        """It is kept with the items' ids, which outlive the graph when a rating changes."""
        known: Catalogue | None = graph.items.derived.get(cls)
        if known and known._catalogue is not graph.catalogue:
            known = None
        if known is None or (known._overrides or None) is not (graph.rules.attributes or None):
            known = graph.items.derived[cls] = cls(graph, known)
        return known

    @cached_property
    def names(self) -> set[str]:
        def read() -> set[str]:
            return {name for item in self._items for name in self._catalogue.get(item, ())}

        overrides = self._overrides.items()
        given = {name for name, rules in overrides if _has_a_value(rules.recent, rules.older)}
        return self._once("names", self._catalogue, read) | given

    def __getitem__(self, name: str) -> Column:
        if name not in self.names:
            raise no_attribute(name, self.names)
        if name not in self._columns:
            self._columns[name] = self._column(name)
        return self._columns[name]

    def _column(self, name: str) -> Column:
        def column(attributes: AttributeMap, items: Iterable[Id]) -> Column:
            return Column(name, [attributes.get(item, {}).get(name) for item in items])

        def patch(items: Iterable[Id]) -> tuple[Ints, Column]:
            indices = np.sort(self._items.indices(filter(self._items.__contains__, items)))
            return indices, column(self._attributes, self._items.at(indices))

        base = self._once((name,), self._catalogue, lambda: column(self._catalogue, self._items))
        if (rules := self._overrides.get(name)) is None:
            return base
        layers = enumerate((rules.older, rules.recent))
        patches = [self._once((name, at), layer, partial(patch, layer)) for at, layer in layers]
        return PatchedColumn(name, base.values, base, patches)

    def _once(self, key: Hashable, source: object, make: Callable[[], Made]) -> Made:
        known = self._made.get(key)
        if known is None or known[0] is not source:
            known = self._made[key] = source, make()
        return known[1]

    def numbers(self, *names: str) -> Floats:
        """Each item's number under the first of these names that has one; NaN if none does."""
        found = np.full(len(self._items), np.nan)
        for name in filter(self.names.__contains__, names):
            found = np.where(np.isnan(found), self[name].numbers, found)
        return found


def _has_a_value(*layers: Mapping[Id, Rule]) -> bool:
    return any(rule.value is not None for layer in layers for rule in layer.values())
