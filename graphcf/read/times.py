"""A column's values as seconds since 1970. A time with no zone is taken as UTC."""

import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphcf.errors import InputError
from graphcf.read import names
from graphcf.read.arrays import BadValueError, codes_of, flags, is_numeric, matching, refuse
from graphcf.read.options import option_name
from graphcf.read.values import MISSING, as_floats, folded, to_numbers
from graphcf.types import Floats

Span: TypeAlias = tuple[float, float]

NO_SPAN: Span = (np.nan, np.nan)
SPREADSHEET_DAYS = (36_526, 54_789)  # the years 2000 to 2049, counted in days from 1900

_DAY_AND_MONTH = r"^(?P<first>\d\d?)[-/.] ?(?P<second>\d\d?)[-/.] ?(?P<rest>\d\d.*)"
_DATE = r"\d{4}|\d[-/. ]\w+[-/. ]\d"
_TIME = rf"^-?\d[\d.,eE+\s]*$|{_DATE}"
_SPREADSHEET_1970 = 25569
_ZONE_NAME = re.compile(r" UTC$|\[[\w/+-]+\]$")  # says no more than the rest does
_NAMED_OFFSET = r"(?i)\s*(?:GMT|UTC) ?([-+]\d[\d:]*)(?: \(.*\))?"
_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


def to_times(values: pa.Array, name: str, dates: str | None, span: Span = NO_SPAN) -> Floats:
    """Read values of the column `name` as times, NaN where there is none.

    `span` is that of the whole column, if these are only some of its values.
    """
    seconds = _seconds(values, name, dates, span)
    refuse(np.isinf(seconds), "is infinite")
    return seconds


def span_of(pieces: Iterable[pa.Array]) -> Span:
    """Return the lowest and the highest of the times that are numbers, which tell their unit."""
    low, high = NO_SPAN
    for numbers in (found for found in map(_numbers, pieces) if found is not None):
        low, high = np.fmin.reduce(numbers, initial=low), np.fmax.reduce(numbers, initial=high)
    return low, high


def attribute_times(name: str, texts: list[str]) -> Floats:
    """Read an attribute's dates. Any other text, such as "never", is NaN."""
    dated = matching(values := pa.array(texts, pa.string()), r"\d[-/. ]\w+[-/., ]+\d|\w \d+, \d")
    if not dated.any():
        return np.full(len(texts), np.nan)
    column = pc.if_else(dated, values, "").dictionary_encode()
    try:
        seconds = _seconds(column.dictionary, name, date_order(column.dictionary))
    except BadValueError as error:
        value = column.dictionary[int(error.args[1].argmax())].as_py()
        hint = "write the catalogue's dates as 2026-01-31"
        raise InputError(f"{value!r} in the attribute {name!r} is no sure date; {hint}") from None
    return seconds[codes_of(column)]


def to_clock(values: pa.Array) -> Floats:
    """Read each value as seconds since midnight, 0 where there is none."""
    on_day_zero = pc.binary_join_element_wise("1970-01-01", values.cast(pa.string()), " ")
    return np.nan_to_num(_written(on_day_zero))


def may_be_time(cell: str) -> bool:
    return bool(re.search(_TIME, cell))


def has_instants(values: pa.Array) -> bool:
    """A column named "time" may hold nothing but "weekend" or "08:30"."""
    return values.type != pa.string() or any(
        matching(v, _TIME).any() for v in (values[:99], values)
    )


def date_order(values: pa.Array) -> Literal["day-first", "month-first"] | None:
    """Find the order of dates such as 31/01/2024, which any day after the 12th gives away."""
    if values.type != pa.string() or not matching(values, r"^\d\d?[-/.]").any():
        return None
    first, second = _day_and_month(values)
    if ((first > 12) | (second > 12)).any():
        return "day-first" if (first > 12).sum() >= (second > 12).sum() else "month-first"
    hint = f"set {option_name('dates')} to day-first or month-first"
    is_ambiguous = (abs(first - second) > 0) & ~matching(values, r"^\d+\.")
    refuse(is_ambiguous, f"may have the day or the month first; {hint}")
    return None


