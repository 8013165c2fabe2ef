"""Old ratings count for less in a ranking."""

import math
import time as clock
from dataclasses import dataclass
from datetime import UTC, date, datetime

import numpy as np

from graphcf.errors import InputError
from graphcf.events.counting import DAY as DAY
from graphcf.spill import computed
from graphcf.types import Floats

MOST_HALVINGS = 200  # so that a product of a few old weights is still above zero

WILD_GAP = 365 * DAY
WILD_SHARE = 0.01
FEWEST_TIMES_TO_JUDGE = 8


@dataclass(frozen=True)
class TimeDecay:
    """A rating's weight halves with each `half_life` before `now`. Both are in seconds.

    >>> TimeDecay(10, now=100).factors(np.array([80, 90, 150, np.nan])).tolist()
    [0.25, 0.5, 1.0, 1.0]
    """

    half_life: float
    now: float

    def factors(self, times: Floats) -> Floats:
        return 0.5 ** np.minimum(np.fmax(self.now - times, 0) / self.half_life, MOST_HALVINGS)


def latest(times: Floats) -> float:
    """The latest time that is not wild, or NaN if none is known.

    A few times are wild if they come over a year after all others, or a month after them and in
    the future.

    >>> latest(np.array([*range(10), 4e9, np.nan]))
    9.0
    """
    known = computed(lambda some: some[~np.isnan(some)], times)
    if len(known) < FEWEST_TIMES_TO_JUDGE:
        return float(known.max()) if len(known) else math.nan
    few = math.ceil(len(known) * WILD_SHARE)
    known.partition(-few - 1)
    last = np.sort(known[-few - 1 :])
    wild = np.diff(last) > np.where(last[1:] > clock.time() + DAY, 30 * DAY, WILD_GAP)
    return float(last[wild.argmax() if wild.any() else -1])


def in_seconds(name: str, moment: str | float | date) -> float:
    """A date, or seconds since 1970. A time with no zone is UTC."""
    if isinstance(moment, int | float):
        return float(moment)
    try:
        parsed = datetime.fromisoformat(str(moment))
    except ValueError:
        raise InputError(f"{name} is a date such as 2024-03-31, not {moment!r}") from None
    return parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
