"""The rows' figures as a table of text for each section of a report."""

from collections.abc import Sequence

from graphcf.evaluation.accuracy import Interval
from graphcf.evaluation.figures import FIGURES, LEADING, SECTIONS
from graphcf.evaluation.row import Row

Table = list[list[str]]  # the headings, then a line for each method


def tables_of(everyone: Sequence[Row]) -> dict[str, Table]:
    tables = {}
    for section, figures in SECTIONS.items():
        rows = [row for row in everyone if any(row[name] is not None for name in figures)]
        columns = [["method", *(row.label for row in rows)]]
        for name, figure in figures.items():
            if any(row[name] is not None for row in rows):
                cells = ("" if r[name] is None else f"{r[name]:{figure.format}}" for r in rows)
                columns.append([figure.marked, *cells])
        if rows:
            columns += _interval_columns(rows, LEADING.get(section, ""))
            tables[section] = [list(line) for line in zip(*columns, strict=True)]
    return tables


def _interval_columns(rows: list[Row], name: str) -> list[list[str]]:
    if name not in rows[0].resampled:
        return []

    def margin(span: Interval) -> str:
        return f"±{(span.high - span.low) / 2:.4f}"

    heading = FIGURES[name].heading
    margins = [f"{heading} 95%", *(margin(row.intervals[name]) for row in rows)]
    gaps = [f"{row.gaps[name].value:+.4f} {margin(row.gaps[name])}" for row in rows[1:]]
    return [margins, ["against the first", "", *gaps]] if gaps else [margins]


def aligned(table: Table) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    lines = ([label.ljust(first), *map(str.rjust, cells, widths)] for label, *cells in table)
    return "\n".join("  ".join(line).rstrip() for line in lines)
