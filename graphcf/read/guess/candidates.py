"""The columns that their names and their first cells propose for each role."""

import re
from collections.abc import Sequence

from graphcf.read import cells, names
from graphcf.read.table import Table
from graphcf.read.times import may_be_time

_MOST_CANDIDATES = 8
_UNNAMED = 99


def candidates(table: Table, role: str, words: Sequence[str]) -> list[tuple[int, int]]:
    """The ranks and the positions of the columns that may have this role, the surest first."""
    ranks = ((_rank(table, role, at, words), at) for at in range(table.width))
    found = [(rank, at) for rank, at in ranks if rank is not None]
    return sorted(found)[:_MOST_CANDIDATES]


def is_descriptive(table: Table, at: int) -> bool:
    """Whether a column is named as a price, a country or the like, or has no name in a header."""
    return table.header is not None and names.is_named(table.header[at], names.DESCRIPTIVE)


def _rank(table: Table, role: str, at: int, words: Sequence[str]) -> int | None:
    name = table.names[at]
    rank = names.rank(role, name)
    if rank is None and role not in ("time", "event", "basket"):
        return None
    sample = table.cells(at)
    match role:
        case "rating" if rank is not None and names.is_vague(role, rank):
            fits = cells.are_figures(sample, words) and not is_descriptive(table, at)
            return rank if fits else None
        case "amount" if rank:
            is_money = names.is_named(name, "amount") and cells.have_fractions(sample)
            return rank if cells.are_figures(sample) and not is_money else None
        case "time":
            return _time_rank(table, at, rank)
        case "event":
            return _event_rank(name, sample, rank, words)
        case "basket" if rank is not None and cells.are_figures(sample):
            is_flag = not cells.may_count(sample) and not names.is_named(name, names.ANY_ID)
            return None if is_flag else rank
        case "basket" if rank is None and names.is_named(name, "name"):
            # Shopify writes its order numbers under "Name".
            return _UNNAMED if all(re.fullmatch(r"#\D*\d+", cell) for cell in sample) else None
    return rank


def _time_rank(table: Table, at: int, rank: int | None) -> int | None:
    name, sample = table.names[at], cells.filled(table.cells(at))
    if rank is not None and not names.is_vague("time", rank):
        has_month = any(names.is_named(other, "month") for other in table.names)
        is_day_of_month = has_month and names.is_named(name, "day")
        may_hold_times = not sample or any(map(may_be_time, sample))
        return rank if may_hold_times and not is_day_of_month else None
    if names.is_named(name, names.POSITION):
        is_order = sample and all(re.fullmatch(r"\d{1,8}(\.0)?", cell) for cell in sample)
        return _UNNAMED + 1 if is_order else None
    if table.header and (is_descriptive(table, at) or names.is_named(name, names.ANY_KEY)):
        return None
    if rank is not None:
        looks = (cells.are_times, cells.are_compact_dates, cells.are_spreadsheet_days)
        return rank if any(fits(sample) for fits in looks) else None
    return _UNNAMED if cells.are_dates(sample) else None


def _event_rank(name: str, sample: list[str], rank: int | None, words: Sequence[str]) -> int | None:
    if cells.are_figures(sample, words):  # ratings, unless the name says that they are codes
        return rank if names.is_named(name, ".+type") else None
    if rank is not None:
        return rank
    is_vague = names.is_named(name, r"column\d+|.*(type|kind|event|action|feedback)")
    return _UNNAMED if is_vague and cells.are_event_types(sample) else None
