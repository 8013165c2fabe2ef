"""A weighted sum of other shapes."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from graphcf.graph import Ids, RatingGraph
from graphcf.model.explain.attribution import (
    ATTRIBUTE,
    PEOPLE,
    Attribution,
    ExplainedScore,
    cut,
    pooled_reason,
    summed,
)
from graphcf.model.ranking import dense
from graphcf.model.shapes.base import Estimates, Shape
from graphcf.model.shapes.user_links import UserLinks
from graphcf.model.storage import stored
from graphcf.model.user_batch import UserBatch
from graphcf.sparse import Rows, grown
from graphcf.types import Floats, Ints, Side

if TYPE_CHECKING:
    from graphcf.graph.networkx_view import Layer


@stored("Part")
@dataclass(frozen=True, eq=False)
class Part:
    """Ranking scores have no common unit and ratings do, so a part has a weight for each."""

    name: str
    shape: Shape
    weight: float  # in a ranking score
    share: float = 0.0  # in a prediction; the parts' shares add up to 1, or are all 0
    cold: bool = False  # it serves only users or items with few ratings

    @property
    def is_pooled(self) -> bool:
        """People who stand in for a user's ratings are named only as a group.

        Nobody chose a method that shows other users here, so no reason may give one away.
        """
        return self.cold and isinstance(self.shape, UserLinks)

    def attributions(self, batch: UserBatch, items: Ints, limit: int | None) -> list[Attribution]:
        if not self.is_pooled:
            return self.shape.attributions(batch, items, limit)
        scores = dense(self.shape.scores(batch), len(batch.graph.items))[0, items].tolist()
        return [
            Attribution(
                reasons=[pooled_reason(batch.node, self.name, item, score)] if score else []
            )
            for item, score in zip(batch.graph.items.at(items), scores, strict=True)
        ]


@stored("Sum")
@dataclass(frozen=True, eq=False)
class Sum(Shape):
    """No part is itself a Sum, and none that has a share predicts by vote."""

    parts: tuple[Part, ...]

    @property
    def takes_history(self) -> bool:
        return all(part.shape.takes_history or part.cold for part in self.parts)

    @property
    def main(self) -> Part | None:
        """The part that speaks for the whole, if the others only stand in for it."""
        warm = [part for part in self.parts if not part.cold]
        return warm[0] if len(warm) == 1 < len(self.parts) else None

    @property
    def predicts(self) -> bool:
        return bool(self._predicting)

    @property
    def _ranking(self) -> list[Part]:
        return [part for part in self.parts if part.weight]

    @property
    def _predicting(self) -> list[Part]:
        return [part for part in self.parts if part.share]

    @property
    def reads_other_users(self) -> bool:
        return any(part.shape.reads_other_users for part in self.parts)

    @property
    def relates_items(self) -> bool:
        return self.main is not None and self.main.shape.relates_items

    def scores(self, batch: UserBatch) -> Floats:
        total = np.zeros((len(batch), len(batch.graph.items)))
        for part in self._ranking:
            total += part.weight * dense(part.shape.scores(batch), total.shape[1])
        return total

    def attributions(self, batch: UserBatch, items: Ints, limit: int | None) -> list[Attribution]:
        # Two parts may each add a little to one reason, so neither can cut its own short.
        may_share = sum(not part.is_pooled for part in self._ranking) > 1
        own_limit = None if may_share else limit
        parts = [(part, part.attributions(batch, items, own_limit)) for part in self._ranking]
        return [
            cut(
                summed((part.name, part.weight, attributions[at]) for part, attributions in parts),
                limit,
            )
            for at in range(len(items))
        ]

    def estimates(self, batch: UserBatch, rows: Ints, items: Ints) -> Estimates:
        values, support = np.zeros(len(rows)), np.zeros(len(rows), np.intp)
        for part in self._predicting:
            estimates = part.shape.estimates(batch, rows, items)
            values += part.share * estimates.values
            support = np.maximum(support, estimates.support)
        return Estimates(values, support)

    def explained_score(self, batch: UserBatch, item: int, limit: int | None) -> ExplainedScore:
        parts = [(part, part.shape.explained_score(batch, item, None)) for part in self._predicting]
        attribution = summed(
            (part.name, part.share, explained_score.attribution) for part, explained_score in parts
        )
        score = sum(part.share * explained_score.score for part, explained_score in parts)
        return ExplainedScore(score, cut(attribution, limit, by_size=True))

    def audience(self, graph: RatingGraph, item: int) -> Floats:
        columns = [part.weight * part.shape.audience(graph, item) for part in self._ranking]
        return np.sum(columns, axis=0)

    def neighbours(self, graph: RatingGraph, side: Side, node: int) -> tuple[Ints, Floats]:
        if self.main is None:
            return super().neighbours(graph, side, node)
        return self.main.shape.neighbours(graph, side, node)

    def without_user(self, index: int) -> "Sum":
        parts = (replace(part, shape=part.shape.without_user(index)) for part in self.parts)
        return Sum(tuple(parts))

    def layers(self, graph: RatingGraph) -> list["Layer"]:
        """The parts' edges. Where several link one side, each part prefixes its data."""
        by_sides: dict[object, list[tuple[Part, Layer]]] = defaultdict(list)
        for part in self.parts:
            for layer in part.shape.layers(graph):
                sides = (layer.source.side, layer.target.side)
                # Each part numbers its attributes in its own way.
                by_sides[(*sides, part.name) if ATTRIBUTE in sides else sides].append((part, layer))
        own = [found[0][1] if len(found) == 1 else _union(found) for found in by_sides.values()]
        return own + [one for part in self.parts if part.is_pooled for one in _pool(part, graph)]


def _pool(part: Part, graph: RatingGraph) -> list["Layer"]:
    """The edges of a pooled reason: one node stands for the neighbours of all the part's users."""
    from graphcf.graph.networkx_view import Layer

    assert isinstance(part.shape, UserLinks), "only user links are pooled"
    links, people = part.shape.links.rows, Ids(PEOPLE, [part.name])

    def inward() -> Rows:
        return Rows.of(csr_array(links.lengths[:, np.newaxis] > 0, dtype=np.float64))

    def outward() -> Rows:
        items = np.unique(Rows.of(graph.evidence).take(np.unique(links.indices)).indices)
        return Rows.single(items, np.ones(len(items)))

    return [
        Layer(graph.users, people, inward, lambda place: {"weight": 1.0}),
        Layer(people, graph.items, outward, lambda place: {"weight": 1.0}),
    ]


def _union(layers: list[tuple[Part, "Layer"]]) -> "Layer":
    from graphcf.graph.networkx_view import Layer

    source, target = layers[0][1].source, layers[0][1].target

    def edges() -> Rows:
        patterns = (layer.rows.with_data(np.ones(len(layer.rows.data))) for _, layer in layers)
        matrices = (grown(rows.matrix(len(target)), len(source), len(target)) for rows in patterns)
        return Rows.of(sum(matrices))

    def describe(place: int) -> dict[str, object]:
        row = int(union.rows.indptr.searchsorted(place, "right")) - 1
        places = [(p, one, one.rows.find(row, union.rows.indices.item(place))) for p, one in layers]
        found = [(part, layer.describe(at)) for part, layer, at in places if at is not None]
        weight = sum(part.weight * data["weight"] for part, data in found)
        own = {f"{part.name}.{name}": data[name] for part, data in found for name in data}
        return {"weight": weight, **own}

    union = Layer(source, target, edges, describe)
    return union
