"""One side's ids, and the way between an id and its index."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphcf.errors import UnknownIdError
from graphcf.ids import LONGEST_ID, id_order, new_id, plain_id, typed_id
from graphcf.types import Id, Ints


@dataclass(frozen=True)
class Ids(Sequence[Id]):
    """The users or the items of a graph: sorted when read, with later ones at the end.

    >>> users = Ids("user", [7, 8])
    >>> users.index("8"), 9 in users
    (1, False)
    """

    side: str
    labels: list[Id]

    @cached_property
    def _types(self) -> set[type]:
        return set(map(type, self.labels))

    @property
    def integers(self) -> bool:
        """Whether whole numbers are integers here. Text ids may have joined them."""
        return int in self._types or not self.labels

    @cached_property
    def _indices(self) -> dict[Id, int]:
        return dict(zip(self.labels, range(len(self.labels)), strict=True))

    @cached_property
    def array(self) -> NDArray[Any]:
        """The ids as a column of one type."""
        if self._types == {int}:
            return np.array(self.labels, np.int64)
        return np.array(list(map(str, self.labels)), object)

    @cached_property
    def order(self) -> Ints:
        """The indices, by ascending id."""
        keys: list[Any] = list(map(id_order, self.labels)) if len(self._types) > 1 else self.labels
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
        if isinstance(value, int | str) and value in self._indices:
            return self._indices[value]
        found = self._indices.get(typed_id(value, self.integers))
        return self._indices.get(str(plain_id(value))) if found is None else found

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

    def spelled(self, value: object) -> Id:
        """An id as it stands here, or as it would if it joined."""
        found = self.find(value)
        return new_id(value, self.side, self.integers) if found is None else self.labels[found]

    def indices(self, values: Iterable[object]) -> Ints:
        known = self._indices
        return np.array([known[v] if v in known else self.index(v) for v in values], np.intp)

    def at(self, indices: Ints) -> list[Id]:
        return [self.labels[index] for index in indices.tolist()]

    def including(self, values: Iterable[object]) -> "Ids":
        """These ids, followed by those of `values` that are new."""
        new = {new_id(v, self.side, self.integers) for v in set(values) if v not in self}
        if not new:
            return self
        added = sorted(new, key=id_order)
        grown = Ids(self.side, self.labels + added)
        # Extending the look-up tables is ten times as fast as building them again.
        places = {label: index for index, label in enumerate(added, len(self))}
        vars(grown).update(_indices=self._indices | places, _types={*self._types, *map(type, new)})
        return grown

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
