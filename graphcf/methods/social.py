"""Trust and friendship as user links."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from graphcf.errors import InputError
from graphcf.graph import RatingGraph
from graphcf.methods.base import Count, Fraction, Method, NonNegative, method
from graphcf.methods.content import as_shares
from graphcf.methods.solvers.svd import scaled
from graphcf.model.shapes import UserLinks
from graphcf.model.shapes.links import Links
from graphcf.model.shapes.normaliser import Normaliser
from graphcf.model.shapes.predictor import Predictor
from graphcf.sparse import Rows, without_zeros
from graphcf.types import Bools


@method("social")
class Social(Method):
    """link = Σ fade^(hops − 1) × the chance that so many hops along trust lead from you to them.

    >>> graph = RatingGraph.from_edges([("bo", "Up"), ("cy", "Alien")])
    >>> circle = graph.with_friends([("ada", "bo"), ("bo", "cy")])
    >>> print(Social().fit(circle).recommend("ada")[1])
    Alien: because someone in your circle picked it

    Args:
        hops: How many steps along trust are followed.
        fade: What each hop after the first multiplies a link by.
        mutual: Whether each edge is also followed backwards.
        links: How many links each user keeps after each hop.
        k: How many people vote on a prediction.
        damping: Added to their weights, which pulls a prediction towards the baseline.
        clip: Whether a prediction is kept within the scale.
    """

    hops: Count = 3
    fade: Fraction = 0.8
    mutual: bool = False
    links: Count = 200
    k: Count = 40
    damping: NonNegative = 1.0
    clip: bool = True

    def unused(self) -> dict[str, str]:
        return {"fade": "with one hop"} if self.hops == 1 else {}

    def build(self, graph: RatingGraph) -> UserLinks:
        if not graph.friends:
            raise InputError(
                "social needs edges between users; give them with with_friends (--friends)"
            )
        predictor = Predictor(Normaliser.fit(graph, "baseline"), self.k, "mean", self.damping)
        links = self.circles(graph, np.ones(len(graph.users), bool))
        return UserLinks(links, predictor, predictor.normaliser.users(graph.rows))

    def circles(self, graph: RatingGraph, users: Bools) -> Links:
        """The links of these users, each with the fewest `hops` that it takes."""
        from graphcf.kernels.similarity import Quotient
        from graphcf.methods.neighbours.nearest import nearest
        from graphcf.methods.solvers.pruning import pruned

        trust, ones = _trust(graph), np.ones(len(users))
        step = as_shares(trust.maximum(trust.T) if self.mutual else trust)
        reached = [without_zeros(scaled(step, users, ones))]
        while len(reached) < self.hops and reached[-1].nnz:
            reached.append(self.fade * nearest(reached[-1], step, Quotient(ones, ones), self.links))
        links = Links.between("user", graph, pruned(sum(reached), self.links))
        if not links.matrix.nnz:
            return links
        hops = np.zeros(links.matrix.nnz, np.int32)
        for count, found in reversed(list(enumerate(reached, start=1))):
            hops[found[links.rows.owners(), links.rows.indices] > 0] = count
        return replace(links, columns={"hops": hops})


def _trust(graph: RatingGraph) -> csr_array:
    """Distrust is no edge, and neither is trust in oneself."""
    users, size = graph.users, len(graph.users)
    edges = [
        (users.index(user), users.index(friend), strength)
        for user, theirs in graph.friends.items()
        for friend, strength in theirs.items()
        if strength > 0 and friend != user
    ]
    sources, targets, strengths = np.array(edges).reshape(-1, 3).T
    matrix = csr_array((strengths, (sources.astype(int), targets.astype(int))), (size, size))
    return Rows.of(matrix).matrix(size)
