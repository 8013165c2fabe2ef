"""A collaborative method, with side data standing in where the ratings are too few."""

from dataclasses import field, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from graphcf.graph import RatingGraph
from graphcf.methods.base import Count, Method, NonNegative, as_method, method, share_half_life
from graphcf.methods.blend import added
from graphcf.methods.content import Content, Demographic, as_shares, attributed
from graphcf.methods.neighbours.attributes import vectors_of
from graphcf.methods.social import Social
from graphcf.methods.solvers.svd import scaled
from graphcf.model.ranking import NO_FILL, NO_GAINS, rank
from graphcf.model.shapes import ItemLinks, Part, Shape, UserLinks
from graphcf.model.shapes.links import Links
from graphcf.model.user_batch import UserBatch
from graphcf.sparse import Rows, from_lengths, with_data
from graphcf.types import Bools, Task

SAMPLE = 200  # ratings, from which the size of a score is judged
FEWEST_CONTENT_LINKS, MOST_CONTENT_LINKS = 3, 20  # for a cold item, each of them both ways
RATINGS_PER_CONTENT_LINK = 3  # within those bounds, so that a long tail does not swell the model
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
    warm_item: Count = 3
    warm_user: Count = 5
    content: NonNegative = 0.6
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
        content, people = self._for_cold_items(graph), self._for_cold_users(graph)
        if not (content or people):
            return shape
        unit, parts = _typical_score(shape, graph), []
        if content and isinstance(shape, ItemLinks) and not shape.predicts:
            shape = replace(
                shape, links=_in_the_gaps(graph, shape.links, content, self.content * unit)
            )
        elif content:
            parts = [Part("content", ItemLinks(content), self.content * unit, cold=True)]
        for label, links in people.items():
            parts += [Part(label, UserLinks(links), getattr(self, label) * unit, cold=True)]
        return added([Part(name, shape, 1.0, 1.0), *parts]) if parts else shape

    def _for_cold_items(self, graph: RatingGraph) -> Links | None:
        cold = np.bincount(graph.rows.indices, minlength=len(graph.items)) < self.warm_item
        if not (self.content and graph.item_attributes and cold.any()):
            return None
        attribute_vectors = vectors_of(graph, "item")
        if not attribute_vectors.vectors[cold].nnz:
            return None
        budget = graph.matrix.nnz // (2 * RATINGS_PER_CONTENT_LINK * int(cold.sum()))
        links = min(max(budget, FEWEST_CONTENT_LINKS), MOST_CONTENT_LINKS)
        cosines = Content(links=links).cosines(graph, attribute_vectors, cold)
        return attributed("item", graph, cosines, attribute_vectors)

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


def _typical_score(shape: Shape, graph: RatingGraph) -> float:
    """The median of the best score that a single rating gives."""
    rated = Rows.of(graph.evidence)
    places = np.unique(np.linspace(0, len(rated.data) - 1, min(SAMPLE, len(rated.data)), dtype=int))
    single = from_lengths(
        np.ones(len(places), np.intp), rated.indices[places], np.ones(len(places))
    )
    ratings = single.with_data(single.data * graph.feedback.top)
    scores = shape.scores(UserBatch(graph, rated.owners()[places], ratings, single))
    best = rank(scores, single, NO_GAINS, graph.items, NO_FILL, 1)
    found = best.scores[best.columns >= 0]
    return float(np.median(found)) if len(found) else 1.0


def _in_the_gaps(graph: RatingGraph, learned: Links, content: Links, weight: float) -> Links:
    """One set of links, in which attributes join only the pairs that ratings did not."""
    taken = with_data(learned.matrix, np.ones(learned.matrix.nnz))
    extra = weight * (content.matrix - content.matrix.multiply(taken))
    links = Links.between("item", graph, learned.matrix + extra)
    is_learned = taken[links.rows.owners(), links.rows.indices] > 0
    columns = {name: np.zeros(len(is_learned), one.dtype) for name, one in learned.columns.items()}
    for name, column in columns.items():
        column[is_learned] = learned.columns[name]
    vectors = content.attribute_vectors
    return replace(links, columns=columns, attribute_vectors=vectors, attributed=~is_learned)
