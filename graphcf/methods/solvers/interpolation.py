"""The weights of one side's links, fitted by least squares."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from graphcf.sparse import Rows
from graphcf.types import Floats

if TYPE_CHECKING:
    from graphcf.kernels.regression import Solver

# For the nodes start..stop: the values that each should reproduce, and how much each counts.
Cases: TypeAlias = Callable[[int, int], tuple[Rows, Floats]]


@dataclass
class Interpolation:
    """Row a of `links` holds a's neighbours and their weights so far."""

    links: Rows
    votes: csr_array  # the nodes' normalised ratings
    solver: "Solver"
    unsettled: int = 0  # nodes whose last fit ran out of iterations

    def fit(self, cases: Cases, cases_per_node: int = 1) -> Floats:
        """Improve the weights. Returns the fitted value of each of the nodes' own ratings."""
        from graphcf.kernels.regression import regress
        from graphcf.parallel.blocks import map_blocks

        votes, width = Rows.of(self.votes), self.votes.shape[1]

        def block(start: int, stop: int) -> tuple[Floats, Floats, int]:
            links = self.links.take(np.arange(start, stop))
            weights, fitted, unsettled = regress(
                links, votes, width, *cases(start, stop), self.solver
            )
            return weights, fitted if cases_per_node == 1 else np.empty(0), unsettled

        blocks = map_blocks(block, self.links.height, "Fitting weights", cases_per_node)
        weights, fitted, unsettled = zip(*blocks, strict=True)
        self.links, self.unsettled = self.links.with_data(np.concatenate(weights)), sum(unsettled)
        return np.concatenate(fitted)

    def fit_ratings(self, explained: Floats | float = 0.0) -> Floats:
        """Fit what is left of the nodes' own ratings, once something else has `explained` some."""
        targets = Rows.of(self.votes).with_data(self.votes.data - explained)

        def cases(start: int, stop: int) -> tuple[Rows, Floats]:
            own = targets.take(np.arange(start, stop))
            return own, np.ones(len(own.data))

        return self.fit(cases)
