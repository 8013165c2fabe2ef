"""What one request sees of a model in memory."""

import math
from typing import NamedTuple

import numpy as np

from graphcf.graph import RatingGraph
from graphcf.model.families import Families
from graphcf.model.ranking import by_strength
from graphcf.model.shapes import Shape
from graphcf.types import Floats, Ints


class Snapshot(NamedTuple):
    """It never changes, so a call that takes it once needs no lock."""

    graph: RatingGraph
    shape: Shape
    popularity: Floats  # of each item that was there at the fit
    most_popular: Ints  # those items, in that order
    families: Families
    latest: float = math.nan  # the data's latest time, if the request needs it

    @classmethod
    def of(cls, graph: RatingGraph, shape: Shape, popularity: Floats) -> "Snapshot":
        order = by_strength(np.arange(len(popularity)), popularity, graph.items)
        return cls(graph, shape, popularity, order, Families(graph, len(popularity)))

    def over(self, graph: RatingGraph) -> "Snapshot":
        return self if graph is self.graph else Snapshot(graph, *self[1:])
