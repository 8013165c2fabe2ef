"""One method's figures."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from graphcf.errors import InputError, suggest
from graphcf.evaluation.accuracy import Interval, interval
from graphcf.evaluation.figures import FIGURES
from graphcf.types import Floats


@dataclass(eq=False, repr=False)
class Row(Mapping[str, Any]):
    """One method's figures, as `row.ndcg` or `row["ndcg"]`. One that was not measured is None."""

    entries: dict[str, Any]
    resampled: dict[str, Floats] = field(default_factory=dict)
    curves: dict[str, Floats] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Any:
        return self.entries.get(name) if name in FIGURES else self.entries[name]

    def __getattr__(self, name: str) -> Any:
        if name in FIGURES or name in self.__dict__.get("entries", ()):
            return self[name]
        raise AttributeError(f"a row has no {name!r}{suggest(name, FIGURES, listed=False)}")

    def __contains__(self, name: object) -> bool:
        return name in self.entries

    def __iter__(self) -> Iterator[str]:
        return iter(self.entries)

    def __len__(self) -> int:
        return len(self.entries)

    def __repr__(self) -> str:
        shown = [f"{n} {self[n]:.4f}" for n in ("recall", "ndcg", "rmse") if self[n] is not None]
        return f"<{self.label}: {', '.join(shown)}>"

    def minus(self, other: Row, figure: str) -> Interval:
        """The difference in an accuracy figure, with its interval from the same draws of users."""
        for row in (self, other):
            if figure not in row.resampled:
                raise InputError(f"{row.label} has no interval for {figure!r}")
        resampled = self.resampled[figure] - other.resampled[figure]
        return interval(self[figure] - other[figure], resampled)
