"""Text with a list of items on each line: one basket a line, or adjacency lists."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, pairwise

from graphcf.errors import InputError
from graphcf.read.cells import is_figure
from graphcf.read.formats import header
from graphcf.read.options import ROLES, Lines, ReadOptions
from graphcf.read.table import Part, Row, Table, part_of

_LAYOUTS = {
    "baskets": "Read each line as a basket of items, and each basket as a user.",
    "adjacency": "Read each line as a user and their items.",
}


def layout_of(source: str, rows: list[Row], options: ReadOptions) -> Lines | None:
    """What each line holds, if the lines are lists and not the rows of a table."""
    if (given := options.get("lines")) is not None:
        return given or None
    if any(options.get(name) for name in (*ROLES, "wide", "words", "columns", "header")):
        return None
    rows = rows[_first_list(rows) :]
    has_header = _has_header(rows)
    if not are_ragged(rows[has_header:]):
        return None
    lists = [_trimmed(cells) for _, cells in rows[has_header:]]
    if not all(map(all, lists)):
        return None
    if not has_header and header.named_header(rows, options) is not None:
        return None
    lists = [cells[1:] for cells in lists] if _are_counted(lists) else lists
    firsts, others = [cells[0] for cells in lists], {*chain(*(cells[1:] for cells in lists))}
    is_padded = len({len(cells) for _, cells in rows}) == 1
    if all(map(str.isdecimal, chain(firsts, others))) and not is_padded:
        if len(set(firsts)) < len(firsts):
            return "baskets"
        if firsts == sorted(firsts, key=int):
            return "adjacency"
    elif not any(map(is_figure, others)) and len(others.intersection(firsts)) > len({*firsts}) / 3:
        return "baskets"
    if is_padded:
        return None
    raise InputError(
        f"{source} has lines of {min(map(len, lists))} to {max(map(len, lists))} cells, so it is "
        "no table; lines='baskets' (--lines baskets) reads one basket a line, and "
        "lines='adjacency' a user and their items"
    )


def are_ragged(rows: list[Row]) -> bool:
    """Whether the rows differ in length too much for a table with a few broken ones."""
    lengths = Counter(len(_trimmed(cells)) for _, cells in rows)
    return len(lengths) >= 3 and max(lengths.values()) <= 0.6 * len(rows)


def table(
    source: str,
    layout: Lines,
    top: list[Row],
    all_rows: Callable[[], Iterable[Row]],
    options: ReadOptions,
) -> Table:
    """A table with a row for each item of each line."""
    has_header = options.get("header")
    start = _first_list(top)
    start += _has_header(top[start:]) if has_header is None else has_header
    top = top[start:]
    if not top:
        raise InputError(f"{source} has no rows")
    notes = [header.above_note(top[0][0])] if start else []
    skipped = layout == "baskets" and _are_counted([_trimmed(cells) for _, cells in top])

    def pairs() -> Iterator[Row]:
        rows = ((line, cells) for line, cells in all_rows() if line >= top[0][0] and any(cells))
        for number, (line, cells) in enumerate(rows, 1):
            owner, *items = [str(number), *cells[skipped:]] if layout == "baskets" else cells
            for item in list(filter(None, items)) or [""]:
                yield line, [owner, item]

    def read(positions: list[int]) -> Iterator[Part]:
        rows = pairs()
        while some := list(islice(rows, 1 << 16)):
            yield part_of(f"{source}, line", some, positions)

    names = ["basket" if layout == "baskets" else "user", "item"]
    return Table(source, names, 2, read, lines=layout, layout=_LAYOUTS[layout], notes=notes)


def _trimmed(cells: list[str]) -> list[str]:
    """Without the empty cells that a spreadsheet adds to a short line."""
    end = len(cells)
    while not cells[end - 1]:
        end -= 1
    return cells[:end]


def _first_list(rows: list[Row]) -> int:
    """Past Excel's `sep=` line, and past the lone cells of a title that a blank line follows."""
    start = 0
    for at, ((line, cells), (next_line, _)) in enumerate(pairwise(rows[:6])):
        if any(cells[1:]):
            break
        if next_line > line + 1 or cells[0].startswith("sep="):
            start = at + 1
    return start


def _has_header(rows: list[Row]) -> bool:
    """Whether the first row reads "Item 1", "Item 2" and so on."""
    cells = rows[0][1][1:] if rows else []
    numbered = [re.fullmatch(r"(?i)(item|product)[ _]?(\d+)", cell) for cell in cells]
    if len(cells) < 2 or not all(numbered):
        return False
    return not any(cell in others for cell in cells for _, others in rows[1:])


def _are_counted(lists: list[list[str]]) -> bool:
    """Whether each line starts with the number of its items."""
    return len(lists) > 2 and all(cells[0] == str(len(cells) - 1) != "0" for cells in lists)
