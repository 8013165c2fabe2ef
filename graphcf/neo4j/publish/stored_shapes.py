"""What each shape stores in Neo4j. The templates have a branch for each `shape` here."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import singledispatch
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphcf.errors import UnsupportedError
from graphcf.graph.overlay import Overlay
from graphcf.model import Model
from graphcf.model.places import PlaceDecay
from graphcf.model.ranking import by_strength
from graphcf.model.shapes import (
    Factors,
    ItemLinks,
    Part,
    Popularity,
    Shape,
    Sum,
    TimedLinks,
    UserLinks,
    Walk,
)
from graphcf.model.shapes.links import Links
from graphcf.model.shapes.normaliser import Moments, Normaliser
from graphcf.model.shapes.predictor import Predictor
from graphcf.neo4j.database import Row
from graphcf.neo4j.publish.event_types import event_properties
from graphcf.neo4j.schema import Schema
from graphcf.sparse import Rows, values_at
from graphcf.types import Id, Ints, Side

Columns = dict[str, NDArray[Any]]  # a row for each node; a matrix gives each node a list


@dataclass(frozen=True)
class StoredPart:
    properties: Row  # of the (:GraphcfPart)
    links: tuple[Side, Links] | None = None  # become (a)-[:SIMILAR]->(b)
    fitted: dict[Side, Columns] = field(default_factory=dict)  # become (part)-[:FITTED]->(node)
    fitted_nodes: Ints | None = None  # that the rows of `fitted` belong to, if not to all in order


def rank_columns(model: Model) -> Columns:
    """The properties of (generation)-[:RANKS]->(item)."""
    ranking = by_strength(np.arange(len(model.popularity)), model.popularity, model.graph.items)
    columns = {"rank": np.argsort(ranking) + 1, "popularity": model.popularity}
    columns["family"] = model.families
    if timed := _timed(model.shape):
        columns |= {"boost": timed.boost, "repeat": timed.repeat * bool(timed.usual_repeat)}
        columns |= {"growth": timed.growth} if timed.is_trending else {}
    return columns


def packed_links(shape: ItemLinks, items: Ints) -> Rows:
    """Return some items' links, times their targets' boosts."""
    links = shape.links.rows.take(items)
    if isinstance(shape, TimedLinks):
        return links.with_data(links.data * values_at(shape.boost, links.indices, 1))
    return links


def as_lists(ids: Sequence[Id], targets: list[int], weights: list[float]) -> Row:
    """Return links as properties. A stored list cannot mix numbers and text, so text may follow."""
    labels = [ids[target] for target in targets]
    texts = [label for label in labels if isinstance(label, str)]
    if len(texts) in (0, len(labels)):
        return {"targets": labels, "moreTargets": None, "weights": weights}
    order = sorted(range(len(labels)), key=lambda at: isinstance(labels[at], str))
    numbers = [labels[at] for at in order[: -len(texts)]]
    return {"targets": numbers, "moreTargets": texts, "weights": [weights[at] for at in order]}


def query_properties(model: Model, items: Sequence[Id], schema: Schema) -> Row:
    """Return what the queries need of a generation, beside its description."""
    graph, timed = model.graph, _timed(model.shape)
    spellings = {str(name) for table in (graph.history, graph.live) for name in table.types.labels}
    decay = timed.decay if timed else PlaceDecay(window=2**30)  # every edge keeps its weight
    own = event_properties(model.feedback, {*schema.event_names.values(), *spellings}) | {
        "dated": graph.times is not None,
        "latest": latest if math.isfinite(latest := Overlay.over(graph).latest_time) else None,
        "power": float(decay.power),
        "recency": float(decay.recency),
        "repeatRecency": float(decay.repeat_recency),
        "window": int(decay.window),
        "usualRepeat": float(timed.usual_repeat) if timed else 0.0,
        "trending": timed and timed.is_trending,
        "days": timed and timed.days,
    }
    if isinstance(model.shape, ItemLinks):
        baseline = timed.baseline if timed else np.zeros(0)
        popular = np.flatnonzero(baseline)
        own |= as_lists(items, popular.tolist(), baseline[popular].tolist())
    return own


def stored_parts(shape: Shape) -> list[StoredPart]:
    """A model's parts, each with its weight in a ranking and its share in a prediction."""
    if not isinstance(shape, Sum):
        return [_with(stored_part(shape), order=0, weight=1.0, share=float(shape.predicts))]
    silent = {"similarItems": None, "similarUsers": None}  # no one part speaks for a blend
    return [
        _with(
            stored_part(part.shape),
            order=order,
            name=part.name,
            weight=float(part.weight),
            share=float(part.share),
            pooled=_is_pooled(part) or None,
            **({} if part is shape.main else silent),
        )
        for order, part in enumerate(shape.parts)
    ]


