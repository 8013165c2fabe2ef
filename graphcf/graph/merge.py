"""Rows become edges: one for each pair of a user and an item."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from graphcf.errors import InputError
from graphcf.graph.contexts import Contexts, Situation
from graphcf.graph.feedback import Feedback
from graphcf.io.records import Coded, Records
from graphcf.sparse import from_lengths
from graphcf.types import Floats, Ints


class Edges(NamedTuple):
    matrix: csr_array
    times: Floats | None
    contexts: Contexts | None
    notes: list[str]


def merge_rows(records: Records, feedback: Feedback) -> Edges:
    """A pair keeps one value for each context that it occurs in, and their pool is its edge."""
    height, width = len(records.users.labels), len(records.items.labels)
    keys: Ints = records.users.codes.astype(np.int64) * width + records.items.codes
    if records.context:
        situations, codes = _situations(list(records.context.values()))
        keys = keys * len(situations) + codes
    rows, values, notes = _without_repeats(keys, records, feedback)
    times, contexts = None if records.times is None else records.times[rows], None

    if records.context:
        _, firsts, pairs = np.unique(keys[rows] // len(situations), True, True)
        known = np.full(len(rows), np.nan) if times is None else times
        contexts = Contexts(tuple(records.context), situations, pairs, codes[rows], values, known)
        _, values, latest = contexts.pooled({}, len(firsts), adds=not feedback.scale)
        rows, times = rows[firsts], None if times is None else latest

    lengths = np.bincount(records.users.codes[rows], minlength=height)
    matrix = from_lengths(lengths, records.items.codes[rows], values).matrix(width)
    return Edges(matrix, times, contexts, notes)


def _without_repeats(
    keys: Ints, records: Records, feedback: Feedback
) -> tuple[Ints, Floats, list[str]]:
    """Each key's latest row and its value, by key.

    Of repeated ratings the latest wins; counts and events add up, and returns cancel them.
    """
    values = _row_values(records, feedback)
    order = np.argsort(keys, kind="stable")
    is_last = np.append(np.diff(keys[order]) != 0, True)
    repeats = len(keys) - int(is_last.sum())
    if repeats and records.times is not None:
        order = np.lexsort((np.nan_to_num(records.times, nan=-np.inf), keys))
    latest = order[is_last]

    notes = []
    if repeats:
        rule = "the latest rating of each pair counts" if feedback.scale else "they add up"
        notes.append(f"Merged {_counted(repeats, 'repeated row')}: {rule}.")
    if feedback.scale:
        return latest, values[latest], notes
    starts = np.flatnonzero(np.append(True, is_last[:-1]))
    merged = np.add.reduceat(values[order], starts)
    cancelled = (merged <= 0) & np.logical_or.reduceat(values[order] < 0, starts)
    if cancelled.any():
        notes.append(f"Left out {_counted(int(cancelled.sum()), 'pair')} that returns cancel.")
        return latest[~cancelled], merged[~cancelled], notes
    return latest, merged, notes


def _situations(columns: list[Coded]) -> tuple[list[Situation], Ints]:
    """The combinations of values that occur, and each row's place among them."""
    found, codes = np.unique([column.codes for column in columns], axis=1, return_inverse=True)
    texts = [[*map(str, column.labels), None] for column in columns]  # so that -1 is None
    return [tuple(map(list.__getitem__, texts, one)) for one in found.T.tolist()], codes.ravel()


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
