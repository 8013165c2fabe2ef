"""The candidate links between items, and the statistics from which their weights are learned."""

from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
from scipy.sparse import csr_array

from graphcf.graph import RatingGraph
from graphcf.kernels.following import Events
from graphcf.kernels.pairs import GAPS, count_gaps, dense_dots, sparse_dots, sum_paths
from graphcf.kernels.similarity import Quotient
from graphcf.methods.learning.catalogue import Likeness, unit_rows
from graphcf.methods.learning.items import lasting_statistics
from graphcf.methods.neighbours.nearest import nearest
from graphcf.methods.solvers.following import placed_events
from graphcf.methods.solvers.pruning import pruned
from graphcf.methods.solvers.sequences import Sequences
from graphcf.methods.solvers.signals import Signals, Taste, typical_norm
from graphcf.methods.solvers.svd import scaled
from graphcf.sparse import Rows, divided, transposed, with_data
from graphcf.types import Floats, Ints, Singles

MOST_EVENTS = 2000  # of one item, from which its links' statistics are counted
COARSE_RANK = 32
COMPANIONS = 30  # of an item: those that come most often just before or after it
TWO_STEPS = 40  # candidate links to the items that have the same companions
TERMS = 4
SHARED_USERS, ORDER = slice(0, 5), slice(5, 7 + GAPS)  # among the statistics
CONTENT, FREE = 0.1, 0.02  # the priors of those terms, in units


