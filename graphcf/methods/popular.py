"""The baselines that every method must beat."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from graphcf.graph import RatingGraph
from graphcf.graph.time_decay import DAY, latest
from graphcf.methods.base import Method, Positive, method
from graphcf.methods.solvers.trends import popularity
from graphcf.model.places import PlaceDecay
from graphcf.model.shapes import Popularity, Shape, TimedLinks
from graphcf.model.shapes.links import Links
from graphcf.model.shapes.normaliser import Normaliser
from graphcf.sparse import divided
from graphcf.types import Floats

TIE_BREAK = 1e-3  # too little to outweigh one more occasion
OWN_RECENCY = 0.25  # the power of an item's place among a user's latest


@method("popular")
class Popular(Method):
    """Ranks by the sum of an item's ranking weights, and predicts mean + user bias + item bias.

    >>> model = Popular().fit([("ada", "Up"), ("bo", "Dune"), ("cy", "Dune"), ("cy", "Jaws")])
    >>> [(best.item, best.score) for best in model.recommend("ada")]
    [('Dune', 2.0), ('Jaws', 1.0)]

    Args:
        recent: Where events have dates, rank by what is popular of late, as `trending` does.
        days: Where events have dates, rank by the number of users in so many last days instead.
        own: Rank a user's own items by the number of occasions on which they took each, for lists
            with `repeats=True`. With `recent`, that decays as other items follow the last
            occasion. Popular items fill the rest. Such a model does not predict.
    """

    recent: bool = False
    days: Positive | None = None
    own: bool = False

    def unused(self) -> dict[str, str]:
        if self.own:
            return {"days": "with own=False"}
        return {"recent": "without days"} if self.days else {}

    def build(self, graph: RatingGraph) -> Shape:
        if self.own:
            return _own_items(graph, OWN_RECENCY * self.recent)
        if self.days and graph.calendar:
            scores = _users_of_last(self.days, graph)
        else:
            scores = popularity(graph) if self.recent else graph.weights.sum(axis=0)
        return Popularity(scores, Normaliser.fit(graph, "baseline"))


def _users_of_last(days: float, graph: RatingGraph) -> Floats:
    """Ties go to the item that is more popular of late."""
    assert graph.times is not None
    is_late = graph.times > latest(graph.times) - days * DAY
    weights, popular = np.minimum(graph.weights.data, 1) * is_late, popularity(graph)
    users = np.bincount(graph.rows.indices, weights, len(graph.items))
    return users + TIE_BREAK * divided(popular, popular.max())


def _own_items(graph: RatingGraph, recency: float) -> TimedLinks:
    """Nothing but each item's path back to itself. Ties go to the more popular item."""
    size, popular = len(graph.items), popularity(graph)
    no_links = Links.between("item", graph, csr_array((size, size)))
    return TimedLinks(
        links=replace(no_links, columns={"follows": np.empty(0, bool)}),
        decay=PlaceDecay(power=0, repeat_recency=recency),
        boost=np.ones(size),
        baseline=np.zeros(size),
        repeat=1 + TIE_BREAK * divided(popular, popular.max()),
        usual_repeat=1.0,
        growth=np.ones(size),
        days=None,
    )
