"""User-based and item-based neighbourhoods (Aggarwal 2016, equations 2.1–2.5 and 2.14–2.15)."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from scipy.sparse import csr_array

from graphcf.graph import RatingGraph
from graphcf.methods.base import Count, NonNegative, method
from graphcf.methods.neighbours.search import NeighbourSearch
from graphcf.model.shapes import ItemLinks, UserLinks
from graphcf.model.shapes.links import Links
from graphcf.model.shapes.normaliser import Normalisation, Normaliser
from graphcf.model.shapes.predictor import Combination, Predictor
from graphcf.types import Side, Task

FOR_RANKING = {"similarity": "cosine", "k": 20, "damping": 1}
FOR_RATING = {"similarity": "residual-cosine", "shrinkage": 30, "k": 30, "damping": 0.15}


@dataclass(frozen=True, kw_only=True, repr=False)
class KNN(NeighbourSearch):
    """Ranks by Σ weight × link over all links; predicts from the k strongest that have a rating.

    Args:
        k: How many neighbours vote on a prediction. A ranking uses all links.
        normalisation: What ratings are centred on before they vote: none, user-mean, item-mean,
            user-z, item-z or baseline (the mean and both biases).
        combine: How votes become a prediction: their weighted mean, their sum, their sum over the
            root of their number, or a vote for the likeliest level.
        damping: Added to the divisor of the mean, so that weak neighbours move it little.
        clip: Keep predictions within the scale.
    """

    k: Count | None = None
    normalisation: Normalisation = "baseline"
    combine: Combination = "mean"
    damping: NonNegative | None = None
    clip: bool = True

    defaults: ClassVar[dict[Task, dict[str, Any]]]
    book: ClassVar[dict[str, Any]]

    @classmethod
    def textbook(cls, **parameters: Any) -> Self:
        """The book's formula exactly: no shrinkage, pruning, peer filtering or clipping."""
        exact = {"links": "all", "shrinkage": 0, "damping": 0, "min_similarity": -1, "clip": False}
        exact |= {"relative": False, "tolerance": 1e-12}
        return cls.from_presets({"task": "rating", **exact, **cls.book}, **parameters)

    def unused(self) -> dict[str, str]:
        unused = super().unused()
        if self.combine != "mean":
            unused["damping"] = "with combine='mean'"
        return unused

    def resolve_defaults(self, graph: RatingGraph, task: Task | None) -> Self:
        task = self.task_for(graph, task)
        defaults = dict(self.defaults[task])
        if self._is_walk:  # far peers are many and weak; raw measures have no unit to damp in
            defaults["damping"] = int(self.relative)
        if self.normalisation == "none":  # damping would pull raw ratings towards 0
            defaults["damping"] = 0
        return self.with_defaults(task=task, **defaults)

    def fitted(self, graph: RatingGraph, side: Side) -> tuple[csr_array, Predictor]:
        with ThreadPoolExecutor(1) as aside:  # while the search prepares, a core is idle
            predictor = aside.submit(self._predictor, graph)
            return self.neighbours(graph, side), predictor.result()

    def _predictor(self, graph: RatingGraph) -> Predictor:
        assert self.k is not None, "set by `resolve_defaults`"
        normaliser = Normaliser.fit(graph, self.normalisation)
        return Predictor.fit(graph, normaliser, self.k, self.combine, self.damping or 0.0)


@method("item-knn")
class ItemKNN(KNN):
    """prediction(u, t) = centre + Σ sim(j, t)·(r_uj − centre) / Σ|sim|, over items j that u rated.

    >>> likes = [("ada", "Dune"), ("bo", "Dune"), ("bo", "Solaris"), ("cy", "Up")]
    >>> print(ItemKNN().fit(likes).recommend("ada")[0])
    Solaris: because you picked Dune
    """

    book: ClassVar = {"similarity": "adjusted-cosine", "normalisation": "none"}
    defaults: ClassVar = {
        "ranking": {**FOR_RANKING, "links": 100, "smoothing": 3},
        "rating": {**FOR_RATING, "links": 200},
    }

    def build(self, graph: RatingGraph) -> ItemLinks:
        neighbours, predictor = self.fitted(graph, "item")
        symmetric = self.similarity not in ("confidence", "asymmetric-cosine")
        return ItemLinks(Links.between("item", graph, neighbours.T), predictor, symmetric)


@method("user-knn")
class UserKNN(KNN):
    """prediction(u, t) = centre + Σ sim(u, v)·(r_vt − centre) / Σ|sim|, over users v who rated t.

    >>> likes = [("ada", "Dune"), ("bo", "Dune"), ("bo", "Solaris"), ("cy", "Up")]
    >>> print(UserKNN().fit(likes).recommend("ada")[0])
    Solaris: because someone like you picked it
    """

    book: ClassVar = {"similarity": "pearson", "normalisation": "user-mean"}
    defaults: ClassVar = {
        "ranking": {**FOR_RANKING, "links": 50, "smoothing": 1},
        "rating": {**FOR_RATING, "links": 300},
    }

    def build(self, graph: RatingGraph) -> UserLinks:
        neighbours, predictor = self.fitted(graph, "user")
        links = Links.between("user", graph, neighbours)
        return UserLinks(links, predictor, predictor.normaliser.users(graph.rows))
