"""How far items are from a point on the Earth."""

import math
from dataclasses import dataclass

import numpy as np

from graphcf.errors import InputError
from graphcf.filters.catalogue import Catalogue
from graphcf.graph.rating_graph import RatingGraph
from graphcf.types import Floats

EARTH_RADIUS = 6378.14  # km; the one that Neo4j's point.distance uses
LATITUDE, LONGITUDE = ("latitude", "lat"), ("longitude", "lon", "lng")
NO_PLACES = "no item has a latitude and a longitude; give them with --items"


@dataclass(frozen=True)
class Place:
    """Only items within `radius` count, and a score halves with each `decay`. Both are in km."""

    latitude: float
    longitude: float
    radius: float | None = None
    decay: float | None = None

    @classmethod
    def of(
        cls, near: tuple[float, float] | None, radius: float | None, decay: float | None
    ) -> "Place | None":
        if (near is None) != (radius is None and decay is None):
            raise InputError("near goes with a radius, a decay or both, in kilometres")
        return None if near is None else cls(*near, radius, decay)

    def distances(self, graph: RatingGraph) -> Floats:
        """Along the surface, in km; NaN for an item that has no place."""
        numbers = Catalogue.of(graph).numbers
        north, east = np.radians(numbers(*LATITUDE)), np.radians(numbers(*LONGITUDE))
        north[abs(north) > math.pi / 2] = np.nan
        if np.isnan(north + east).all():
            raise InputError(NO_PLACES)
        here_north, here_east = math.radians(self.latitude), math.radians(self.longitude)
        across = np.cos(north) * math.cos(here_north) * np.sin((east - here_east) / 2) ** 2
        haversine = np.minimum(np.sin((north - here_north) / 2) ** 2 + across, 1)
        return 2 * EARTH_RADIUS * np.arcsin(np.sqrt(haversine))
