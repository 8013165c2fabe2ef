"""From a table with a row for each user or basket, and a column for each item, to records."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphcf.errors import InputError
from graphcf.read import names
from graphcf.read.arrays import (
    NO_ID,
    among,
    as_text,
    codes_of,
    concatenated,
    encoded,
    flags,
    located,
    select,
    stacked,
)
from graphcf.read.cells import are_figures, are_times, filled, whole_numbers
from graphcf.read.guess.layout import LIST_WIDTH
from graphcf.read.options import ROLES, ReadOptions, option_name
from graphcf.read.records import Coded, Records
from graphcf.read.report import listed_columns
from graphcf.read.rows import TOTALS, complete_rows
from graphcf.read.table import Table
from graphcf.read.values import decimal_mark, labelled, to_ids, to_ratings
from graphcf.types import Floats, Ints

_LEVELS = 21  # a usual scale has no more, while a column of ids soon has


def is_wide(table: Table, options: ReadOptions) -> bool:
    """Whether the table is a matrix of users and items."""
    if (wide := options.get("wide")) is not None:
        return wide
    if any(options.get(role) is not None for role in ROLES[1:] if role != "basket"):
        return False
    if options.get("context") or _is_named_as_list(table):
        return False
    header, words = table.header, options.get("words") or ()
    columns = [table.cells(at) for at in range(1, table.width)]
    if columns and not any(columns[-1]) and not (header and header[-1]):
        columns.pop()
    if len(columns) < 2:
        return False
    if any(are_times(c) or (filled(c) and not are_figures(c, words)) for c in columns):
        return False
    if _is_one_hot(table) and header:
        return True

    is_narrow = len(columns) < LIST_WIDTH
    has_levels = len(filled({cell for cells in columns for cell in cells})) <= _LEVELS
    if header and _has_row_ids(table):
        holds_no_ids = not all(map(str.isdecimal, columns[0]))
        is_framed = len(columns) > 2 or (not header[0] and not header[1].isdecimal())
        looks_wide = not is_narrow or (has_levels and is_framed)
        if holds_no_ids or (looks_wide and _share_a_scale(columns)):
            return True
        if header[0] and not names.is_key(header[0]):
            return False
    elif header and names.is_key(header[0]) and _recur(table.cells(0)):
        return False
    elif is_narrow or has_levels:
        return not is_narrow
    return table.fail(
        f"may be a matrix of users and items or a list of ratings; give {option_name('wide')} or "
        f"{option_name('item')}. Its columns are {listed_columns(table)}"
    )


def matrix_records(table: Table, options: ReadOptions) -> Records:
    key = 0 if _has_corner(table) or _has_row_ids(table) else None
    if given := options.get("user") or options.get("item") or options.get("basket"):
        key = table.find(given)
    corner = "" if key is None else table.names[key]
    down, across, cells, locate = _filled_cells(table, key, _labels(table, key, options))
    with located(cells, locate, ""):
        decimal = options.get("decimal") or decimal_mark(cells.dictionary, table.separator)
        values = to_ratings(cells.dictionary, options, decimal)[codes_of(cells)]
    if np.isnan(values).all():
        table.fail("has no ratings")
    lengths = np.bincount(down.codes[~np.isnan(values)])
    has_gaps = bool((lengths % len(across.labels)).any())
    if options.get("unrated") is None and _pads_with_zeros(table, corner, values, has_gaps):
        values[values == 0] = np.nan
        hint = f"if they are ratings, set {option_name('unrated')} to none"
        table.notes.append(f"Read 0 and false as no event; {hint}.")

    is_basket = bool(options.get("basket") or names.usual("basket", [corner]))
    is_by_item = options.get("item") or (not options.get("user") and names.usual("item", [corner]))
    row, column = ("item", "user") if is_by_item else ("basket" if is_basket else "user", "item")
    records = Records(
        users=across if is_by_item else down,
        items=down if is_by_item else across,
        values=values,
        baskets=down if row == "basket" else None,
        implied_type="purchase" if row == "basket" else None,
        counted=row == "basket" and bool(np.nanmax(values) > 1),
        unrated_given=options.get("unrated") is not None,
        layout=f"Read a matrix with a row for each {row} and a column for each {column}.",
        notes=tuple(table.notes),
        locate=locate,
    )
    return records.select(~np.isnan(values))


def _filled_cells(
    table: Table, key: int | None, labels: dict[int, str]
) -> tuple[Coded, Coded, pa.DictionaryArray, Callable[[int], str]]:
    """Return for each filled cell the ids of its row and its column, its value and its place."""
    named = {at: label for at, label in labels.items() if label}
    if not named:
        table.fail("has no ratings")
    rows, columns, cells, ids = _melted(table, key, list(labels))
    kept = (
        np.ones(len(ids), bool) if key is None else complete_rows(table, {"id": key}, {key: [ids]})
    )
    inside = kept[rows] & (
        np.isin(columns, list(named)) | ~among(cells.dictionary, NO_ID)[codes_of(cells)]
    )
    rows, columns, cells = rows[inside], columns[inside], select(cells, inside)
    locate_row, names = table.locator(), table.names

    def locate(cell: int) -> str:
        return f"{locate_row(rows[cell])}, column {names[columns[cell]]!r}"

    for cell in np.flatnonzero(~np.isin(columns, list(named)))[:1].tolist():
        raise InputError(f"{locate(cell)}: {str(cells[cell].as_py())[:60]!r} has no id above it")
    down = to_ids([select(ids, kept)]).select((np.cumsum(kept) - 1)[rows])
    across = labelled(pa.array(list(named.values()))).select(np.searchsorted(list(named), columns))
    return down, across, cells, locate


def _melted(
    table: Table, key: int | None, positions: list[int]
) -> tuple[Ints, Ints, pa.DictionaryArray, pa.DictionaryArray]:
    """Return the rows, the columns and the values of the filled cells, and each row's id."""
    rows, columns, cells, ids, height = [], [], [], [], 0
    for batch in table.batches(positions if key is None else [*positions, key]):
        values = stacked(batch.columns[: len(positions)])
        values = values if pa.types.is_floating(values.type) else as_text(values)
        is_text = values.type == pa.string()
        found = np.flatnonzero(flags(pc.not_equal(values, "") if is_text else values.is_valid()))
        across, down = np.divmod(found, max(len(batch), 1))
        rows.append((down + height).astype(np.int32))
        columns.append(np.array(positions, np.int32)[across])
        cells.append(encoded(values.take(found)))
        numbers = pa.array(np.arange(len(batch)) + height + 1)
        ids.append(encoded(numbers if key is None else batch.columns[-1]))
        height += len(batch)
    return np.concatenate(rows), np.concatenate(columns), concatenated(cells), concatenated(ids)


