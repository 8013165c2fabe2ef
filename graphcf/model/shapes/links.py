"""Weighted links within one side of the graph."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, sparray

from graphcf.graph import Ids, RatingGraph
from graphcf.model.explain.attribution import Reason, Step
from graphcf.model.shapes.attribute_vectors import AttributeVectors, through_attributes
from graphcf.model.storage import stored
from graphcf.sparse import Rows, transposed, with_data, without_zeros
from graphcf.types import Bools, Ints, Side

if TYPE_CHECKING:
    from graphcf.graph.networkx_view import Layer


@stored("Links", attribute_vectors="traits")
@dataclass(frozen=True, eq=False)
class Links:
    """`matrix[a, b]` is the link that a path follows from a to b."""

    matrix: csr_array
    shared: Ints | sparray  # each link's support, or the nodes × features to count it in
    columns: dict[str, NDArray[Any]] = field(default_factory=dict)  # more values for each link
    attribute_vectors: AttributeVectors | None = None  # if attributes make some of the links
    attributed: Bools | None = None  # and which

    @classmethod
    def between(cls, side: Side, graph: RatingGraph, matrix: Any) -> "Links":
        """The nonzero entries of a square matrix, as links between a graph's users or items."""
        links = without_zeros(csr_array(matrix, dtype=np.float64))
        links.sum_duplicates()  # which also sorts each row
        links = Rows.of(links).matrix(links.shape[1])
        return cls(links, graph.matrix if side == "user" else graph.matrix.T)

    @cached_property
    def rows(self) -> Rows:
        return Rows.of(self.matrix)

    @cached_property
    def incoming(self) -> Rows:
        return Rows.of(transposed(self.matrix))

    @cached_property
    def support(self) -> Ints:
        """How many raters (or rated items) each link's two ends shared at fit.

        Only explanations need it, so it is counted when the first one is asked for.
        """
        if isinstance(self.shared, np.ndarray):
            return self.shared
        from graphcf.kernels.shared import count_shared
        from graphcf.parallel.blocks import map_blocks

        features = transposed(self.shared)
        nodes = self.shared if self.shared.format == "csr" else transposed(features)
        graph = (self.rows, Rows.of(nodes), Rows.of(features))
        support, room = np.empty(self.matrix.nnz, np.int32), sum(self.shared.shape)

        def count(start: int, stop: int) -> None:
            count_shared(*graph, np.zeros(room, np.int32), support, start, stop)

        list(map_blocks(count, self.rows.height, "Counting co-raters"))
        return support

    def step(self, place: int) -> Step:
        kind = "trust" if "hops" in self.columns else "link"
        return Step(kind, self.rows.data.item(place), None, self.support.item(place))

    def shares(self, places: Ints) -> list[dict[str, float]]:
        """For each of these links, the attributes that make it, with their shares."""
        assert self.attribute_vectors is not None and self.attributed is not None
        sources = self.rows.indptr.searchsorted(places.astype(np.uint32), "right") - 1
        found = self.attribute_vectors.shares(sources, self.rows.indices[places])
        return [
            one if made else {} for one, made in zip(found, self.attributed[places], strict=True)
        ]

    def unfolded(self, reason: Reason, place: int) -> Reason:
        """A reason that follows one link, with a path through each attribute that makes it."""
        if self.attributed is not None and self.attributed[place]:
            reason.paths = through_attributes(reason.paths[0], self.shares(np.array([place]))[0])
        return reason

    def layers(self, ids: Ids) -> list["Layer"]:
        from graphcf.graph.networkx_view import Layer

        def describe(place: int) -> dict[str, Any]:
            columns = {"weight": self.rows.data, "support": self.support, **self.columns}
            return {name: column.item(place) for name, column in columns.items()}

        own = Layer.of(ids, ids, self.matrix, describe)
        return [own, *(self.attribute_vectors.layers(ids) if self.attribute_vectors else ())]

    def among(self, nodes: Ints) -> "Links":
        """The links between these nodes, which are in ascending order and numbered anew."""
        places = self._places()[nodes][:, nodes]
        vectors = self.attribute_vectors and self.attribute_vectors.among(nodes)
        return replace(self._taken(places), attribute_vectors=vectors)

    def where(self, kept: Bools) -> "Links":
        """Only the links that are marked."""
        places = self._places()
        return self._taken(without_zeros(with_data(places, places.data * kept)))

    def _places(self) -> csr_array:
        """Where each link is stored, counted from 1 so that none is an empty entry."""
        return with_data(self.matrix, np.arange(1.0, self.matrix.nnz + 1))

    def _taken(self, places: csr_array) -> "Links":
        at = places.data.astype(np.intp) - 1
        return replace(
            self,
            matrix=Rows.of(places).with_data(self.matrix.data[at]).matrix(places.shape[1]),
            shared=self.support[at],
            columns={name: column[at] for name, column in self.columns.items()},
            attributed=None if self.attributed is None else self.attributed[at],
        )

    def for_storage(self) -> "Links":
        return replace(self, shared=self.support)
