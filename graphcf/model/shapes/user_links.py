"""you → link → user → rated → item"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from graphcf.graph import RatingGraph
from graphcf.model.explain.attribution import Attribution, Reason, leading, neighbour_reason
from graphcf.model.ranking import Product
from graphcf.model.shapes.base import edge_step, row_entries
from graphcf.model.shapes.chains import chain, mapped_step, unfolded, without_broken_chains
from graphcf.model.shapes.neighbourhood import Neighbourhood
from graphcf.model.shapes.normaliser import Moments
from graphcf.model.shapes.predictor import NeighbourRatings
from graphcf.model.storage import stored
from graphcf.model.user_batch import UserBatch
from graphcf.sparse import Rows, grown
from graphcf.types import Floats, Ints, Side

if TYPE_CHECKING:
    from graphcf.graph.networkx_view import Layer


@stored("UserLinks")
@dataclass(frozen=True, eq=False)
class UserLinks(Neighbourhood):
    """score(u, t) = Σ over u's neighbours v of link(u, v) × weight(v, t)"""

    peers: Moments | None = None  # each user's constants at fit, for when they vote

    @property
    def takes_history(self) -> bool:
        return False

    @property
    def has_maps(self) -> bool:
        """Whether each link is a chain of users, with a linear map for the ratings at its end."""
        return "slope" in self.links.columns

    @property
    def reads_other_users(self) -> bool:
        return True

    def scores(self, batch: UserBatch) -> Product:
        return Product(self.links.rows.take(batch.users), Rows.of(batch.graph.weights))

    def attributions(self, batch: UserBatch, items: Ints, limit: int | None) -> list[Attribution]:
        from graphcf.kernels.product import find_entries

        left, right = self.scores(batch)
        attributions = []
        for seconds in find_entries(right, left.indices, items):
            firsts = np.flatnonzero(seconds >= 0)
            terms = left.data[firsts] * right.data[seconds[firsts]]
            firsts, terms = firsts[terms != 0], terms[terms != 0]
            shown, remainder = leading(terms, limit)
            reasons = [
                self.reason(batch, first, seconds.item(first), term)
                for first, term in zip(firsts[shown].tolist(), terms[shown].tolist(), strict=True)
            ]
            attributions.append(Attribution(0.0, reasons, remainder, len(terms) - len(shown)))
        return attributions

    def neighbour_ratings(
        self, batch: UserBatch, own: Moments, rows: Ints, items: Ints
    ) -> NeighbourRatings:
        from graphcf.kernels.voters import choose_voters

        assert self.peers is not None, "a predictor comes with its peers' constants"
        graph, links, predictor = batch.graph, self.links.rows, self._predictor
        ratings, by_item = Rows.of(graph.by_item), np.argsort(items, kind="stable")
        users = batch.users[rows[by_item]]
        pairs, via, rated = choose_voters(
            links, users, ratings, items[by_item], len(graph.users), predictor.k
        )
        pairs, voters, values = by_item[pairs], links.indices[via], ratings.data[rated]
        if self.has_maps:  # the vote is already on the user's own scale, a mirrored one too
            values = self.links.columns["slope"][via] * values + self.links.columns["offset"][via]
            frame = predictor.normaliser.frame(own, rows[pairs], items[pairs])
            return NeighbourRatings(
                pairs, voters, abs(links.data[via]), values, frame.deviations(values)
            )
        frame = predictor.normaliser.frame(self.peers, voters, items[pairs])
        return NeighbourRatings(pairs, voters, links.data[via], values, frame.deviations(values))

    def reason(self, batch: UserBatch, first: int, second: int, contribution: float) -> Reason:
        graph = batch.graph
        link = self.links.rows.span(batch.users.item()).start + first
        neighbour = graph.users.labels[self.links.rows.indices.item(link)]
        target = graph.items.labels[graph.rows.indices.item(second)]
        step, rated = self.links.step(link), edge_step(graph, second)
        reason = neighbour_reason(batch.node, neighbour, target, step, rated, contribution)
        if self.has_maps:
            places = chain(self.links, batch.users.item(), link)
            users = graph.users.at(self.links.rows.indices[places])
            maps = [mapped_step(self.links, place) for place in places]
            reason.paths = [unfolded(path, users, maps) for path in reason.paths]
        return self.links.unfolded(reason, link)

    def audience(self, graph: RatingGraph, item: int) -> Floats:
        size = len(graph.users)
        return grown(self.links.matrix, size, size) @ graph.weights[:, [item]].toarray()[:, 0]

    def neighbours(self, graph: RatingGraph, side: Side, node: int) -> tuple[Ints, Floats]:
        if side == "item":
            return super().neighbours(graph, side, node)
        return row_entries(self.links.rows, node)

    def without_user(self, index: int) -> "UserLinks":
        size = self.links.rows.height
        if index >= size:  # they came after the fit
            return self
        kept = np.delete(np.arange(size), index)
        links = self.links.among(kept)
        peers = self.peers and Moments(self.peers.offsets[kept], self.peers.spreads[kept])
        links = without_broken_chains(links) if self.has_maps else links
        return replace(self, links=links, peers=peers)

    def layers(self, graph: RatingGraph) -> list["Layer"]:
        return self.links.layers(graph.users)
