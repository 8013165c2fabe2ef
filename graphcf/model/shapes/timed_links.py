"""you → latest items → link → item, with what is rising and what is bought again."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from graphcf.graph import RatingGraph
from graphcf.model.explain.attribution import Attribution, Reason, Step, Trend, cut, item_reason
from graphcf.model.network import Network
from graphcf.model.places import PlaceDecay
from graphcf.model.ranking import Product
from graphcf.model.shapes.base import Shape
from graphcf.model.shapes.item_links import ItemLinks
from graphcf.model.storage import stored
from graphcf.model.user_batch import UserBatch
from graphcf.sparse import Rows, from_lengths, stacked, values_at, with_data
from graphcf.types import Floats, Ints

if TYPE_CHECKING:
    from graphcf.graph.networkx_view import Layer


@stored("Learned")
@dataclass(frozen=True, eq=False)
class Learned:
    """What the default learned beside its links, which an update goes on using."""

    items: Network  # from an item's statistics to the factors on its boost, baseline and repeat
    worths: dict[str, float]  # how much sharing each attribute adds to a link, from 0 to 1
    evidence: dict[str, float]  # the share of the links' weight that rests on each kind


@stored("TimedLinks")
@dataclass(frozen=True, eq=False, kw_only=True)
class TimedLinks(ItemLinks):
    """score(u, t) = boost(t) × Σ w(j) × link(j, t) + baseline(t) × √Σ w(j)² + repeat(t) × v(t)

    The sums are over the user's items j, with the weights w of `decay.on_links`. v is the weight
    of `decay.on_repeats`, times the occasions on which the user has had t.
    """

    decay: PlaceDecay
    boost: Floats
    baseline: Floats  # 0 for all but the most popular of late
    repeat: Floats
    usual_repeat: float  # of an item that is newer than the fit
    growth: Floats  # an item's share of the recent events over that of all; 1 if unused
    days: float | None  # how long "recent" is, where times are dates
    unit: float = 1.0  # the size of a typical item's links at the fit, which an update keeps
    learned: Learned | None = None  # None if the data had too few events to learn from

    @cached_property
    def is_trending(self) -> bool:
        return bool((self.boost != 1).any() or self.baseline.any())

    def scores(self, batch: UserBatch) -> Product:
        """Each edge has two first steps in a row, and then each user has one to the baseline."""
        edges, width = batch.weights, len(batch.graph.items)
        places, owners = batch.places, edges.owners()
        weights = self.decay.on_links(edges.data, places)
        indptr = np.append(0, np.cumsum(2 * edges.lengths + 1)).astype(np.uint32)
        indices, data = np.full(indptr[-1], 2 * width, np.uint32), np.zeros(indptr[-1])
        at = 2 * np.arange(len(owners)) + owners
        indices[at], data[at] = edges.indices, weights
        indices[at + 1] = edges.indices + width
        if self.usual_repeat:
            data[at + 1] = self.decay.on_repeats(edges.data, places) * batch.occasions
        data[indptr[1:] - 1] = np.sqrt(np.bincount(owners, weights**2, len(batch)))
        return Product(Rows(indptr, indices, data), self._second_steps(width))

    def attributions(self, batch: UserBatch, items: Ints, limit: int | None) -> list[Attribution]:
        edges, places = batch.weights, batch.places
        weights = self.decay.on_links(edges.data, places)
        paths = Product(edges.with_data(weights), self._boosted)
        attributions = self._attributions(batch, paths, items, limit)
        if self.is_trending:
            baselines = (np.linalg.norm(weights) * values_at(self.baseline, items, 0)).tolist()
            growths = values_at(self.growth, items, 1).tolist()
            for attribution, baseline, growth in zip(attributions, baselines, growths, strict=True):
                attribution.baseline, attribution.trend = baseline, Trend(growth, self.days)
        own = set(edges.indices[edges.data > 0].tolist())
        for at, item in enumerate(items.tolist()):
            if item in own and (repeat := self._repeat_reason(batch, item)).contribution:
                attributions[at].reasons.append(repeat)
                attributions[at] = cut(attributions[at], limit)
        return attributions

    def audience(self, graph: RatingGraph, item: int) -> Floats:
        return Shape.audience(self, graph, item)

    def layers(self, graph: RatingGraph) -> list["Layer"]:
        boosted = with_data(self.links.matrix, self._boosted.data)
        return replace(self.links, matrix=boosted).layers(graph.items)

    def _repeat_reason(self, batch: UserBatch, item: int) -> Reason:
        """you → item → the item itself"""
        edge = np.flatnonzero(batch.weights.indices == item)
        weights = self.decay.on_repeats(batch.weights.data, batch.places)
        (own,) = self._own_steps(batch, edge, weights[edge])
        rate = values_at(self.repeat, np.array([item]), self.usual_repeat)
        again = Step("repeat", (rate * batch.occasions[edge]).item())
        label, term = batch.graph.items[item], own.weight * again.weight
        return item_reason(batch.node, label, label, own, again, term, batch.graph.title(label))

    def _own_steps(self, batch: UserBatch, edges: Ints, weights: Floats) -> list[Step]:
        steps = batch.steps(edges, weights)
        if self.decay.recency:
            for at in np.flatnonzero(batch.places.later[edges] == 0).tolist():
                steps[at].recency = batch.recency(edges.item(at))
        return steps

    def _link_steps(self, links: Ints, weights: Floats) -> list[Step]:
        steps = super()._link_steps(links, weights)
        for at in np.flatnonzero(self.links.columns["follows"][links]).tolist():
            steps[at].kind = "follows"
        return steps

    @cached_property
    def _boosted(self) -> Rows:
        links = self.links.rows
        return links.with_data(links.data * values_at(self.boost, links.indices, 1))

    def _second_steps(self, width: int) -> Rows:
        """A row of links for each item, a row for each item's repeat, and the baseline's row."""
        rows: Rows | None = vars(self).get("_latest_second_steps")
        if rows is None or rows.height != 2 * width + 1:  # the catalogue has grown
            items, popular = np.arange(width), np.flatnonzero(self.baseline)
            repeats = values_at(self.repeat, items, self.usual_repeat)
            rows = vars(self)["_latest_second_steps"] = stacked(
                [
                    self._boosted.take(items),
                    from_lengths(np.ones(width, np.intp), items, repeats),
                    Rows.single(popular, self.baseline[popular]),
                ]
            )
        return rows
