"""you → item → user → item → …"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from graphcf.graph import RatingGraph
from graphcf.model.explain.attribution import Attribution, Path, Reason, Step, leading
from graphcf.model.shapes.base import Shape, edge_step
from graphcf.model.shapes.top_paths import TopPaths, WalkPath
from graphcf.model.shapes.walker import Rule, Walker, series
from graphcf.model.storage import stored
from graphcf.model.user_batch import UserBatch
from graphcf.sparse import Rows, divided
from graphcf.types import Floats, Ints, Side

if TYPE_CHECKING:
    from graphcf.graph.networkx_view import Layer

TARGETS_AT_ONCE = 64


@stored("Walk")
@dataclass(frozen=True, eq=False)
class Walk(Shape):
    """score(u, ·) = scale × start(u) · Σₖ (decay × step)ᵏ / (1 + degree)^popularity

    k runs from 0 to `steps`. The step and the degrees are those of today's ratings. `start` is
    the first hop: `first` times u's ranking weights, as shares of their sum if the rule is one
    of chance.
    """

    rule: Rule
    steps: int  # each from an item, through a user, to an item
    decay: float
    first: float = 1.0
    scale: float = 1.0
    popularity: float = 0.0
    time_limit: float = 60.0  # seconds for one question in Neo4j

    @property
    def reads_other_users(self) -> bool:
        return True

    def scores(self, batch: UserBatch) -> Floats:
        walker, start = self.walker(batch.graph), self.start(batch.weights)
        mass = np.zeros((len(walker.degrees), len(batch)))
        mass[start.indices, start.owners()] = start.data
        return self.onward(walker, mass).T

    def attributions(self, batch: UserBatch, items: Ints, limit: int | None) -> list[Attribution]:
        walker, start = self.walker(batch.graph), self.start(batch.weights)
        attributions = []
        for at in range(0, len(items), TARGETS_AT_ONCE):
            targets = items[at : at + TARGETS_AT_ONCE]
            shares = start.data * self.worth(walker, targets)[start.indices].T
            for target, terms in zip(targets.tolist(), shares, strict=True):
                attributions.append(self._attribution(batch, target, terms, limit))
        return attributions

    def audience(self, graph: RatingGraph, item: int) -> Floats:
        starts = self.start(Rows.of(graph.evidence)).matrix(len(graph.items))
        return starts @ self.worth(self.walker(graph), np.array([item]))[:, 0]

    def neighbours(self, graph: RatingGraph, side: Side, node: int) -> tuple[Ints, Floats]:
        if side == "user":
            return super().neighbours(graph, side, node)
        walker = self.walker(graph)
        scores = self.onward(walker, walker.units(np.array([node])))[:, 0]
        scores[node] = 0
        return np.flatnonzero(scores), scores[scores != 0]

    def layers(self, graph: RatingGraph) -> list["Layer"]:
        return [graph.layer().reversed()]

    def walker(self, graph: RatingGraph, side: Side = "item") -> Walker:
        return Walker.on(graph, side, self.rule)

    def start(self, weights: Rows) -> Rows:
        """The mass on each rated item after the first hop."""
        if self.rule == "every":
            return weights.with_data(self.first * weights.data)
        owners = weights.owners()
        totals = np.bincount(owners, weights.data)[owners]
        return weights.with_data(self.first * divided(weights.data, totals))

    def gains(self, degrees: Floats) -> Floats:
        """What turns the mass that reaches each node into its score."""
        return self.scale * (1 + degrees) ** -self.popularity

    def onward(self, walker: Walker, mass: Floats) -> Floats:
        """The score of every node, for each column of mass."""
        reached = series(walker.forward, mass, self.decay, self.steps)
        return self.gains(walker.degrees)[:, np.newaxis] * reached

    def worth(self, walker: Walker, targets: Ints) -> Floats:
        """What a unit of mass on each node adds to the score of each target: the backward pass."""
        reached = series(walker.backward, walker.units(targets), self.decay, self.steps)
        return self.gains(walker.degrees[targets]) * reached

    def _attribution(
        self, batch: UserBatch, target: int, terms: Floats, limit: int | None
    ) -> Attribution:
        graph, walker = batch.graph, self.walker(batch.graph)
        places = np.flatnonzero(terms)
        places = places[graph.items.ranks[batch.ratings.indices[places]].argsort()]
        shown, remainder = leading(terms[places], limit)
        top_paths, reasons = TopPaths(graph, walker, target), []
        factors = self.start(batch.weights).data * self.gains(walker.degrees[target])
        for place in places[shown].tolist():
            index, rated = batch.ratings.indices.item(place), batch.step(place)
            paths = [
                self._path(batch, rated, walk_path, factors.item(place))
                for walk_path in top_paths.starting_at(index)
            ]
            item = graph.items.labels[index]
            reasons.append(
                Reason(
                    node=("item", item),
                    contribution=terms.item(place),
                    paths=paths,
                    rating=rated.rating,
                    title=graph.title(item),
                    path_count=top_paths.count_from(index),
                )
            )
        return Attribution(0.0, reasons, remainder, len(places) - len(shown))

    def _path(self, batch: UserBatch, rated: Step, walk_path: WalkPath, factor: float) -> Path:
        graph = batch.graph
        items, users = walk_path.nodes[::2], walk_path.nodes[1::2]
        nodes, steps = [batch.node, ("item", graph.items.labels[items[0]])], [rated]
        for before, user, after in zip(items, users, items[1:], strict=False):
            nodes += [("user", graph.users.labels[user]), ("item", graph.items.labels[after])]
            steps += [_edge(graph, "rated by", user, before), _edge(graph, "rated", user, after)]
        for step, (_, item) in zip(steps[2:-1:2], nodes[3:-1:2], strict=True):
            step.title = graph.title(item)
        return Path(nodes, steps, factor * self.decay ** len(users) * walk_path.strength)


def _edge(graph: RatingGraph, kind: str, user: int, item: int) -> Step:
    place = graph.rows.find(user, item)
    assert place is not None, "a walk follows ratings"
    return edge_step(graph, place, kind)
