"""The candidate links between items, and the statistics from which their weights are learned."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from operator import add

import numpy as np
from scipy.sparse import csr_array

from graphcf import spill
from graphcf.graph import RatingGraph
from graphcf.kernels.pairs import GAPS, count_gaps, count_paths, dense_dots, sparse_dots
from graphcf.kernels.similarity import Quotient
from graphcf.methods.learning.catalogue import Likeness
from graphcf.methods.learning.items import lasting_statistics
from graphcf.methods.neighbours.attributes import unit_rows
from graphcf.methods.neighbours.nearest import nearest
from graphcf.methods.solvers.following import MOST_EVENTS, Placed, placed
from graphcf.methods.solvers.pruning import pruned, quotas
from graphcf.methods.solvers.sequences import Sequences
from graphcf.methods.solvers.signals import FOLLOWERS, Signals, Taste, typical_norm
from graphcf.methods.solvers.svd import scaled
from graphcf.parallel.blocks import map_ahead, map_spans
from graphcf.sparse import (
    Rows,
    by_column,
    divided,
    map_data,
    map_row_blocks,
    row_spans,
    stacked,
    transposed,
    with_data,
)
from graphcf.types import Floats, Ints, Singles

BLOCK = 30_000  # links
COARSE_RANK = 32
COMPANIONS = 30  # of an item: those that come most often just before or after it
MOST_PEERS = 500  # that one companion leads to, which bounds the work for each item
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
    events: Placed
    companions: Rows  # unit rows
    spaces: list[Floats]  # unit vectors from the spectrum of users × items
    space_rows: Ints  # of each item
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
        size, users = len(graph.items), signals.raters
        followers = pruned(signals.following.links, quotas(FOLLOWERS, users))
        companions = pruned(followers + transposed(followers), quotas(COMPANIONS, users)).sqrt()
        norms = np.sqrt(companions.power(2).sum(axis=1))
        companions = scaled(companions, divided(1, norms), np.ones(size))
        leaning = Quotient(np.ones(size), (users + 1.0) ** -0.25)
        peers = nearest(companions, pruned(transposed(companions), MOST_PEERS), leaning, TWO_STEPS)
        found = [taste.links, followers, pruned(peers, quotas(TWO_STEPS, users))]
        found += likeness.candidates(users) if likeness else []
        pattern = _union(found)
        scale = signals.unit / (typical_norm(followers, users) or 1)
        rated = map_row_blocks(lambda _, block: _ones(block).tocsc(), weights)
        fine, coarse = unit_rows(taste.vectors), unit_rows(taste.vectors[:, :COARSE_RANK])
        return cls(
            candidates=Rows.of(_entries_at(taste.links, pattern)),
            followers=_entries_at(followers * scale, pattern).data,
            following=following,
            unit=signals.unit,
            lasting=lasting_statistics(sequences, weights, graph.calendar),
            users=users,
            raters=by_column(rated, users, MOST_EVENTS),
            rated=Rows.of(weights),
            events=signals.following.placed or placed(sequences, size),
            companions=Rows.of(companions),
            spaces=[fine, coarse],
            space_rows=taste.vector_rows,
            likeness=likeness,
        )

    def links_at(self, places: Ints) -> tuple[Rows, Ints]:
        """The candidates at these ascending places, as rows, and the source of each row."""
        starts = self.candidates.indptr
        ends = places[[0, -1]] if len(places) else np.zeros(2)
        first, last = starts.searchsorted(ends.astype(np.uint32), "right").tolist()
        indptr = places.searchsorted(starts[first - 1 : last + 1].astype(places.dtype))
        rows = np.flatnonzero(np.diff(indptr))
        indptr, sources = np.append(indptr[rows], len(places)).astype(np.uint32), rows + first - 1
        return Rows(indptr, self.candidates.indices[places], self.candidates.data[places]), sources

    def __len__(self) -> int:
        return len(self.followers)

    def places_of(self, links: csr_array) -> Ints:
        """Where these links, which are sorted, stand among the candidates."""
        candidates = self.candidates.matrix(self.candidates.height)

        def places(rows: slice, block: csr_array) -> Ints:
            return _places(links[rows], block) + candidates.indptr[rows.start]

        return np.concatenate(list(map_row_blocks(places, candidates)))

    def table(
        self, work: Callable[[Ints], Singles], at: Ints | None = None, label: str = ""
    ) -> Singles:
        """What `work` gives for the candidates at these places, or for all. It may be spilled.

        Work with a label is long: it shows its progress, and may run on a cluster.
        """
        count = len(self if at is None else at)
        spans = [(start, min(start + BLOCK, count)) for start in range(0, count, BLOCK)] or [(0, 0)]

        def block(start: int, stop: int) -> Singles:
            return work(np.arange(start, stop) if at is None else at[start:stop])

        first = next(blocks := map_spans(block, spans, label, portable=bool(label)))
        return spill.collected(chain([first], blocks)).reshape(count, *first.shape[1:])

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
        count_gaps(*self.events, links, sources, np.full(size, -1, np.int32), gaps)
        count_paths(self.raters, self.rated, links, sources, np.zeros(size), shared)
        alike = np.zeros((count, 1), np.float32)
        sparse_dots(self.companions, np.zeros(size, np.intp), links, sources, np.zeros(size), alike)
        dots = np.zeros((len(self.spaces), count), np.float32)
        in_space = links._replace(indices=self.space_rows[ends])
        for vectors, found in zip(self.spaces, dots, strict=True):
            dense_dots(vectors, in_space, self.space_rows[sources].astype(np.intp), found)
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


def _union(matrices: list[csr_array]) -> csr_array:
    """A sorted matrix with an entry wherever one of these has."""
    spans = row_spans(reduce(add, (matrix.indptr.astype(np.intp) for matrix in matrices)))

    def block(rows: slice) -> Rows:
        return Rows.of(reduce(add, (_ones(matrix[rows]).sorted_indices() for matrix in matrices)))

    return stacked(map_ahead(block, spans)).matrix(matrices[0].shape[1])


def _entries_at(matrix: csr_array, pattern: csr_array) -> csr_array:
    """The matrix with a stored zero at each other entry of a sorted pattern that covers it."""

    def values(rows: slice, block: csr_array) -> Floats:
        part, found = matrix[rows].sorted_indices(), np.zeros(block.nnz)
        found[_places(part, block)] = part.data
        return found

    return map_data(pattern, values)


def _places(matrix: csr_array, pattern: csr_array) -> Ints:
    places = with_data(pattern, np.arange(1.0, pattern.nnz + 1))
    return places.multiply(_ones(matrix)).data.astype(np.intp) - 1


def _ones(matrix: csr_array) -> csr_array:
    return with_data(matrix, np.ones(matrix.nnz))
