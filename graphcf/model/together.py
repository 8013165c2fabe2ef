"""Items that are bought together: item → basket → item."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from graphcf.errors import UnsupportedError
from graphcf.graph.baskets import BasketIndex
from graphcf.types import Floats, Ints


class Companions(NamedTuple):
    items: Ints
    scores: Floats
    baskets: Ints  # that each shares with the given items


def companions(indexes: Iterable[tuple[int, BasketIndex]], items: Ints, width: int) -> Companions:
    """score(t) = Σ baskets(s, t) / (baskets(t) + √most), over the given `items` s

    Without the root that is proportional to lift, so what everyone buys anyway does not lead. The
    root, of the baskets of the commonest companion, keeps a chance meeting from leading either.
    """
    filled = [(sign, index) for sign, index in indexes if len(index)]
    if not sum(sign * len(index) for sign, index in filled):
        raise no_baskets()
    meetings, shared = np.zeros(width), np.zeros(width, np.int32)
    for sign, index in filled:
        index.add_companions(items.tolist(), sign, meetings, shared)
    shared[items] = 0
    found = np.flatnonzero(shared)
    own = np.sum([sign * index.counts_of(found) for sign, index in filled], axis=0)
    return Companions(found, meetings[found] / (own + np.sqrt(own.max(initial=0))), shared[found])


def no_baskets() -> UnsupportedError:
    return UnsupportedError(
        "these events name no baskets; give their column with basket= (--basket-column), "
        "or ask for similar items"
    )
