"""What a request multiplies each item's score by."""

import math
from typing import NamedTuple

import numpy as np

from graphcf.filters.catalogue import Catalogue, Column
from graphcf.filters.where import not_numbers
from graphcf.graph import RatingGraph
from graphcf.model.ranking import NO_GAINS
from graphcf.model.request import Request
from graphcf.model.results import Weighing
from graphcf.types import Floats


class Gains(NamedTuple):
    factors: Floats  # 0 for an item that is ruled out
    named: dict[str, Floats]  # those of its terms that an explanation shows
    distances: Floats | None = None

    @classmethod
    def of(cls, graph: RatingGraph, request: Request) -> "Gains":
        place, named, distances = request.place, {}, None
        limits = (
            graph.hidden,
            graph.ignored,
            request.exclude,
            request.where,
            request.utility,
            place,
        )
        if request.among is None and not any(limits):
            return NONE
        factors = np.full(len(graph.items), float(request.among is None))
        factors[graph.items.indices(request.among or ())] = 1
        factors[graph.items.indices(request.exclude)] = 0
        factors[graph.indices_of(graph.hidden + graph.ignored)] = 0
        catalogue = Catalogue.of(graph)
        for requirement in request.requirements:
            factors *= catalogue[requirement.attribute].meeting(requirement)
            catalogue[requirement.attribute].check_values(requirement)
        if request.utility:
            named[request.utility] = _utilities(catalogue[request.utility])
        if place:
            distances = place.distances(graph)
            factors *= distances <= (place.radius or math.inf)
            if place.decay:
                named["distance"] = np.nan_to_num(0.5 ** (distances / place.decay))
        return cls(math.prod(named.values(), start=factors), named, distances)

    def on(self, item: int) -> Weighing | None:
        if not self.named and self.distances is None:
            return None
        distance = math.nan if self.distances is None else self.distances.item(item)
        gains = {name: values.item(item) for name, values in self.named.items()}
        return Weighing(gains, None if math.isnan(distance) else distance)


NONE = Gains(NO_GAINS, {})


def _utilities(column: Column) -> Floats:
    if np.isnan(column.numbers).all():
        raise not_numbers(column.name)
    return np.fmax(column.numbers, 0)
