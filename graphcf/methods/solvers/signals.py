"""What the events say about the next item, and the one way to weigh it all into a shape."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from graphcf.graph import RatingGraph
from graphcf.methods.solvers.following import Following, following
from graphcf.methods.solvers.repeats import repeat_appeal
from graphcf.methods.solvers.sequences import Sequences
from graphcf.methods.solvers.trends import Trends
from graphcf.model.places import PlaceDecay
from graphcf.model.shapes import TimedLinks
from graphcf.model.shapes.links import Links
from graphcf.sparse import map_row_blocks, with_data
from graphcf.types import Floats, Ints

FOLLOWERS = 50  # of each item
FEWEST_RISING = 5  # users, without whom no reason says that an item is rising


@dataclass(frozen=True)
class Strengths:
    """The parameters of `Ridge` that have these names. By default, time counts for nothing."""

    recency: float = 0.0
    following: float = 0.0
    trend: float = 0.0
    popular: float = 0.0
    repeat: float = 0.0
    repeat_recency: float = 0.0
    repeat_appeal: float = 0.0


class Taste(NamedTuple):
    """What the users × items matrix says of the items, with no regard to time."""

    links: csr_array
    vectors: Floats  # the leading directions, strongest first
    vector_rows: Ints  # of each item


@dataclass(frozen=True, eq=False)
class Signals:
    following: Following
    trends: Trends
    repeat_appeal: Floats
    raters: Ints
    power: float  # of an edge's weight
    unit: float  # the size of a typical item's taste links, of which the strengths are multiples

    @classmethod
    def of(cls, graph: RatingGraph, sequences: Sequences, raters: Ints, unit: float) -> "Signals":
        trends = Trends.of(graph, sequences)
        recent = trends.recent if trends.days else raters.astype(np.float64)
        return cls(
            following=following(sequences, len(graph.items), FOLLOWERS),
            trends=trends,
            repeat_appeal=repeat_appeal(sequences, recent),
            raters=raters,
            # How much of an item someone took says less about what comes next than when they did.
            power=0.2 if sequences.are_ordered and not graph.scale else 1.0,
            unit=unit or 1.0,
        )

    def links(self, taste: csr_array, strengths: Strengths) -> csr_array:
        """The links between items that the same people like, mixed with what follows what."""
        followers = self.following.links
        if not (strengths.following and (norm := typical_norm(followers, self.raters))):
            return taste
        scale = strengths.following * self.unit / norm
        return (taste + scale * followers) / (1 + strengths.following)

    def factors(self, strengths: Strengths) -> Floats:
        """Each item's boost, baseline and repeat, as columns."""
        baseline = strengths.popular * self.unit * self.trends.leaders
        repeat = strengths.repeat * self.unit * self.repeat_appeal**strengths.repeat_appeal
        return np.column_stack([self.trends.growth**strengths.trend, baseline, repeat])

    def decay(self, strengths: Strengths) -> PlaceDecay:
        return PlaceDecay(self.power, strengths.recency, strengths.repeat_recency)

    def shape(self, links: Links, decay: PlaceDecay, factors: Floats) -> TimedLinks:
        boost, baseline, repeat = factors.T.copy()
        logs = np.log(repeat, where=repeat > 0, out=np.full(len(repeat), -np.inf))
        is_lifted = (boost != 1) | (baseline > 0)
        return TimedLinks(
            links=links,
            decay=decay,
            boost=boost,
            baseline=baseline,
            repeat=repeat,
            usual_repeat=float(np.exp(np.average(logs, weights=self.raters + 1e-9))),
            growth=np.where(is_lifted & (self.raters >= FEWEST_RISING), self.trends.rise, 1.0),
            days=self.trends.days,
            raters=self.raters,
            unit=self.unit,
        )


def typical_norm(links: csr_array, raters: Ints) -> float:
    """The root mean square of the rows' lengths, where a row counts once for each of its raters."""

    def squares(rows: slice, block: csr_array) -> float:
        return float(raters[rows] @ with_data(block, block.data**2).sum(axis=1))

    return float(np.sqrt(sum(map_row_blocks(squares, links)) / max(raters.sum(), 1)))
