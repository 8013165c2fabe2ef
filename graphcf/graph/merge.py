"""Rows become edges: one for each pair of a user and an item."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from graphcf.errors import InputError
from graphcf.graph.feedback import Feedback
from graphcf.io.records import Records
from graphcf.sparse import from_lengths
from graphcf.types import Floats


class Edges(NamedTuple):
    matrix: csr_array
    times: Floats | None
    notes: list[str]


def merge_rows(records: Records, feedback: Feedback) -> Edges:
    """Of repeated ratings the latest wins; counts and events add up, and returns cancel them."""
    height, width = len(records.users.labels), len(records.items.labels)
    pairs = records.users.codes.astype(np.int64) * width + records.items.codes
    values = _row_values(records, feedback)

    order = np.argsort(pairs, kind="stable")
    is_last = np.append(np.diff(pairs[order]) != 0, True)
    repeats = len(pairs) - int(is_last.sum())
    if repeats and records.times is not None:
        order = np.lexsort((np.nan_to_num(records.times, nan=-np.inf), pairs))
    latest = order[is_last]

    notes = []
    if repeats:
        rule = "the latest rating of each pair counts" if feedback.scale else "they add up"
        notes.append(f"Merged {_counted(repeats, 'repeated row')}: {rule}.")
    if feedback.scale:
        merged = values[latest]
    else:
        starts = np.flatnonzero(np.append(True, is_last[:-1]))
        merged = np.add.reduceat(values[order], starts)
        cancelled = (merged <= 0) & np.logical_or.reduceat(values[order] < 0, starts)
        if cancelled.any():
            notes.append(f"Left out {_counted(int(cancelled.sum()), 'pair')} that returns cancel.")
            merged, latest = merged[~cancelled], latest[~cancelled]

    lengths = np.bincount(records.users.codes[latest], minlength=height)
    matrix = from_lengths(lengths, records.items.codes[latest], merged).matrix(width)
    return Edges(matrix, None if records.times is None else records.times[latest], notes)


def _row_values(records: Records, feedback: Feedback) -> Floats:
    if records.values is None:
        return np.ones(len(records.users.codes))
    if feedback.scale and (problem := feedback.problem(records.values)):
        row, why = problem
        user, item = (side.labels[side.codes[row]] for side in (records.users, records.items))
        raise InputError(f"{why} (user {user!r}, item {item!r})")
    return np.asarray(records.values, np.float64)


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
