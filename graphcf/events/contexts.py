"""The situations in which ratings were given. One pair may have a rating in each of several."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np

from graphcf.errors import InputError, suggest
from graphcf.ids import plain_id
from graphcf.spill import blocks, computed
from graphcf.types import Bools, Id, Ints

Context: TypeAlias = Mapping[str, str]
Situation: TypeAlias = tuple[str | None, ...]  # a value for each name; None where it is unknown


class CodedColumn(Protocol):
    """A column as its distinct values, and each row's position among them, or -1."""

    @property
    def labels(self) -> Sequence[Id]: ...
    @property
    def codes(self) -> Ints: ...


def checked_context(given: Mapping[str, Any] | None, names: Collection[str]) -> dict[str, str]:
    """A caller's context as text. A value of None names nothing."""
    if not isinstance(given or {}, Mapping):
        raise InputError(f"a context is such as {{'day': 'weekend'}}, not {given!r}")
    for name in (given or {}).keys() - names:
        hint = suggest(name, names) or "; name its column with context= (--context-column)"
        raise InputError(f"the ratings have no context {name!r}{hint}")
    return {name: str(plain_id(v)) for name, v in (given or {}).items() if v is not None}


@dataclass(frozen=True)
class Contexts:
    """The situations that have occurred. Each event holds its place in `situations`."""

    names: tuple[str, ...]
    situations: list[Situation]

    @classmethod
    def of(cls, columns: Mapping[str, CodedColumn]) -> tuple["Contexts", Ints]:
        """The combinations of values in these columns, and each row's place among them."""
        rows = [column.codes for column in columns.values()]
        seen = [np.unique([row[block] for row in rows], axis=1) for block in blocks(len(rows[0]))]
        found = np.unique(np.hstack(seen), axis=1)

        def places(*some: Ints) -> Ints:
            both = np.unique(np.hstack([found, some]), axis=1, return_inverse=True)
            return both[1].ravel()[found.shape[1] :].astype(np.int32)

        texts = [[*map(str, column.labels), None] for column in columns.values()]  # -1 is None
        situations = [tuple(map(list.__getitem__, texts, one)) for one in found.T.tolist()]
        return cls(tuple(columns), situations), computed(places, *rows)

    def choices(self) -> dict[str, list[str]]:
        """The values that each name has had."""
        columns = zip(self.names, zip(*self.situations, strict=True), strict=True)
        return {name: sorted(set(filter(None, values))) for name, values in columns}

    def context(self, code: int) -> dict[str, str]:
        named = zip(self.names, self.situations[code], strict=True)
        return {name: value for name, value in named if value is not None}

    def as_json(self) -> list[str | None]:
        """Return each situation as a live event's row holds it."""
        contexts = map(self.context, range(len(self.situations)))
        return [json.dumps(context, sort_keys=True) if context else None for context in contexts]

    def including(self, contexts: Iterable[Context]) -> tuple["Contexts", list[int]]:
        """With these contexts among the situations, and the place of each."""
        places = {situation: code for code, situation in enumerate(self.situations)}
        codes = [places.setdefault(tuple(map(c.get, self.names)), len(places)) for c in contexts]
        is_same = len(places) == len(self.situations)
        return self if is_same else Contexts(self.names, list(places)), codes

    def fitting(self, context: Context) -> tuple[Bools, Bools]:
        """The situations that may be this context, and those that are known to be."""
        given = [self.context(code) for code in range(len(self.situations))]
        possible = [all(one.get(n, v) == v for n, v in context.items()) for one in given]
        return np.array(possible), np.array([context.items() <= one.items() for one in given])
