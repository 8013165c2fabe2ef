"""The kind and the scale of feedback, worked out from its values."""

import math
from typing import Any, get_args

import numpy as np

from graphcf.errors import InputError, suggest
from graphcf.graph.feedback import Feedback, Kind, Scale
from graphcf.io.records import Records
from graphcf.types import Floats

USUAL_SCALES = [(0, 1), (1, 5), (0.5, 5), (0, 5), (1, 7), (1, 10), (0, 10)]


def words_of(scale: Scale | None) -> tuple[str, ...]:
    """The scale's ordered words; none if it is a pair of numbers."""
    return tuple(word for word in scale if isinstance(word, str)) if scale is not None else ()


def feedback_of(records: Records, kind: Kind | None, scale: Scale | None) -> Feedback:
    """What the records' values are. A stray value is refused with its place in the source."""
    values = None if records.values is None else records.values[~np.isnan(records.values)]
    return infer_feedback(values, records.counted, kind, scale)


def reading_notes(records: Records, feedback: Feedback) -> tuple[str, ...]:
    """The line that says what was read, and then what was left out."""
    return records.notes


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
