"""The rows of a table that hold no data: those without their ids, totals, and the header again."""

import numpy as np

from graphcf.read.column import Column
from graphcf.read.report import counted
from graphcf.read.table import Table
from graphcf.types import Bools

TOTALS = ("total", "totals", "grand total", "total:", "sum", "average", "mean")


def complete_rows(table: Table, ids: dict[str, Column], basket: Column | None = None) -> Bools:
    """The rows to keep. One that has a basket needs no user: it is a guest's."""
    columns = list(ids.values())
    absent = {side: column.absent() for side, column in ids.items()}
    if basket:
        absent["user"] &= basket.absent()
    reasons = {f"with no {' and no '.join(ids)}": np.logical_and.reduce(list(absent.values()))}
    reasons |= {f"with no {side}": rows for side, rows in absent.items()}
    if table.header:
        echoes = [column.among([column.name])[column.codes] for column in columns]
        reasons["repeating the header"] = np.logical_and.reduce(echoes)
    kept = np.ones(len(columns[0].codes), bool)
    for reason, rows in reasons.items():
        note_left_out(table, rows & kept, reason)
        kept &= ~rows
    if not kept.any():
        table.fail(f"has no row with {' and '.join(f'its {side}' for side in ids)}")
    last = len(kept) - 1 - int(kept[::-1].argmax())
    firsts = [*columns, basket] if basket else columns
    if last and table.header and any(is_total(table, column, last) for column in firsts):
        table.notes.append("Left out the last row, which is a total.")
        kept[last] = False
    return kept


def is_total(table: Table, column: Column, row: int) -> bool:
    """Whether the row starts with a word such as "Total", which is not an id elsewhere."""
    value = column.values[int(column.codes[row])].as_py()
    if column.name != table.names[0] or str(value).lower() not in TOTALS:
        return False
    return column.among([value])[column.codes].sum() == 1


def note_left_out(table: Table, rows: Bools, reason: str) -> None:
    if count := int(rows.sum()):
        table.notes.append(f"Left out {counted(count, 'row')} {reason}.")
