"""you → rated → item → taste → item"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from graphcf.graph import Ids, RatingGraph
from graphcf.model.askers import Askers
from graphcf.model.reasons import Account, Path, Reason, Step, Verdict, leading
from graphcf.model.shapes.base import Estimates, Shape
from graphcf.model.storage import stored
from graphcf.model.tastes import Tastes
from graphcf.sparse import divided, rows_at
from graphcf.types import Floats, Id, Ints, Node, Side

if TYPE_CHECKING:
    from graphcf.graph.view import Layer

# One node stands for all the factors, which mean nothing one by one. Its edges carry vectors.
TASTE: Node = ("taste", "profile")


@stored
@dataclass(frozen=True, eq=False)
class Factors(Shape):
    """score(u, t) = (Σ over the items j that u rated of weight(u, j) × inward[j]) · outward[t]"""

    inward: Floats  # items × factors, as is `outward`
    outward: Floats
    tastes: Tastes | None = None  # which predict ratings

    @property
    def predicts(self) -> bool:
        return self.tastes is not None

    def scores(self, askers: Askers) -> Floats:
        width, fitted = len(askers.graph.items), len(self.inward)
        scores = askers.weights.matrix(width)[:, :fitted] @ self.inward @ self.outward.T
        return scores if width == fitted else np.pad(scores, ((0, 0), (0, width - fitted)))

    def accounts(self, asker: Askers, items: Ints, limit: int | None) -> list[Account]:
        links = rows_at(self.outward, items) @ rows_at(self.inward, asker.weights.indices).T
        return [
            _account(asker, item, 0.0, row, asker.weights.data * row, limit, by_size=False)
            for item, row in zip(items.tolist(), links, strict=True)
        ]

    def estimates(self, askers: Askers, rows: Ints, items: Ints) -> Estimates:
        assert self.tastes is not None, "Recommender asks only shapes that predict"
        return Estimates(*self.tastes.predictions(askers.ratings, rows, items))

    def verdict(self, asker: Askers, item: int, limit: int | None) -> Verdict:
        assert self.tastes is not None, "Recommender asks only shapes that predict"
        centre, links, terms = self.tastes.terms(asker.ratings, item)
        value = self.estimates(asker, np.zeros(1, np.intp), np.array([item])).values.item()
        return Verdict(value, _account(asker, item, centre, links, terms, limit, by_size=True))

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
        from graphcf.graph.view import Layer

        hub, edges = Ids(TASTE[0], [TASTE[1]]), np.ones((len(self.inward), 1))

        def layer(source: Ids, target: Ids, edges: Floats, vectors: Floats) -> Layer:
            def describe(item: int) -> dict[str, object]:
                return {"weight": 1.0, "vector": vectors[item].tolist()}

            return Layer.of(source, target, csr_array(edges), describe)

        return [
            layer(graph.items, hub, edges, self.inward),
            layer(hub, graph.items, edges.T, self.outward),
        ]


def taste_reason(
    you: Node,
    item: Id,
    target: Id,
    rated: Step,
    link: float,
    contribution: float,
    title: str | None,
) -> Reason:
    """you → rated → item → taste → target, where `link` is how far the item speaks for it."""
    node: Node = ("item", item)
    steps = [rated, Step("taste", 1.0), Step("taste", link)]
    path = Path([you, node, TASTE, ("item", target)], steps, contribution)
    return Reason(node, contribution, [path], rated.rating, title)


def _account(
    asker: Askers,
    target: int,
    baseline: float,
    links: Floats,
    terms: Floats,
    limit: int | None,
    by_size: bool,
) -> Account:
    """`links` and `terms` have an entry for each of the asker's ratings."""
    graph, counted = asker.graph, np.flatnonzero(abs(terms) > 1e-14)  # the rest is rounding
    shown, remainder = leading(terms[counted], limit, by_size)
    reasons = []
    for at in counted[shown].tolist():
        item = graph.items[asker.ratings.indices.item(at)]
        ends = (asker.node, item, graph.items[target], asker.step(at))
        reasons.append(taste_reason(*ends, links.item(at), terms.item(at), graph.title(item)))
    return Account(baseline, reasons, remainder)
