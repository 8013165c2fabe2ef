"""Results go to stdout, as a table, JSON or CSV. Progress and notes go to stderr."""

import json
import math
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from typing import Annotated, Any

from graphcf.cli.flags import value
from graphcf.progress import Advance, in_lines

Row = dict[str, Any]

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")
_UNITS = {"day": 86_400, "hour": 3600, "minute": 60, "second": 1}


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"


FormatOption = Annotated[Format, value("How to print the result.", "FORMAT")]


def show(result: Any, rows: Sequence[Row], format: Format) -> None:
    """Print `result` as JSON, or its flat `rows` as a table or as CSV."""
    if format is Format.json:
        from graphcf.model.serialisation import as_json

        print(json.dumps(as_json(result), indent=2))
    elif not rows:
        note("There is nothing to list.")
    elif format is Format.csv:
        from graphcf.files.export import write_csv

        write_csv([{name: [row[name] for row in rows] for name in rows[0]}], sys.stdout)
    else:
        print_table(rows)


def print_table(rows: Sequence[Row]) -> None:
    """Aligned columns, less the empty ones. Lines wrap in a terminal, and never in a pipe."""
    from rich.console import Console
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    names = [name for name in rows[0] if any(row[name] not in (None, "") for row in rows)]
    for name in names:
        numbers = all(isinstance(row[name], int | float | None) for row in rows)
        table.add_column(name, justify="right" if numbers else "left", overflow="fold")
    for row in rows:
        table.add_row(*(cell(row[name]) for name in names))
    width = None if sys.stdout.isatty() else 100_000
    console = Console(width=width, markup=False, emoji=False, highlight=False)
    with console.capture() as printed:
        console.print(table)
    print("\n".join(line.rstrip() for line in printed.get().splitlines()))


def cell(entry: Any) -> str:
    if isinstance(entry, bool):
        return "yes" if entry else "no"
    if isinstance(entry, float):
        is_small = 1e-9 < abs(entry) < 0.001
        decimals = 2 - math.floor(math.log10(abs(entry))) if is_small else 4
        return f"{entry:.2e}" if 0 < abs(entry) <= 1e-9 else f"{entry:.{decimals}f}"
    return "" if entry is None else plain(str(entry))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float | None) -> str | None:
    """
    >>> duration(50), duration(7300)
    ('50 seconds', '2 hours')
    """
    if seconds is None:
        return None
    unit = next((name for name, length in _UNITS.items() if seconds >= length), "second")
    return counted(int(max(seconds, 0) // _UNITS[unit]), unit)


def plain(text: str) -> str:
    """One line, with nothing that a terminal would act on."""
    return _CONTROL_CHARACTERS.sub(" ", text)


def note(text: str) -> None:
    print(plain(text), file=sys.stderr)


@contextmanager
def progress_bar(label: str, total: int | None) -> Iterator[Advance]:
    """A bar that vanishes when done. Without a terminal, a line every few seconds."""
    if not sys.stderr.isatty():
        with in_lines(label, total, note) as advance:
            yield advance
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=total)
        yield lambda done: bar.advance(task, done)
