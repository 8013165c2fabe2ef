"""Neighbourhoods whose weights are learned (Aggarwal 2016, equations 2.22–2.32)."""

import warnings
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np

from graphcf import progress
from graphcf.errors import GraphcfWarning
from graphcf.graph import RatingGraph
from graphcf.methods.base import Count, NonNegative, Positive, method
from graphcf.methods.knn import FOR_RATING, ItemKNN
from graphcf.methods.neighbours.search import NeighbourSearch
from graphcf.methods.solvers.interpolation import Interpolation
from graphcf.model.shapes import ItemLinks, Part, Shape, Sum, UserLinks
from graphcf.model.shapes.links import Links
from graphcf.model.shapes.normaliser import Normalisation, Normaliser
from graphcf.model.shapes.predictor import Predictor
from graphcf.sparse import Rows, divided, transposed, with_data
from graphcf.types import Floats, Side, Task

PLAIN: dict[Side, Normalisation] = {"user": "user-mean", "item": "none"}


@dataclass(frozen=True, kw_only=True, repr=False)
class Regression(NeighbourSearch):
    """Each node's `links` closest neighbours are fixed first, and all that have a rating vote.

    Args:
        biases: Centre ratings on the baseline, and divide by the root of the number of votes.
        penalty: On the squares of the weights, in units of a vote's mean square.
        precision: The relative change at which the solver stops.
        iterations: After this many, the solver gives up and warns.
        clip: Keep predictions within the scale.
    """

    biases: bool = True
    penalty: Positive | None = None
    precision: Positive = 1e-4
    iterations: Count = 500
    clip: bool = True

    links_and_penalty: ClassVar[dict[bool, tuple[int, float]]]  # with biases, and without
    book: ClassVar[dict[str, Any]]

    @classmethod
    def textbook(cls, **parameters: Any) -> Self:
        """The book's similarity, with no shrinkage, peer filtering or clipping."""
        exact = {"shrinkage": 0, "min_similarity": -1, "precision": 1e-10, "clip": False}
        return cls.from_presets(exact | cls.book, **parameters)

    def resolve_defaults(self, graph: RatingGraph, task: Task | None) -> Self:
        links, penalty = self.links_and_penalty[self.biases]
        search = {name: FOR_RATING[name] for name in ("similarity", "shrinkage")}
        return self.with_defaults(task="rating", links=links, penalty=penalty, **search)

    def normaliser(self, graph: RatingGraph, side: Side) -> Normaliser:
        return Normaliser.fit(graph, "baseline" if self.biases else PLAIN[side])

    def interpolation(
        self, graph: RatingGraph, side: Side, normaliser: Normaliser
    ) -> Interpolation:
        """One side's neighbours, with every weight at 0."""
        from graphcf.kernels.regression import Solver

        assert self.penalty is not None, "set by `resolve_defaults`"
        votes = with_data(graph.matrix, normaliser.deviations(graph.rows))
        penalty = self.penalty * float(np.mean(votes.data**2))
        solver = Solver(penalty, self.biases, self.precision, self.iterations)
        links = Rows.of(self.neighbours(graph, side).sorted_indices())
        links = links.with_data(np.zeros(len(links.data)))
        return Interpolation(links, votes if side == "user" else transposed(votes), solver)

    def shape(
        self,
        graph: RatingGraph,
        side: Side,
        normaliser: Normaliser,
        fit: Interpolation,
        gain: int = 1,
    ) -> Shape:
        if fit.unsettled:
            self.warn(f"the weights of {fit.unsettled:,} {side}s")
        size = fit.links.height
        weights = gain * fit.links.matrix(size)
        predictor = Predictor(normaliser, size, "root" if self.biases else "sum")
        if side == "item":
            return ItemLinks(Links.between(side, graph, weights.T), predictor, symmetric=True)
        return UserLinks(
            Links.between(side, graph, weights), predictor, normaliser.users(graph.rows)
        )

    def one_side(self, graph: RatingGraph, side: Side) -> Shape:
        normaliser = self.normaliser(graph, side)
        fit = self.interpolation(graph, side, normaliser)
        fit.fit_ratings()
        return self.shape(graph, side, normaliser, fit)

    def warn(self, what: str) -> None:
        message = f"{self.name}: {what} did not converge in {self.iterations:,} iterations"
        warnings.warn(f"{message}; raise iterations or penalty.", GraphcfWarning, 2)


