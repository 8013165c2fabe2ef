"""The rows of a table that are no events: those without ids, totals, and orders that failed."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from graphcf.read import names
from graphcf.read.arrays import as_text, codes_of, matching, rows_among
from graphcf.read.report import counted, joined, listed_columns, sql_advice
from graphcf.read.table import Table
from graphcf.read.values import to_ids
from graphcf.types import Bools

TOTALS = ("total", "totals", "grand total", "total:", "sum", "average", "mean")
_FAILED = (
    r"(?i)^((wc|order|payment)[-_ ])?"
    "(failed|cancell?ed|void(ed)?|declined|denied|rejected|refunded|abandoned|trash|draft)$"
)


def complete_rows(
    table: Table, ids: Mapping[str, int], columns: Mapping[int, pa.DictionaryArray]
) -> Bools:
    """Tell which rows have their `ids`. One that has a basket needs no user: it is a guest's."""
    absent = {role: rows_among(columns[at], table.no_id) for role, at in ids.items()}
    if "basket" in ids:
        absent["user"] &= absent.pop("basket")
    is_blank = np.logical_and.reduce(list(absent.values()))
    reasons = {f"with no {' and no '.join(absent)}": is_blank}
    reasons |= {f"with no {role}": rows for role, rows in absent.items()}
    if table.header:
        echoes = [rows_among(columns[ids[role]], [table.names[ids[role]]]) for role in absent]
        reasons["repeating the header"] = np.logical_and.reduce(echoes)
    kept = np.ones(len(is_blank), bool)
    for reason, rows in reasons.items():
        note_left_out(table, rows & kept, reason)
        kept &= ~rows
    if not kept.any():
        table.fail(f"has no row with {' and '.join(f'its {role}' for role in absent)}")
    if is_blank.any():  # a spreadsheet's empty rows are no loss
        is_blank = np.logical_and.reduce([rows_among(c, table.no_id) for c in columns.values()])
    lost = np.count_nonzero(np.logical_or.reduce(list(absent.values())) & ~is_blank)
    if lost > kept.sum() and "item" in ids and not table.layout:
        role = max(absent, key=lambda role: absent[role].sum())
        name = table.names[ids[role]]
        table.fail(
            f"would lose {lost:,} of {lost + kept.sum():,} rows, as {name!r} holds no {role} in "
            f"them; name another column, or leave them out {sql_advice(table, name)}. "
            f"Its columns are {listed_columns(table)}"
        )
    last = len(kept) - 1 - int(kept[::-1].argmax())
    if last and table.header and 0 in ids.values() and is_total(columns[0], last):
        table.notes.append("Left out the last row, which is a total.")
        kept[last] = False
    return kept


def failed_orders(
    table: Table, columns: Mapping[str, pa.DictionaryArray], role: str, name: str, kept: Bools
) -> Bools:
    """Tell which of the kept rows have a status that says that nothing was bought."""
    status = columns[role]
    words = as_text(status.dictionary)
    is_word = matching(words, _FAILED)
    found = joined(sorted(set(map(repr, words.filter(is_word).to_pylist()))), "or")
    reason = f"with the status {found}"
    if names.is_named(name, names.CANCELLATION):
        is_word, reason = matching(words, r"(?i)^(true|t|yes|y|0?[1-9].*)$"), f"marked as {name!r}"
    failed = is_word[codes_of(status)]
    if failed.any() and "basket" in columns:  # some shops give it on an order's first line only
        baskets = to_ids(columns["basket"]).codes
        failed |= rows_among(status, [""]) & np.isin(baskets, baskets[failed & (baskets >= 0)])
    if failed.any() and "amount" in columns:  # a credit note takes back a row that stays
        amounts = columns["amount"]
        failed &= ~matching(as_text(amounts.dictionary), "^-")[codes_of(amounts)]
    if not (kept & ~failed).any():
        table.fail(f"has only orders {reason}; to read them, give --status-column none")
    note_left_out(table, failed & kept, reason)
    return failed


def is_total(first_column: pa.DictionaryArray, row: int) -> bool:
    """Tell whether the row starts with a word such as "Total", which is not an id elsewhere."""
    value = first_column[row].as_py()
    return str(value).lower() in TOTALS and (
        matching(first_column.dictionary, f"^{value}$")[codes_of(first_column)].sum() == 1
    )


def note_left_out(table: Table, rows: Bools, reason: str) -> None:
    if count := int(rows.sum()):
        table.notes.append(f"Left out {counted(count, 'row')} {reason}.")
