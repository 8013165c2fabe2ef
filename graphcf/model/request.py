"""A question to a model, checked once for both homes."""

from dataclasses import dataclass, field, replace
from typing import Any

from graphcf.filters.place import Place
from graphcf.filters.where import Requirement, requirements
from graphcf.options import RecommendOptions
from graphcf.types import Id


@dataclass(slots=True)
class Query:
    """Who asks: a user, a visitor with a `history` of checked ratings, or a user with a cart.

    A history counts as later than all of the user's events. Its items share one moment, unless
    it is `ordered`: then it is a session, oldest first.
    """

    user: Id | None
    history: dict[Id, float] | None = None
    ordered: bool = False
    rated: bool = False  # whether the caller gave each item of the history its rating


@dataclass(frozen=True, kw_only=True)
class Request(RecommendOptions):
    """Checked options, with the length of the list and the number of reasons for each item."""

    n: int
    reasons: int | None = 0  # None for all
    context: dict[str, str] = field(default_factory=dict)
    where: dict[str, Any] = field(default_factory=dict)
    requirements: tuple[Requirement, ...] = field(init=False)  # `where`, taken apart
    place: Place | None = field(init=False)  # `near`, with `radius` and `decay`

    def __post_init__(self) -> None:
        object.__setattr__(self, "requirements", requirements(self.where))
        object.__setattr__(self, "place", Place.of(self.near, self.radius, self.decay))

    @property
    def item_boosts(self) -> dict[Id, float]:
        boosts = (self.boost or {}).items()
        return {key: factor for key, factor in boosts if not isinstance(key, tuple)}

    @property
    def value_boosts(self) -> tuple[tuple[Requirement, float], ...]:
        boosts = (entry for entry in (self.boost or {}).items() if isinstance(entry[0], tuple))
        return tuple(
            (requirements({str(name): {"in": value}})[0], factor)
            for (name, value), factor in boosts
        )

    @property
    def due(self) -> bool:
        """Whether what the user has counts for less until it is due again."""
        return self.repeats == "only" or (bool(self.repeats) and self.now is not None)

    def unfiltered(self) -> "Request":
        """Return the request with only what changes a score."""
        radius = self.radius if self.decay is None else None  # a place needs one of the two
        filters: dict[str, Any] = dict.fromkeys(["among", "variety", "at_most", "pin", "new_in"])
        return replace(self, exclude=(), where={}, offset=0, radius=radius, **filters)
