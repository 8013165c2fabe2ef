"""What a user can say about a table. Each option is needed only where the table is ambiguous."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

from graphcf.errors import InputError, suggest


class FileOptions(TypedDict, total=False):
    """How the cells are laid out and spelled."""

    header: bool | None  # whether the first row names the columns
    columns: Sequence[str] | None  # names for the columns, from the left
    separator: str | None  # one character, "tab", "space" or "::"
    decimal: Literal[".", ","] | None
    sheet: str | int | None  # of a workbook, by name or by number from 1


class ReadOptions(FileOptions, total=False):
    """Which column is which: a name in any case, a number from 1, or False or "none"."""

    user: str | int | None
    item: str | int | None
    rating: str | int | None
    time: str | int | None
    title: str | int | None
    event: str | int | None  # the type of each event, such as "view" or "purchase"
    amount: str | int | None  # a quantity or a count, alone or beside a rating
    basket: str | int | None  # an order or an invoice
    id: str | int | None  # of each event
    unrated: float | str | None  # the value that stands for no rating, or "none"
    context: Sequence[str | int]
    words: Sequence[str]  # an ordered scale, whose words become 1, 2, ... n
    wide: bool | None  # a row for each user and a column for each item
    dates: Literal["day-first", "month-first"] | None


ROLES = ("user", "item", "rating", "time", "title", "event", "amount", "basket", "id")
_CHOICES = {"decimal": (".", ","), "dates": ("day-first", "month-first")}


def spelled(option: str) -> str:
    """An option for a message, as Python and as the command line spell it."""
    return f"{option}= (--{option}{'-column' if option in ROLES else ''})"


def check(options: Mapping[str, object], known: Mapping[str, object]) -> None:
    """Refuse a mistyped option, which would otherwise do nothing."""
    for name, value in options.items():
        if name not in known:
            raise InputError(f"there is no option {name!r}{suggest(name, known)}")
        if name in _CHOICES and value not in (None, *_CHOICES[name]):
            first, second = _CHOICES[name]
            raise InputError(f"{spelled(name)} is {first!r} or {second!r}, not {value!r}")
