"""An export's times may be those of a local clock, though they name no zone."""

import math
from bisect import bisect, bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from graphcf.events.changes import Event, PairChange
from graphcf.graph.time_decay import DAY

STEP, FARTHEST = 15 * 60, 14 * 3600  # the seconds by which zones differ from UTC
SLACK = 90  # an export may cut its times to the minute
FEWEST_EVENTS = 3  # one event an hour from another may well be a second purchase


def offset_between(live: float, exported: float) -> int | None:
    """The offset of the zone in which the exported time of day is the live event's, if any."""
    gap = exported - live
    if abs(gap) <= FARTHEST + SLACK and abs(math.remainder(gap, STEP)) <= SLACK and exported % DAY:
        return STEP * round(gap / STEP)
    return None


def is_in_local_time(pairs: Iterable[tuple[Sequence[PairChange], Sequence[Event]]]) -> bool:
    """Whether one offset fits most live events. Each pair has its live and its exported events."""
    votes: Counter[int] = Counter()
    voters = 0
    for live, exported in pairs:
        times = sorted({event.time for event in exported if not math.isnan(event.time)})
        for time in (change.time for change in live if isinstance(change, Event)):
            start, stop = (bisect(times, time + side * (FARTHEST + SLACK)) for side in (-1, 1))
            voters += start < stop
            votes.update(_offsets(time, times, start, stop))
    most = max(votes.values(), default=0)
    return most >= FEWEST_EVENTS and most > max(voters / 2, votes[0])


def _offsets(live: float, times: list[float], at: int, stop: int) -> Iterator[int]:
    """Each offset that fits one of `times[at:stop]`. A busy pair costs one look for each offset."""
    while at < stop:
        time = times[at]
        if (offset := offset_between(live, time)) is not None:
            yield offset
        following = STEP * ((time - live + SLACK) // STEP + 1)
        # A midnight is a date and fits nothing, but the time just after it may.
        at = bisect_left(times, live + following - SLACK, at + 1) if time % DAY else at + 1
