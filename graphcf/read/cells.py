"""What the first cells of a column look like, as text."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from statistics import median

from graphcf.events.types import USUAL, usual_type
from graphcf.read import names
from graphcf.read.times import SPREADSHEET_DAYS
from graphcf.read.values import MISSING, TRUTH

_FIGURE = re.compile(r"[-+]?\.?\d[\d\s.,:/eETZ+-]*|[-+]?inf(inity)?", re.IGNORECASE)
_FRACTION = re.compile(r"[-+]?\d*(\.\d*[1-9]\d*|,(\d?[1-9]|[1-9]0))")
_CLOCK = re.compile(r"\d\d?:\d\d[:.\d]*( ?[AaPp][Mm])?")
_EPOCH = re.compile(r"\d{9,}(\.\d*)?")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?([-/.] ?\d\d?|[-/. ]+{_MONTH})[-/., ]+(\d\d){{1,2}}"
    rf"|([a-z]{{3}},? )?{_MONTH}[-/. ]+\d\d?[-/., ]+(\d\d){{1,2}})([ T,:].*)?",
    re.IGNORECASE,
)


def filled(cells: Iterable[str]) -> list[str]:
    return [cell for cell in cells if cell.lower() not in MISSING]


def is_number(cell: str) -> bool:
    """Whether a cell holds a number, or a date in digits."""
    return bool(_FIGURE.fullmatch(cell))


def is_figure(cell: str, words: Sequence[str] = ()) -> bool:
    """Whether a cell holds a number, a date in digits, a truth value or a word of the scale."""
    return is_number(cell) or cell.lower() in [*TRUTH, *map(str.lower, words)]


def are_figures(cells: Sequence[str], words: Sequence[str] = ()) -> bool:
    return mostly(cells, lambda cell: is_figure(cell, words))


def are_dates(cells: Sequence[str]) -> bool:
    return mostly(cells, _DATE.fullmatch)


def are_times(cells: Sequence[str]) -> bool:
    """Whether a column holds dates, or numbers that may count the seconds since 1970."""
    present = filled(set(cells))
    return are_dates(cells) or (bool(present) and all(map(_EPOCH.fullmatch, present)))


def are_days(cells: Sequence[str]) -> bool:
    """Tell whether times may be whole days, to which a time of day can be added."""
    is_midnight = re.compile(r"(?i).*[ T](0?0:00(:00)?|12:00(:00)? AM)\b.*").fullmatch
    return all(":" not in cell or is_midnight(cell) for cell in cells)


def are_recent_instants(cells: Sequence[str]) -> bool:
    """Tell whether a column holds seconds, or thousandths of them, of the years 2001 to 2033."""
    return all(re.fullmatch(r"1\d{9}((\d{3}){0,3}|\.\d+)", cell) for cell in filled(cells) or [""])


def are_spreadsheet_days(cells: Sequence[str]) -> bool:
    first, last = SPREADSHEET_DAYS
    days = [re.fullmatch(r"(\d{5})([.,]\d+)?", cell) for cell in filled(cells) or [""]]
    return all(day and first < int(day[1]) < last for day in days)


def are_spreadsheet_times(cells: Sequence[str]) -> bool:
    """Whole numbers of that size may as well be ids."""
    return are_spreadsheet_days(cells) and not all(map(str.isdecimal, filled(cells)))


def are_row_numbers(cells: Sequence[str]) -> bool:
    return any(cells == [str(n + first) for n in range(len(cells))] for first in (0, 1))


def are_compact_dates(cells: Sequence[str]) -> bool:
    return mostly(cells, lambda cell: re.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d", cell))


def are_clock_times(cells: Sequence[str]) -> bool:
    return mostly(cells, _CLOCK.fullmatch)


def is_event_type(cell: str) -> bool:
    return usual_type(cell) in USUAL.values() or names.is_named(cell, names.EVENT_TYPE)


def are_event_types(cells: Sequence[str]) -> bool:
    return mostly(cells, is_event_type)


def have_fractions(cells: Sequence[str]) -> bool:
    return are_figures(cells) and any(map(_FRACTION.fullmatch, cells))


def are_small_numbers(cells: Sequence[str]) -> bool:
    """Whether they are as small as ratings are."""
    return all(re.fullmatch(r"-?(\d|10)([.,]\d*)?", cell) for cell in filled(cells))


def whole_numbers(cells: Sequence[str]) -> list[int]:
    """The cells as numbers, if every one is a whole number; else none."""
    return list(map(int, cells)) if all(re.fullmatch(r"\d{1,18}", cell) for cell in cells) else []


def may_be_ids(cells: Sequence[str]) -> bool:
    """Whether whole numbers are too large for a scale, and too evenly spread for counts."""
    numbers = whole_numbers(cells)
    return bool(numbers) and median(numbers) > max(100, max(numbers) / 5)


def may_count(cells: Sequence[str]) -> bool:
    """Whether they may count things or number them: whole numbers, and not only flags."""
    return not have_fractions(cells) and not set(filter(is_number, cells)) <= {"0", "1"}


def mostly(cells: Sequence[str], fits: Callable[[str], object]) -> bool:
    """One bad cell is an error to report, and no reason to read its column as something else."""
    counts = Counter(cells)
    present = filled(counts)
    return sum(counts[cell] for cell in present if fits(cell)) > sum(counts[c] for c in present) / 2
