"""Lists of ids and tables of attributes as plain arrays, which processes can map and share."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from graphcf.memory import is_many
from graphcf.spill import Appender, blocks, counted_rows, taken, zeros
from graphcf.types import AttributeMap, AttributeValue, Id, Ints

DECODED_ROWS = 20_000  # how many nodes' attributes a process keeps ready
UNPACKED = 1 << 16  # ids that are Python objects at one time
PROBES = 4  # blocks that are looked up in one hash table


def constant(value: NDArray[Any], size: int) -> NDArray[Any]:
    """Return a column that repeats one value and takes no memory."""
    column: NDArray[Any] = np.ndarray((size,), value.dtype, value.copy(), strides=(0,))
    column.flags.writeable = False
    return column


def is_constant(column: NDArray[Any]) -> bool:
    return column.strides == (0,) and len(column) > 1


def are_many(ids: int) -> bool:
    """Tell whether so many ids are too many to be Python objects."""
    return is_many(ids * 4)


class ColumnAppender(Appender):
    """It stores nothing while all values are the same, and then gives a constant column."""

    def __init__(self, dtype: DTypeLike) -> None:
        super().__init__(dtype)
        self._first, self._repeats = np.zeros(1, dtype), 0

    def append(self, values: ArrayLike) -> None:
        column = np.asarray(values)
        if len(column) and not len(self):
            self._first = self._first if self._repeats else column[:1].astype(self.dtype)
            bits = f"u{self.dtype.itemsize}"  # so that NaN equals itself
            compared = column[:1] if is_constant(column) else column
            first = self._first.view(bits)
            if not counted_rows(lambda part: part.astype(self.dtype).view(bits) != first, compared):
                self._repeats += len(column)
                return
            super().append(constant(self._first, self._repeats))
        super().append(column)

    def finish(self) -> NDArray[Any]:
        if self._repeats == 1 and not len(self):
            return self._first
        return super().finish() if len(self) else constant(self._first, self._repeats)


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

    @classmethod
    def of_arrow(cls, ids: Any) -> PackedIds:
        """Pack an Arrow array of 64-bit integers, or one of text."""
        import pyarrow as pa

        zero = np.zeros(1, np.int64)
        if ids.type == pa.int64() or not len(ids):
            numbers = np.asarray(ids, np.int64)
            return cls(numbers, constant(zero, len(ids) + 1), np.empty(0, np.uint8))
        _, ends, text = (ids := ids.cast(pa.large_string())).buffers()
        offsets = np.frombuffer(ends, np.int64, len(ids) + 1, 8 * ids.offset)
        letters = np.frombuffer(text, np.uint8)[offsets[0] : offsets[-1]]
        return cls(constant(zero, len(ids)), offsets - offsets[0], letters)

    @classmethod
    def joined(cls, parts: Iterable[PackedIds]) -> PackedIds:
        numbers, offsets = ColumnAppender(np.int64), ColumnAppender(np.int64)
        text = Appender(np.uint8)
        offsets.append([0])
        for part in parts:
            numbers.append(part.numbers)
            for block in blocks(len(part)):
                offsets.append(part.offsets[1:][block] + len(text))
            text.append(part.text)
        return cls(numbers.finish(), offsets.finish(), text.finish())

    def take(self, places: Ints) -> PackedIds:
        if not len(self.text):
            zeros = constant(np.zeros(1, np.int64), len(places) + 1)
            return PackedIds(taken(self.numbers, places), zeros, self.text)
        return PackedIds.joined(
            replace(
                PackedIds.of_arrow(self._texts().take(places[block])),
                numbers=self.numbers[places[block]],
            )
            for block in blocks(len(places))
        )

    def order(self) -> Ints:
        """Return the places by ascending id, text first."""
        if not len(self.text):
            return np.argsort(self.numbers, kind="stable")
        import pyarrow.compute as pc

        by_text = np.asarray(pc.sort_indices(self._texts())).view(np.int64)
        numeric, texts = np.split(by_text, [np.count_nonzero(np.diff(self.offsets) == 0)])
        return np.append(texts, numeric[np.argsort(self.numbers[numeric], kind="stable")])

    def places_of(self, others: PackedIds) -> Ints:
        """Return where each of some distinct ids stands here, or -1. 7 and "7" are the same."""
        import pyarrow as pa
        import pyarrow.compute as pc

        as_text = bool(len(self.text) or len(others.text))
        places = zeros(len(others), np.int32)
        places[:] = -1
        for some in blocks(len(others)):  # Arrow makes a hash table of these
            wanted = others.between(some.start, some.stop).to_arrow(as_text)
            for group in blocks(-(-len(self) // PROBES)):
                start, stop = group.start * PROBES, min(group.stop * PROBES, len(self))
                own = self.between(start, stop).to_arrow(as_text)
                found = pc.index_in(own, wanted)
                at = np.asarray(pc.indices_nonzero(found.is_valid()).cast(pa.int64()))
                places[some][np.asarray(found.drop_null())] = at + start
        return places

    def has(self, pattern: str) -> bool:
        """Tell whether a regular expression matches any id that is text."""
        import pyarrow.compute as pc

        return bool(
            len(self.text) and pc.any(pc.match_substring_regex(self._texts(), pattern)).as_py()
        )

    def to_arrow(self, as_text: bool = False) -> Any:
        """Return the ids as integers if they all are, and else as text."""
        import pyarrow as pa
        import pyarrow.compute as pc

        if not len(self.text):
            numbers = pa.array(self.numbers)
            return numbers.cast(pa.large_string()) if as_text else numbers
        if (is_number := np.diff(self.offsets) == 0).any():
            return pc.if_else(is_number, pa.array(self.numbers).cast("large_string"), self._texts())
        return self._texts()

    def _texts(self) -> Any:
        import pyarrow as pa

        return pa.LargeStringArray.from_buffers(
            len(self), pa.py_buffer(self.offsets), pa.py_buffer(self.text)
        )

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
        starts = range(0, len(self), UNPACKED)
        return chain.from_iterable(self.between(at, at + UNPACKED)._unpacked() for at in starts)

    def _unpacked(self) -> Iterable[Id]:
        if not len(self.text):
            return self.numbers.tolist()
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
