"""How readily people come back to each item."""

import numpy as np

from graphcf.methods.solvers.sequences import Sequences
from graphcf.types import Floats, Ints

PRIOR = 10  # chances to take an item again, at the usual rate, that are added to each item's own


def repeat_appeal(events: Sequences, popularity: Floats) -> Floats:
    """Higher for an item that people take again, take again at once, and take a lot of.

    It is 1 for the typical event's item, and for every item where nothing is ever repeated.
    """
    size = len(popularity)
    if not events.has_repeats:
        return np.ones(size)
    chances, again, at_once = events.total(lambda block: _counts(block, size))
    if not again.any():
        return np.ones(size)
    again, at_once = _relative_rates(again, chances), _relative_rates(at_once, chances)
    appeal = again**0.8 * at_once**0.5 * (popularity + 1) ** 0.25
    return appeal / np.exp(np.average(np.log(appeal), weights=events.counts(size)))


def _counts(events: Sequences, size: int) -> Ints:
    """How often each item could have been taken again, was, and was at the very next moment."""
    moments, by_edge = events.moments(), np.argsort(events.edges, kind="stable")
    earlier, later = by_edge[:-1], by_edge[1:]
    is_again = (events.edges[earlier] == events.edges[later]) & events.has[later]
    earlier, later = earlier[is_again], later[is_again]
    users = events.users - events.users[0]
    is_last = moments == moments[np.cumsum(np.bincount(users))[users] - 1]
    chosen = (~is_last, later, later[moments[later] == moments[earlier] + 1])
    return np.array([np.bincount(events.items[which], minlength=size) for which in chosen])


def _relative_rates(repeats: Ints, chances: Ints) -> Floats:
    expected = chances.sum() / max(repeats.sum(), 1)  # chances for each repeat
    return (repeats * expected + PRIOR) / (chances + PRIOR)
