"""What the number on an edge means: its kind, its scale and its weight as evidence."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from graphcf.errors import InputError, suggest
from graphcf.events.types import PURCHASE, USUAL, EventType, usual_type
from graphcf.types import Bools, Floats

Kind = Literal["continuous", "interval", "ordinal", "binary", "unary", "counts"]
Scale = Sequence[float] | Sequence[str]

DISLIKED_UP_TO = 0.25
LIKED_FROM = 0.7
NEUTRAL_VERB = "picked"
MOST_CACHED_TYPES = 1024


@dataclass(frozen=True)
class Feedback:
    """Ratings on a `scale`, or counts and events, which have none.

    Args:
        kind: How the values are to be read.
        scale: The lowest and the highest rating.
        words: The names of the levels 1, 2, … of an ordinal scale.
        event: The data's own type of event, which an event with no type is taken for.
        worth: The worths that the owner gave, by the usual names of their types.

    >>> stars = Feedback("interval", (1, 5))
    >>> stars.weights([2, 3.5, 5]).tolist()
    [0.0, 0.5, 1.0]
    >>> stars.verb(4), stars.show(4)
    ('liked', '4★')
    """

    kind: Kind
    scale: tuple[float, float] | None = None
    words: tuple[str, ...] = ()
    event: str | None = None
    worth: dict[str, float] = field(default_factory=dict, hash=False)

    def type_of(self, spelling: str | None) -> EventType:
        """What an event of this type, or of none, means in this data.

        >>> shop = Feedback("counts", event="purchase", worth={"purchase": 10})
        >>> shop.type_of(None).verb, shop.type_of("VIEWED").worth
        ('bought', 5.0)
        """
        if spelling not in self._types and len(self._types) < MOST_CACHED_TYPES:
            self._types[spelling] = self._type_of(spelling)
        return self._types.get(spelling) or self._type_of(spelling)

    def is_unknown(self, spelling: str) -> bool:
        """Whether events of this type have no weight for want of a worth."""
        name = usual_type(spelling).name
        return name not in USUAL and name not in self.worth and name != self.event

    def note_on_unknown(self, spellings: Iterable[str]) -> str | None:
        """Return a sentence on those of these types that have no weight, if there are any."""
        if not (unknown := sorted(set(filter(self.is_unknown, spellings)))):
            return None
        names = ", ".join(map(repr, unknown[:10]))
        return (
            f"Events of an unknown type ({names}) have no weight until worth= (--worth) gives one."
        )

    @cached_property
    def _types(self) -> dict[str | None, EventType]:
        return {}

    def _type_of(self, spelling: str | None) -> EventType:
        spelling = spelling or self.event
        meaning = usual_type(spelling) if spelling else replace(PURCHASE, verb=None)
        if meaning.name == self.event:  # in a log of nothing but views, a view is all there is
            meaning = replace(meaning, has=True, worth=1.0, is_evidence=True)
        elif not meaning.is_evidence and self.worth.get(meaning.name):
            meaning = EventType(meaning.name, NEUTRAL_VERB, has=meaning.name not in USUAL)
        # The worths of the steps towards a purchase are shares of a purchase's.
        usual = meaning.worth * (1.0 if meaning.has else self.worth.get(PURCHASE.name, 1.0))
        return replace(meaning, worth=self.worth.get(meaning.name, usual))

    @property
    def top(self) -> float:
        """The value of an item that is named with no rating."""
        return float(self.scale[1]) if self.scale else 1.0

    def positions(self, values: ArrayLike) -> Floats:
        """Where values lie on the scale, from 0 to 1. Any count above zero is at the top."""
        if self.scale is None:
            return (np.asarray(values) > 0).astype(np.float64)
        low, high = self.scale
        # Rounded, so that a rating on a threshold stays on it when the scale is stretched.
        return np.round((np.asarray(values, np.float64) - low) / (high - low), 12)

    def weights(self, values: ArrayLike) -> Floats:
        """How much each value counts in a ranking. One event weighs 1, a dislike nothing."""
        if self.scale is None:
            return np.log2(1 + np.asarray(values, np.float64))
        low, high = self.scale
        neutral = low + DISLIKED_UP_TO * (high - low)
        weights = (np.asarray(values, np.float64) - neutral) / (high - neutral)
        return np.where(weights > 1e-12, weights, 0.0)

    def implied_ratings(self, strengths: Floats) -> Floats:
        """The ratings that weigh as much as events of these total worths, up to the top one."""
        assert self.scale is not None
        low, high = self.scale
        neutral = low + DISLIKED_UP_TO * (high - low)
        return neutral + np.minimum(np.log2(1 + strengths), 1) * (high - neutral)

    def liked(self, values: ArrayLike) -> Bools:
        return self.positions(values) >= LIKED_FROM

    def clip(self, values: ArrayLike) -> Floats:
        return np.clip(np.asarray(values, np.float64), *(self.scale or (0, None)))

    def verb(self, value: float) -> str:
        if self.scale is None:
            return (self.event and usual_type(self.event).verb) or NEUTRAL_VERB
        low, high = self.scale
        position = round((value - low) / (high - low), 12)
        if position >= LIKED_FROM:
            return "liked"
        return "disliked" if position <= DISLIKED_UP_TO else "rated"

    def show(self, value: float) -> str:
        """A value as people say it; empty where the verb has said it all."""
        if self.words and value == round(value):
            return self.words[round(value) - 1]
        if self.scale is None:
            return "" if value == 1 else f"{round(value, 2):g}×"
        if self.kind == "binary" and value in self.scale:
            return ""
        low, high = self.scale
        return f"{round(value, 2):g}" + ("★" if high == 5 and low >= 0 else f"/{high:g}")

    def checked(self, value: Any) -> float:
        """One rating from a caller, as a number that this scale allows."""
        if value is None:
            return self.top
        for level, word in enumerate(self.words, start=1):
            if str(value).casefold() == word.casefold():
                return float(level)
        try:
            number = float(value)
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        if not math.isfinite(number):
            raise InputError(f"{value!r} is not a rating{suggest(value, self.words)}")
        if problem := self.problem(np.array([number])):
            raise InputError(problem[1])
        return number

    def problem(self, values: Floats) -> tuple[int, str] | None:
        """The first of `values` that is not allowed, and why."""
        low, high = self.scale or (0, math.inf)
        if self.scale is None:
            wrong, why = values < 0, "is negative, which a count cannot be"
        elif self.kind == "binary":
            wrong, why = (values != low) & (values != high), f"is neither {low:g} nor {high:g}"
        else:
            wrong = (values < low) | (values > high)
            why = f"is outside the scale {low:g} to {high:g}"
        if not wrong.any():
            return None
        first = int(wrong.argmax())
        return first, f"the rating {values[first]:g} {why}"
