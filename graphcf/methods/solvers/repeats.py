"""How readily people come back to each item."""

import numpy as np

from graphcf.methods.solvers.sequences import Sequences
from graphcf.types import Floats, Ints

PRIOR = 10  # chances to take an item again, at the usual rate, that are added to each item's own


def repeat_appeal(sequences: Sequences, popularity: Floats) -> Floats:
    """Higher for an item that people take again, take again at once, and take a lot of.

    It is 1 for the typical event's item, and for every item where nothing is ever repeated.
    """
    by_edge = np.argsort(sequences.edges, kind="stable")
    earlier, later = by_edge[:-1], by_edge[1:]
    is_again = (sequences.edges[earlier] == sequences.edges[later]) & sequences.has[later]
    if not is_again.any():
        return np.ones(len(popularity))
    is_next = sequences.moments[later] == sequences.moments[earlier] + 1
    chances = np.bincount(sequences.items[~sequences.is_last], minlength=len(popularity))
    again = _relative_rates(sequences.items[later[is_again]], chances)
    at_once = _relative_rates(sequences.items[later[is_again & is_next]], chances)
    appeal = again**0.8 * at_once**0.5 * (popularity + 1) ** 0.25
    return appeal / np.exp(np.log(appeal)[sequences.items].mean())


def _relative_rates(repeated: Ints, chances: Ints) -> Floats:
    expected = chances.sum() / max(len(repeated), 1)  # chances for each repeat
    return (np.bincount(repeated, minlength=len(chances)) * expected + PRIOR) / (chances + PRIOR)
