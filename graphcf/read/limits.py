"""The largest input that is read. Past these, a file is refused before it can fill the memory."""

from graphcf.errors import InputError

LONGEST_LINE = 1 << 24  # in characters; also of a cell that spans lines
MOST_EMPTY_LINES = 1 << 20  # in a row
MOST_COLUMNS = 100_000  # also the different keys of a JSON file
DEEPEST_JSON = 50
LONGEST_TEXT = 1 << 28  # in characters, of a JSON document or a sheet, which are held whole
MOST_EMPTY_CELLS = 20_000_000  # in the area that a sheet uses


def check_length(place: str, characters: int, limit: int) -> None:
    if characters > limit:
        raise InputError(f"{place}: longer than the limit of {limit:,} characters")


def check(place: str, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"{place} has more {what} than the limit of {limit:,}")
