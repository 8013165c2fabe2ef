"""The default ranker: item links from ridge regressions, order and the catalogue."""

from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Annotated, Self

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from graphcf.graph import RatingGraph
from graphcf.methods.base import Count, Fraction, Method, NonNegative, Positive, Seed, method
from graphcf.methods.cold_items import with_cold_items
from graphcf.methods.solvers.following import MOST_EVENTS
from graphcf.methods.solvers.sequences import Sequences
from graphcf.methods.solvers.signals import Signals, Strengths, Taste, typical_norm
from graphcf.model.shapes import ItemLinks, Shape, TimedLinks
from graphcf.model.shapes.links import Links
from graphcf.sparse import (
    column_counts,
    divided,
    map_data,
    map_row_blocks,
    map_rows,
    transposed,
    with_data,
    without_zeros,
)
from graphcf.types import Floats, Ints, Task

LONGEST_HISTORY = 5000  # a user costs the square of their history, and tells little past this
COSINE_FLOOR = 0.02
STRENGTHS = [part.name for part in fields(Strengths)]

Exponent = Annotated[NonNegative, Field(le=4)]


@dataclass(frozen=True)
class Effort:
    """How large the model is. Beside time, larger regressions predict no better."""

    links: int
    neighbours: int
    rank: int
    broad_items: int  # the most popular, which the low-rank term links
    passes: int  # of the search for the low-rank term's directions
    kept: float = 1.0  # the share of the links' usefulness that the default budget pays for
    made_up: float = 0.0  # how far an item's other links make up for its pruned ones, from 0 to 1


THOROUGH = Effort(
    links=200, neighbours=130, rank=512, broad_items=65_536, passes=4, kept=0.945, made_up=0.5
)
BESIDE_TIME = Effort(links=60, neighbours=50, rank=128, broad_items=16_384, passes=2, kept=0.98)
USUAL = Strengths(
    recency=0.7, following=1, trend=0.5, repeat=2, repeat_recency=0.3, repeat_appeal=1
)


