"""Matrix factorisation (Aggarwal 2016, equation 2.18)."""

import numpy as np

from graphcf.graph import RatingGraph
from graphcf.methods.base import Count, Method, Positive, Seed, method
from graphcf.methods.solvers.factorisation import DEGREE_DAMPING, factorise, require_room
from graphcf.methods.solvers.svd import leading_directions, scaled
from graphcf.model import shapes
from graphcf.types import Floats


@method("factors")
class Factors(Method):
    """prediction(u, t) = mean + biases + taste(u)·loading(t), fitted on the observed ratings.

    Ranking asks what people choose, not how they rate it, so it has factors of its own: the
    leading directions of the ranking weights.

    >>> likes = [("ada", "Dune"), ("bo", "Dune"), ("bo", "Solaris"), ("cy", "Up")]
    >>> print(Factors().fit(likes).recommend("ada")[0])
    Solaris: because you picked Dune

    Args:
        factors: The most factors to fit. Those that explain nothing are dropped.
        penalty: On the squares of the vectors. By default one is learned for each factor.
        biases: Fit a bias for each user and each item too.
        rounds: How many rounds of alternating least squares to run.
        sweeps: How many passes the solver makes when it folds in a history.
        seed: Seeds the starting vectors.
        clip: Keep predictions within the scale.
    """

    factors: Count = 32
    penalty: Positive | None = None
    biases: bool = True
    rounds: Count = 15
    sweeps: Count = 2
    seed: Seed = 0
    clip: bool = True

    def build(self, graph: RatingGraph) -> shapes.Factors:
        require_room(graph, self.factors)
        inward, outward = self._projections(graph)
        if graph.kind == "unary":
            return shapes.Factors(inward, outward)
        _, fold_in = factorise(
            graph,
            self.factors,
            penalty=self.penalty,
            biases=self.biases,
            rounds=self.rounds,
            sweeps=self.sweeps,
            seed=self.seed,
        )
        return shapes.Factors(inward, outward, fold_in)

    def _projections(self, graph: RatingGraph) -> tuple[Floats, Floats]:
        """D^−½·V·Σ^½ and D^½·V, where U·Σ·Vᵀ is the weights over the roots of their degrees."""
        weights = graph.evidence
        users, items = (weights.sum(axis=axis) + DEGREE_DAMPING for axis in (1, 0))
        normalised = scaled(weights, users**-0.5, items**-0.5)
        values, vectors = leading_directions(normalised, self.factors, self.seed)
        vectors[weights.sum(axis=0) == 0] = 0  # rounding errors, which a cosine would blow up
        roots = np.sqrt(items)[:, np.newaxis]
        return vectors * np.sqrt(values) / roots, vectors * roots
