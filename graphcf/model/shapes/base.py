"""What a shape must do. A shape is the form of a model's paths, with its fitted constants."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from graphcf.events.types import RATING
from graphcf.graph import RatingGraph
from graphcf.model.explain.attribution import Attribution, ExplainedScore, Step
from graphcf.model.ranking import Scores, dense
from graphcf.model.user_batch import UserBatch
from graphcf.sparse import Rows, divided
from graphcf.types import Floats, Ints, Side

if TYPE_CHECKING:
    from graphcf.graph.networkx_view import Layer


class Estimates(NamedTuple):
    values: Floats  # not yet clipped
    support: Ints  # 0 marks a fallback


class Shape(ABC):
    """Works on indices. `batch.graph` is the graph of today, which may have gained nodes."""

    scores_densely: ClassVar[bool] = True  # so blocks of users must be small

    @property
    def takes_history(self) -> bool:
        return True

    @property
    def reads_other_users(self) -> bool:
        """Whether a user's scores need others' edges. If not, `batch.graph` may lack those."""
        return False

    @property
    def relates_items(self) -> bool:
        """Whether `neighbours` finds an item's nearest in the shape alone, with no edges."""
        return False

    @property
    def predicts(self) -> bool:
        """Whether `estimates` and `explained_score` are there."""
        return False

    @abstractmethod
    def scores(self, batch: UserBatch) -> Scores:
        """Every item's ranking score for each user."""

    def candidates(self, batch: UserBatch, gains: Floats, n: int) -> Scores:
        """`scores`, from which any item that cannot be among a user's n best may be missing."""
        return self.scores(batch)

    @abstractmethod
    def attributions(self, batch: UserBatch, items: Ints, limit: int | None) -> list[Attribution]:
        """The terms of one user's ranking score for each of `items`."""

    def estimates(self, batch: UserBatch, rows: Ints, items: Ints) -> Estimates:
        """The rating that user `rows[p]` would give `items[p]`, for each p."""
        raise NotImplementedError

    def explained_score(self, batch: UserBatch, item: int, limit: int | None) -> ExplainedScore:
        """The terms of one user's prediction for one item."""
        raise NotImplementedError

    def audience(self, graph: RatingGraph, item: int) -> Floats:
        """Every user's ranking score for one item."""
        from graphcf.parallel.blocks import map_blocks

        def column(start: int, stop: int) -> Floats:
            scores = self.scores(UserBatch.known(graph, np.arange(start, stop)))
            return dense(scores, len(graph.items))[:, item].copy()

        blocks = map_blocks(column, len(graph.users), "Scoring users", len(graph.items))
        return np.concatenate(list(blocks))

    def neighbours(self, graph: RatingGraph, side: Side, node: int) -> tuple[Ints, Floats]:
        """The nodes that are like `node`, and how much. By default: the cosine of the weights."""
        weights = graph.evidence if side == "user" else graph.evidence.T
        norms = np.sqrt(weights.power(2).sum(axis=1))
        cosines = divided(weights @ weights[[node]].toarray()[0], norms * norms[node])
        cosines[node] = 0
        return np.flatnonzero(cosines), cosines[cosines != 0]

    def without_user(self, index: int) -> "Shape":
        """This shape with nothing of one user in it. The users after them move down by one."""
        return self

    def layers(self, graph: RatingGraph) -> list["Layer"]:
        """The edges that paths follow besides user → item, for the NetworkX view."""
        return []


def edge_step(graph: RatingGraph, place: int, kind: str = "rated") -> Step:
    """Another user's stored edge."""
    (event,) = graph.types_at(slice(place, place + 1))
    verb = None if event == RATING else event.verb
    return Step(kind, graph.weights.data.item(place), graph.rows.data.item(place), verb=verb)


def row_entries(rows: Rows, row: int) -> tuple[Ints, Floats]:
    span = rows.span(row)
    return rows.indices[span], rows.data[span]
