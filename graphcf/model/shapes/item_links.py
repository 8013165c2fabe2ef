"""you → rated → item → link → item"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from graphcf.graph import RatingGraph
from graphcf.model.explain.attribution import Reason, item_reason
from graphcf.model.ranking import Product
from graphcf.model.shapes.base import row_entries
from graphcf.model.shapes.neighbourhood import Neighbourhood
from graphcf.model.shapes.normaliser import Moments
from graphcf.model.shapes.predictor import NeighbourRatings
from graphcf.model.storage import stored
from graphcf.model.user_batch import UserBatch
from graphcf.types import Floats, Ints, Side

if TYPE_CHECKING:
    from graphcf.graph.view import Layer


@stored("ItemLinks")
@dataclass(frozen=True, eq=False)
class ItemLinks(Neighbourhood):
    """score(u, t) = Σ over the items j that u rated of weight(u, j) × link(j, t)"""

    # A symmetric similarity is pruned per target, so an item's nearest are its incoming links.
    symmetric: bool = False

    def scores(self, batch: UserBatch) -> Product:
        return Product(batch.weights, self.links.rows)

    def neighbour_ratings(
        self, batch: UserBatch, own: Moments, rows: Ints, items: Ints
    ) -> NeighbourRatings:
        from graphcf.kernels.voters import choose_voters

        ratings, links, predictor = batch.ratings, self.links.incoming, self._predictor
        width = len(batch.graph.items)
        pairs, via, rated = choose_voters(links, items, ratings, rows, width, predictor.k)
        frame = predictor.normaliser.frame(own, ratings.owners(), ratings.indices)
        deviations = frame.deviations(ratings.data)[rated]
        return NeighbourRatings(
            pairs, links.indices[via], links.data[via], ratings.data[rated], deviations
        )

    def reason(self, batch: UserBatch, first: int, second: int, contribution: float) -> Reason:
        labels = batch.graph.items.labels
        item = labels[batch.ratings.indices.item(first)]
        target = labels[self.links.rows.indices.item(second)]
        steps = (batch.step(first), self.links.step(second))
        reason = item_reason(
            batch.node, item, target, *steps, contribution, batch.graph.title(item)
        )
        return self.links.unfolded(reason, second)

    def audience(self, graph: RatingGraph, item: int) -> Floats:
        sources, weights = row_entries(self.links.incoming, item)
        return graph.weights @ np.bincount(sources, weights, len(graph.items))

    def neighbours(self, graph: RatingGraph, side: Side, node: int) -> tuple[Ints, Floats]:
        if side == "user":
            return super().neighbours(graph, side, node)
        return row_entries(self.links.incoming if self.symmetric else self.links.rows, node)

    def layers(self, graph: RatingGraph) -> list["Layer"]:
        return self.links.layers(graph.items)
