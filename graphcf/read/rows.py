"""The rows of a table that are no events: those without ids, totals, and orders that failed."""

from collections.abc import Iterable, Mapping

import numpy as np

from graphcf.read import names
from graphcf.read.arrays import as_text, matching
from graphcf.read.columns import Column, by_row, cell_at, rows_among
from graphcf.read.report import counted, joined, listed_columns, sql_advice
from graphcf.read.table import Table
from graphcf.read.values import to_ids
from graphcf.spill import blocks, computed, counted_rows, taken, zeros
from graphcf.types import Bools

TOTALS = ("total", "totals", "grand total", "total:", "sum", "average", "mean")
_FAILED = (
    r"(?i)^((wc|order|payment)[-_ ])?"
    "(failed|cancell?ed|void(ed)?|declined|denied|rejected|refunded|abandoned|trash|draft)$"
)


def complete_rows(table: Table, ids: Mapping[str, int], columns: Mapping[int, Column]) -> Bools:
    """Tell which rows have their `ids`. One that has a basket needs no user: it is a guest's."""
    absent = {role: rows_among(columns[at], table.no_id) for role, at in ids.items()}
    if "basket" in ids:
        absent["user"] &= absent.pop("basket")
    is_blank = _in_all(absent.values())
    reasons = {f"with no {' and no '.join(absent)}": is_blank}
    reasons |= {f"with no {role}": rows for role, rows in absent.items()}
    if table.header:
        echoes = (rows_among(columns[ids[role]], [table.names[ids[role]]]) for role in absent)
        reasons["repeating the header"] = _in_all(echoes)
    kept = zeros(len(is_blank), bool)
    kept[:] = True
    for reason, rows in reasons.items():
        note_left_out(table, counted_rows(np.logical_and, rows, kept), reason)
        np.greater(kept, rows, out=kept)
    if not kept.any():
        table.fail(f"has no row with {' and '.join(f'its {role}' for role in absent)}")
    if is_blank.any():  # a spreadsheet's empty rows are no loss
        is_blank = _in_all(rows_among(column, table.no_id) for column in columns.values())
    lost = counted_rows(lambda blank, *rows: np.any(rows, 0) & ~blank, is_blank, *absent.values())
    if lost > kept.sum() and "item" in ids and not table.layout:
        role = max(absent, key=lambda role: absent[role].sum())
        name = table.names[ids[role]]
        table.fail(
            f"would lose {lost:,} of {lost + kept.sum():,} rows, as {name!r} holds no {role} in "
            f"them; name another column, or leave them out {sql_advice(table, name)}. "
            f"Its columns are {listed_columns(table)}"
        )
    end = next(block for block in reversed(blocks(len(kept))) if kept[block].any())
    last = end.stop - 1 - int(kept[end][::-1].argmax())
    if last and table.header and 0 in ids.values() and is_total(columns[0], last):
        table.notes.append("Left out the last row, which is a total.")
        kept[last] = False
    return kept


def failed_orders(
    table: Table, columns: Mapping[str, Column], role: str, name: str, kept: Bools
) -> Bools:
    """Tell which of the kept rows have a status that says that nothing was bought."""
    status, pattern = columns[role], _FAILED
    words = (as_text(piece.dictionary) for piece in status)
    found = {word for some in words for word in some.filter(matching(some, _FAILED)).to_pylist()}
    reason = f"with the status {joined(sorted(map(repr, found)), 'or')}"
    if names.is_named(name, names.CANCELLATION):
        pattern, reason = r"(?i)^(true|t|yes|y|0?[1-9].*)$", f"marked as {name!r}"
    failed = _rows_matching(status, pattern)
    if failed.any() and "basket" in columns:  # some shops give it on an order's first line only
        baskets = to_ids(columns["basket"])
        has_failed = zeros(len(baskets.labels) + 1, bool)
        has_failed[taken(baskets.codes, failed)] = True
        has_failed[-1] = False
        failed |= _in_all([rows_among(status, [""]), taken(has_failed, baskets.codes)])
    if failed.any() and "amount" in columns:  # a credit note takes back a row that stays
        np.greater(failed, _rows_matching(columns["amount"], "^-"), out=failed)
    if not counted_rows(np.greater, kept, failed):
        table.fail(f"has only orders {reason}; to read them, give --status-column none")
    note_left_out(table, counted_rows(np.logical_and, failed, kept), reason)
    return failed


def is_total(first_column: Column, row: int) -> bool:
    """Tell whether the row starts with a word such as "Total", which is not an id elsewhere."""
    value = cell_at(first_column, row)
    return str(value).lower() in TOTALS and _rows_matching(first_column, f"^{value}$").sum() == 1


def note_left_out(table: Table, count: int, reason: str) -> None:
    if count:
        table.notes.append(f"Left out {counted(count, 'row')} {reason}.")


def _rows_matching(column: Column, pattern: str) -> Bools:
    return by_row(column, lambda values: matching(as_text(values), pattern))


def _in_all(masks: Iterable[Bools]) -> Bools:
    return computed(lambda *rows: np.all(rows, 0), *masks)
