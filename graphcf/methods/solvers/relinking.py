"""New links from and to a few items, on the scale of the links that a full fit gave the others.

They come from the items' co-raters alone, with no regression, so they cost only those items' paths.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from graphcf.kernels.similarity import Quotient
from graphcf.methods.neighbours.nearest import nearest
from graphcf.methods.solvers.pruning import demand, leads_its_source, pruned, usefulness
from graphcf.methods.solvers.signals import typical_norm
from graphcf.methods.solvers.svd import scaled
from graphcf.sparse import Rows, column_counts, map_data, transposed, with_data, without_zeros
from graphcf.types import Bools, Floats, Ints

ACTIVITY = 0.6  # a user counts for their degree to minus this power
SMOOTHING = 10  # added to each item's degree
SOURCE_POWER, TARGET_POWER = 0.55, 0.45  # of the degrees, by which co-ratings are divided
GAUGES = 60  # unchanged items, whose links are made both ways to compare the scales
COMPARED = 10  # of each one's strongest links
WEAKEST = 0.3  # a new link must be as useful as this quantile of the fitted ones


@dataclass(frozen=True, eq=False)
class Relinking:
    links: csr_array  # as they were
    weights: csr_array  # users × items, as they are now
    changed: Bools
    most: int  # links from one changed item, and to one

    def fresh(self, followers: csr_array, following: float, boost: Floats) -> csr_array:
        """The links that touch a changed item, with `following` as much of the `followers`."""
        raters = column_counts(self.weights)
        gauges = self._gauges(raters)

        def size(links: csr_array) -> float:
            return typical_norm(pruned(_rows(links, gauges > 0), COMPARED), gauges) or 1.0

        links = self._co_rated(self.changed | (gauges > 0))
        links = links / size(links) + followers * (following / size(followers))
        links = _where(links, self.touches(links)) * (size(self.links) / size(links))
        uses, before = (usefulness(m, raters, demand(raters, boost)) for m in (links, self.links))
        is_useful = uses >= (np.quantile(before, WEAKEST) if len(before) else 0)
        from_changed = self.changed[Rows.of(links).owners()]
        return _where(links, is_useful | from_changed & leads_its_source(links, uses))

    def kept(self) -> csr_array:
        return _where(self.links, ~self.touches(self.links))

    def touches(self, links: csr_array) -> Bools:
        return self.changed[Rows.of(links).owners()] | self.changed[links.indices]

    def _gauges(self, raters: Ints) -> Ints:
        """1 for each of a sample of the unchanged items, in which popular ones are likelier."""
        ends = np.cumsum(raters * ~self.changed)
        chosen = ends.searchsorted(np.linspace(1, ends[-1], GAUGES))
        return np.minimum(np.bincount(chosen, minlength=len(raters))[: len(raters)], 1)

    def _co_rated(self, sources: Bools) -> csr_array:
        """The strongest links from `sources`, and to the changed items."""
        weights = map_data(self.weights, lambda _, block: np.minimum(block.data, 1))
        users, items = np.maximum(weights.sum(axis=1), 1), weights.sum(axis=0) + SMOOTHING
        raters = transposed(without_zeros(scaled(weights, users**-ACTIVITY, sources)))
        outward, inward = items**SOURCE_POWER, items**TARGET_POWER
        outgoing = nearest(raters, weights, Quotient(outward, inward), self.most)
        incoming = nearest(
            _rows(raters, self.changed), weights, Quotient(inward, outward), self.most
        )
        # Squared, they fall off as a regression's do, which discounts what says the same twice.
        return outgoing.maximum(transposed(incoming)).power(2)


def _rows(links: csr_array, which: Bools) -> csr_array:
    return _where(links, np.repeat(which, np.diff(links.indptr)))


def _where(links: csr_array, which: Bools) -> csr_array:
    return without_zeros(with_data(links, links.data * which))
