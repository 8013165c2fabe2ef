"""What the number on an edge means: its kind, its scale and its weight as evidence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from graphcf.errors import InputError, suggest
from graphcf.types import Bools, Floats

Kind = Literal["continuous", "interval", "ordinal", "binary", "unary", "counts"]
Scale = Sequence[float] | Sequence[str]

DISLIKED_UP_TO = 0.25
LIKED_FROM = 0.7


@dataclass(frozen=True)
class Feedback:
    """Ratings on a `scale`, or counts and events, which have none.

    >>> stars = Feedback("interval", (1, 5))
    >>> stars.weights([2, 3.5, 5]).tolist()
    [0.0, 0.5, 1.0]
    >>> stars.verb(4), stars.show(4)
    ('liked', '4★')
    """

    kind: Kind
    scale: tuple[float, float] | None = None
    words: tuple[str, ...] = ()  # the names of the levels 1, 2, … of an ordinal scale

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

    def liked(self, values: ArrayLike) -> Bools:
        return self.positions(values) >= LIKED_FROM

    def clip(self, values: ArrayLike) -> Floats:
        return np.clip(np.asarray(values, np.float64), *(self.scale or (0, None)))

    def verb(self, value: float) -> str:
        position = self.positions(value)
        if position >= LIKED_FROM:
            return "liked"
        return "disliked" if self.scale and position <= DISLIKED_UP_TO else "rated"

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
        first = int(wrong.argmax())
        return (first, f"the rating {values[first]:g} {why}") if wrong.any() else None
