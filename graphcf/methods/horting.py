"""Horting and predictability (Aggarwal, Wolf, Wu and Yu 1999; Aggarwal 2016, section 2.7.2)."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from graphcf.graph import RatingGraph
from graphcf.memory import require_memory
from graphcf.methods.base import Count, Fraction, Method, NonNegative, method
from graphcf.model.shapes import UserLinks
from graphcf.model.shapes.links import Links
from graphcf.model.shapes.normaliser import Normaliser
from graphcf.model.shapes.predictor import Predictor
from graphcf.sparse import Rows, from_lengths
from graphcf.types import Task

if TYPE_CHECKING:
    from graphcf.kernels.horting import Maps

BYTES_PER_LINK = 160  # the direct links, the chains, and their sorted copy
USUAL_ERROR = 0.9  # in standard deviations of the ratings


@method("horting")
class Horting(Method):
    """Passes far users' ratings back to you along chains of users who predict each other.

    u horts v if they share `overlap` items, or that `share` of u's. v then predicts u if a linear
    map takes v's ratings to u's with a mean absolute error of at most `error`.

    >>> ratings = [("ada", "Up", 3), ("bo", "Up", 4), ("bo", "Jaws", 2), ("cy", "Jaws", 2)]
    >>> model = Horting.textbook(overlap=1).fit([*ratings, ("cy", "Dune", 5)])
    >>> model.predict("ada", "Dune").value  # cy's 5 is bo's 5, which is ada's 4
    4.0

    Args:
        overlap: The number of shared items from which one user horts another.
        share: Or the share of the user's own items from which they do.
        error: The largest mean absolute error of a map. By default it is 0.9 standard deviations of
            the ratings.
        maps: The slopes that a map may have: 1 for "shift", ±1 for "mirror", any for "linear".
        length: The most links in a chain.
        links: How many users each user keeps, the nearest first, or "all".
        shrinkage: A link weighs overlap / (overlap + shrinkage).
        k: How many users vote on a prediction, or "all".
        damping: Added to the sum of their weights, which pulls towards the baseline.
        clip: Keep predictions within the scale.
    """

    overlap: Count = 2
    share: Fraction = 0.2
    error: NonNegative | None = None
    maps: Literal["shift", "mirror", "linear"] = "shift"
    length: Count = 3
    links: Count | Literal["all"] = 300
    shrinkage: NonNegative = 60.0
    k: Count | Literal["all"] = 40
    damping: NonNegative = 1.0
    clip: bool = True

    @classmethod
    def textbook(cls, **parameters: Any) -> Self:
        """The plain mean over every rater within reach, with any linear map and no clipping."""
        exact = {"links": "all", "k": "all", "shrinkage": 0, "damping": 0, "clip": False}
        return cls(**{"maps": "linear", **exact, **parameters})

    def resolve_defaults(self, graph: RatingGraph, task: Task | None) -> Self:
        return self.with_defaults(error=USUAL_ERROR * float(graph.rows.data.std()))

    def build(self, graph: RatingGraph) -> UserLinks:
        from graphcf.kernels.horting import Predictability, chained_maps, direct_maps

        assert self.error is not None, "set by `resolve_defaults`"
        size = len(graph.users)
        links = size if self.links == "all" else min(self.links, size)
        work = f"Keeping {links:,} links for each of {size:,} users"
        require_memory(BYTES_PER_LINK * size * links, work, "ask for fewer links")

        slopes = (self.maps == "mirror", self.maps == "linear")
        rule = Predictability(self.overlap, self.share, self.error, self.shrinkage, *slopes)
        fit = partial(direct_maps, graph.rows, Rows.of(graph.by_item), rule, links)
        direct = _for_everyone(fit, size, "Fitting maps", links)
        follow = partial(chained_maps, direct, min(self.length, size), links)
        chains = _for_everyone(follow, size, "Following chains", links)

        weights, slope, offset, length = np.ascontiguousarray(chains.values.T)
        matrix = Rows(chains.indptr, chains.indices, weights).matrix(size)
        columns = {"slope": slope, "offset": offset, "length": length.astype(np.int32)}
        k = size if self.k == "all" else self.k
        predictor = Predictor(Normaliser.fit(graph, "baseline"), k, "mean", self.damping)
        peers = predictor.normaliser.users(graph.rows)
        return UserLinks(Links(matrix, graph.matrix, columns), predictor, peers)


def _for_everyone(work: Callable[[int, int], Maps], users: int, label: str, links: int) -> Maps:
    """The blocks' links together, with each row sorted."""
    from graphcf.kernels.horting import Maps
    from graphcf.parallel.blocks import map_blocks

    indptrs, indices, values = zip(*map_blocks(work, users, label, 4 * links), strict=True)
    lengths = np.concatenate([np.diff(indptr) for indptr in indptrs])
    rows = from_lengths(lengths, np.concatenate(indices), np.empty(0))
    order = np.argsort(rows.owners() * users + rows.indices)
    return Maps(rows.indptr, rows.indices[order], np.concatenate(values)[order])
