"""A link that attributes make stands for one path through each attribute that its ends share."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from graphcf.graph import Ids
from graphcf.model.explain.attribution import ATTRIBUTE, Path, Step
from graphcf.model.storage import stored
from graphcf.sparse import Rows, with_data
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
        terms = Rows.of(self.terms(sources, targets))
        owners = terms.owners()
        shares = terms.data / np.bincount(owners, terms.data)[owners]
        found: list[dict[str, float]] = [{} for _ in sources]
        for at in np.lexsort((terms.indices, -shares.round(9))).tolist():
            found[owners[at]][self.labels[terms.indices[at]]] = shares.item(at)
        return found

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
    paths = []
    for label, share in shares.items():
        nodes, steps = path.nodes.copy(), path.steps.copy()
        nodes.insert(at + 1, (ATTRIBUTE, label))
        steps[at : at + 1] = Step("has", 1.0), Step("has", share * steps[at].weight)
        paths.append(
            replace(path, nodes=nodes, steps=steps, contribution=share * path.contribution)
        )
    return paths or [path]
