"""A weighted sum of any methods."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import field, replace
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator

from graphcf.errors import InputError
from graphcf.graph import RatingGraph
from graphcf.methods.base import (
    Method,
    NonNegative,
    Seed,
    as_method,
    listed,
    method,
    share_half_life,
)
from graphcf.methods.solvers.blend_weights import can_average, fitted_weights
from graphcf.model.shapes import ItemLinks, Part, Shape, Sum
from graphcf.model.shapes.links import Links
from graphcf.sparse import divided
from graphcf.types import Task

Methods = Annotated[Sequence[Any], BeforeValidator(lambda given: (*map(as_method, listed(given)),))]
Weights = Annotated[Sequence[NonNegative], BeforeValidator(listed)]


@method("blend")
class Blend(Method):
    """score = Σ weight × a method's score, and prediction = Σ share × a method's prediction.

    Without `weights`, both are fitted on a slice of the ratings that the methods are kept from.

    >>> likes = [("ada", "Dune"), ("bo", "Dune"), ("bo", "Solaris"), ("cy", "Up")]
    >>> best = Blend(["item-knn", "user-knn"], weights=[2, 1]).fit(likes).recommend("ada")[0]
    >>> best.item, [reason.paths[0].part for reason in best.because]
    ('Solaris', ['item-knn', 'user-knn'])

    Args:
        methods: The methods, or their names.
        weights: The weight of each method's ranking score.
        shares: Each method's share of a prediction. By default they follow given weights.
        task: "ranking" or "rating". It picks the defaults of the methods.
        seed: Seeds the slice on which the weights are fitted.
        clip: Keep predictions within the scale.
    """

    methods: Methods = field(default=(), kw_only=False)
    weights: Weights | None = None
    shares: Weights | None = None
    task: Task | None = None
    seed: Seed = 0
    clip: bool = True

    def __post_init__(self) -> None:
        if not self.methods:
            raise InputError("a blend needs methods, such as methods=item-knn,factors")
        for name in ("weights", "shares"):
            given = getattr(self, name)
            if given is not None and len(given) != len(self.methods):
                raise InputError(f"a blend of {len(self.methods)} methods needs as many {name}")
        super().__post_init__()
        share_half_life(self, self.methods)
        if not all(any(given) for given in (self.weights, self.shares) if given is not None):
            raise InputError("the weights or the shares of a blend cannot all be 0")

    def resolve_defaults(self, graph: RatingGraph, task: Task | None) -> Self:
        task = self.task or task
        methods = [one.resolve_defaults(graph, task) for one in _timed_once(self.methods)]
        rates = any(getattr(one, "task", None) == "rating" for one in methods)
        blend = replace(self, methods=methods, task=task or ("rating" if rates else "ranking"))
        if self.weights is not None:
            return blend.with_defaults(shares=self.weights)
        weights, shares = fitted_weights(methods, graph, self.seed)
        return blend.with_defaults(weights=weights, shares=shares)

    def build(self, graph: RatingGraph) -> Shape:
        assert self.weights is not None and self.shares is not None, "set by `resolve_defaults`"
        terms = zip(_names(self.methods), self.methods, self.weights, self.shares, strict=True)
        parts = [
            Part(name, one.build(graph), weight, share)
            for name, one, weight, share in terms
            if weight or share
        ]
        if self.task == "ranking" and all(_can_merge(part.shape) for part in parts):
            return merged(graph, parts)
        return added(parts)


def added(parts: Sequence[Part]) -> Sum:
    """One flat sum. The parts whose predictions can be averaged divide the whole among them."""
    shares = np.array([part.share * can_average(part.shape) for part in parts])
    flat = []
    for part, share in zip(parts, divided(shares, shares.sum()).tolist(), strict=True):
        if isinstance(part.shape, Sum):
            flat += [
                replace(
                    p,
                    name=f"{part.name} {p.name}",
                    weight=part.weight * p.weight,
                    share=share * p.share,
                )
                for p in part.shape.parts
            ]
        else:
            flat.append(replace(part, share=share))
    return Sum(tuple(part for part in flat if part.weight or part.share))


def _timed_once(methods: Sequence[Method]) -> list[Method]:
    """Only the first method that uses the order of events does so, since a query has it once."""
    first = next((at for at, one in enumerate(methods) if _timeless(one) != one), len(methods))
    return [*methods[: first + 1], *map(_timeless, methods[first + 1 :])]


def _timeless(method: Any) -> Method:
    if isinstance(method, Blend):
        return replace(method, methods=[_timeless(one) for one in method.methods])
    if hasattr(method, "base"):
        return replace(method, base=_timeless(method.base))
    return method.from_presets(method.settings(), time=False) if hasattr(method, "time") else method


def _can_merge(shape: Shape) -> bool:
    """Links that attributes make, or that know time, stay apart, or their paths would lose that."""
    return type(shape) is ItemLinks and shape.links.attribute_vectors is None


def merged(graph: RatingGraph, parts: Sequence[Part]) -> ItemLinks:
    """Item links that rank as the parts do together."""
    shapes = [(part.weight, part.shape) for part in parts if isinstance(part.shape, ItemLinks)]
    total = sum(weight * shape.links.matrix for weight, shape in shapes)
    symmetric = all(shape.symmetric for _, shape in shapes)
    return ItemLinks(Links.between("item", graph, total), symmetric=symmetric)


def _names(methods: Sequence[Method]) -> list[str]:
    """The methods' names, numbered where one comes twice."""
    counts = Counter(one.name for one in methods)
    return [
        one.name if counts[one.name] == 1 else f"{one.name} {place}"
        for place, one in enumerate(methods, start=1)
    ]
