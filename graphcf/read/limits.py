"""The largest input that is read. Past these, a file is refused before it can fill the memory."""

from graphcf.errors import InputError

LONGEST_LINE = 1 << 24  # in characters; also of a row that spans lines, and of a JSON object
MOST_COLUMNS = 100_000  # also the different keys of a JSON file
DEEPEST_JSON = 50


def check_length(source: str, line: int, characters: int) -> None:
    if characters > LONGEST_LINE:
        raise InputError(
            f"{source}, line {line}: longer than the limit of {LONGEST_LINE:,} characters"
        )


def check_width(source: str, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(f"{source} has more columns than the limit of {MOST_COLUMNS:,}")
