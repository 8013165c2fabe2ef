"""The result of an evaluation: a row of figures for each method."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Any

from graphcf.errors import InputError, suggest
from graphcf.evaluation.accuracy import Interval, interval
from graphcf.evaluation.figures import FIGURES, LEADING, SECTIONS
from graphcf.io.atomic import replacing
from graphcf.types import Floats

if TYPE_CHECKING:
    import pandas as pd

Table = list[list[str]]  # the headings, then a line for each method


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


class Report(list[Row]):
    """The rows, by place or by label. `notes` say what was held out, and who was scored."""

    def __init__(self, rows: Iterable[Row] = (), notes: Iterable[str] = ()) -> None:
        super().__init__(rows)
        self.notes = list(notes)

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return super().__getitem__(key)
        rows = {row.label: row for row in self}
        if key not in rows:
            raise KeyError(f"the report has no row {key!r}{suggest(key, rows)}")
        return rows[key]

    def records(self) -> list[dict[str, Any]]:
        """Flat rows, with intervals as `ndcg_low` and gaps as `ndcg_gap`, `ndcg_gap_low`, …"""
        flat = [dict(_flattened(row)) for row in self]
        names = dict.fromkeys(name for record in flat for name in record)
        return [{name: record.get(name) for name in names} for record in flat]

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.records())

    def to_json(self) -> str:
        def plain(row: Row) -> dict[str, Any]:
            spans = {part: row[part] for part in ("intervals", "gaps") if part in row}
            named = {part: {n: v._asdict() for n, v in spans[part].items()} for part in spans}
            return {**row, **named}

        return json.dumps(list(map(plain, self)), indent=2, default=str)

    def to_html(self, path: str | PathLike[str] | None = None, title: str = "Evaluation") -> str:
        """One page with plots that needs no other file. It is also written to `path`, if given."""
        from graphcf.evaluation.page import page

        text = page(self, title)
        if path is not None:
            with replacing(path) as draft:
                draft.write_text(text, encoding="utf-8", errors="replace")
        return text

    def tables(self) -> dict[str, Table]:
        tables = {}
        for section, figures in SECTIONS.items():
            rows = [row for row in self if any(row[name] is not None for name in figures)]
            columns = [["method", *(row.label for row in rows)]]
            for name, figure in figures.items():
                if any(row[name] is not None for row in rows):
                    cells = ("" if r[name] is None else f"{r[name]:{figure.format}}" for r in rows)
                    columns.append([figure.heading, *cells])
            if rows:
                columns += _interval_columns(rows, LEADING.get(section, ""))
                tables[section] = [list(line) for line in zip(*columns, strict=True)]
        return tables

    def __str__(self) -> str:
        tables = [f"{section}\n{_aligned(table)}" for section, table in self.tables().items()]
        return "\n\n".join(["\n".join(self.notes), *tables])

    __repr__ = __str__


def _flattened(row: Row) -> Iterator[tuple[str, Any]]:
    yield from ((name, value) for name, value in row.items() if not isinstance(value, dict))
    for name, span in row.get("intervals", {}).items():
        yield from {f"{name}_low": span.low, f"{name}_high": span.high}.items()
    for name, gap in row.get("gaps", {}).items():
        yield from zip((f"{name}_gap{end}" for end in ("", "_low", "_high")), gap, strict=True)


def _interval_columns(rows: list[Row], name: str) -> list[list[str]]:
    if name not in rows[0].resampled:
        return []

    def margin(span: Interval) -> str:
        return f"±{(span.high - span.low) / 2:.4f}"

    heading = FIGURES[name].heading
    margins = [f"{heading} 95%", *(margin(row.intervals[name]) for row in rows)]
    gaps = [f"{row.gaps[name].value:+.4f} {margin(row.gaps[name])}" for row in rows[1:]]
    return [margins, ["against the first", "", *gaps]] if gaps else [margins]


def _aligned(table: Table) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    lines = ([label.ljust(first), *map(str.rjust, cells, widths)] for label, *cells in table)
    return "\n".join("  ".join(line).rstrip() for line in lines)
