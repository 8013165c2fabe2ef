"""The kind and the scale of feedback, worked out from the bulk of its values."""

import math
from typing import Any, NoReturn, get_args

import numpy as np

from graphcf.errors import InputError, suggest
from graphcf.events.feedback import Feedback, Kind, Scale
from graphcf.read.levels import Levels
from graphcf.read.options import option_name
from graphcf.read.records import Records
from graphcf.types import Floats


def words_of(scale: Scale | None) -> tuple[str, ...]:
    """The scale's ordered words; none if it is a pair of numbers."""
    return tuple(word for word in scale if isinstance(word, str)) if scale is not None else ()


def feedback_of(records: Records, kind: Kind | None, scale: Scale | None) -> Feedback:
    """Complete what the caller said about the values from the values themselves.

    A value that does not belong among the others is refused, with its place in the source.
    """
    if kind is not None and kind not in get_args(Kind):
        raise InputError(f"unknown kind of feedback {kind!r}{suggest(kind, get_args(Kind))}")
    if scale is not None and records.lacks_ratings and not words_of(scale):
        return Feedback(kind or "interval", _checked_ends(scale))
    levels = Levels.of(records.values, records.rated)
    if levels is None or kind in ("unary", "counts"):
        if scale is not None or kind not in (None, "unary", "counts"):
            raise InputError("counts and events have no scale; a scale needs a column of ratings")
        return Feedback(kind or "unary")
    if words := words_of(scale):
        if len(set(words)) < max(len(words), 2) or len(words) != len(scale or ()):
            raise InputError(f"a scale of words needs two or more different ones, not {scale}")
        return Feedback(kind or "ordinal", (1, len(words)), words)
    if scale is not None:
        low, high = ends = _checked_ends(scale)
        if records.locate and len(outside := levels.outside(low, high)):
            _refuse(records, outside, f"is outside the scale {low:g} to {high:g}", ["scale"])
        return Feedback(kind or _kind_on(ends, levels), ends)

    if kind is None and records.counted:
        return Feedback("counts")
    if kind is None and levels.values.tolist() == [1]:
        return Feedback("unary")
    _check_that_all_belong(records, levels)
    if kind is None and levels.are_counts():
        if not records.locate or levels.values.tolist() != [1, 2, 3, 4, 5]:
            return Feedback("counts")
        if not records.rated:
            raise InputError(
                f"{records.locate(0)} and below: the values 1 to 5, mostly low, may be stars or "
                "counts; give scale=(1, 5) (--scale 1,5) or kind='counts' (--kind counts)"
            )
    is_pair = kind == "binary" and levels.low < levels.high
    ends = (levels.low, levels.high) if is_pair else levels.scale()
    return Feedback(kind or _kind_on(ends, levels), ends)


def reading_notes(records: Records, feedback: Feedback) -> tuple[str, ...]:
    """The line that says what was read from a table, and then what was left out."""
    if not records.layout:
        return records.notes
    if feedback.scale:
        low, high = feedback.scale
        meaning = f"The values are {feedback.kind} ratings from {low:g} to {high:g}."
    elif feedback.kind == "counts":
        meaning = "The values are counts."
    else:
        meaning = "The feedback is unary."
    if records.times is not None and not records.calendar:
        meaning += " The times give an order and no calendar."
    return f"{records.layout} {meaning}", *records.notes


def _check_that_all_belong(records: Records, levels: Levels) -> None:
    if not records.unrated_given and (sentinel := levels.sentinel()) is not None:
        _refuse(records, np.array([sentinel]), "may mean that there is no rating", ["scale"])
    if found := levels.outliers():
        outliers, (low, high) = found
        complaint = f"is outside {low:g} to {high:g}, where the other ratings are"
        _refuse(records, outliers, complaint, ["scale", "kind"])


def _refuse(records: Records, wrong: Floats, complaint: str, options: list[str]) -> NoReturn:
    """Name the first row that holds a wrong value, and the ways out."""
    assert records.values is not None
    rows = np.flatnonzero(np.isin(records.values, wrong))
    row, value = int(rows[0]), records.values[rows[0]]
    user, item = (side.labels[side.codes[row]] for side in (records.users, records.items))
    place = records.locate(row) if records.locate else f"user {user!r}, item {item!r}"
    message = f"{place}: the rating {value:g} {complaint}"
    if len(rows) > 1:
        message += f" ({len(rows):,} such rows)"
    remedies = [f"if it is right, give {' or '.join(map(option_name, options))}"]
    if len(wrong) == 1 and records.locate:
        remedies.insert(0, f"if it means no rating, give unrated={value:g} (--unrated={value:g})")
    raise InputError(f"{message}; {'; '.join(remedies)}")


def _checked_ends(scale: Any) -> tuple[float, float]:
    if len(scale) != 2 or not -math.inf < scale[0] < scale[1] < math.inf:
        raise InputError(f"a scale is its lowest and highest rating, such as (1, 5), not {scale}")
    return scale[0], scale[1]


def _kind_on(scale: tuple[float, float], levels: Levels) -> Kind:
    if scale in [(0, 1), (-1, 1)] and np.isin(levels.values, scale).all():
        return "binary"
    return "interval" if levels.are_multiples(0.5) else "continuous"
