"""All that a model in memory knows at one moment."""

from dataclasses import dataclass

import numpy as np

from graphcf.graph import RatingGraph
from graphcf.model.families import Families
from graphcf.model.ranking import by_strength
from graphcf.model.shapes import Shape
from graphcf.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Snapshot:
    """It never changes, so a call that takes it once needs no lock."""

    graph: RatingGraph
    shape: Shape
    popularity: Floats  # of each item that was there at the fit
    most_popular: Ints  # those items, in that order
    families: Families

    @classmethod
    def of(cls, graph: RatingGraph, shape: Shape, popularity: Floats) -> "Snapshot":
        order = by_strength(np.arange(len(popularity)), popularity, graph.items)
        return cls(graph, shape, popularity, order, Families(graph, len(popularity)))
