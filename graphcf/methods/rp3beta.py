"""Three-step walks, held back from popular items (Paudel, Christoffel, Newell, Bernstein 2016)."""

from typing import Literal

import numpy as np

from graphcf.graph import RatingGraph
from graphcf.methods.base import Count, Method, NonNegative, method
from graphcf.model.shapes import ItemLinks
from graphcf.model.shapes.links import Links
from graphcf.sparse import divided, transposed, with_data


@method("rp3beta")
class RP3Beta(Method):
    """link(i, j) = d_j^−β · Σ over users u of (x_ui / d_i)^α · (x_uj / d_u)^α

    >>> likes = [("ada", "Dune"), ("bo", "Dune"), ("bo", "Solaris"), ("cy", "Up")]
    >>> print(RP3Beta().fit(likes).recommend("ada")[0])
    Solaris: because you picked Dune

    Args:
        alpha: The power of each step's probability.
        beta: The power of the target's degree by which a link is divided.
        links: How many links each source item keeps.
        normalise: Then scale each source's links to add up to 1.
        incoming: Then keep this many links for each target item, or "all".
    """

    alpha: NonNegative = 0.6
    beta: NonNegative = 0.3
    links: Count = 200
    normalise: bool = True
    incoming: Count | Literal["all"] = "all"

    def build(self, graph: RatingGraph) -> ItemLinks:
        from graphcf.kernels.similarity import Quotient
        from graphcf.methods.neighbours.nearest import nearest
        from graphcf.methods.solvers.pruning import pruned
        from graphcf.methods.solvers.svd import scaled

        weights = graph.evidence
        users, items = (np.maximum(weights.sum(axis=axis), 1) for axis in (1, 0))
        ones, powers = np.ones(len(items)), with_data(weights, weights.data**self.alpha)
        onward = scaled(powers, users**-self.alpha, ones)
        degrees = Quotient(items**self.alpha, items**self.beta)
        links = nearest(transposed(powers), onward, degrees, self.links)
        if self.normalise:
            links = scaled(links, divided(ones, links.sum(axis=1)), ones)
        if self.incoming != "all":
            links = transposed(pruned(transposed(links), self.incoming))
        return ItemLinks(Links.between("item", graph, links))
