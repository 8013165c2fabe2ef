"""What a user buys at intervals counts for less until it is due again."""

from typing import Any

import numpy as np

from graphcf.events.columns import Runs, sorted_by
from graphcf.events.counting import DAY, Meanings, Verdicts, dates_of
from graphcf.events.feedback import Feedback
from graphcf.events.table import EventTable
from graphcf.events.types import DISLIKE, RATING
from graphcf.types import Floats, Ints

DUE_FROM = 1 / 3  # of the interval; from there on, repeats hardly become more likely
LEAST_DUE = 0.01  # so that what was bought today is still listed


def due_factor(interval: Any, days_since: Any) -> Any:
    """
    >>> due_factor(np.array([60, 60, 9]), np.array([0, 5, 10])).tolist()
    [0.01, 0.25, 1.0]
    """
    return np.clip(days_since / (DUE_FROM * interval), LEAST_DUE, 1)


def intervals(
    table: EventTable, feedback: Feedback, calendar: bool, now: float
) -> tuple[Ints, Floats, Floats]:
    """Return the items that one user took on several days, with two numbers of days for each.

    Those are the mean interval between the days, and the time from the last of them to `now`.
    """
    meanings, days = Meanings.of(table, feedback), np.floor(dates_of(table, calendar) / DAY)
    is_taking = [
        kind.has and kind.is_evidence and kind != RATING and kind.name != DISLIKE.name
        for kind in meanings.types
    ]
    taken = np.array(is_taking, bool)[meanings.codes] & (meanings.amounts > 0) & ~np.isnan(days)
    rows = np.flatnonzero(taken & Verdicts.of(table, feedback, calendar).in_force)
    rows = rows[sorted_by(table.items[rows], days[rows])]
    rows = rows[Runs.of(table.items[rows], days[rows]).firsts]
    items = Runs.of(table.items[rows])
    several = items.lasts > items.firsts
    firsts, lasts = items.firsts[several], items.lasts[several]
    first_days, last_days = days[rows[firsts]], days[rows[lasts]]
    since = np.maximum(now // DAY - last_days, 0)
    return table.items[rows[lasts]], (last_days - first_days) / (lasts - firsts), since
