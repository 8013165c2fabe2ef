"""The default ranker: small ridge regressions plus the graph's broad structure, as item links."""

from functools import partial

import numpy as np
from scipy.sparse import csr_array

from graphcf.graph import RatingGraph
from graphcf.methods.base import Count, Fraction, Method, NonNegative, Positive, Seed, method
from graphcf.methods.hybrid import Hybrid
from graphcf.model.shapes import ItemLinks, Shape
from graphcf.model.shapes.links import Links
from graphcf.sparse import transposed, with_data, without_zeros

LONGEST_HISTORY = 5000  # a user costs the square of their history, and tells little past this
COSINE_FLOOR = 0.02


@method("ridge")
class Ridge(Method):
    """Each item is regressed on its nearest; a low-rank term adds what lies further off.

    >>> likes = [("ada", "Dune"), ("bo", "Dune"), ("bo", "Solaris"), ("cy", "Up")]
    >>> print(Ridge().fit(likes).recommend("ada")[0])
    Solaris: because you liked Dune
    """

    links: Count = 200  # kept for each source item
    neighbours: Count = 130  # the sources that each item is regressed on
    penalty: Positive = 14  # on a squared link
    popular_penalty: NonNegative = 0.6  # and this much more for each of its source's raters
    closeness: Fraction = 0.75  # the penalty is divided by this power of the two items' cosine
    activity: Fraction = 0.3  # a user counts for their degree to minus this power
    novelty: Fraction = 0.05  # a link is scaled by this power of source degree / target degree
    mirror: Fraction = 0.3  # how much of the link t → s is added to s → t
    broad: NonNegative = 0.8  # the weight of the low-rank term
    rank: Count = 512  # at most this many directions in it
    hybrid: bool = True  # let any attributes and friends stand in for cold items and users
    seed: Seed = 0

    def build(self, graph: RatingGraph) -> Shape:
        shape = self._from_ratings(graph)
        return Hybrid().around(shape, self.name, graph) if self.hybrid else shape

    def _from_ratings(self, graph: RatingGraph) -> ItemLinks:
        from graphcf.methods.solvers.local_regression import reordered, restored
        from graphcf.methods.solvers.low_rank import components, low_rank_links
        from graphcf.methods.solvers.pruning import pruned

        weights = _in_own_units(_shortened(graph.evidence))
        labels = components(weights)
        order = np.lexsort((-weights.sum(axis=0), labels))
        weights = reordered(weights, order)
        squares = low_rank_links(weights, labels[order], self.broad, self.rank, self.seed)
        links = pruned(self._direct(weights), self.links, list(squares) if self.broad else [])
        return ItemLinks(Links.between("item", graph, restored(links, order)))

    def _direct(self, weights: csr_array) -> csr_array:
        """The regressions' links, as sources × targets."""
        from graphcf.kernels.ridge import solve_ridges
        from graphcf.methods.solvers.local_regression import LocalProblems
        from graphcf.methods.solvers.svd import scaled

        users, items = (np.maximum(weights.sum(axis=axis), 1) for axis in (1, 0))
        user_weights = users**-self.activity
        user_weights /= _typical(weights, np.repeat(user_weights, np.diff(weights.indptr)))
        problems = LocalProblems.of(weights, user_weights, self.neighbours)
        cosines, base = problems.cosines, self.penalty + self.popular_penalty * problems.squares
        penalties = base[cosines.indices] / (cosines.data + COSINE_FLOOR) ** self.closeness
        incoming = problems.solve(partial(solve_ridges, problems.products, penalties))

        # In one joint regression, link s → t times t's stiffness would equal its mirror image.
        diagonal, lift = problems.squares + 5 * base, items**self.novelty
        forward = scaled(transposed(incoming), lift, 1 / lift)
        backward = scaled(incoming, self.mirror * lift / diagonal, diagonal / lift)
        return (forward + backward) / (1 + self.mirror / 2)


def _shortened(weights: csr_array) -> csr_array:
    """Each history cut to its LONGEST_HISTORY most popular items."""
    popularity, kept = weights.sum(axis=0), weights.data.copy()
    for user in np.flatnonzero(np.diff(weights.indptr) > LONGEST_HISTORY):
        span = slice(*weights.indptr[user : user + 2])
        order = np.argsort(-popularity[weights.indices[span]], kind="stable")
        kept[span][order[LONGEST_HISTORY:]] = 0
    return without_zeros(with_data(weights, kept))


def _in_own_units(weights: csr_array) -> csr_array:
    """Scaled so that a typical weight is 1: the penalties then suit stars and counts alike."""
    return with_data(weights, weights.data / _typical(weights, weights.data))


def _typical(weights: csr_array, values: np.ndarray) -> float:
    """The weighted mean of a value for each rating, over the users who join two items."""
    lengths = np.diff(weights.indptr)
    shares = weights.data * np.repeat(lengths > 1, lengths)
    return float(np.average(values, weights=shares)) if shares.any() else 1.0
