"""The baselines that every method must beat."""

import numpy as np
from scipy.sparse import csr_array

from graphcf.graph import RatingGraph
from graphcf.methods.base import Method, method
from graphcf.methods.solvers.trends import popularity
from graphcf.model.places import PlaceDecay
from graphcf.model.shapes import Popularity, TimedLinks
from graphcf.model.shapes.links import Links
from graphcf.model.shapes.normaliser import Normaliser

TIE_BREAK = 1e-3  # too little to outweigh one more occasion


@method("popular")
class Popular(Method):
    """Ranks by the sum of an item's ranking weights, and predicts mean + user bias + item bias.

    >>> model = Popular().fit([("ada", "Up"), ("bo", "Dune"), ("cy", "Dune"), ("cy", "Jaws")])
    >>> [(best.item, best.score) for best in model.recommend("ada")]
    [('Dune', 2.0), ('Jaws', 1.0)]

    Args:
        recent: Where events have dates, rank by what is popular of late, as `trending` does.
    """

    recent: bool = False

    def build(self, graph: RatingGraph) -> Popularity:
        scores = popularity(graph) if self.recent else graph.weights.sum(axis=0)
        return Popularity(scores, Normaliser.fit(graph, "baseline"))


@method("frequent")
class Frequent(Method):
    """A user's own items, by the number of occasions on which they took each; use `repeats=True`.

    Ties go to the item that more people have, and popular items fill the list.

    >>> orders = [("ada", "tea", 1, 1), ("ada", "mug", 1, 1), ("ada", "tea", 1, 2)]
    >>> [best.item for best in Frequent().fit(orders).recommend("ada", repeats=True)]
    ['tea', 'mug']
    """

    def build(self, graph: RatingGraph) -> TimedLinks:
        size = len(graph.items)
        raters = np.bincount(graph.evidence.indices, minlength=size)
        no_links = Links(
            csr_array((size, size)), np.empty(0, np.int32), {"follows": np.empty(0, bool)}
        )
        return TimedLinks(
            links=no_links,
            decay=PlaceDecay(power=0),
            boost=np.ones(size),
            baseline=np.zeros(size),
            repeat=1 + TIE_BREAK * raters / len(graph.users),
            usual_repeat=1.0,
            growth=np.ones(size),
            days=None,
            raters=raters,
        )
