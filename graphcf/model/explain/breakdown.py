"""All that is known of one score: what sentences, tables and pictures are made from."""

import math
from dataclasses import dataclass, field, replace
from typing import Self

from graphcf.graph import Feedback
from graphcf.model.explain.attribution import Attribution, Reason, Step, Trend, Working, cut
from graphcf.types import Id, Task


@dataclass(frozen=True, slots=True)
class Weighing:
    """What a request multiplied a score by, and each of its terms too."""

    gains: dict[str, float] = field(default_factory=dict)  # a utility's name, or "distance"
    distance: float | None = None  # in km

    @property
    def factor(self) -> float:
        return math.prod(self.gains.values())


@dataclass(slots=True)
class Breakdown:
    """See `Explanation` for the fields."""

    user: Id | None
    item: Id
    task: Task
    score: float
    baseline: float
    reasons: list[Reason]
    remainder: float
    adjustment: float
    level: float | None
    title: str | None
    feedback: Feedback = field(repr=False)
    weighing: Weighing | None = None
    remainder_count: int = 0
    trend: Trend | None = None
    already: Step | None = None
    working: Working | None = field(default=None, repr=False)
    hidden: bool = False

    @property
    def name(self) -> str:
        return self.title or str(self.item)

    def limited(self, limit: int) -> Self:
        """With the largest reasons only, whatever their sign, and the others in the remainder."""
        terms = Attribution(self.baseline, self.reasons, self.remainder, self.remainder_count)
        kept = cut(terms, limit, by_size=True)
        return replace(
            self,
            reasons=kept.reasons,
            remainder=kept.remainder,
            remainder_count=kept.remainder_count,
        )
