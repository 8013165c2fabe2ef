"""An immutable mapping that is cheap to update."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class LayeredMap(Mapping[Key, Value]):
    """An update copies only the `recent` entries, which stay near the square root of all.

    >>> first = LayeredMap().updated({"a": 1})
    >>> dict(first.updated({"a": 2, "b": 3})), dict(first)
    ({'a': 2, 'b': 3}, {'a': 1})
    """

    older: dict[Key, Value] = field(default_factory=dict)
    recent: dict[Key, Value] = field(default_factory=dict)

    def updated(self, entries: dict[Key, Value]) -> LayeredMap[Key, Value]:
        recent = self.recent | entries
        if len(recent) ** 2 > len(self.older):
            return LayeredMap(self.older | recent)
        return LayeredMap(self.older, recent)

    def __getitem__(self, key: Key) -> Value:
        return self.recent[key] if key in self.recent else self.older[key]

    def __contains__(self, key: object) -> bool:
        return key in self.recent or key in self.older

    def __iter__(self) -> Iterator[Key]:
        return iter(self.older | self.recent)

    def __len__(self) -> int:
        return len(self.older) + sum(key not in self.older for key in self.recent)

    def __bool__(self) -> bool:
        return bool(self.older or self.recent)