@dataclass(frozen=True, eq=False)
class Evidence:
    """A link is a sum of four terms: shared users, order, the catalogue, and a correction."""

    candidates: Rows  # with the ridge regressions' weights
    followers: Floats  # for each candidate, on the same scale
    following: float  # their weight at the start, where the regressions weigh 1
    unit: float
    lasting: Floats  # items × statistics
    users: Ints  # of each item
    raters: Rows  # at most MOST_EVENTS of each item's, each standing for its share of them all
    rated: Rows
    events: Events
    by_item: Rows  # capped in the same way
    companions: Rows  # unit rows
    spaces: list[Floats]  # unit vectors from the spectrum of users × items
    likeness: Likeness | None

    @classmethod
    def of(
        cls,
        graph: RatingGraph,
        sequences: Sequences,
        weights: csr_array,
        taste: Taste,
        signals: Signals,
        likeness: Likeness | None,
        following: float,
    ) -> "Evidence":
        size, users, followers = len(graph.items), signals.raters, signals.following.links
        companions = pruned(followers + transposed(followers), COMPANIONS).sqrt()
        norms = np.sqrt(companions.power(2).sum(axis=1))
        companions = scaled(companions, divided(1, norms), np.ones(size))
        leaning = Quotient(np.ones(size), (users + 1.0) ** -0.25)
        found = [
            taste.links,
            followers,
            nearest(companions, transposed(companions), leaning, TWO_STEPS),
        ]
        found += likeness.candidates(users) if likeness else []
        pattern = reduce(add, (with_data(m, np.ones(m.nnz)).sorted_indices() for m in found))
        scale = signals.unit / (typical_norm(followers, users) or 1)
        events, by_item = placed_events(sequences, size)
        ones = with_data(weights, np.ones(weights.nnz))
        fine, coarse = unit_rows(taste.vectors), unit_rows(taste.vectors[:, :COARSE_RANK])
        return cls(
            candidates=Rows.of(pattern).with_data(_entries_at(taste.links, pattern)),
            followers=_entries_at(followers, pattern) * scale,
            following=following,
            unit=signals.unit,
            lasting=lasting_statistics(sequences, weights, graph.calendar),
            users=users,
            raters=_capped(Rows.of(transposed(ones))),
            rated=Rows.of(ones),
            events=events,
            by_item=_capped(by_item),
            companions=Rows.of(companions),
            spaces=[fine, coarse],
            likeness=likeness,
        )

    def links_at(self, places: Ints) -> tuple[Rows, Ints]:
        """The candidates at these ascending places, as rows, and the source of each row."""
        indptr = places.searchsorted(self.candidates.indptr)
        sources = np.flatnonzero(np.diff(indptr))
        indptr = np.append(indptr[sources], len(places)).astype(np.uint32)
        return Rows(indptr, self.candidates.indices[places], self.candidates.data[places]), sources

    def __len__(self) -> int:
        return len(self.followers)

    def places_of(self, links: csr_array) -> Ints:
        """Where these links, which are sorted, stand among the candidates."""
        return _places(links, self.candidates.matrix(self.candidates.height))

    def cosines(self, places: Ints) -> Floats:
        """Links × the groups of the catalogue."""
        if self.likeness is None:
            return np.zeros((len(places), 0), np.float32)
        return self.likeness.cosines(*self.links_at(places))

    def priors(self, places: Ints, cosines: Singles) -> Singles:
        """Links × terms, before anything is learned."""
        priors = np.empty((len(places), TERMS), np.float32)
        priors[:, 0] = self.candidates.data[places] / (1 + self.following)
        priors[:, 1] = self.followers[places] * (self.following / (1 + self.following))
        priors[:, 2] = CONTENT * self.unit * cosines.sum(axis=1) ** 2
        priors[:, 3] = FREE * self.unit
        return priors

    def statistics(self, places: Ints, cosines: Singles) -> Singles:
        """Links × statistics: those of SHARED_USERS, of ORDER, of the catalogue, of both items."""
        (links, sources), size, count = self.links_at(places), len(self.users), len(places)
        starts, ends = np.repeat(sources, links.lengths), links.indices
        gaps, shared = np.zeros((count, GAPS), np.float32), np.zeros(count, np.float32)
        count_gaps(self.events, self.by_item, links, sources, np.full(size, -1, np.int32), gaps)
        sum_paths(self.raters, self.rated, links, sources, np.zeros(size), shared)
        alike = np.zeros((count, 1), np.float32)
        sparse_dots(self.companions, np.zeros(size, np.intp), links, sources, np.zeros(size), alike)
        dots = np.zeros((len(self.spaces), count), np.float32)
        for vectors, found in zip(self.spaces, dots, strict=True):
            dense_dots(vectors, links, sources, found)
        roots = np.sqrt(self.users + 1, dtype=np.float32)
        columns = [
            np.arcsinh(links.data * (50 / self.unit), dtype=np.float32),
            np.log1p(shared),
            np.sqrt(shared / (roots[starts] * roots[ends])),
            dots.T,
            np.arcsinh(self.followers[places] * (50 / self.unit), dtype=np.float32),
            np.log1p(gaps),
            np.sqrt(alike),
            np.sqrt(cosines),
            self.lasting.take(starts, axis=0),
            self.lasting.take(ends, axis=0),
            np.abs(self.lasting[starts, -1] - self.lasting[ends, -1]),
        ]
        return np.column_stack(columns)


def _entries_at(matrix: csr_array, pattern: csr_array) -> Floats:
    """The matrix's value at each entry of a sorted pattern that covers it."""
    matrix, values = matrix.sorted_indices(), np.zeros(pattern.nnz)
    values[_places(matrix, pattern)] = matrix.data
    return values


def _places(matrix: csr_array, pattern: csr_array) -> Ints:
    places = with_data(pattern, np.arange(1.0, pattern.nnz + 1))
    return places.multiply(with_data(matrix, np.ones(matrix.nnz))).data.astype(np.intp) - 1


def _capped(rows: Rows) -> Rows:
    """Each row thinned evenly to at most MOST_EVENTS entries, whose weights add up as before."""
    strides = np.repeat(-(-rows.lengths // MOST_EVENTS), rows.lengths)
    is_kept = (np.arange(len(strides)) - np.repeat(rows.indptr[:-1], rows.lengths)) % strides == 0
    indptr = np.append(0, np.cumsum(is_kept))[rows.indptr].astype(np.uint32)
    return Rows(indptr, rows.indices[is_kept], (rows.data * strides)[is_kept])
