"""The baseline that every method must beat."""

from graphcf.graph import RatingGraph
from graphcf.methods.base import Method, method, popularity
from graphcf.model.shapes import Popularity
from graphcf.model.shapes.normaliser import Normaliser


@method("popular")
class Popular(Method):
    """Ranks by the sum of an item's ranking weights, and predicts mean + user bias + item bias.

    >>> model = Popular().fit([("ada", "Up"), ("bo", "Dune"), ("cy", "Dune"), ("cy", "Jaws")])
    >>> [(best.item, best.score) for best in model.recommend("ada")]
    [('Dune', 2.0), ('Jaws', 1.0)]
    """

    def build(self, graph: RatingGraph) -> Popularity:
        return Popularity(popularity(graph), Normaliser.fit(graph, "baseline"))
