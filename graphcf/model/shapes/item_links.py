"""you → rated → item → link → item"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from graphcf.graph import RatingGraph
from graphcf.model.explain.attribution import Attribution, Path, Reason, Step, lazy_reasons
from graphcf.model.ranking import Product
from graphcf.model.shapes.attribute_vectors import through_attributes
from graphcf.model.shapes.base import row_entries
from graphcf.model.shapes.neighbourhood import Neighbourhood
from graphcf.model.shapes.normaliser import Moments
from graphcf.model.shapes.predictor import NeighbourRatings
from graphcf.model.storage import stored
from graphcf.model.user_batch import UserBatch
from graphcf.rounding import significant
from graphcf.types import Floats, Ints, Node, Side

if TYPE_CHECKING:
    from graphcf.graph.networkx_view import Layer


@stored("ItemLinks")
@dataclass(frozen=True, eq=False)
class ItemLinks(Neighbourhood):
    """score(u, t) = Σ over the items j that u rated of weight(u, j) × link(j, t)"""

    # A symmetric similarity is pruned per target, so an item's nearest are its incoming links.
    symmetric: bool = False
    raters: Ints | None = None  # each item's users when its links were learned, for an update

    @property
    def relates_items(self) -> bool:
        return True

    def scores(self, batch: UserBatch) -> Product:
        return Product(batch.weights, self.links.rows)

    def attributions(self, batch: UserBatch, items: Ints, limit: int | None) -> list[Attribution]:
        return self._attributions(batch, self.scores(batch), items, limit)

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
        steps = np.array([first]), np.array([second])
        return self._reasons(batch, self.scores(batch), *steps, np.array([contribution]))[0]

    def audience(self, graph: RatingGraph, item: int) -> Floats:
        sources, weights = row_entries(self.links.incoming, item)
        return graph.weights @ np.bincount(sources, weights, len(graph.items))

    def neighbours(self, graph: RatingGraph, side: Side, node: int) -> tuple[Ints, Floats]:
        if side == "user":
            return super().neighbours(graph, side, node)
        return row_entries(self.links.incoming if self.symmetric else self.links.rows, node)

    def layers(self, graph: RatingGraph) -> list["Layer"]:
        return self.links.layers(graph.items)

    def _attributions(
        self, batch: UserBatch, paths: Product, items: Ints, limit: int | None
    ) -> list[Attribution]:
        """The paths to all of `items` are found and sorted at once, which a service needs."""
        from graphcf.kernels.product import find_entries

        left, right = paths
        weighted = np.flatnonzero(left.data)
        seconds = find_entries(right, left.indices[weighted], items)
        rows, columns = np.nonzero(seconds >= 0)
        firsts, seconds = weighted[columns], seconds[rows, columns]
        terms = left.data[firsts] * right.data[seconds]
        order = np.lexsort((-significant(terms), rows))
        order = order[terms[order] != 0]
        counts = np.bincount(rows[order], minlength=len(items))
        ranks = np.arange(len(order)) - (np.cumsum(counts) - counts)[rows[order]]
        is_shown = ranks < (len(order) if limit is None else limit)
        shown, others = order[is_shown], order[~is_shown]

        remainders = np.bincount(rows[others], terms[others], len(items)).tolist()
        left_out = np.bincount(rows[others], minlength=len(items)).tolist()
        attributions = [
            Attribution(remainder=float(remainder), remainder_count=count)
            for remainder, count in zip(remainders, left_out, strict=True)
        ]
        reasons = self._reasons(batch, paths, firsts[shown], seconds[shown], terms[shown])
        for row, reason in zip(rows[shown].tolist(), reasons, strict=True):
            attributions[row].reasons.append(reason)
        return attributions

    def _reasons(
        self, batch: UserBatch, paths: Product, firsts: Ints, seconds: Ints, terms: Floats
    ) -> list[Reason]:
        """The paths whose steps are stored at `firsts` and `seconds` in the factors of `paths`."""
        (left, right), graph = paths, batch.graph
        edges, which = np.unique(firsts, return_inverse=True)
        sources, places = graph.items.at(left.indices[edges]), which.tolist()
        nodes: list[Node] = [("item", source) for source in sources]
        titles, ratings = list(map(graph.title, sources)), batch.ratings.data[edges].tolist()
        contributions = terms.tolist()

        def all_paths() -> list[list[Path]]:
            you, own = batch.node, self._own_steps(batch, edges, left.data[edges])
            targets = graph.items.at(right.indices[seconds])
            links = self._link_steps(seconds, right.data[seconds])
            found = [
                [Path([you, nodes[at], ("item", target)], [own[at], link], term)]
                for at, target, link, term in zip(
                    places, targets, links, contributions, strict=True
                )
            ]
            if self.links.attributed is not None:
                made = np.flatnonzero(self.links.attributed[seconds])
                for at, shares in zip(made.tolist(), self.links.shares(seconds[made]), strict=True):
                    found[at] = through_attributes(found[at][0], shares)
            return found

        pairs = zip(places, contributions, strict=True)
        fields = ((nodes[at], term, ratings[at], titles[at]) for at, term in pairs)
        return lazy_reasons(fields, all_paths)

    def _own_steps(self, batch: UserBatch, edges: Ints, weights: Floats) -> list[Step]:
        return batch.steps(edges, weights)

    def _link_steps(self, links: Ints, weights: Floats) -> list[Step]:
        found = zip(weights.tolist(), self.links.support[links].tolist(), strict=True)
        return [Step("link", weight, None, support) for weight, support in found]
