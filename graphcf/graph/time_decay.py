"""Old ratings count for less in a ranking."""

from dataclasses import dataclass
from datetime import UTC, date, datetime

import numpy as np

from graphcf.errors import InputError
from graphcf.types import Floats

DAY = 86_400


@dataclass(frozen=True)
class TimeDecay:
    """A rating's weight halves with each `half_life` before `now`. Both are in seconds.

    >>> TimeDecay(10, now=100).factors(np.array([80, 90, 150, np.nan])).tolist()
    [0.25, 0.5, 1.0, 1.0]
    """

    half_life: float
    now: float

    def factors(self, times: Floats) -> Floats:
        return 0.5 ** (np.fmax(self.now - times, 0) / self.half_life)


def in_seconds(name: str, moment: str | float | date) -> float:
    """A date, or seconds since 1970. A time with no zone is UTC."""
    if isinstance(moment, int | float):
        return float(moment)
    try:
        parsed = datetime.fromisoformat(str(moment))
    except ValueError:
        raise InputError(f"{name} is a date such as 2024-03-31, not {moment!r}") from None
    return parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
