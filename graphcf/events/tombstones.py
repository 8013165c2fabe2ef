"""What is left of a forgotten user: enough to know their id again, and not the id itself."""

import hashlib

import numpy as np

from graphcf.events.counting import WINDOW, dates_of, moments_of
from graphcf.events.table import EventTable
from graphcf.types import Bools, Floats, Id


def digest(salt: str, user: Id) -> str:
    return hashlib.sha256(f"{salt}{user}".encode()).hexdigest()


def erased(table: EventTable, forgotten: Floats | float, calendar: bool) -> Bools:
    """Mark the rows that go, given the time at which each row's user was forgotten.

    Those are all that were there by then, and the rows of later imports that are undated or dated
    up to 26 hours after it. What is later is a new beginning.
    """
    is_old_import = ~table.is_live & ~(dates_of(table, calendar) > np.add(forgotten, WINDOW))
    return is_old_import | (moments_of(table, calendar) <= forgotten)
