"""Where a table starts, and whether its first row names the columns."""

import re
from statistics import mode

from graphcf.errors import InputError
from graphcf.read import names
from graphcf.read.cells import are_figures, filled, is_figure, is_number
from graphcf.read.options import ROLES, ReadOptions, option_name
from graphcf.read.table import Row

_TITLE_ROWS = 30


def split(
    source: str, rows: list[Row], options: ReadOptions, first_line: int
) -> tuple[list[str] | None, list[Row], list[str]]:
    """The header if there is one, the rows below it, and a note on what stood above it."""
    if not rows:
        raise InputError(f"{source} is empty")
    table = [row for row in rows if len(row[1]) > 1 and not _is_title(row[1])]
    if not table and options.get("sql"):  # only a query has a use for one column
        table = rows
    if not table:
        raise InputError(
            f"{source} has only one column; if it has more, give {option_name('separator')}"
        )
    start = named_header(table, options) if options.get("header") is not False else None
    has_header = start is not None or options.get("header")
    if start is None:
        width = mode(len(cells) for _, cells in reversed(table))
        start = next(at for at, (_, cells) in enumerate(table) if len(cells) >= width)
        if has_header is None:
            below = [cells for _, cells in table[start + 1 :] if len(cells) >= width]
            has_header = _is_header(table[start][1], below, options)
            if options.get("sql"):  # which needs names
                has_header |= _may_be_names(table[start][1], table[start + 1 :])
        start = start if has_header else 0
    line, first = table[start]
    above = rows.index(table[start])
    notes = [above_note(line)] if line > first_line else []
    if not has_header:
        if options.get("header") is None and _may_be_names(first, rows[above + 1 :]):
            notes.append(
                f"Read line {line} as data; if it is a header, give {option_name('header')}."
            )
        return None, rows[above:], notes
    if above + 1 == len(rows):
        raise InputError(f"{source} has a header but no rows")
    return [first[0].lstrip("#% "), *first[1:]], rows[above + 1 :], notes


def above_note(line: int) -> str:
    return f"Left out what stands above the table, which starts on line {line}."


def _may_be_names(first: list[str], below: list[Row]) -> bool:
    """Whether nothing speaks against a header: the row has no figure and no id that recurs."""
    seen = {cell for _, cells in below for cell in cells}
    return not any(cell in seen or re.search(r"\d", cell) for cell in filter(None, first))


def _is_title(cells: list[str]) -> bool:
    return not any(cells[1:]) and not is_figure(cells[0])


def known_roles(cells: list[str], options: ReadOptions) -> int:
    """How many of a row's cells are a usual name, or a name that the user gave."""
    cells = [names.untyped(cell) for cell in cells]
    folded = [cell.casefold() for cell in cells]
    given = [str(options.get(role) or "").casefold() for role in ROLES]
    found = {folded.index(name) for name in given if name in folded and name and not name.isdigit()}
    return len(found.union(*(names.usual(role, cells[:50]) for role in ROLES)))


def named_header(rows: list[Row], options: ReadOptions) -> int | None:
    """The first of the top rows that has the most usual names, if it has two."""
    top = [cells for _, cells in rows[:_TITLE_ROWS]]
    known = [0 if any(map(is_number, cells)) else known_roles(cells, options) for cells in top]
    return known.index(max(known)) if max(known) > 1 else None


def _is_header(first: list[str], below: list[list[str]], options: ReadOptions) -> bool:
    words = options.get("words") or ()
    columns = list(zip(*below, strict=False))
    if len(first) > 4 and first == [str(number) for number in range(len(first))]:
        return True  # as pandas names the columns of a matrix
    if first[0] == "" or names.is_key(first[0]):  # the corner of a matrix, whose ids may be numbers
        labels = first[1:] if first[-1] else first[1:-1]
        ids_down = [cells[0] for cells in [first, *below] if cells[0]]
        if all(labels) and all(len(set(ids)) == len(ids) for ids in [labels, ids_down]):
            return True
    pairs = [(cell, column) for cell, column in zip(first, columns, strict=False) if filled([cell])]
    if any(cell in column and not is_figure(cell, words) for cell, column in pairs):
        return False
    if any(is_figure(cell, words) for cell in first[:4]) and len(first) <= 4:
        return False
    over_figures = [not is_figure(c, words) for c, column in pairs if are_figures(column, words)]
    return sum(over_figures) > len(over_figures) / 2 or (
        not any(map(is_figure, first)) and known_roles(first, options) > 0
    )