def _labels(table: Table, key: int | None, options: ReadOptions) -> dict[int, str]:
    """The id above each column of values."""
    positions = [at for at in range(table.width) if at != key]
    if not table.header:
        if _starts_with_count(table, options):
            table.notes.append("Left out the first column, which counts each row's ratings.")
            positions = [at for at in positions if at]
        return {at: str(number) for number, at in enumerate(positions, 1)}
    if positions and (last := table.header[positions[-1]]).lower() in TOTALS:
        table.notes.append(f"Left out the column {last!r}.")
        positions.pop()
    return {at: "" if table.header[at] in NO_ID else table.header[at] for at in positions}


def _starts_with_count(table: Table, options: ReadOptions) -> bool:
    """As in Jester, where 99 is no rating."""
    absent = {str(options.get("unrated")), "99", "99.0", "99.00"}
    rows = zip(*map(table.cells, range(1, table.width)), strict=True)
    counts = [str(sum(cell not in absent for cell in filled(row))) for row in rows]
    return table.width > 10 and len(counts) > 2 and counts == table.cells(0)


def _pads_with_zeros(table: Table, corner: str, values: Floats, has_gaps: bool) -> bool:
    """Whether zero fills the gaps of a matrix that has none, as after `fillna(0)`."""
    levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if levels[0] != 0 or len(levels) == 1 or names.is_named(corner, names.STUDENT):
        return False
    if names.usual("basket", [corner]):
        return True
    if has_gaps or _is_one_hot(table):
        return not has_gaps
    if levels.tolist() == [0, 1]:  # a matrix with no ids is as likely to hold an exam's answers
        return bool(counts[0] > counts.sum() * (0.5 if table.header else 0.75))
    return bool(counts[0] == counts.max())


def _share_a_scale(columns: list[list[str]]) -> bool:
    """A column of large numbers with no gap, beside one of small numbers, rather holds ids."""
    full = [numbers for numbers in map(whole_numbers, columns) if numbers and all(numbers)]
    tops = [max(numbers) for numbers in full]
    return len(tops) < 2 or max(tops) <= 10 * min(tops)


def _recur(ids: list[str]) -> bool:
    """Whether they recur more often than a few rows that were entered twice would explain."""
    return len(set(ids)) < 0.8 * len(ids)


def _is_one_hot(table: Table) -> bool:
    cells = {cell.lower() for at in range(1, table.width) for cell in table.cells(at)}
    return cells == {"true", "false"}


def _is_named_as_list(table: Table) -> bool:
    """A matrix may have a film called "Game", but none called "item" or "movieId"."""
    others = table.names[1:] if table.header else []
    if any(names.is_named(name, names.SURE_ID) for name in others):
        return True
    named = {at for role in ROLES for at in names.usual(role, others)}
    return len(named) > len(others) / 10 and not _is_one_hot(table)


def _has_corner(table: Table) -> bool:
    """Whether the header says that the first column holds ids."""
    return table.header is not None and (not table.header[0] or names.is_key(table.header[0]))


def _has_row_ids(table: Table) -> bool:
    """Whether the first column holds a different id in each row."""
    first = filled(table.cells(0))
    if not first or len(set(first)) < len(first):
        return False
    if _has_corner(table) or not any(cell[0].isdigit() for cell in first):
        return not _is_one_hot(table) or not are_figures(first) or first[0].isdecimal()
    return not are_figures(first) or (len(first) > 10 and all(map(str.isdecimal, first)))
