"""The situations in which ratings were given. One pair may have a rating in each of several."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from graphcf.errors import InputError, suggest
from graphcf.io.ids import plain_id
from graphcf.sparse import divided
from graphcf.types import Bools, Floats, Ints

Context: TypeAlias = Mapping[str, str]
Situation: TypeAlias = tuple[str | None, ...]  # a value for each name; None where it is unknown


def checked_context(given: Mapping[str, Any] | None, names: Collection[str]) -> dict[str, str]:
    """A caller's context as text. A value of None names nothing."""
    if not isinstance(given or {}, Mapping):
        raise InputError(f"a context is such as {{'day': 'weekend'}}, not {given!r}")
    for name in (given or {}).keys() - names:
        hint = suggest(name, names) or "; name its column with context= (--context-column)"
        raise InputError(f"the ratings have no context {name!r}{hint}")
    return {name: str(plain_id(v)) for name, v in (given or {}).items() if v is not None}


class Pooled(NamedTuple):
    """One entry for each pair."""

    rated: Bools
    values: Floats
    times: Floats


@dataclass(frozen=True, eq=False)
class Contexts:
    """The arrays have an entry for each rating of a pair in a situation."""

    names: tuple[str, ...]
    situations: list[Situation]
    pairs: Ints  # where the graph stores the pair
    codes: Ints  # places in `situations`
    values: Floats
    times: Floats  # NaN where unknown

    def choices(self) -> dict[str, list[str]]:
        """The values that each name has had."""
        columns = zip(self.names, zip(*self.situations, strict=True), strict=True)
        return {name: sorted(set(filter(None, values))) for name, values in columns}

    def pooled(self, context: Context, size: int, adds: bool) -> Pooled:
        """Each pair's value, without the ratings that were given in another context.

        Counts add up. Ratings are averaged: those known to fit the context if there are any.
        """
        given = [dict(zip(self.names, situation, strict=True)) for situation in self.situations]
        fits = [all(one[name] in (value, None) for name, value in context.items()) for one in given]
        exact = [all(one[name] == value for name, value in context.items()) for one in given]
        used, is_exact = np.array(fits)[self.codes], np.array(exact)[self.codes]
        times = np.full(size, np.nan)
        np.fmax.at(times, self.pairs[used], self.times[used])
        if not adds:
            used &= is_exact | (np.bincount(self.pairs, is_exact, size) == 0)[self.pairs]
        counts = np.bincount(self.pairs[used], minlength=size)
        sums = np.bincount(self.pairs[used], self.values[used], size)
        return Pooled(counts > 0, divided(sums, 1 if adds else counts), times)

    def moved(self, places: Ints) -> "Contexts":
        """After the pair that was stored at p has gone to `places[p]`, or nowhere if that is -1."""
        return replace(self, pairs=places[self.pairs])._only(places[self.pairs] >= 0)

    def with_rating(self, pair: int, context: Context, value: float, time: float) -> "Contexts":
        situation = tuple(context.get(name) for name in self.names)
        situations = self.situations + [situation] * (situation not in self.situations)
        code = situations.index(situation)
        old = self._only((self.pairs != pair) | (self.codes != code))
        columns = zip(old.columns, (pair, code, value, time), strict=True)
        return Contexts(self.names, situations, *(np.append(*column) for column in columns))

    @property
    def columns(self) -> tuple[Ints, Ints, Floats, Floats]:
        return self.pairs, self.codes, self.values, self.times

    def _only(self, kept: Bools) -> "Contexts":
        pairs, codes, values, times = self.columns
        return replace(
            self, pairs=pairs[kept], codes=codes[kept], values=values[kept], times=times[kept]
        )
