"""A user's latest edges weigh most."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphcf.model.storage import stored
from graphcf.sparse import Rows
from graphcf.types import Floats, Ints


class Places(NamedTuple):
    """Where each edge stands among its user's edges that have weight, from the latest back.

    >>> weights = Rows.single([0, 1, 2, 3], [1, 1, 0, 1])
    >>> Places.of(weights, np.array([7.0, 5, 9, 7])).means[[0, 1, 3]].tolist()
    [1.5, 3.0, 1.5]
    """

    later: Ints  # how many are later
    means: Floats  # its place from 1; edges of one moment share the mean of their places

    @classmethod
    def of(cls, weights: Rows, times: Floats) -> "Places":
        keys = np.where(weights.data > 0, times, -np.inf)
        ends: int | Ints = len(keys)
        if weights.height > 1:  # complex numbers sort by one part and then by the other
            owners = weights.owners()
            keys = np.column_stack([owners, keys]).view(complex).ravel()
            ends = weights.indptr[owners + 1]
        ordered = np.sort(keys)
        first, last = ordered.searchsorted(keys, "left"), ordered.searchsorted(keys, "right")
        later = ends - last
        return cls(later, later + (last - first + 1) / 2)


@stored("PlaceDecay")
@dataclass(frozen=True)
class PlaceDecay:
    """An edge counts for weight^power × place^−recency, whenever the user was last here."""

    power: float = 1.0
    recency: float = 0.0
    repeat_recency: float = 0.0  # the same exponent, on the path from an item back to itself
    window: int = 100  # an edge follows no links once this many are later

    def on_links(self, weights: Floats, places: Places) -> Floats:
        return self._decayed(weights, places, self.recency) * (places.later < self.window)

    def on_repeats(self, weights: Floats, places: Places) -> Floats:
        return self._decayed(weights, places, self.repeat_recency)

    def _decayed(self, weights: Floats, places: Places, exponent: float) -> Floats:
        return np.where(weights > 0, weights**self.power * places.means**-exponent, 0.0)
