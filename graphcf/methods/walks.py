"""Walks over the user-item graph and the item-item graph (Aggarwal 2016, section 2.7)."""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field
from scipy.sparse import block_array

from graphcf.errors import InputError
from graphcf.graph import RatingGraph
from graphcf.methods.base import Count, Method, NonNegative, Number, Positive, method
from graphcf.model.shapes import ItemLinks, Walk
from graphcf.model.shapes.links import Links
from graphcf.types import Floats, Ints, Task

MOST_HOPS = 10_001

Share = Annotated[Number, Field(gt=0, lt=1)]
Depth = Annotated[int, Field(ge=2, le=MOST_HOPS)]


@dataclass(frozen=True, kw_only=True, repr=False)
class Walking(Method):
    """Sums the walks from your items, the longer the less.

    Args:
        depth: The longest walk, in ratings crossed. By default it follows from the tolerance.
        tolerance: The share of all walks that the default depth may leave out.
        popularity: A score is divided by (1 + the item's degree) to this power.
        links: Keep only this many links for each item, and walk no more when asked.
        time_limit: The seconds that one question may take in Neo4j.
    """

    depth: Annotated[Depth, Field(ge=3)] | None = None
    tolerance: Share = 1e-3
    popularity: NonNegative = 0.0
    links: Count | None = None
    time_limit: Positive = 60.0

    book: ClassVar[dict[str, Any]] = {"popularity": 0, "tolerance": 1e-12}

    @classmethod
    def textbook(cls, **parameters: Any) -> Self:
        """The book's measure exactly, with no correction for popularity."""
        return cls.from_presets(cls.book, **parameters)

    def unused(self) -> dict[str, str]:
        unused = {"tolerance": "without a depth"} if self.depth else {}
        if self.links:
            unused["time_limit"] = "without links, since a model with links walks no more"
        return unused

    @abstractmethod
    def walk(self, graph: RatingGraph) -> Walk:
        """The walk itself, whatever `links` is."""

    def build(self, graph: RatingGraph) -> Walk | ItemLinks:
        walk = self.walk(graph)
        if self.links is None:
            return replace(walk, time_limit=self.time_limit)
        return _as_links(walk, graph, self.links)

    def _steps(self, decay: float) -> int:
        """The steps after the first hop, if each carries at most `decay` of the one before."""
        return (self.depth - 1) // 2 if self.depth else steps_within(self.tolerance, decay)


@method("pagerank")
class PageRank(Walking):
    """The share of its time that a random walk from you spends on each item.

    >>> likes = [("ada", "Dune"), ("bo", "Dune"), ("bo", "Up"), ("cy", "Up"), ("cy", "Jaws")]
    >>> [best.item for best in PageRank().fit(likes).recommend("ada", fill=False)]
    ['Up', 'Jaws']

    Args:
        restart: The chance, at each hop, of going back to the start.
    """

    restart: Share = 0.7
    popularity: NonNegative = 0.4

    def walk(self, graph: RatingGraph) -> Walk:
        onward = 1 - self.restart
        steps = self._steps(onward**2)
        return Walk("random", steps, onward**2, onward, self.restart, self.popularity)


@method("itemrank")
class ItemRank(Walking):
    """PageRank on the graph that joins two items by the number of their co-raters.

    >>> likes = [("ada", "Dune"), ("bo", "Dune"), ("bo", "Up"), ("cy", "Up"), ("cy", "Jaws")]
    >>> print(ItemRank().fit(likes).recommend("ada")[1])
    Jaws: because you picked Dune

    Args:
        restart: The chance, at each item, of going back to one of the user's own.
    """

    restart: Share = 0.8
    popularity: NonNegative = 0.2

    def walk(self, graph: RatingGraph) -> Walk:
        onward = 1 - self.restart
        return Walk("co-rated", self._steps(onward), onward, 1.0, self.restart, self.popularity)


@method("katz")
class Katz(Walking):
    """Σ βᵗ × the walks of length t from you to an item, each the product of its weights.

    >>> likes = [("ada", "Dune"), ("bo", "Dune"), ("bo", "Up")]
    >>> round(Katz.textbook(beta=0.1).fit(likes).explain("ada", "Up").score, 6)
    0.001031

    Args:
        beta: The weight of each hop. Give either this or the fraction.
        fraction: Sets beta to this share of the value at which the sum diverges.
        scale: Multiplies every score. By default it is β⁻³, so that three hops count as 1.
    """

    beta: Positive | None = None
    fraction: Share = 0.1
    scale: Positive | None = None
    popularity: NonNegative = 0.5

    book: ClassVar = {**Walking.book, "scale": 1}

    def resolve_defaults(self, graph: RatingGraph, task: Task | None) -> Self:
        limit = katz_limit(graph)
        if self.beta is None:
            return replace(self, beta=self.fraction * limit)
        if self.beta >= limit:
            raise InputError(
                f"beta of {self.beta:g} makes the Katz measure diverge on this graph: "
                f"it must be below {limit:.6g}"
            )
        if "fraction" in self.settings() and not math.isclose(self.beta, self.fraction * limit):
            raise InputError("fraction of katz applies only without a beta")
        return replace(self, fraction=self.beta / limit)

    def walk(self, graph: RatingGraph) -> Walk:
        assert self.beta is not None, "set by `resolve_defaults`"
        steps, scale = self._steps(self.fraction**2), self.scale or self.beta**-3
        return Walk("every", steps, self.beta**2, self.beta, scale, self.popularity)


def steps_within(tolerance: float, decay: float) -> int:
    """The steps that leave out at most `tolerance` of the walks of one step or more.

    Never fewer than two, since reaching past shared ratings is what a walk is for.
    """
    if decay ** (MOST_HOPS // 2) > tolerance:
        raise InputError(
            f"this walk fades so slowly that it needs more than {MOST_HOPS:,} hops; "
            "give a depth, a higher restart or a lower beta"
        )
    return 2 if decay**2 <= tolerance else math.ceil(math.log(tolerance) / math.log(decay))


def katz_limit(graph: RatingGraph) -> float:
    """1 / the largest singular value of the ranking weights."""
    from scipy.sparse.linalg import eigsh

    weights = graph.evidence
    if not weights.nnz:
        return 1.0
    adjacency = block_array([[None, weights], [weights.T, None]], format="csr")
    (largest,), _ = eigsh(adjacency, 1, which="LA", v0=np.ones(adjacency.shape[0]))
    return float(f"{1 / largest:.12g}")  # the last digits vary from run to run


def _as_links(walk: Walk, graph: RatingGraph, links: int) -> ItemLinks:
    """The strongest of the links that the walk makes from each item to every other."""
    from graphcf.methods.neighbours.strongest import strongest

    walker = walk.walker(graph)

    def from_items(items: Ints) -> Floats:
        return walk.first * walk.onward(walker, walker.units(items)).T

    found = strongest(from_items, graph.items, links, max(graph.matrix.shape))
    return ItemLinks(Links.between("item", graph, found))
