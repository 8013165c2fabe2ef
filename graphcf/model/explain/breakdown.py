"""All that is known of one score: what sentences, tables and pictures are made from."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from graphcf.events.due import due_factor
from graphcf.events.impressions import fading
from graphcf.graph import Feedback
from graphcf.model.explain.attribution import Attribution, Reason, Step, Trend, Working, cut
from graphcf.types import Id, Task

# What keeps an item out of a list. Most are named after their options.
Rule = Literal[
    "hidden", "ignored", "owned", "not owned", "exclude", "among", "where", "new_in", "radius",
    "utility", "variety", "at_most", "no evidence",
]  # fmt: skip


@dataclass(frozen=True, slots=True)
class Weighing:
    """What a score was multiplied by, and each of its terms too.

    Args:
        gains: The factors, by a utility's name or as "distance", "boost", "impressions" and "due".
        distance: In km.
        impressions: How many the user has left unanswered.
        interval: The mean number of days after which the user takes the item again.
        days_since: How many days ago they last did.
    """

    gains: dict[str, float] = field(default_factory=dict)
    distance: float | None = None
    impressions: float = 0
    interval: float | None = None
    days_since: int | None = None

    @classmethod
    def of(
        cls,
        gains: dict[str, float],
        distance: float | None,
        boost: float = 1.0,
        impressions: float = 0,
        rhythm: tuple[float, float] | None = None,
    ) -> Self | None:
        """Add the factors that differ from 1. `rhythm` is the interval and the days since."""
        if not (gains or impressions or rhythm) and distance is None and boost == 1:
            return None
        due = due_factor(*rhythm) if rhythm else 1
        factors = {"boost": boost, "impressions": fading(impressions), "due": due}
        gains = gains | {  # a utility may have one of these names
            name: gains.get(name, 1) * float(gain) for name, gain in factors.items() if gain != 1
        }
        interval, days_since = (rhythm[0], int(rhythm[1])) if rhythm else (None, None)
        return cls(gains, distance, impressions, interval, days_since)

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
    pinned: bool = False
    rank: int | None = None
    rule: Rule | None = None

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
