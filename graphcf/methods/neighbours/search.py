"""How a node's neighbours are found, apart from what is then done with them."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from scipy.sparse import csr_array

from graphcf.graph import RatingGraph
from graphcf.methods.base import Count, Fraction, NonNegative, Number, Positive, Seed
from graphcf.methods.neighbours.clusters import k_means, kept_apart
from graphcf.methods.neighbours.similarities import MEASURES, Comparison, Correlated, Overlapping
from graphcf.methods.neighbours.spaces import Space, directions
from graphcf.methods.neighbours.walked import Walked, WalkedSearch
from graphcf.sparse import transposed, with_data
from graphcf.types import Ints, Side, Task

Similarity = Literal[Correlated, Overlapping, Walked, Space]

CORRELATIONS, WALKS, SPACES = get_args(Correlated), get_args(Walked), get_args(Space)

# The parameters that only some similarities use.
USED_BY = {
    "norms": (*CORRELATIONS, "cosine"),
    "means": ("pearson",),
    "asymmetry": ("asymmetric-cosine",),
    **dict.fromkeys(["shrinkage", "smoothing", "discount", "min_overlap"], (*MEASURES,)),
    "inverse_frequency": (*MEASURES,),
    "dimensions": SPACES,
    "clusters": (*MEASURES, *SPACES),
    "restart": ("pagerank",),
    "beta": ("katz",),
    "decay": ("simrank",),
    **dict.fromkeys(["depth", "tolerance", "relative"], WALKS),
}


@dataclass(frozen=True, kw_only=True, repr=False)
class NeighbourSearch(WalkedSearch):
    """The parameters of a similarity graph. None stands for a default that the task picks.

    Args:
        task: "ranking" or "rating". It picks the defaults of the parameters that are None.
        similarity: How two nodes are compared. For ratings: pearson, adjusted-cosine, residual-
            cosine or cosine. For events also: jaccard, asymmetric-cosine, bm25, confidence or lift.
            By walks: pagerank, katz or simrank. In a reduced space: svd, pca, covariance or
            factors.
        links: How many neighbours each node keeps, or "all".
        norms: Whether a cosine's norms run over the "shared" entries or over "all".
        means: Whether Pearson's means run over the "shared" entries or over "all".
        shrinkage: Multiplies a similarity by overlap / (overlap + shrinkage).
        smoothing: Added to a similarity's divisor.
        discount: Multiplies a similarity by min(overlap, discount) / discount.
        amplification: Raises each similarity to this power, keeping its sign.
        inverse_frequency: Count a shared rating for less where many nodes have it.
        asymmetry: The power of the peer's norm in asymmetric-cosine.
        min_overlap: The fewest ratings that two neighbours must share.
        min_similarity: The similarity that a neighbour must exceed. -1 lets negative peers in.
        dimensions: The size of a reduced space.
        clusters: Seek neighbours only inside this many k-means clusters.
        seed: Seeds the clusters and the reduced spaces.
    """

    task: Task | None = None
    similarity: Similarity | None = None
    links: Count | Literal["all"] | None = None
    norms: Literal["shared", "all"] | None = None
    means: Literal["shared", "all"] = "all"
    shrinkage: NonNegative | None = None
    smoothing: NonNegative | None = None
    discount: Positive | None = None
    amplification: Positive = 1.0
    inverse_frequency: bool = False
    asymmetry: Fraction = 0.5
    min_overlap: Count = 1
    min_similarity: Number = 0.0
    dimensions: Count = 20
    clusters: Count = 1
    seed: Seed = 0

    def unused(self) -> dict[str, str]:
        similarity = self.similarity or "cosine"  # every default is a cosine
        unused = {
            name: f"to the similarity {' or '.join(users)}"
            for name, users in USED_BY.items()
            if similarity not in users
        }
        if self.means == "shared" and self.norms == "all":
            unused["norms"] = "with means='all'"
        if self.depth:
            unused["tolerance"] = "without a depth"
        return unused

    def task_for(self, graph: RatingGraph, asked: Task | None) -> Task:
        """Its own task, else the one asked for, else the one that its similarity suits."""
        if not self.task and graph.kind == "unary":
            return "ranking"
        return self.task or asked or ("rating" if self._is_correlation else "ranking")

    def neighbours(self, graph: RatingGraph, side: Side) -> csr_array:
        """Row a holds a's nearest nodes and their similarities, in no order."""
        found = self._nearest(graph, side)
        if self.amplification == 1:
            return found
        return with_data(found, np.sign(found.data) * abs(found.data) ** self.amplification)

    @property
    def _is_correlation(self) -> bool:
        return self.similarity in CORRELATIONS

    @property
    def _is_walk(self) -> bool:
        return self.similarity in WALKS

    @property
    def _is_space(self) -> bool:
        return self.similarity in SPACES

    def _clustered(self, vectors: csr_array, incomplete: bool) -> tuple[csr_array, Ints | slice]:
        if self.clusters == 1:
            return vectors, slice(None)
        return kept_apart(vectors, k_means(vectors, self.clusters, incomplete, self.seed))

    def _nearest(self, graph: RatingGraph, side: Side) -> csr_array:
        from graphcf.kernels.similarity import Correlation, Quotient
        from graphcf.methods.neighbours.nearest import nearest

        links = self.links if isinstance(self.links, int) else len(graph.ids(side))
        floor = self.min_similarity - 1e-12 * abs(self.min_similarity)
        if self._is_walk:
            return self.walked(graph, side, str(self.similarity), links, floor)

        task = self.task or "ranking"
        comparison = Comparison(graph, side, task, self.inverse_frequency, self.asymmetry)
        if self._is_space:
            vectors = directions(comparison, str(self.similarity), self.dimensions, self.seed)
            vectors, ones = self._clustered(vectors, False)[0], np.ones(vectors.shape[0])
            return nearest(vectors, transposed(vectors), Quotient(ones, ones), links, floor, True)

        vectors, own, other, union = MEASURES[self.similarity or "cosine"](comparison)
        vectors, copied = self._clustered(vectors, incomplete=task == "rating")
        importance = comparison.importance()[copied]
        quotient = Quotient(own, other, self.smoothing or 0.0, union)

        is_cosine = self._is_correlation or self.similarity == "cosine"
        is_classic = self.similarity != "residual-cosine" and (
            self._is_correlation or task == "rating"
        )
        norms = self.norms or ("shared" if is_classic else "all")
        recentre = self.similarity == "pearson" and self.means == "shared"
        shared_norms = recentre or (is_cosine and norms == "shared")
        trust = (self.shrinkage or 0.0, self.discount or 1.0, self.min_overlap)

        formula: Quotient | Correlation = quotient
        if shared_norms or self._is_correlation or trust != (0, 1, 1):
            formula = Correlation(quotient, importance, shared_norms, recentre, *trust)
        elif self.inverse_frequency:
            vectors = with_data(vectors, vectors.data * np.sqrt(importance)[vectors.indices])
        return nearest(vectors, comparison.turned(vectors), formula, links, floor, True)
