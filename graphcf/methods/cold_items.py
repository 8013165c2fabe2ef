"""Links that attributes and embeddings give to the items that too few people have had."""

from dataclasses import replace
from functools import reduce

import numpy as np
from scipy.sparse import csr_array

from graphcf.graph import RatingGraph
from graphcf.methods.content import Content, attributed
from graphcf.methods.neighbours.attributes import embeddings_of, nearest_by_embedding, vectors_of
from graphcf.methods.solvers.sequences import Sequences
from graphcf.model.ranking import NO_FILL, NO_GAINS, rank
from graphcf.model.shapes import ItemLinks, Shape
from graphcf.model.shapes.links import Links
from graphcf.model.user_batch import UserBatch
from graphcf.sparse import Rows, column_counts, from_lengths, transposed, with_data
from graphcf.types import Bools, Ints

WARM = 3  # ratings
CONTENT = 0.6  # the weight of such a link, in units of the best score that one rating gives
SAMPLE = 200  # ratings, from which the size of a score is judged
FEWEST_LINKS, MOST_LINKS = 3, 20  # for a cold item, each of them both ways
RATINGS_PER_LINK = 3  # within those bounds, so that a long tail does not swell the model
LATELY = 0.1  # the latest share of all events


def with_cold_items(
    shape: ItemLinks, graph: RatingGraph, wanted: Bools | None = None, fitted: int | None = None
) -> ItemLinks:
    """The shape with such links for the cold items among those `wanted`, by default all.

    The items from index `fitted` on came after the fit, and so are known to be new.
    """
    raters = column_counts(graph.matrix)
    content = content_links(graph, (raters < WARM) & (True if wanted is None else wanted))
    if content is None:
        return shape
    chances = np.ones(len(raters))
    chances[:fitted][raters[:fitted] == 0] = _chance_of_new(graph, raters)
    matrix = with_data(content.matrix, content.matrix.data * chances[content.matrix.indices])
    weight = CONTENT * typical_score(shape, graph)
    links = in_the_gaps(graph, shape.links, replace(content, matrix=matrix), weight)
    return replace(shape, links=links)


def content_links(graph: RatingGraph, cold: Bools) -> Links | None:
    """The cosines between each cold item and its nearest, or None if there are none."""
    if not (graph.item_attributes and cold.any()):
        return None
    budget = graph.matrix.nnz // (2 * RATINGS_PER_LINK * int(cold.sum()))
    links = min(max(budget, FEWEST_LINKS), MOST_LINKS)
    found = [nearest_by_embedding(table, links, cold) for table in embeddings_of(graph).values()]
    found += [transposed(cosines) for cosines in found]
    attribute_vectors = vectors_of(graph, "item")
    if attribute_vectors.vectors[cold].nnz:
        found.append(Content(links=links).cosines(graph, attribute_vectors, cold))
    if not any(cosines.nnz for cosines in found):
        return None
    cosines = reduce(csr_array.maximum, found)
    if not attribute_vectors.labels:
        return Links.between("item", graph, cosines)
    return attributed("item", graph, cosines, attribute_vectors)


def typical_score(shape: Shape, graph: RatingGraph) -> float:
    """The median of the best score that a single rating gives."""
    rated = Rows.of(graph.evidence)
    places = np.unique(np.linspace(0, len(rated.data) - 1, min(SAMPLE, len(rated.data)), dtype=int))
    single = from_lengths(
        np.ones(len(places), np.intp), rated.indices[places], np.ones(len(places))
    )
    ratings = single.with_data(single.data * graph.feedback.top)
    users = rated.indptr.searchsorted(places.astype(np.uint32), "right") - 1
    scores = shape.scores(UserBatch(graph, users, ratings, single))
    best = rank(scores, single, NO_GAINS, graph.items, NO_FILL, 1)
    found = best.scores[best.columns >= 0]
    return float(np.median(found)) if len(found) else 1.0


def in_the_gaps(graph: RatingGraph, fitted: Links, content: Links, weight: float) -> Links:
    """One set of links, in which attributes join only the pairs that are not joined yet."""
    taken = with_data(fitted.matrix, np.ones(fitted.matrix.nnz))
    extra = weight * (content.matrix - content.matrix.multiply(taken))
    links = Links.between("item", graph, fitted.matrix + extra)
    is_fitted = taken[links.rows.owners(), links.rows.indices] > 0
    columns = {name: np.zeros(len(is_fitted), old.dtype) for name, old in fitted.columns.items()}
    for name, column in columns.items():
        column[is_fitted] = fitted.columns[name]
    if content.attribute_vectors is None:
        return replace(links, columns=columns)
    is_attributed = ~is_fitted
    if fitted.attributed is not None:
        is_attributed[is_fitted] = fitted.attributed
    vectors = content.attribute_vectors
    return replace(links, columns=columns, attribute_vectors=vectors, attributed=is_attributed)


def _chance_of_new(graph: RatingGraph, raters: Ints) -> float:
    """The chance that an item which nobody has had is new, and not long unsold.

    It is the share of the items that nobody had a short while ago which have been taken since.
    """
    events = Sequences.of(graph)
    if not (graph.calendar and events.are_ordered):
        return 1.0
    earlier = events.where(lambda block: events.ages[block.ticks] > LATELY)
    debuts = np.count_nonzero((events.counts(len(raters)) > 0) & (earlier.counts(len(raters)) == 0))
    return min((debuts + 2) / (debuts + np.count_nonzero(raters == 0) + 1), 1.0)
