"""Items that are bought together: item → basket → item."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from graphcf.errors import UnsupportedError
from graphcf.graph.baskets import BasketIndex
from graphcf.types import Floats, Ints


class Companions(NamedTuple):
    """For each item: its score, and the number of baskets behind that."""

    scores: Floats
    baskets: Ints


def companions(indexes: Iterable[tuple[int, BasketIndex]], items: Ints, width: int) -> Companions:
    """A basket adds to each of its items the share of it that the given `items` make up.

    So a small basket says more than a wholesale order, which holds a little of everything.
    """
    found, baskets = Companions(np.zeros(width), np.zeros(width, np.int32)), 0
    for sign, index in indexes:
        if len(index):
            index.add_companions(items.tolist(), sign, *found)
            baskets += sign * len(index)
    if not baskets:
        raise no_baskets()
    found.baskets[items] = 0
    return found


def no_baskets() -> UnsupportedError:
    return UnsupportedError(
        "these events name no baskets; give their column with basket= (--basket-column), "
        "or ask for similar items"
    )