@method("ridge")
class Ridge(Method):
    """Each item is regressed on its nearest; a low-rank term adds what lies further off.

    >>> likes = [("ada", "Dune"), ("bo", "Dune"), ("bo", "Solaris"), ("cy", "Up")]
    >>> print(Ridge().fit(likes).recommend("ada")[0])
    Solaris: because you picked Dune

    Where events have an order, a user's latest weigh most, links know what follows what and what
    the catalogue says, rising items gain, and what is bought again leads to itself. The fit learns
    each of these factors by predicting its own latest events. A parameter from `recency` on that
    is given fixes its factor, except for `following`, which says where learning starts.

    Args:
        links: The most links from one item: 200, or 60 where events have an order.
        budget: The most links in all, besides those of cold items' attributes. By default it is
            as many as do nearly all the work, and no more than the ratings can support.
        neighbours: How many items each item is regressed on: 130, or 50 with an order.
        penalty: The penalty on a squared link.
        popular_penalty: How much more it is for each rater of the link's source.
        closeness: The penalty is divided by this power of the two items' cosine.
        activity: A user counts for their degree to minus this power.
        novelty: A link is scaled by this power of its source's degree over its target's.
        mirror: How much of the link t → s is added to s → t.
        broad: The weight of the low-rank term.
        rank: The most directions in the low-rank term: 512, or 128 with an order.
        hybrid: Use the items' attributes, words and embeddings.
        seed: The seed of the low-rank term's random start, and of learning.
        time: Use the order of events and their repeats. A `half_life` takes the place of that.
        recency: A user's k-th latest item counts for k to minus this power.
        following: The weight of what follows what, where the other links weigh 1.
        trend: The links into an item are multiplied by this power of its growth.
        popular: The weight of recent popularity, as a baseline.
        repeat: The weight of the path from an item that the user has had back to itself.
        repeat_recency: Like `recency`, on that path.
        repeat_appeal: That path is multiplied by this power of how readily people come back to
            the item.
    """

    links: Count | None = None
    budget: Count | None = None
    neighbours: Count | None = None
    penalty: Positive = 14
    popular_penalty: NonNegative = 0.6
    closeness: Fraction = 0.75
    activity: Fraction = 0.3
    novelty: Fraction = 0.05
    mirror: Fraction = 0.3
    broad: NonNegative = 0.8
    rank: Count | None = None
    hybrid: bool = True
    seed: Seed = 0
    time: bool = True
    recency: Exponent | None = None
    following: NonNegative | None = None
    trend: Exponent | None = None
    popular: NonNegative | None = None
    repeat: NonNegative | None = None
    repeat_recency: Exponent | None = None
    repeat_appeal: Exponent | None = None

    def unused(self) -> dict[str, str]:
        unused = {} if self.broad else {"rank": "with a broad term"}
        if not self._uses_time:
            unused |= dict.fromkeys(STRENGTHS, "with time=True and no half_life")
        return unused

    def resolve_defaults(self, graph: RatingGraph, task: Task | None) -> Self:
        effort = self._effort(graph)
        return self.with_defaults(
            links=effort.links, neighbours=effort.neighbours, rank=effort.rank
        )

    def build(self, graph: RatingGraph) -> Shape:
        if learned := self._learned(graph):
            return learned
        shape = self._from_priors(graph)
        return with_cold_items(shape, graph) if self.hybrid else shape

    def strengths(self, graph: RatingGraph) -> Strengths:
        """Those that were given, and for the others the values that learning starts from."""
        if not self._uses_time or graph.time_decay:
            return Strengths()
        # A rating is given once, but an event can come again.
        repeat = USUAL.repeat if graph.scale is None or graph.types is not None else 0
        if not Sequences.of(graph).are_ordered:
            return replace(Strengths(repeat=repeat), **self.given_strengths)
        usual = replace(USUAL, repeat=repeat, trend=USUAL.trend if graph.calendar else 0)
        return replace(usual, **self.given_strengths)

    def _learned(self, graph: RatingGraph) -> TimedLinks | None:
        if not self._uses_time or graph.time_decay:
            return None
        from graphcf.methods.learning.fit import Learner

        return Learner(
            graph=graph,
            strengths=self.strengths(graph),
            given=frozenset(self.given_strengths),
            taste=partial(self._taste, effort=self._effort(graph)),
            useful=partial(self._useful, graph),
            uses_catalogue=self.hybrid,
            seed=self.seed,
        ).fit()

    def _taste(self, weights: csr_array, effort: Effort) -> Taste:
        """From users × items, the links between items that the same people like."""
        from graphcf.methods.solvers.local_regression import reordered, restored
        from graphcf.methods.solvers.low_rank import components, low_rank_links, sample, spectrum
        from graphcf.methods.solvers.pruning import pruned, quotas

        weights = _in_own_units(_shortened(weights))
        some = sample(weights)
        labels = components(some)
        order = np.lexsort((-weights.sum(axis=0), labels))
        weights, some = reordered(weights, order), reordered(some, order)
        settings = (self.broad, effort.rank, self.seed, effort.passes, effort.broad_items)
        squares = low_rank_links(some, labels[order], *settings)
        raters = column_counts(weights)
        direct = self._direct(weights, quotas(effort.neighbours, raters))
        broad = list(squares) if self.broad else []
        links = restored(pruned(direct, quotas(effort.links, raters), broad), order)
        return Taste(links, *spectrum(broad, order))

    @property
    def _uses_time(self) -> bool:
        return self.time and self.half_life is None

    @property
    def given_strengths(self) -> dict[str, float]:
        return {name: value for name in STRENGTHS if (value := getattr(self, name)) is not None}

    def _effort(self, graph: RatingGraph) -> Effort:
        usual = BESIDE_TIME if self._uses_time and Sequences.of(graph).are_ordered else THOROUGH
        return replace(
            usual,
            links=self.links or usual.links,
            neighbours=self.neighbours or usual.neighbours,
            rank=self.rank or usual.rank,
        )

    def _from_priors(self, graph: RatingGraph) -> ItemLinks:
        from graphcf.methods.solvers.pruning import demand

        weights, strengths = graph.evidence, self.strengths(graph)
        taste = self._taste(weights, self._effort(graph)).links
        raters = column_counts(weights)
        if strengths == Strengths():
            links = self._useful(graph, taste, raters, demand(raters, np.ones(len(raters))))
            return ItemLinks(links, raters=raters)
        signals = Signals.of(graph, Sequences.of(graph), raters, typical_norm(taste, raters))
        factors = signals.factors(strengths)
        mixed = signals.links(taste, strengths)
        links = self._useful(graph, mixed, raters, demand(raters, factors[:, 0]))
        links = replace(links, columns={"follows": signals.following.is_often(links.matrix)})
        return signals.shape(links, signals.decay(strengths), factors)

    def _useful(self, graph: RatingGraph, links: csr_array, raters: Ints, demand: Floats) -> Links:
        from graphcf.methods.solvers import pruning

        effort = self._effort(graph)
        if np.diff(links.indptr).max() > effort.links:
            links = pruning.pruned(links, effort.links)
        uses = pruning.usefulness(links, raters, demand)
        budget = self.budget or pruning.affordable(uses, effort.kept, graph.evidence)
        kept = pruning.most_useful(links, uses, budget)
        return Links.between("item", graph, pruning.made_up(kept, links, raters, effort.made_up))

    def _direct(self, weights: csr_array, neighbours: Ints) -> csr_array:
        """The regressions' links, as sources × targets."""
        from graphcf.kernels.ridge import solve_ridges
        from graphcf.methods.solvers.local_regression import LocalProblems
        from graphcf.methods.solvers.svd import scaled

        users, items = (np.maximum(weights.sum(axis=axis), 1) for axis in (1, 0))
        user_weights = users**-self.activity
        user_weights /= _typical(weights, user_weights)
        problems = LocalProblems.of(weights, user_weights, neighbours, MOST_EVENTS)
        cosines, base = problems.cosines, self.penalty + self.popular_penalty * problems.squares
        penalties = base[cosines.indices] / (cosines.data + COSINE_FLOOR) ** self.closeness
        incoming = problems.solve(partial(solve_ridges, problems.products, penalties))

        # In one joint regression, link s → t times t's diagonal would equal its mirror image.
        diagonal, lift = problems.squares + 5 * base, items**self.novelty
        forward = scaled(transposed(incoming), lift, 1 / lift)
        backward = scaled(incoming, self.mirror * lift / diagonal, diagonal / lift)
        return (forward + backward) / (1 + self.mirror / 2)


