"""Naive Bayes as item links (Aggarwal 2016, section 3.4)."""

from typing import Any

import numpy as np

from graphcf.graph import RatingGraph
from graphcf.methods.base import Count, Method, Positive, method
from graphcf.model.shapes import ItemLinks
from graphcf.model.shapes.links import Links
from graphcf.sparse import Rows, stacked, transposed, with_data
from graphcf.types import Floats

ROUNDING = 1e-12  # the log odds ratio of two independent items is not quite 0


@method("naive-bayes")
class NaiveBayes(Method):
    """link(j, t) = logit P(has j | has t) − logit P(has j | lacks t)

    A Bernoulli classifier for each item t asks whether a user has it, given their other items.
    The link is what having j adds to its log-odds. A score is the sum of that evidence, without
    the classifier's constant, which is the same for every user.

    >>> likes = [("ada", "Dune"), ("bo", "Dune"), ("bo", "Solaris"), ("cy", "Up")]
    >>> print(NaiveBayes().fit(likes).recommend("ada")[0])
    Solaris: because you picked Dune

    Args:
        smoothing: How many imaginary users each class gets, who have each item as often as
            all users do. It pulls the links of rare items towards 0.
        links: How many items each classifier keeps as features: of those that raise its odds,
            the ones with the largest link × shared users.
    """

    smoothing: Positive = 1000
    links: Count = 100

    def build(self, graph: RatingGraph) -> ItemLinks:
        from graphcf.kernels.prune import largest_links
        from graphcf.parallel.blocks import map_blocks

        has = with_data(graph.evidence, np.ones(graph.evidence.nnz))
        owners, counts = transposed(has), has.sum(axis=0)
        users, size = int(np.count_nonzero(np.diff(has.indptr))), len(counts)

        def classifiers(start: int, stop: int) -> Rows:
            shared = owners[start:stop] @ has
            indptr, sources, both = pairs = Rows.of(shared)
            odds = self._log_odds(both, counts[sources], counts[start + pairs.owners()], users)
            merits = Rows(np.pad(indptr, (start, 0)), sources, both * odds * (odds > ROUNDING))
            no_block: Any = np.empty((stop - start, 0), np.float32)
            best = largest_links(merits, no_block, 0, start, np.full(stop - start, self.links))
            return Rows.of(best.matrix(size).multiply(shared.power(-1)))

        incoming = stacked(map_blocks(classifiers, size, "Counting shared users", size))
        return ItemLinks(Links.between("item", graph, incoming.matrix(size).T))

    def _log_odds(self, both: Floats, source: Floats, target: Floats, users: int) -> Floats:
        """The log odds ratio, from the numbers of users with both items and with each."""
        share = source / (users + 1)  # below 1, also for an item that everyone has
        prior = self.smoothing * share
        with_target = (both + prior) / (target - both + self.smoothing - prior)
        only_source = source - both
        without = (only_source + prior) / (users - target - only_source + self.smoothing - prior)
        return np.log(with_target / without)
