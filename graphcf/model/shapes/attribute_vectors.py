"""A link that attributes make stands for one path through each attribute that its ends share."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from graphcf.graph import Ids
from graphcf.model.explain.attribution import ATTRIBUTE, Path, Step
from graphcf.model.storage import stored
from graphcf.sparse import with_data
from graphcf.types import Ints

if TYPE_CHECKING:
    from graphcf.graph.networkx_view import Layer


@stored("Traits")
@dataclass(frozen=True, eq=False)
class AttributeVectors:
    labels: list[str]
    vectors: csr_array  # nodes × labels; the product of two rows is their similarity

    def terms(self, sources: Ints, targets: Ints) -> csr_array:
        """What each attribute adds to the similarity of each pair."""
        return self.vectors[sources].multiply(self.vectors[targets]).tocsr()

    def shares(self, sources: Ints, targets: Ints) -> list[dict[str, float]]:
        """For each pair, the shared attributes' parts of the whole, the largest first."""
        # A request asks for a few short rows, for which SciPy's overhead would be most of the time.
        rows = {node: self._row(node) for node in {*sources.tolist(), *targets.tolist()}}
        found = []
        for source, target in zip(sources.tolist(), targets.tolist(), strict=True):
            ours, theirs = rows[source], rows[target]
            terms = {at: term for at in ours if at in theirs and (term := ours[at] * theirs[at])}
            total = sum(terms.values())
            order = sorted((-round(term / total, 9), at) for at, term in terms.items())
            found.append({self.labels[at]: terms[at] / total for _, at in order})
        return found

    def _row(self, node: int) -> dict[int, float]:
        vectors = self.vectors
        span = slice(vectors.indptr.item(node), vectors.indptr.item(node + 1))
        return dict(zip(vectors.indices[span].tolist(), vectors.data[span].tolist(), strict=True))

    def weighted(self, worths: Mapping[str, float]) -> "AttributeVectors":
        """With each attribute's part in a product multiplied by its worth, or by the least one."""
        least = min(worths.values(), default=1)
        roots = np.sqrt([worths.get(name_of(label), least) for label in self.labels])
        data = self.vectors.data * roots[self.vectors.indices]
        return replace(self, vectors=with_data(self.vectors, data))

    def among(self, nodes: Ints) -> "AttributeVectors":
        """The vectors of these nodes, without the attributes that only others had."""
        vectors = self.vectors[nodes]
        used = np.unique(vectors.indices)
        return AttributeVectors([self.labels[at] for at in used.tolist()], vectors[:, used])

    def layers(self, ids: Ids) -> list["Layer"]:
        from graphcf.graph.networkx_view import Layer

        def describe(place: int) -> dict[str, object]:
            return {"weight": self.vectors.data.item(place)}

        layer = Layer.of(ids, Ids(ATTRIBUTE, list(self.labels)), self.vectors, describe)
        return [layer, layer.reversed()]


def name_of(label: str) -> str:
    """The attribute that a label is a value of. Flags have none.

    >>> name_of("director: Ridley Scott"), name_of("Comedy")
    ('director', '')
    """
    return label.partition(": ")[0] if ": " in label else ""


def through_attributes(path: Path, shares: Mapping[str, float]) -> list[Path]:
    """A path of a rating and a link, as the paths through each attribute that makes the link."""
    at = [step.kind for step in path.steps].index("link")
    nodes, steps, paths = path.nodes, path.steps, []
    for label, share in shares.items():
        passed = [*nodes[: at + 1], (ATTRIBUTE, label), *nodes[at + 1 :]]
        halves = Step("has", 1.0), Step("has", share * steps[at].weight)
        taken = [*steps[:at], *halves, *steps[at + 1 :]]
        paths.append(Path(passed, taken, share * path.contribution, path.part))
    return paths or [path]
