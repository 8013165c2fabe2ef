"""you → rated → item → taste → item"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from graphcf.graph import Ids, RatingGraph
from graphcf.model.explain.attribution import (
    Attribution,
    ExplainedScore,
    Path,
    Reason,
    Step,
    leading,
)
from graphcf.model.shapes.base import Estimates, Shape
from graphcf.model.shapes.fold_in import FoldIn
from graphcf.model.storage import stored
from graphcf.model.user_batch import UserBatch
from graphcf.sparse import divided, rows_at
from graphcf.types import Floats, Ints, Node, Side

if TYPE_CHECKING:
    from graphcf.graph.networkx_view import Layer

# One node stands for all the factors, which mean nothing one by one. Its edges carry vectors.
TASTE: Node = ("taste", "profile")


@stored("Factors", fold_in="tastes")
@dataclass(frozen=True, eq=False)
class Factors(Shape):
    """score(u, t) = (Σ over the items j that u rated of weight(u, j) × inward[j]) · outward[t]"""

    inward: Floats  # items × factors, as is `outward`
    outward: Floats
    fold_in: FoldIn | None = None  # which predict ratings

    @property
    def predicts(self) -> bool:
        return self.fold_in is not None

    @property
    def relates_items(self) -> bool:
        return True

    def scores(self, batch: UserBatch) -> Floats:
        width, fitted = len(batch.graph.items), len(self.inward)
        scores = batch.weights.matrix(width)[:, :fitted] @ self.inward @ self.outward.T
        return scores if width == fitted else np.pad(scores, ((0, 0), (0, width - fitted)))

    def attributions(self, batch: UserBatch, items: Ints, limit: int | None) -> list[Attribution]:
        links = rows_at(self.outward, items) @ rows_at(self.inward, batch.weights.indices).T
        return [
            _attribution(batch, item, 0.0, row, batch.weights.data * row, limit, by_size=False)
            for item, row in zip(items.tolist(), links, strict=True)
        ]

    def estimates(self, batch: UserBatch, rows: Ints, items: Ints) -> Estimates:
        assert self.fold_in is not None, "Recommender asks only shapes that predict"
        return Estimates(*self.fold_in.predictions(batch.ratings, rows, items))

    def explained_score(self, batch: UserBatch, item: int, limit: int | None) -> ExplainedScore:
        assert self.fold_in is not None, "Recommender asks only shapes that predict"
        centre, links, terms = self.fold_in.terms(batch.ratings, item)
        value = self.estimates(batch, np.zeros(1, np.intp), np.array([item])).values.item()
        return ExplainedScore(
            value, _attribution(batch, item, centre, links, terms, limit, by_size=True)
        )

    def audience(self, graph: RatingGraph, item: int) -> Floats:
        links = self.inward @ rows_at(self.outward, np.array([item]))[0]
        return graph.weights @ np.pad(links, (0, len(graph.items) - len(links)))

    def neighbours(self, graph: RatingGraph, side: Side, node: int) -> tuple[Ints, Floats]:
        """Items are alike as far as their vectors point the same way."""
        if side == "user":
            return super().neighbours(graph, side, node)
        own = rows_at(self.outward, np.array([node]))[0]
        norms = np.linalg.norm(self.outward, axis=1) * np.linalg.norm(own)
        cosines = divided(self.outward @ own, norms)
        alike = np.flatnonzero((cosines >= 5e-10) & (np.arange(len(cosines)) != node))
        return alike, cosines[alike]

    def layers(self, graph: RatingGraph) -> list["Layer"]:
        from graphcf.graph.networkx_view import Layer

        hub, edges = Ids(TASTE[0], [TASTE[1]]), np.ones((len(self.inward), 1))

        def layer(source: Ids, target: Ids, edges: Floats, vectors: Floats) -> Layer:
            def describe(item: int) -> dict[str, object]:
                return {"weight": 1.0, "vector": vectors[item].tolist()}

            return Layer.of(source, target, csr_array(edges), describe)

        return [
            layer(graph.items, hub, edges, self.inward),
            layer(hub, graph.items, edges.T, self.outward),
        ]


def _attribution(
    batch: UserBatch,
    target: int,
    baseline: float,
    links: Floats,
    terms: Floats,
    limit: int | None,
    by_size: bool,
) -> Attribution:
    """`links` and `terms` have an entry for each of the user's ratings."""
    graph, counted = batch.graph, np.flatnonzero(abs(terms) > 1e-14)  # the rest is rounding
    shown, remainder = leading(terms[counted], limit, by_size)
    reasons = []
    for at in counted[shown].tolist():
        item = graph.items[batch.ratings.indices.item(at)]
        rated, term = batch.step(at), terms.item(at)
        nodes = [batch.node, ("item", item), TASTE, ("item", graph.items[target])]
        path = Path(nodes, [rated, Step("taste", 1.0), Step("taste", links.item(at))], term)
        reasons.append(Reason(("item", item), term, [path], rated.rating, graph.title(item)))
    return Attribution(baseline, reasons, remainder, len(counted) - len(shown))
