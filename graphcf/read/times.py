"""A column's values as seconds since 1970. A time with no zone is taken as UTC."""

import re
import warnings
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphcf.read.column import Column, flags
from graphcf.read.options import spelled
from graphcf.read.values import MISSING, as_floats, folded, is_numeric, matching, spelled_numbers
from graphcf.types import Floats

_DAY_AND_MONTH = r"^(?P<first>\d\d?)[-/.] ?(?P<second>\d\d?)[-/.] ?(?P<rest>\d\d.*)"
_DATE = r"\d{4}|\d[-/. ]\w+[-/. ]\d"
_TIME = rf"^-?\d[\d.,eE+\s]*$|{_DATE}"
_SPREADSHEET_1970 = 25569
_ZONE_NAME = re.compile(r" UTC$|\[[\w/+-]+\]$")  # says no more than the rest does
_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


def to_times(column: Column, dates: str | None = None) -> Floats:
    """Each row's time, NaN where it has none."""
    seconds = _seconds(column, dates)
    column.refuse(np.isinf(seconds), "is infinite")
    return seconds[column.codes]


def to_clock(column: Column) -> Floats:
    """Each row's seconds since midnight, 0 where it has none."""
    on_day_zero = pc.binary_join_element_wise("1970-01-01", column.text(), " ")
    return np.nan_to_num(_written(on_day_zero))[column.codes]


def may_be_time(cell: str) -> bool:
    return bool(re.search(_TIME, cell))


def has_instants(column: Column) -> bool:
    """A column named "time" may hold nothing but "weekend" or "08:30"."""
    pieces = (piece.cast(pa.string()) for piece in column.values.chunks)
    return any(matching(piece, _TIME).any() for piece in pieces)


def _seconds(column: Column, dates: str | None) -> Floats:
    if pa.types.is_timestamp(column.values.type):
        return _since_1970(column.values)
    if is_numeric(column):
        return _counted(column, as_floats(column.values))
    with suppress(pa.ArrowInvalid):
        return _counted(column, as_floats(column.values))
    missing = flags(pc.is_in(pc.utf8_lower(column.text()), pa.array(MISSING)))
    text = pc.if_else(missing, None, column.values)
    if any(map(_ZONE_NAME.search, filter(None, text[:20].to_pylist()))):
        text = pc.replace_substring_regex(text, _ZONE_NAME.pattern, "")
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            return _since_1970(text.cast(pa.timestamp("us", zone)))
    numbers = np.fmax(*(spelled_numbers(folded(column), mark) for mark in ".,"))
    written = pc.if_else(np.isnan(numbers), text, None)
    seconds = np.fmax(_counted(column, numbers), _written(_month_first(column, written, dates)))
    column.refuse(np.isnan(seconds) & ~missing, f"is not a date; see {spelled('time')}")
    return seconds


def _since_1970(instants: pa.ChunkedArray) -> Floats:
    return as_floats(instants.cast(pa.int64())) / _PER_SECOND[instants.type.unit]


def _counted(column: Column, numbers: Floats) -> Floats:
    """Seconds from the units that clocks and spreadsheets count in, told apart by their size."""
    low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    if "date" in column.name.lower() and 10_000 < low <= high < 100_000:
        return np.round((numbers - _SPREADSHEET_1970) * 86_400, 3)
    if 1900_00_00 < low <= high < 2200_00_00:
        digits = pa.chunked_array([pa.array(numbers, from_pandas=True)]).cast(pa.string())
        seconds = _written(digits)
        if "date" in column.name.lower() or (np.isnan(seconds) == np.isnan(numbers)).all():
            return seconds
    if not high >= 1e11:
        return numbers
    return numbers / np.select(
        [numbers >= 1e17, numbers >= 1e14, numbers >= 1e11], [1e9, 1e6, 1e3], 1
    )


def _month_first(column: Column, text: pa.ChunkedArray, dates: str | None) -> pa.ChunkedArray:
    """Dates such as 31/01/2024 in one order, which any day after the 12th gives away."""
    parts = pc.extract_regex(text, _DAY_AND_MONTH)
    first, second = (as_floats(pc.struct_field(parts, name)) for name in ("first", "second"))
    if dates is None and not ((first > 12) | (second > 12)).any():
        column.refuse(
            (abs(first - second) > 0) & ~matching(text, r"^\d+\."),
            f"may have the day or the month first; set {spelled('dates')} "
            "to day-first or month-first",
        )
    if dates is None:
        dates = "day-first" if (first > 12).sum() >= (second > 12).sum() else "month-first"
    is_day_first = dates == "day-first"
    column.refuse((second if is_day_first else first) > 12, f"is not a {dates} date")
    order = r"\2/\1/\3" if is_day_first else r"\1/\2/\3"
    return pc.replace_substring_regex(text, _DAY_AND_MONTH, order)


def _written(text: pa.ChunkedArray) -> Floats:
    """Dates in any usual spelling: those like the first at once, the others one by one."""
    import pandas as pd

    left = pc.if_else(matching(text, _DATE), text, None).to_pandas()
    seconds = np.full(len(left), np.nan)
    for spelling in (None, "mixed"):
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            instants = pd.to_datetime(left, format=spelling, errors="coerce", utc=True)
        since = instants - pd.Timestamp(0, tz="UTC").as_unit("s")
        seconds = np.fmax(seconds, since.dt.total_seconds().to_numpy())
        left = left.where(instants.isna())
    return seconds
