"""Lists of ids and tables of attributes as plain arrays, which processes can map and share."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphcf.types import AttributeMap, AttributeValue, Id, Ints

DECODED_ROWS = 20_000  # how many nodes' attributes a process keeps ready


def constant(value: NDArray[Any], size: int) -> NDArray[Any]:
    """Return a column that repeats one value and takes no memory."""
    column: NDArray[Any] = np.ndarray((size,), value.dtype, value.copy(), strides=(0,))
    column.flags.writeable = False
    return column


def is_constant(column: NDArray[Any]) -> bool:
    return column.strides == (0,) and len(column) > 1


@dataclass(frozen=True, eq=False)
class PackedIds(Sequence[Id]):
    """Id i is the UTF-8 text between two offsets or, where that is empty, `numbers[i]`.

    >>> list(PackedIds.of([7, "Amélie", "x"]))
    [7, 'Amélie', 'x']
    """

    numbers: Ints
    offsets: Ints
    text: Ints

    @classmethod
    def of(cls, ids: Sequence[Id]) -> PackedIds:
        if isinstance(ids, PackedIds):
            return ids
        zero, types = np.zeros(1, np.int64), set(map(type, ids))
        if str not in types:
            return cls(np.array(ids, np.int64), constant(zero, len(ids) + 1), np.empty(0, np.uint8))
        texts = [label.encode() if isinstance(label, str) else b"" for label in ids]
        numbers = constant(zero, len(ids))
        if types != {str}:
            numbers = np.array([0 if isinstance(label, str) else label for label in ids], np.int64)
        offsets = np.append(zero, np.fromiter(map(len, texts), np.int64, len(texts)).cumsum())
        return cls(numbers, offsets, np.frombuffer(b"".join(texts), np.uint8))

    def between(self, start: int, stop: int) -> PackedIds:
        offsets = self.offsets[start : stop + 1]
        text = self.text[offsets[0] : offsets[-1]]
        offsets = offsets - offsets[0] if len(self.text) else offsets
        return PackedIds(self.numbers[start:stop], offsets, text)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[at] for at in range(*index.indices(len(self)))]
        index = range(len(self))[index]
        start, stop = self.offsets.item(index), self.offsets.item(index + 1)
        return (
            str(self.text.data[start:stop], "utf-8") if stop > start else self.numbers.item(index)
        )

    def __iter__(self) -> Iterator[Id]:
        if not len(self.text):
            return iter(self.numbers.tolist())
        text, spans = self.text.tobytes(), pairwise(self.offsets.tolist())
        found = zip(spans, self.numbers.tolist(), strict=True)
        return (text[start:stop].decode() or number for (start, stop), number in found)

    def __len__(self) -> int:
        return len(self.numbers)


@dataclass(frozen=True, eq=False)
class PackedAttributes(Mapping[Id, Mapping[str, AttributeValue]]):
    """Each node's attributes are one JSON text, which is decoded when it is asked for."""

    nodes: PackedIds
    rows: PackedIds

    @classmethod
    def of(cls, attributes: AttributeMap) -> PackedAttributes:
        if isinstance(attributes, PackedAttributes):
            return attributes
        encode = json.JSONEncoder(default=lambda value: value.tolist()).encode
        rows = [encode(dict(row)) for row in attributes.values()]
        return cls(PackedIds.of(list(attributes)), PackedIds.of(rows))

    @cached_property
    def _places(self) -> dict[Id, int]:
        return {node: place for place, node in enumerate(self.nodes)}

    @cached_property
    def _decoded(self) -> Callable[[int], dict[str, AttributeValue]]:
        rows = self.rows
        return lru_cache(DECODED_ROWS)(lambda place: json.loads(rows[place]))

    def __getitem__(self, node: Id) -> dict[str, AttributeValue]:
        return self._decoded(self._places[node])

    def __contains__(self, node: object) -> bool:
        return node in self._places

    def __iter__(self) -> Iterator[Id]:
        return iter(self.nodes)

    def __len__(self) -> int:
        return len(self.nodes)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.nodes, self.rows)
