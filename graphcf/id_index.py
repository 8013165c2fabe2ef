"""One side's ids, and the way between an id and its index."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from operator import eq
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphcf.errors import UnknownIdError
from graphcf.ids import LONGEST_ID, id_order, id_text, new_id, plain_id, typed_id
from graphcf.packed import PackedIds, are_many
from graphcf.types import Id, Ints

CACHED_LOOK_UPS = 4096
FEW = 100  # so many packed texts are read one by one, which needs no Arrow
SEARCH_COST = 50  # a search among packed ids takes as long as putting so many in a table


_SPELLINGS: tuple[Callable[[Any], Id], ...] = (str, id_text, plain_id, lambda id: str(plain_id(id)))


@dataclass(frozen=True, eq=False)
class Ids(Sequence[Id]):
    """The users or the items of a graph: sorted when read, with later ones at the end.

    >>> users = Ids("user", [7, 8])
    >>> users.index("8"), 9 in users
    (1, False)
    """

    side: str
    labels: Sequence[Id]
    stored_order: Ints | None = None  # lets packed labels be searched where they lie

    @classmethod
    def of_sorted(cls, side: str, labels: Sequence[Id]) -> "Ids":
        if side == "user" and isinstance(labels, PackedIds):
            return cls(side, labels, np.arange(len(labels)))
        return cls(side, list(labels))

    def for_storage(self) -> "Ids":
        """Users are packed, since they grow with the history and a request needs only one."""
        return (
            Ids(self.side, PackedIds.of(self.labels), self.order) if self.side == "user" else self
        )

    @cached_property
    def _types(self) -> set[type]:
        if isinstance(self.labels, PackedIds) and len(self):  # text sorts first
            return {type(self.labels[self.order.item(end)]) for end in (0, -1)}
        return set(map(type, self.labels))

    @property
    def integers(self) -> bool:
        """Whether whole numbers are integers here. Text ids may have joined them."""
        return int in self._types or not len(self.labels)

    @cached_property
    def _indices(self) -> dict[Id, int]:
        return dict(zip(self.labels, range(len(self.labels)), strict=True))

    @cached_property
    def _look_up(self) -> Callable[[Id], int | None]:
        if not isinstance(self.labels, PackedIds):
            return self._indices.get
        return lru_cache(CACHED_LOOK_UPS)(partial(_bisected, self.labels, self.order))

    @cached_property
    def array(self) -> NDArray[Any]:
        """The ids as a column of one type."""
        if isinstance(self.labels, PackedIds) and self._types == {int}:
            return self.labels.numbers
        if self._types == {int}:
            return np.fromiter(self.labels, np.int64, len(self))
        return np.array(list(map(str, self.labels)), object)

    @cached_property
    def order(self) -> Ints:
        """The indices, by ascending id."""
        if self.stored_order is not None:
            return self.stored_order
        if isinstance(self.labels, PackedIds):
            return self.labels.order()
        keys: list[Any] = list(map(id_order, self.labels) if len(self._types) > 1 else self.labels)
        return np.array(sorted(range(len(self)), key=keys.__getitem__), np.intp)

    @cached_property
    def ranks(self) -> Ints:
        """Each index's place among the sorted ids, which is what breaks ties."""
        return np.argsort(self.order)

    @cached_property
    def derived(self) -> dict[type, Any]:
        """Room for what others work out once for all of these ids."""
        return {}

    def find(self, value: object) -> int | None:
        return self._found(value, self._look_up)

    def find_all(self, values: Sequence[object]) -> list[int | None]:
        """Like `find`, for many. A table that is made for them is not kept."""
        look_up, labels = self._look_up, self.labels
        if isinstance(labels, PackedIds) and len(values) > FEW and len(labels):
            if not len(labels.text) and set(map(type, values)) == {int}:
                with suppress(OverflowError):
                    return self._find_numbers(labels.numbers, np.array(values, np.int64))
            if len(values) * SEARCH_COST > len(self):
                wanted = {spell(value) for value in values for spell in _SPELLINGS}
                look_up = {id: at for at, id in enumerate(labels) if id in wanted}.get
        return [self._found(value, look_up) for value in values]

    def _find_numbers(self, numbers: Ints, wanted: Ints) -> list[int | None]:
        places = self.order.take(numbers.searchsorted(wanted, sorter=self.order), mode="clip")
        return np.where(numbers[places] == wanted, places, None).tolist()  # type: ignore[call-overload]

    def places_of(self, others: "Ids") -> Ints:
        """Return the index here of each of another graph's ids, or -1."""
        if are_many(len(self)) or are_many(len(others)):
            return PackedIds.of(self.labels).places_of(PackedIds.of(others.labels))
        return np.array([-1 if at is None else at for at in self.find_all(list(others))], np.intp)

    def _found(self, value: object, look_up: Callable[[Id], int | None]) -> int | None:
        if isinstance(value, int | str) and (found := look_up(value)) is not None:
            return found
        found = look_up(typed_id(value, self.integers))
        return look_up(str(plain_id(value))) if found is None else found

    def index(self, value: object, *_: int) -> int:
        found = self.find(value)
        if found is None:
            message = f"unknown {self.side} {typed_id(value, self.integers)!r}{self._hint(value)}"
            raise UnknownIdError(message, self.side)
        return found

    def _hint(self, value: object) -> str:
        """The nearest item. Users get none, since it would give another's id away."""
        from rapidfuzz import fuzz, process

        if self.side == "user" or self.integers:
            return ""
        nearest = process.extractOne(
            str(value)[:LONGEST_ID],
            self.array,
            scorer=fuzz.ratio,
            processor=str.casefold,
            score_cutoff=60,
        )
        return f"; did you mean {nearest[0]!r}?" if nearest else ""

    def label(self, value: object) -> Id:
        """A known id in this side's own spelling."""
        return self.labels[self.index(value)]

    def canonical(self, value: object) -> Id:
        """An id as it stands here, or as it would if it joined."""
        found = self.find(value)
        return new_id(value, self.side, self.integers) if found is None else self.labels[found]

    def indices(self, values: Iterable[object]) -> Ints:
        given = list(values)
        found = self.find_all(given)
        if None in found:
            self.index(given[found.index(None)])
        return np.array(found, np.intp)

    def at(self, indices: Ints) -> list[Id]:
        labels = self.labels
        if isinstance(labels, PackedIds) and (len(indices) > FEW or not len(labels.text)):
            return list(labels.take(indices))
        return [labels[index] for index in indices.tolist()]

    def array_at(self, indices: Ints) -> NDArray[Any]:
        """Return `array[indices]`, with no object for the others of very many ids."""
        if self._types == {int} or not are_many(len(self)):
            return self.array[indices]
        distinct, places = np.unique(indices, return_inverse=True)
        return np.array(list(map(str, self.at(distinct))), object)[places]

    def take(self, indices: Ints) -> "Ids":
        """Return these ids alone, in this order."""
        if np.array_equal(indices, np.arange(len(self))):
            return self
        if isinstance(self.labels, PackedIds) and are_many(len(indices)):
            return Ids(self.side, self.labels.take(indices))
        return Ids(self.side, self.at(indices))

    def followed_by(self, later: Sequence[Id]) -> "Ids":
        if self.side == "user" and are_many(len(self) + len(later)):
            return Ids(self.side, PackedIds.joined(map(PackedIds.of, (self.labels, later))))
        return Ids(self.side, [*self.labels, *later])

    def between(self, start: int, stop: int) -> "Ids":
        labels = self.labels
        part = labels.between(start, stop) if isinstance(labels, PackedIds) else labels[start:stop]
        return Ids(self.side, part)

    def including(self, values: Iterable[object]) -> "Ids":
        """These ids, followed by those of `values` that are new."""
        if isinstance(values, Ids):
            values = values.at(np.flatnonzero(self.places_of(values) < 0))
        given = list(set(values))
        found = zip(given, self.find_all(given), strict=True)
        new = {new_id(value, self.side, self.integers) for value, at in found if at is None}
        if not new:
            return self
        added = sorted(new, key=id_order)
        if isinstance((grown := self.followed_by(added)).labels, PackedIds):
            return grown
        # Extending the look-up tables is ten times as fast as building them again.
        places = {label: index for index, label in enumerate(added, len(self))}
        vars(grown).update(_indices=self._indices | places, _types={*self._types, *map(type, new)})
        return grown

    def __eq__(self, other: object) -> bool:
        is_alike = isinstance(other, Ids) and (self.side, len(self)) == (other.side, len(other))
        return is_alike and all(map(eq, self, other))  # type: ignore[call-overload]

    def __reduce__(self) -> tuple[Any, ...]:
        return Ids, (self.side, self.labels, self.stored_order)

    def __contains__(self, value: object) -> bool:
        return self.find(value) is not None

    def __getitem__(self, index: Any) -> Any:
        return self.labels[index]

    def __iter__(self) -> Iterator[Id]:
        return iter(self.labels)

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        first = ", ".join(map(repr, self.labels[:5]))
        return f"<{len(self):,} {self.side}s: {first}{', …' if len(self) > 5 else ''}>"


def _bisected(labels: Sequence[Id], order: Ints, label: Id) -> int | None:
    if isinstance(labels, PackedIds) and not len(labels.text) and isinstance(label, int):
        place = bisect_left(order.data, label, key=labels.numbers.item)  # ten times as fast
    else:
        place = bisect_left(order.data, id_order(label), key=lambda at: id_order(labels[at]))
    return order.item(place) if place < len(order) and labels[order.item(place)] == label else None
