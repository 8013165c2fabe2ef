"""Bring a model up to date with its events, and change as few of its links as that needs."""

import time
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from graphcf.graph import RatingGraph
from graphcf.methods.cold_items import with_cold_items
from graphcf.methods.neighbours.attributes import vectors_of
from graphcf.methods.ridge import Ridge
from graphcf.methods.settings import method_of
from graphcf.methods.solvers.sequences import Sequences
from graphcf.methods.solvers.signals import Signals
from graphcf.methods.solvers.trends import popularity
from graphcf.model import Model
from graphcf.model.backend import Freshness
from graphcf.model.shapes import ItemLinks, Shape, Sum, TimedLinks
from graphcf.model.shapes.links import Links
from graphcf.sparse import Rows, column_counts, grown, with_data, without_zeros
from graphcf.types import Bools, Floats, Ints

CHANGE = 1.5  # an item is linked anew once it has this many times its raters, or this many fewer
MOST_CHANGED = 0.3  # if such items have more than this share of all ratings, the model is refitted


def updated(model: Model) -> Model:
    """The default method links anew the items that are new or have changed much, and works out
    trends and repeats again. Any other method is fitted again.
    """
    graph, old = model.graph, kept_for_update(model)
    if old is None or old.raters is None:
        return _refitted(model)
    raters = column_counts(graph.evidence)
    before = np.pad(old.raters, (0, len(raters) - len(old.raters)))
    changed = (raters != before) & (
        np.maximum(raters, before) >= CHANGE * np.minimum(raters, before)
    )
    if raters[changed].sum() > MOST_CHANGED * raters.sum():
        return _refitted(model)

    ridge = Ridge(**model.about.parameters)
    shape = _relinked(ridge, graph, old, raters, changed)
    if ridge.hybrid:
        shape = _with_attributes(shape, graph, old, changed)
    shape = replace(shape, raters=np.where(changed, raters, before))
    return Model(model.about, graph, shape, popularity(graph), Freshness(time.time()))


def kept_for_update(model: Model) -> ItemLinks | None:
    """The part of a model that an update goes on from, or None if an update fits it again."""
    shape = _item_links(model.shape)
    if model.about.method != Ridge.name or model.graph.time_decay:
        return None
    return shape if shape is not None and shape.raters is not None else None


def _item_links(shape: Shape) -> ItemLinks | None:
    if isinstance(shape, Sum) and shape.main:
        shape = shape.main.shape
    return shape if isinstance(shape, ItemLinks) else None


def _refitted(model: Model) -> Model:
    method, task = method_of(model)
    return method.fit(model.graph, task)


def _relinked(
    ridge: Ridge, graph: RatingGraph, old: ItemLinks, raters: Ints, changed: Bools
) -> ItemLinks:
    from graphcf.methods.learning.items import learned_factors
    from graphcf.methods.solvers.relinking import Relinking

    size, strengths = len(raters), ridge.strengths(graph)
    fitted = _entries(old.links, old.links.matrix.data, size)
    relinking = Relinking(fitted, graph.evidence, changed, ridge.links or size)
    if not isinstance(old, TimedLinks):
        fresh = relinking.fresh(csr_array((size, size)), 0, np.ones(size))
        return ItemLinks(Links.between("item", graph, relinking.kept() + fresh))

    signals = Signals.of(graph, Sequences.of(graph), raters, old.unit)
    factors = signals.factors(strengths)
    if old.learned:
        given = frozenset(ridge.given_strengths)
        factors = learned_factors(old.learned.items, graph, signals, strengths, given)
    fresh = relinking.fresh(signals.following.links, strengths.following, factors[:, 0])
    links = Links.between("item", graph, relinking.kept() + fresh)
    followed = _values_on(links, _entries(old.links, old.links.columns["follows"], size)) > 0
    is_fresh = relinking.touches(links.matrix)
    follows = np.where(is_fresh, signals.following.is_often(links.matrix), followed)
    shape = signals.shape(replace(links, columns={"follows": follows}), old.decay, factors)
    return replace(shape, learned=old.learned)


def _with_attributes(
    shape: ItemLinks, graph: RatingGraph, old: ItemLinks, changed: Bools
) -> ItemLinks:
    """Links that stayed keep their attributes. Changed or unlinked cold items get such links."""
    links, size = shape.links, len(changed)
    learned = old.learned if isinstance(old, TimedLinks) else None
    if old.links.attributed is not None:
        stayed = ~(changed[links.rows.owners()] | changed[links.rows.indices])
        attributed = stayed & (
            _values_on(links, _entries(old.links, old.links.attributed, size)) > 0
        )
        links = replace(links, attributed=attributed)
    wanted = changed | (links.rows.lengths == 0)
    shape = with_cold_items(replace(shape, links=links), graph, wanted, len(old.links.rows.lengths))
    if shape.links.attributed is None:
        return shape
    vectors = shape.links.attribute_vectors or vectors_of(graph, "item")
    vectors = vectors.weighted(learned.worths) if learned else vectors
    return replace(shape, links=replace(shape.links, attribute_vectors=vectors))


def _entries(links: Links, values: Floats | Bools, size: int) -> csr_array:
    """A value for each link, as a matrix over `size` items."""
    return grown(without_zeros(with_data(links.matrix, values.astype(np.float64))), size, size)


def _values_on(links: Links, matrix: csr_array) -> Floats:
    """The matrix's entry for each link."""
    rows: Rows = links.rows
    return matrix[rows.owners(), rows.indices] if len(rows.data) else np.empty(0)
