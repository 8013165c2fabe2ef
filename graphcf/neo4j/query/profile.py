"""What a query must know of a model, so that it can leave out every step that does not apply."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

SHAPES = ("item links", "user links", "factors", "walk", "popularity")


@dataclass(frozen=True, kw_only=True)
class Profile:
    """By default, that of the default ranker on ratings with no times.

    Args:
        kind: The feedback; None for any.
        ranking: The shapes of the parts that rank.
        predicting: The shapes of the parts that predict.
        similar_items: What finds an item's nearest.
        similar_users: What finds a user's nearest.
        typed: Whether its data had events of several types, or events beside ratings.
        blend: Whether it has several parts, each with its weight.
        pooled: Whether a part's neighbours must not be named.
        timed: Whether a user's edges count by their order.
        repeats: Whether an item leads back to itself.
        half_life: Whether an edge fades with its age.
        contexts: Whether events have contexts.
        dated: Whether the model takes note of the events' times; None for either.
        text_times: Whether those are stored as text.
        published: False for a query that needs no model.
    """

    kind: Literal["ratings", "counts", "unary"] | None = "ratings"
    ranking: tuple[str, ...] = ("item links",)
    predicting: tuple[str, ...] = ()
    similar_items: tuple[str, ...] = ("outgoing",)
    similar_users: tuple[str, ...] = ("cosine",)
    typed: bool = False
    blend: bool = False
    pooled: bool = False
    timed: bool = False
    repeats: bool = False
    half_life: bool = False
    contexts: bool = False
    dated: bool | None = False
    text_times: bool = False
    published: bool = True

    @classmethod
    def of(cls, model: Mapping[str, Any], parts: Sequence[Mapping[str, Any]]) -> Self:
        """From the stored properties of a generation and of its parts."""

        def shapes(factor: str) -> tuple[str, ...]:
            used = {part["shape"] for part in parts if part[factor]}
            return tuple(shape for shape in SHAPES if shape in used)

        def nearest(key: str) -> tuple[str, ...]:
            return tuple(part[key] for part in parts if part.get(key)) or ("cosine",)

        timed = any(part.get("timed") and part["weight"] for part in parts)
        return cls(
            kind=model["kind"] if model.get("top") is None else "ratings",
            ranking=shapes("weight"),
            predicting=shapes("share"),
            similar_items=nearest("similarItems"),
            similar_users=nearest("similarUsers"),
            typed=bool(model.get("typed")),
            blend=any(part.get("name") for part in parts),
            pooled=any(part.get("pooled") for part in parts),
            timed=timed,
            repeats=timed and model["usualRepeat"] > 0,
            half_life=model.get("halfLife") is not None,
            contexts=bool(model.get("contexts")),
            dated=model.get("dated", model.get("clock") is not None),
            text_times=str(model.get("clock")).endswith("text"),
        )

    @property
    def name(self) -> str:
        """A generation stores this, and a short query asks for it.

        >>> Profile(kind="counts", timed=True, dated=True, repeats=True).name
        'item links, counts, timed, repeats'
        """
        flags = {
            "typed": self.typed,
            "blend": self.blend,
            f"predicts by {' and '.join(self.predicting)}": self.blend and self.predicting,
            "pooled": self.pooled,
            "timed" if self.dated else "undated": self.timed,
            "repeats": self.repeats,
            "half-life": self.half_life,
            "contexts": self.contexts,
        }
        return ", ".join([*self.ranking, str(self.kind), *(name for name in flags if flags[name])])


ANY_MODEL = Profile(
    kind=None,
    ranking=SHAPES,
    predicting=SHAPES,
    similar_items=("outgoing", "incoming", "vectors", "walk", "cosine"),
    similar_users=("outgoing", "cosine"),
    typed=True,
    blend=True,
    pooled=True,
    timed=True,
    repeats=True,
    half_life=True,
    contexts=True,
    dated=None,
)
