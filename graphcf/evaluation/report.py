"""The result of an evaluation: a row of figures for each method."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from os import PathLike
from typing import TYPE_CHECKING, Any

from graphcf.errors import suggest
from graphcf.evaluation.figures import DIRECTIONS
from graphcf.evaluation.row import Row
from graphcf.evaluation.tables import Table, aligned, tables_of
from graphcf.evaluation.verdict import verdict
from graphcf.files.atomic import replacing
from graphcf.files.outputs import check_replaceable

if TYPE_CHECKING:
    import pandas as pd


class Report(list[Row]):
    """The rows, by place or by label.

    Args:
        rows: One for each method.
        notes: What was held out, and who was scored.
        input_notes: How the data was read, and which of its rows were left out.
    """

    def __init__(
        self, rows: Iterable[Row] = (), notes: Iterable[str] = (), input_notes: Iterable[str] = ()
    ) -> None:
        super().__init__(rows)
        self.notes, self.input_notes = list(notes), list(input_notes)

    @property
    def verdict(self) -> str:
        """Which method to ship, by how much it leads, and whether that is beyond chance."""
        return verdict(self)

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
        """`records` as a frame, with a row for each method."""
        import pandas as pd

        return pd.DataFrame(self.records())

    def to_json(self) -> str:
        """A list with an object for each method."""

        def plain(row: Row) -> dict[str, Any]:
            spans = {part: row[part] for part in ("intervals", "gaps") if part in row}
            named = {part: {n: v._asdict() for n, v in spans[part].items()} for part in spans}
            return {**row, **named}

        return json.dumps(list(map(plain, self)), indent=2, default=str)

    def to_html(self, path: str | PathLike[str] | None = None, title: str = "Evaluation") -> str:
        """One page with plots that needs no other file.

        Args:
            path: A file to write it to as well. Only a web page is replaced.
            title: The page's heading.
        """
        from graphcf.evaluation.page import page

        text = page(self, title, self.notes, self.input_notes)
        if path is not None:
            check_replaceable(path, "html")
            with replacing(path) as draft:
                draft.write_text(text, encoding="utf-8", errors="replace")
        return text

    def tables(self) -> dict[str, Table]:
        """Each section's table as text: the headings, and then a line for each method."""
        return tables_of(self)

    def __str__(self) -> str:
        tables = [f"{section}\n{aligned(table)}" for section, table in self.tables().items()]
        return "\n\n".join([self.verdict, "\n".join(self.notes), *tables, DIRECTIONS])

    __repr__ = __str__


def _flattened(row: Row) -> Iterator[tuple[str, Any]]:
    yield from ((name, value) for name, value in row.items() if not isinstance(value, dict))
    for name, span in row.get("intervals", {}).items():
        yield from {f"{name}_low": span.low, f"{name}_high": span.high}.items()
    for name, gap in row.get("gaps", {}).items():
        yield from zip((f"{name}_gap{end}" for end in ("", "_low", "_high")), gap, strict=True)