@method("user-regression")
class UserRegression(Regression):
    """prediction(u, t) = b_ut + Σ w_vu·(r_vt − b_vt) / √voters, over u's neighbours v (2.26).

    Without `biases`: mean_u + Σ w_vu·(r_vt − mean_v) (2.22).
    """

    links_and_penalty: ClassVar = {True: (200, 30), False: (100, 300)}
    book: ClassVar = {"similarity": "pearson"}

    def build(self, graph: RatingGraph) -> Shape:
        return self.one_side(graph, "user")


@method("item-regression")
class ItemRegression(Regression):
    """prediction(u, t) = b_ut + Σ w_jt·(r_uj − b_uj) / √voters, over t's neighbours j (2.30).

    Without `biases`: Σ w_jt·r_uj (2.27).
    """

    links_and_penalty: ClassVar = {True: (200, 30), False: (100, 3)}
    book: ClassVar = {"similarity": "adjusted-cosine"}

    def build(self, graph: RatingGraph) -> Shape:
        return self.one_side(graph, "item")


@method("combined-regression")
class CombinedRegression(Regression):
    """prediction = b_ut + the sum of `user-regression` + that of `item-regression` (2.31).

    Each side is fitted in turn to what the other leaves, until neither moves.
    """

    biases: Literal[True] = True

    links_and_penalty: ClassVar = {True: (100, 50)}
    book: ClassVar = {"similarity": "pearson"}

    def build(self, graph: RatingGraph) -> Shape:
        normaliser = self.normaliser(graph, "user")
        sides: tuple[Side, Side] = ("user", "item")
        users, items = fits = [self.interpolation(graph, side, normaliser) for side in sides]
        by_item = transposed(with_data(graph.matrix, np.arange(graph.matrix.nnz))).data
        from_items = np.zeros(graph.matrix.nnz)
        enough = self.precision * np.linalg.norm(users.votes.data)
        with progress.step("Fitting both sides") as advance:
            for _ in range(self.iterations):
                before = from_items.copy()
                from_items[by_item] = items.fit_ratings(users.fit_ratings(before)[by_item])
                advance(1)
                if np.linalg.norm(from_items - before) <= enough:
                    break
            else:
                self.warn("the two sides")
        # b + U + I is the mean of b + 2·U and b + 2·I, each of which is a model of its own.
        return Sum(
            tuple(
                Part(f"{side}s", self.shape(graph, side, normaliser, fit, gain=2), 0.5, 0.5)
                for side, fit in zip(sides, fits, strict=True)
            )
        )


@method("joint-interpolation")
class JointInterpolation(Regression):
    """The user model, fitted so that it gives items like those u rated the ratings that u gave.

    Minimises Σ over u's ratings r_us and the other items j of cos(j, s)·(r_us − prediction(u, j))²,
    where cos is the adjusted cosine, if positive (2.32).

    Args:
        item_links: How many of the nearest items j count for each s, or "all".
        item_shrinkage: Multiplies two items' cosine by overlap / (overlap + item_shrinkage).
    """

    biases: Literal[False] = False
    item_links: Count | Literal["all"] = 20
    item_shrinkage: NonNegative = 100

    links_and_penalty: ClassVar = {False: (100, 1000)}
    book: ClassVar = {"similarity": "pearson", "item_links": "all", "item_shrinkage": 0}

    def build(self, graph: RatingGraph) -> Shape:
        normaliser = self.normaliser(graph, "user")
        fit = self.interpolation(graph, "user", normaliser)
        search = ItemKNN(
            similarity="adjusted-cosine", links=self.item_links, shrinkage=self.item_shrinkage
        )
        cosines = search.neighbours(graph, "item")

        def cases(start: int, stop: int) -> tuple[Rows, Floats]:
            """The squares over s add up to one about their mean, weighted by Σ cos(j, s)."""
            votes = fit.votes[start:stop]
            # One complex product gives both sums on the same entries, even where one is 0.
            sums = with_data(votes, 1 + 1j * votes.data) @ cosines
            importance = sums.data.real.copy()
            return Rows.of(with_data(sums, divided(sums.data.imag, importance))), importance

        fit.fit(cases, len(graph.items))
        return self.shape(graph, "user", normaliser, fit)
