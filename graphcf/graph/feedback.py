"""What the number on an edge means: its kind, its scale and its weight as evidence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from graphcf.errors import InputError, suggest
from graphcf.types import Bools, Floats

Kind = Literal["continuous", "interval", "ordinal", "binary", "unary", "counts"]
Scale = Sequence[float] | Sequence[str]

USUAL_SCALES = [(0, 1), (1, 5), (0.5, 5), (0, 5), (1, 7), (1, 10), (0, 10)]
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


def words_of(scale: Scale | None) -> tuple[str, ...]:
    """The scale's ordered words; none if it is a pair of numbers."""
    return tuple(word for word in scale if isinstance(word, str)) if scale is not None else ()


def infer_feedback(
    values: Floats | None, counted: bool, kind: Kind | None, scale: Scale | None
) -> Feedback:
    """Complete what the caller said about the values from the values themselves."""
    if kind is not None and kind not in get_args(Kind):
        raise InputError(f"unknown kind of feedback {kind!r}{suggest(kind, get_args(Kind))}")
    if values is None or kind in ("unary", "counts"):
        if scale is not None or kind not in (None, "unary", "counts"):
            raise InputError("counts and events have no scale; a scale needs a column of ratings")
        return Feedback(kind or "unary")
    if words := words_of(scale):
        if len(set(words)) < max(len(words), 2) or len(words) != len(scale or ()):
            raise InputError(f"a scale of words needs two or more different ones, not {scale}")
        return Feedback(kind or "ordinal", (1, len(words)), words)

    levels = np.unique(values)
    if kind is None and scale is None:
        if counted or _is_long_tailed(values, levels):
            return Feedback("counts")
        if levels.tolist() == [1]:
            return Feedback("unary")
    ends = _checked_ends(scale) if scale is not None else _smallest_scale(levels, kind)
    return Feedback(kind or _kind_on(ends, levels), ends)


def _is_long_tailed(values: Floats, levels: Floats) -> bool:
    """Whole numbers, most of them far below the highest. Negative ones are returns."""
    if levels[-1] <= 10 or (levels % 1).any() or np.mean(values < 0) > 0.1:
        return False
    return bool(np.median(values) <= levels[-1] / 5)


def _checked_ends(scale: Any) -> tuple[float, float]:
    if len(scale) != 2 or not -math.inf < scale[0] < scale[1] < math.inf:
        raise InputError(f"a scale is its lowest and highest rating, such as (1, 5), not {scale}")
    return scale[0], scale[1]


def _smallest_scale(levels: Floats, kind: Kind | None) -> tuple[float, float]:
    lowest, highest = float(levels[0]), float(levels[-1])
    if kind != "binary" or lowest == highest:
        for low, high in USUAL_SCALES:
            if low <= lowest and highest <= high:
                return low, high
    return (lowest, highest) if lowest < highest else (min(lowest, 0), max(highest, 0))


def _kind_on(scale: tuple[float, float], levels: Floats) -> Kind:
    if scale in [(0, 1), (-1, 1)] and np.isin(levels, scale).all():
        return "binary"
    return "continuous" if (levels % 0.5).any() else "interval"
