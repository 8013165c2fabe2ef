"""Ratings predicted from factors. The items' vectors are frozen; a user's follows their ratings.

With z the normalised ratings of the n items j that someone rated, their vector p solves

    (Σ loading_j·loading_jᵀ + diag(penalty + Σ variance_j))·p = Σ z_j·loading_j + Σ y_j / √n

where y are the implicit factors, and their prediction for t is centre + p·loading_t.

The solver is a fixed number of Gauss-Seidel sweeps, forth and back, which Cypher can run too. It is
a symmetric linear map S, so the same prediction is a sum over the ratings:
Σ (z_j·loading_j + y_j / √n)·S(loading_t).
"""

from dataclasses import dataclass

import numpy as np

from graphcf.model.shapes.normaliser import Normaliser
from graphcf.model.storage import stored
from graphcf.sparse import Rows, divided, from_lengths, rows_at
from graphcf.types import Floats, Ints


@stored("Tastes", normaliser="centring", variances="doubts", implicit_factors="hints")
@dataclass(frozen=True, eq=False)
class FoldIn:
    normaliser: Normaliser
    loadings: Floats  # items × factors, as are the next two
    variances: Floats  # the variance of each loading
    implicit_factors: Floats  # what having rated an item says about a user, whatever the rating
    penalties: Floats  # one for each factor
    sweeps: int

    @property
    def order(self) -> Ints:
        """The factors, in the order in which the solver adjusts them."""
        forth = np.arange(len(self.penalties))
        return np.append(np.tile(np.append(forth, forth[-2:0:-1]), self.sweeps), 0)

    def predictions(self, ratings: Rows, rows: Ints, items: Ints) -> tuple[Floats, Ints]:
        """For the pairs (rows[p], items[p]): the prediction, and how many ratings it rests on."""
        own, rated = self.normaliser.users(ratings), self._deviations(ratings)
        width, counts = len(self.loadings), rated.lengths
        roots = rated.with_data(divided(1, np.sqrt(counts))[rated.owners()])
        rhs = rated.matrix(width) @ self.loadings + roots.matrix(width) @ self.implicit_factors
        loadings = rows_at(self.loadings, items)
        deviations = np.einsum("pf,pf->p", self._solved(rated, rhs)[rows], loadings)
        centres = self.normaliser.frame(own, rows, items).centres
        return centres + deviations, counts[rows] * loadings.any(axis=1)

    def terms(self, ratings: Rows, item: int) -> tuple[float, Floats, Floats]:
        """One user's centre for an item, then each of their ratings' link to it and term."""
        target, rated = np.array([item]), self._deviations(ratings)
        (towards,) = self._solved(rated, rows_at(self.loadings, target))
        links = rows_at(self.loadings, ratings.indices) @ towards
        implicit = divided(
            rows_at(self.implicit_factors, ratings.indices) @ towards, np.sqrt(len(rated.data))
        )
        frame = self.normaliser.frame(self.normaliser.users(ratings), np.zeros(1, np.intp), target)
        return frame.centres.item(), links, self.normaliser.deviations(ratings) * links + implicit

    def _deviations(self, ratings: Rows) -> Rows:
        """The normalised ratings of the items that were there at fit."""
        fitted = ratings.indices < len(self.loadings)
        lengths = np.bincount(ratings.owners()[fitted], minlength=ratings.height)
        deviations = self.normaliser.deviations(ratings)
        return from_lengths(lengths, ratings.indices[fitted], deviations[fitted])

    def _solved(self, rated: Rows, rhs: Floats) -> Floats:
        from graphcf.kernels.factors import adjust_vectors

        vectors, unused = np.zeros(rhs.shape), np.empty(rhs.shape)
        blank = rated.with_data(np.zeros(len(rated.data)))  # the ratings are in `rhs`
        adjust_vectors(
            ratings=blank,
            others=self.loadings,
            variances=self.variances,
            penalties=self.penalties,
            order=self.order,
            rhs=rhs,
            vectors=vectors,
            precisions=unused,
            start=0,
            stop=rated.height,
        )
        return vectors
