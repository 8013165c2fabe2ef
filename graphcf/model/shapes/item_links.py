"""you → rated → item → link → item"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from graphcf.graph import RatingGraph
from graphcf.model.askers import Askers
from graphcf.model.centring import Moments
from graphcf.model.predictor import Ballots
from graphcf.model.ranking import Product
from graphcf.model.reasons import Reason, item_reason
from graphcf.model.shapes.base import row_entries
from graphcf.model.shapes.neighbourhood import Neighbourhood
from graphcf.model.storage import stored
from graphcf.types import Floats, Ints, Side

if TYPE_CHECKING:
    from graphcf.graph.view import Layer


@stored
@dataclass(frozen=True, eq=False)
class ItemLinks(Neighbourhood):
    """score(u, t) = Σ over the items j that u rated of weight(u, j) × link(j, t)"""

    # A symmetric similarity is pruned per target, so an item's nearest are its incoming links.
    symmetric: bool = False

    def scores(self, askers: Askers) -> Product:
        return Product(askers.weights, self.links.rows)

    def ballots(self, askers: Askers, own: Moments, rows: Ints, items: Ints) -> Ballots:
        from graphcf.kernels.voters import choose_voters

        ratings, links, predictor = askers.ratings, self.links.incoming, self._predictor
        width = len(askers.graph.items)
        pairs, via, rated = choose_voters(links, items, ratings, rows, width, predictor.k)
        frame = predictor.centring.frame(own, ratings.owners(), ratings.indices)
        deviations = frame.deviations(ratings.data)[rated]
        return Ballots(pairs, links.indices[via], links.data[via], ratings.data[rated], deviations)

    def reason(self, asker: Askers, first: int, second: int, contribution: float) -> Reason:
        labels = asker.graph.items.labels
        item = labels[asker.ratings.indices.item(first)]
        target = labels[self.links.rows.indices.item(second)]
        steps = (asker.step(first), self.links.step(second))
        reason = item_reason(
            asker.node, item, target, *steps, contribution, asker.graph.title(item)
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
