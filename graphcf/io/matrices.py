"""From a table with a row for each user or basket, and a column for each item, to records."""

import numpy as np
import pyarrow as pa

from graphcf.io import names
from graphcf.io.cells import are_figures, are_times, filled, whole_numbers
from graphcf.io.column import NO_ID
from graphcf.io.layout import LIST_WIDTH
from graphcf.io.options import ROLES, ReadOptions, spelled
from graphcf.io.records import Coded, Records
from graphcf.io.report import listed_columns
from graphcf.io.rows import TOTALS, complete_rows
from graphcf.io.table import Table
from graphcf.io.values import labelled, to_ids, to_ratings
from graphcf.types import Floats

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
    columns = [table.cells(at) for at in range(1, len(table.names))]
    if columns and not any(columns[-1]) and not (header and header[-1]):
        columns.pop()
    if len(columns) < 2:
        return False
    if any(are_times(c) or (filled(c) and not are_figures(c, words)) for c in columns):
        return False
    if _is_one_hot(table) and header:
        return True

    is_narrow = len(columns) < LIST_WIDTH
    has_levels = len(filled(list({cell for cells in columns for cell in cells}))) <= _LEVELS
    if header and _has_row_ids(table):
        holds_no_ids = not all(map(str.isdecimal, columns[0]))
        is_framed = len(columns) > 2 or (not header[0] and not header[1].isdecimal())
        is_framed = not is_narrow or (has_levels and is_framed)
        if holds_no_ids or (is_framed and _share_a_scale(columns)):
            return True
        if header[0] and not names.is_key(header[0]):
            return False
    elif header and _has_corner(table) and header[0]:  # its ids recur, which no matrix's do
        return False
    elif is_narrow or has_levels:
        return not is_narrow
    return table.fail(
        f"may be a matrix of users and items or a list of ratings; give {spelled('wide')} or "
        f"{spelled('item')}. Its columns are {listed_columns(table)}"
    )


def matrix_records(table: Table, options: ReadOptions) -> Records:
    key = 0 if _has_corner(table) or _has_row_ids(table) else None
    if given := options.get("user") or options.get("item") or options.get("basket"):
        key = table.find(given)
    labels = _labels(table, key, options)
    if not labels:
        table.fail("has no ratings")
    entries = table.entries(list(labels))
    if key is None:
        rows, kept = labelled("user", pa.array(range(1, entries.height + 1))), None
    else:
        ids = table.load([key])[key]
        kept = complete_rows(table, {"id": ids})
        rows = to_ids(ids.select(kept))
    inside = np.ones(len(entries.rows), bool) if kept is None else kept[entries.rows]
    cells, across = entries.cells.select(inside), entries.columns[inside]
    down = entries.rows[inside] if kept is None else (np.cumsum(kept) - 1)[entries.rows[inside]]

    named = {at: label for at, label in labels.items() if label}
    nameless = cells.select(~np.isin(across, list(named)))
    nameless.refuse(~nameless.among(NO_ID), "has no id above it")
    values = to_ratings(cells, options, table.separator)
    if not named or np.isnan(values).all():
        table.fail("has no ratings")
    corner = "" if key is None else table.names[key]
    is_basket = bool(options.get("basket") or names.usual("basket", [corner]))
    has_gaps = bool((np.bincount(down[~np.isnan(values)]) % len(named)).any())
    if options.get("unrated") is None and _pads_with_zeros(table, corner, values, has_gaps):
        values[values == 0] = np.nan
        table.notes.append(
            f"Read 0 and false as no event; if they are ratings, set {spelled('unrated')} to none."
        )

    items = labelled("item", pa.array(list(named.values())))
    places = np.searchsorted(list(named), across).clip(max=len(named) - 1)
    sides: list[Coded] = [rows.select(down), items.select(places)]
    words = ["basket" if is_basket else "user", "item"]
    if options.get("item") or (not options.get("user") and names.usual("item", [corner])):
        sides, words = sides[::-1], words[::-1]
    records = Records(
        sides[0],
        sides[1],
        values,
        baskets=sides[0] if is_basket else None,
        implied_type="purchase" if is_basket else None,
        counted=is_basket and bool(np.nanmax(values) > 1),
        unrated_given=options.get("unrated") is not None,
        layout=f"Read a matrix with a row for each {words[0]} and a column for each {words[1]}.",
        notes=tuple(table.notes),
        locate=cells.locate,
    )
    return records.select(~np.isnan(values))


def _labels(table: Table, key: int | None, options: ReadOptions) -> dict[int, str]:
    """The id above each column of values."""
    positions = [at for at in range(len(table.names)) if at != key]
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
    counts = [str(sum(cell not in absent for cell in filled(row[1:]))) for row in table.sample]
    return len(table.names) > 10 and len(counts) > 2 and counts == table.cells(0)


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


def _is_one_hot(table: Table) -> bool:
    return {cell.lower() for row in table.sample for cell in row[1:]} == {"true", "false"}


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
