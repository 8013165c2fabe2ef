"""Boosted decision stumps as item links (Aggarwal 2016, section 3.2; Friedman 2001)."""

from functools import partial
from typing import Annotated

import numpy as np
from pydantic import Field

from graphcf.graph import RatingGraph
from graphcf.methods.base import Count, Fraction, Method, NonNegative, method
from graphcf.model.shapes import ItemLinks
from graphcf.model.shapes.links import Links
from graphcf.sparse import Rows, with_data
from graphcf.types import Floats, Ints


@method("stumps")
class Stumps(Method):
    """For each item t, a sum of one-question trees that predicts who has t.

    A stump asks "does the user have j?", adds its value if so, and abstains if not. Each round
    of boosting adds the stump that most lowers the squared error, so link(j, t) is the sum of
    the values of the stumps that ask about j.

    >>> likes = [("ada", "Dune"), ("bo", "Dune"), ("bo", "Solaris"), ("cy", "Up")]
    >>> print(Stumps().fit(likes).recommend("ada")[0])
    Solaris: because you picked Dune

    Args:
        rounds: How many stumps each item gets.
        learning_rate: The share of its best value that a stump is given.
        penalty: Added to the number of users who answer yes, which shrinks a stump that rests
            on few of them.
        neighbours: How many of an item's nearest items, by cosine, its stumps may ask about.
    """

    rounds: Count = 50
    learning_rate: Annotated[Fraction, Field(gt=0)] = 0.2
    penalty: NonNegative = 30
    neighbours: Count = 100

    def build(self, graph: RatingGraph) -> ItemLinks:
        from graphcf.methods.solvers.local_regression import LocalProblems, reordered, restored

        has = with_data(graph.evidence, np.ones(graph.evidence.nnz))
        order = np.argsort(-has.sum(axis=0), kind="stable")
        problems = LocalProblems.of(reordered(has, order), np.ones(has.shape[0]), self.neighbours)
        incoming = problems.solve(partial(self._boost, problems.products, problems.squares))
        incoming.eliminate_zeros()
        return ItemLinks(Links.between("item", graph, restored(incoming, order).T))

    def _boost(
        self, shared: Rows, owners: Floats, offsets: Ints, triangles: Floats, start: int, stop: int
    ) -> Floats:
        """Boost targets start..stop side by side: a row for each, and a column for each question.

        No residual is held for any user. The counts of shared users are enough to keep up the
        sum of the residuals of those who answer yes.
        """
        questions = shared.take(np.arange(start, stop))
        rows, columns = np.arange(stop - start), np.arange(questions.lengths.max(initial=1))
        is_asked = columns < questions.lengths[:, np.newaxis]
        residuals, divisors, links = (np.full(is_asked.shape, fill) for fill in (0.0, 1.0, 0.0))
        residuals[is_asked] = np.round(questions.data)
        divisors[is_asked] = owners[questions.indices] + self.penalty
        for _ in range(self.rounds if is_asked.any() else 0):
            best = np.argmax(residuals**2 / divisors, axis=1)
            value = self.learning_rate * residuals[rows, best] / divisors[rows, best]
            links[rows, best] += value
            high, low = (pick(best[:, np.newaxis], columns) for pick in (np.maximum, np.minimum))
            cells = offsets[start:stop, np.newaxis] + high * (high + 1) // 2 + low
            residuals -= value[:, np.newaxis] * is_asked * triangles[cells * is_asked]
        return links[is_asked]