def _day_and_month(text: pa.Array) -> tuple[Floats, Floats]:
    parts = pc.extract_regex(text, _DAY_AND_MONTH)
    return as_floats(pc.struct_field(parts, "first")), as_floats(pc.struct_field(parts, "second"))


def _numbers(values: pa.Array) -> Floats | None:
    if is_numeric(values) or values.type == pa.string():
        with suppress(pa.ArrowInvalid):
            as_floats(values[:99])  # a cast that fails is slow, so try a few first
            return as_floats(values)
    return None


def _seconds(values: pa.Array, name: str, dates: str | None, span: Span = NO_SPAN) -> Floats:
    if pa.types.is_timestamp(values.type):
        return _since_1970(values)
    if (numbers := _numbers(values)) is not None:
        return _counted(name, numbers, span)
    missing = flags(pc.is_in(pc.utf8_lower(values.fill_null("")), pa.array(MISSING)))
    text = pc.if_else(missing, None, values) if missing.any() else values
    if any(map(_ZONE_NAME.search, filter(None, text[:20].to_pylist()))):
        text = pc.replace_substring_regex(text, _ZONE_NAME.pattern, "")
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            text[:99].cast(pa.timestamp("us", zone))
            return _since_1970(text.cast(pa.timestamp("us", zone)))
    numbers = np.fmax(*(to_numbers(folded(values), mark) for mark in ".,"))
    text = pc.if_else(np.isnan(numbers), text, None)
    is_day_first = dates != "month-first"
    refuse(_day_and_month(text)[is_day_first] > 12, f"is not a {dates} date")
    order = r"\2/\1/\3" if is_day_first else r"\1/\2/\3"
    written = _written(pc.replace_substring_regex(text, _DAY_AND_MONTH, order))
    seconds = np.fmax(_counted(name, numbers, span), written)
    refuse(np.isnan(seconds) & ~missing, f"is not a date; see {option_name('time')}")
    return seconds


def _since_1970(instants: pa.Array) -> Floats:
    return as_floats(instants.cast(pa.int64())) / _PER_SECOND[instants.type.unit]


def _counted(name: str, numbers: Floats, span: Span) -> Floats:
    """Convert the units that clocks and spreadsheets count in, told apart by their size."""
    low, high = np.fmin.reduce(numbers, initial=span[0]), np.fmax.reduce(numbers, initial=span[1])
    is_date = "date" in name.lower()
    is_order = names.is_named(name, f"{names.POSITION}|{names.ANY_KEY}")
    first, last = (10_000, 100_000) if is_date else SPREADSHEET_DAYS
    if first < low <= high < last and not is_order:
        return np.round((numbers - _SPREADSHEET_1970) * 86_400, 3)
    if 1900_00_00 < low <= high < 2200_00_00:
        seconds = _written(pa.array(numbers, from_pandas=True).cast(pa.string()))
        if is_date or (np.isnan(seconds) == np.isnan(numbers)).all():
            return seconds
    if not high >= 1e11:
        return numbers
    return numbers / np.select(
        [numbers >= 1e17, numbers >= 1e14, numbers >= 1e11], [1e9, 1e6, 1e3], 1
    )


def _written(text: pa.Array) -> Floats:
    """Read dates in any usual spelling: those like the first at once, the others one by one."""
    import pandas as pd

    # dateutil reads GMT+1 as POSIX does, one hour west, and a bare +1 as people do.
    text = pc.replace_substring_regex(text, _NAMED_OFFSET, r" \1")
    left = pc.if_else(matching(text, _DATE), text, None).to_pandas()
    seconds = np.full(len(left), np.nan)
    for spelling in (None, "mixed"):
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            instants = pd.to_datetime(left, format=spelling, errors="coerce", utc=True)
        since = instants - pd.Timestamp(0, tz="UTC").as_unit("s")
        seconds = np.fmax(seconds, since.dt.total_seconds().to_numpy())
        left = left.where(instants.isna())
    return seconds