@singledispatch
def stored_part(shape: Shape) -> StoredPart:
    raise UnsupportedError(f"a model of the shape {type(shape).__name__} cannot be published")


@stored_part.register
def _item_links(shape: ItemLinks) -> StoredPart:
    own = {"shape": "item links", "similarItems": "incoming" if shape.symmetric else "outgoing"}
    if shape.predictor is None:
        return StoredPart(own, ("item", shape.links))
    fitted = _moments(shape.predictor.normaliser.items)
    return StoredPart(own | _predictor(shape.predictor), ("item", shape.links), {"item": fitted})


@stored_part.register
def _timed_links(shape: TimedLinks) -> StoredPart:
    popular = np.flatnonzero(shape.baseline)
    fitted: dict[Side, Columns] = (
        {"item": {"baseline": shape.baseline[popular]}} if len(popular) else {}
    )
    return replace(_with(_item_links(shape), timed=True), fitted=fitted, fitted_nodes=popular)


@stored_part.register
def _user_links(shape: UserLinks) -> StoredPart:
    own = {"shape": "user links", "similarUsers": "outgoing", "maps": shape.has_maps}
    if shape.predictor is None or shape.peers is None:
        return StoredPart(own, ("user", shape.links))
    return StoredPart(
        own | _predictor(shape.predictor),
        ("user", shape.links),
        {"item": _moments(shape.predictor.normaliser.items), "user": _moments(shape.peers)},
    )


@stored_part.register
def _popularity(shape: Popularity) -> StoredPart:
    fitted = {"popularity": shape.popularity, **_moments(shape.normaliser.items)}
    return StoredPart(
        {"shape": "popularity", **_normaliser(shape.normaliser)}, None, {"item": fitted}
    )


@stored_part.register
def _factors(shape: Factors) -> StoredPart:
    own: Row = {"shape": "factors", "similarItems": "vectors"}
    fitted: Columns = {"inward": shape.inward, "outward": shape.outward}
    if fold_in := shape.fold_in:
        own |= {"penalties": fold_in.penalties.tolist(), "sweep": fold_in.order.tolist()}
        own |= _normaliser(fold_in.normaliser)
        fitted |= {
            "loading": fold_in.loadings,
            "doubt": fold_in.variances,
            "hint": fold_in.implicit_factors,
        }
        fitted |= _moments(fold_in.normaliser.items)
    return StoredPart(own, None, {"item": fitted})


@stored_part.register
def _walk(shape: Walk) -> StoredPart:
    return StoredPart({"shape": "walk", "similarItems": "walk", **asdict(shape)})


def _timed(shape: Shape) -> TimedLinks | None:
    """The part whose numbers the generation holds."""
    shapes = [part.shape for part in shape.parts] if isinstance(shape, Sum) else [shape]
    timed = [own for own in shapes if isinstance(own, TimedLinks)]
    if len(timed) > 1:
        raise UnsupportedError("only one part of a published blend can use time; set time=False")
    return timed[0] if timed else None


def _is_pooled(part: Part) -> bool:
    return part.cold and isinstance(part.shape, UserLinks)


def _predictor(predictor: Predictor) -> Row:
    voting = {"k": int(predictor.k), "combine": predictor.combine, "usual": predictor.usual}
    return {**voting, "damping": float(predictor.damping), **_normaliser(predictor.normaliser)}


def _normaliser(normaliser: Normaliser) -> Row:
    return {
        "normalisation": normaliser.normalisation,
        "mean": normaliser.mean,
        "newItemOffset": normaliser.new_item_offset,
        "userDamping": normaliser.user_damping,
    }


def _moments(moments: Moments) -> Columns:
    return {"offset": moments.offsets, "spread": moments.spreads}


def _with(part: StoredPart, **properties: Any) -> StoredPart:
    return replace(part, properties=part.properties | properties)
