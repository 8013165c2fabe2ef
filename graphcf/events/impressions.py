"""An impression that a user leaves unanswered fades its item for them, for four weeks."""

from typing import Any

import numpy as np

from graphcf.events.counting import DAY, Meanings, Verdicts, moments_of
from graphcf.events.feedback import Feedback
from graphcf.events.table import EventTable
from graphcf.events.types import IMPRESSION
from graphcf.types import Bools, Floats, Ints

KEEP_IMPRESSIONS = 28 * DAY
FADING = 0.7  # eight impressions leave 6% of a score
MOST_COUNTED = 20  # so that an item never fades to nothing


def fading(impressions: Any) -> Any:
    """Return what so many unanswered impressions multiply a score by."""
    return FADING ** np.minimum(impressions, MOST_COUNTED)


def is_impression(spelling: str, feedback: Feedback) -> bool:
    """An impression that the owner has given a worth is an event like any other."""
    meaning = feedback.type_of(spelling)
    return meaning.name == IMPRESSION.name and not meaning.is_evidence


def may_hold_impressions(table: EventTable, feedback: Feedback) -> bool:
    return any(is_impression(str(label), feedback) for label in table.types.labels)


def impression_rows(table: EventTable, feedback: Feedback) -> Bools:
    by_type = [is_impression(str(label), feedback) for label in table.types.labels]
    return np.array([*by_type, False])[table.types.codes] & np.isnan(table.ratings)


def expired(table: EventTable, feedback: Feedback, now: float) -> Bools:
    """Mark the live impressions that are too old to have any effect."""
    is_old = table.is_live & (table.times <= now - KEEP_IMPRESSIONS)
    return is_old & impression_rows(table, feedback)


def unanswered(
    table: EventTable, feedback: Feedback, calendar: bool, now: float
) -> tuple[Ints, Floats]:
    """Return the items that one user was shown since they last did anything with them.

    With them comes the number of those impressions.
    """
    recent = impression_rows(table, feedback) & (table.times > now - KEEP_IMPRESSIONS)
    if not len(items := np.unique(table.items[recent])):
        return items, np.empty(0)
    theirs = np.isin(table.items, items)
    table, recent = table.take(theirs), recent[theirs]
    meanings, moments = Meanings.of(table, feedback), moments_of(table, calendar)
    in_force, places = (
        Verdicts.of(table, feedback, calendar).in_force,
        items.searchsorted(table.items),
    )
    answers, answered = in_force & meanings.each("is_evidence"), np.full(len(items), -np.inf)
    np.maximum.at(answered, places[answers], moments[answers])
    shown = in_force & recent & (moments > answered[places])
    counts = np.bincount(places[shown], meanings.amounts[shown], len(items))
    return items[counts > 0], counts[counts > 0].astype(np.float64)
