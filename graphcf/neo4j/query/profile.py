"""What a query must know of a model, so that it can leave out every step that does not apply.

All of it follows from the method and its settings. What the data decides, such as the kind of
feedback, every query reads from the model as it runs.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

SHAPES = ("item links", "user links", "factors", "walk", "popularity")


@dataclass(frozen=True, kw_only=True)
class Profile:
    """By default, that of the default ranker.

    Args:
        ranking: The shapes of the parts that rank.
        predicting: The shapes of the parts that predict.
        similar_items: What finds an item's nearest.
        similar_users: What finds a user's nearest.
        blend: Whether it has several parts, each with its weight.
        pooled: Whether a part's neighbours must not be named.
        timed: Whether a user's edges may count by their order.
        packed: Whether it is item links alone, and each item has its links as lists too.
        half_life: Whether an edge fades with its age.
        contexts: Whether events have contexts.
        published: False for a query that needs no model.
    """

    ranking: tuple[str, ...] = ("item links",)
    predicting: tuple[str, ...] = ("item links",)
    similar_items: tuple[str, ...] = ("outgoing", "incoming")
    similar_users: tuple[str, ...] = ("cosine",)
    blend: bool = False
    pooled: bool = False
    timed: bool = True
    packed: bool = True
    half_life: bool = False
    contexts: bool = False
    published: bool = True

    @classmethod
    def of(cls, model: Mapping[str, Any], parts: Sequence[Mapping[str, Any]]) -> Self:
        """Return the profile of the stored properties of a generation and of its parts."""
        settings = {
            "half_life": model.get("halfLife") is not None,
            "contexts": bool(model.get("contexts")),
        }
        if "weights" in model:
            return replace(cls(), **settings)  # type: ignore[arg-type]

        def shapes(factor: str) -> tuple[str, ...]:
            used = {part["shape"] for part in parts if part[factor]}
            return tuple(shape for shape in SHAPES if shape in used)

        def nearest(key: str) -> tuple[str, ...]:
            return tuple(part[key] for part in parts if part.get(key)) or ("cosine",)

        blend = any(part.get("name") for part in parts)
        return cls(
            ranking=shapes("weight"),
            predicting=shapes("share" if blend else "weight"),
            similar_items=nearest("similarItems"),
            similar_users=nearest("similarUsers"),
            blend=blend,
            pooled=any(part.get("pooled") for part in parts),
            timed=any(part.get("timed") and part["weight"] for part in parts),
            packed=False,
            **settings,
        )

    def signature(self, names: str = "") -> str:
        """Return what a generation stores and a printed query asks for. See `Schema.signature`.

        >>> Profile(contexts=True).signature()
        'item links, contexts'
        """
        shape = "blend" if self.blend else self.ranking[0]
        words = [shape, self.half_life and "half-life", self.contexts and "contexts", names]
        return ", ".join(word for word in words if word)


ANY_MODEL = Profile(
    ranking=SHAPES,
    predicting=SHAPES,
    similar_items=("outgoing", "incoming", "vectors", "walk", "cosine"),
    similar_users=("outgoing", "cosine"),
    blend=True,
    pooled=True,
    packed=False,
    half_life=True,
    contexts=True,
)
NO_MODEL = Profile(packed=False, published=False)