def _shortened(weights: csr_array) -> csr_array:
    """Each history cut to its LONGEST_HISTORY most popular items."""
    popularity = weights.sum(axis=0)

    def cut(block: csr_array) -> csr_array:
        kept = block.data.copy()
        for user in np.flatnonzero(np.diff(block.indptr) > LONGEST_HISTORY):
            span = slice(*block.indptr[user : user + 2])
            order = np.argsort(-popularity[block.indices[span]], kind="stable")
            kept[span][order[LONGEST_HISTORY:]] = 0
        return without_zeros(with_data(block, kept))

    return map_rows(weights, cut) if np.diff(weights.indptr).max() > LONGEST_HISTORY else weights


def _in_own_units(weights: csr_array) -> csr_array:
    """Scaled so that a typical weight is 1: the penalties then suit stars and counts alike."""

    def means(_: slice, block: csr_array) -> Floats:
        return divided(with_data(block, block.data**2).sum(axis=1), block.sum(axis=1))

    unit = _typical(weights, np.concatenate(list(map_row_blocks(means, weights))))
    return map_data(weights, lambda _, block: block.data / unit)


def _typical(weights: csr_array, values: Floats) -> float:
    """The mean of a value for each user, by their weights, over those who join two items."""
    joins = np.diff(weights.indptr) > 1
    shares = weights.sum(axis=1)[joins]
    return float(np.average(values[joins], weights=shares)) if shares.any() else 1.0
