"""A collaborative method, with side data standing in where the ratings are too few."""

from dataclasses import field, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from graphcf.graph import RatingGraph
from graphcf.methods.base import Count, Method, NonNegative, as_method, method, share_half_life
from graphcf.methods.blend import added
from graphcf.methods.cold_items import CONTENT, WARM, content_links, in_the_gaps, typical_score
from graphcf.methods.content import Demographic, as_shares, attributed
from graphcf.methods.neighbours.attributes import vectors_of
from graphcf.methods.social import Social
from graphcf.methods.solvers.svd import scaled
from graphcf.model.shapes import ItemLinks, Part, Shape, UserLinks
from graphcf.model.shapes.links import Links
from graphcf.sparse import with_data
from graphcf.types import Bools, Task

FEWEST_PEOPLE = 3  # behind a cold user; the list would give away the ratings of fewer


@method("hybrid")
class Hybrid(Method):
    """Switches on `content` for cold items, and `demographic` and `social` for cold users.

    A weight is in units of the best score that one rating typically gives under `base`. A cold
    user needs at least three people behind them, so that no list gives away one person's ratings.

    Args:
        base: The collaborative method, or its name.
        warm_item: An item with fewer ratings than this at the fit is cold.
        warm_user: A user with fewer ratings than this at the fit is cold.
        content: The weight of the links that attributes give to cold items.
        demographic: The weight of the links to people with a cold user's attributes.
        social: The weight of the links to a cold user's friends.
        clip: Whether a prediction is kept within the scale.
    """

    base: Any = field(default="ridge", kw_only=False)
    warm_item: Count = WARM
    warm_user: Count = 5
    content: NonNegative = CONTENT
    demographic: NonNegative = 1.0
    social: NonNegative = 0.5
    clip: bool = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "base", as_method(self.base))
        super().__post_init__()
        share_half_life(self, [self.base])

    def resolve_defaults(self, graph: RatingGraph, task: Task | None) -> Self:
        base = replace(self.base, hybrid=False) if hasattr(self.base, "hybrid") else self.base
        return replace(self, base=base.resolve_defaults(graph, task))

    def build(self, graph: RatingGraph) -> Shape:
        return self.around(self.base.build(graph), self.base.name, graph)

    def around(self, shape: Shape, name: str, graph: RatingGraph) -> Shape:
        """A fitted shape with whatever side data the graph has; the shape itself if none."""
        cold = np.bincount(graph.rows.indices, minlength=len(graph.items)) < self.warm_item
        content = content_links(graph, cold) if self.content else None
        people = self._for_cold_users(graph)
        if not (content or people):
            return shape
        unit, parts = typical_score(shape, graph), []
        if content and isinstance(shape, ItemLinks) and not shape.predicts:
            shape = replace(
                shape, links=in_the_gaps(graph, shape.links, content, self.content * unit)
            )
        elif content:
            parts = [Part("content", ItemLinks(content), self.content * unit, cold=True)]
        for label, links in people.items():
            parts += [Part(label, UserLinks(links), getattr(self, label) * unit, cold=True)]
        return added([Part(name, shape, 1.0, 1.0), *parts]) if parts else shape

    def _for_cold_users(self, graph: RatingGraph) -> dict[str, Links]:
        cold, found = graph.rows.lengths < self.warm_user, {}
        if self.demographic and graph.user_attributes and cold.any():
            vectors = vectors_of(graph, "user")
            if vectors.vectors[cold].nnz:
                cosines = Demographic().cosines(graph, vectors, cold)
                crowded = _has_a_crowd(graph, cosines)
                shares = as_shares(scaled(cosines, crowded, np.ones(len(cold))))
                found["demographic"] = attributed("user", graph, shares, vectors)
        if self.social and graph.friends and cold.any():
            circles = Social().circles(graph, cold).matrix
            found["social"] = Social().circles(graph, _has_a_crowd(graph, circles))
        return {label: links for label, links in found.items() if links.matrix.nnz}


def _has_a_crowd(graph: RatingGraph, links: csr_array) -> Bools:
    """For each user, whether their links lead to enough people who have liked something."""
    has_liked = np.diff(graph.evidence.indptr) > 0
    return with_data(links, np.ones(links.nnz)) @ has_liked >= FEWEST_PEOPLE
