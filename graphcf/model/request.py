"""A question to a model, checked once for both homes."""

from dataclasses import dataclass, field
from typing import Any

from graphcf.filters.place import Place
from graphcf.filters.where import Requirement, requirements
from graphcf.options import ListOptions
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


@dataclass(frozen=True, kw_only=True)
class Request(ListOptions):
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
