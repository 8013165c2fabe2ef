"""What each shape stores in Neo4j. The queries in cypher/ have a branch for each `shape` here."""

from dataclasses import asdict, dataclass, field, replace
from functools import singledispatch
from typing import Any

from numpy.typing import NDArray

from graphcf.errors import UnsupportedError
from graphcf.model.shapes import Factors, ItemLinks, Popularity, Shape, Sum, UserLinks, Walk
from graphcf.model.shapes.links import Links
from graphcf.model.shapes.normaliser import Moments, Normaliser
from graphcf.model.shapes.predictor import Predictor
from graphcf.neo4j.database import Row
from graphcf.types import Side

Columns = dict[str, NDArray[Any]]  # a row for each node; a matrix gives each node a list


@dataclass(frozen=True)
class StoredPart:
    properties: Row  # of the (:GraphcfPart)
    links: tuple[Side, Links] | None = None  # become (a)-[:SIMILAR]->(b)
    fitted: dict[Side, Columns] = field(default_factory=dict)  # become (part)-[:FITTED]->(node)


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
