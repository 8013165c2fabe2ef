"""One side's ids, and the way between an id and its index."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphcf.errors import InputError, UnknownIdError, suggest
from graphcf.io.ids import id_text, plain_id
from graphcf.types import Id, Ints

MOST_IDS_TO_SUGGEST_FROM = 20_000  # beyond it, finding the nearest would hold up the error


def typed_id(value: object, integers: bool) -> Id:
    """`value` in a side's type where it has one, so that 7 and "7" are the same id."""
    return plain_id(value) if integers else id_text(value)


def new_id(value: object, side: str, integers: bool) -> Id:
    """`value` as an id that may join a side, whose ids are all integers or all strings."""
    if value is None or value != value or not str(value).strip():
        raise InputError(f"{value!r} cannot be the id of a {side}")
    label = typed_id(value, integers)
    if integers and not isinstance(label, int):
        raise InputError(f"the {side} ids here are whole numbers, and {value!r} is not one")
    return label


@dataclass(frozen=True)
class Ids(Sequence[Id]):
    """The users or the items of a graph: sorted when read, with later ones at the end.

    >>> users = Ids("user", [7, 8])
    >>> users.index("8"), 9 in users
    (1, False)
    """

    side: str
    labels: list[Id]

    @property
    def integers(self) -> bool:
        return bool(self.labels) and isinstance(self.labels[0], int)

    @cached_property
    def _indices(self) -> dict[Id, int]:
        return dict(zip(self.labels, range(len(self.labels)), strict=True))

    @cached_property
    def array(self) -> NDArray[Any]:
        return np.array(self.labels, np.int64 if self.integers else object)

    @cached_property
    def order(self) -> Ints:
        """The indices, by ascending id."""
        return np.array(sorted(range(len(self)), key=self.labels.__getitem__), np.intp)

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
        return self._indices.get(typed_id(value, self.integers))

    def index(self, value: object, *_: int) -> int:
        found = self.find(value)
        if found is None:
            spelled = not self.integers and len(self) <= MOST_IDS_TO_SUGGEST_FROM
            hint = suggest(value, self.labels, listed=False) if spelled else ""
            raise UnknownIdError(f"unknown {self.side} {typed_id(value, self.integers)!r}{hint}")
        return found

    def label(self, value: object) -> Id:
        """A known id in this side's own spelling."""
        return self.labels[self.index(value)]

    def indices(self, values: Iterable[object]) -> Ints:
        known = self._indices
        return np.array([known[v] if v in known else self.index(v) for v in values], np.intp)

    def at(self, indices: Ints) -> list[Id]:
        return [self.labels[index] for index in indices.tolist()]

    def including(self, values: Iterable[object]) -> "Ids":
        """These ids, followed by those of `values` that are new."""
        new = {new_id(v, self.side, self.integers) for v in set(values) if v not in self}
        return Ids(self.side, self.labels + sorted(new)) if new else self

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
