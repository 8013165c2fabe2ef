"""What a user can say about a table. Each option is needed only where the table is ambiguous."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypeAlias, TypedDict

from graphcf.errors import InputError, suggest

Lines: TypeAlias = Literal["baskets", "adjacency"]


class FileOptions(TypedDict, total=False):
    """Which rows to read, and how their cells are laid out and spelled.

    Args:
        sql: A query against the database, or over files, in which `source` is the given ones.
        encoding: The text's encoding, if it is not UTF-8, UTF-16 or Windows-1252.
        header: Whether the first row names the columns.
        columns: Names for the columns, from the left.
        separator: One character, "tab", "space" or "::".
        decimal: The decimal mark.
        sheet: A workbook's sheet, by name or by number from 1.
    """

    sql: str | None
    encoding: str | None
    header: bool | None
    columns: Sequence[str] | None
    separator: str | None
    decimal: Literal[".", ","] | None
    sheet: str | int | None


class ReadOptions(FileOptions, total=False):
    """Which column is which, by name or by number from 1. False or "none" means no column.

    Args:
        user: Who did it. With "none", each basket is a user.
        item: What they did it to.
        rating: A rating, or another value whose meaning is inferred.
        time: A date, or a number that gives the order.
        title: The item's title.
        event: The event's type, such as "view" or "purchase".
        amount: A quantity or a count, alone or beside a rating.
        basket: An order or an invoice.
        id: The event's id.
        status: An order's status. Those that failed or were cancelled are left out.
        context: The columns that hold a rating's context.
        unrated: The value that stands for no rating, or "none" if every value is a rating.
        words: An ordered scale, whose words become 1, 2, 3 and so on.
        wide: Whether there is a row for each user and a column for each item.
        lines: What each line lists, in text that is no table: a basket, or a user and their items.
        dates: Whether 01/02/2024 starts with the day or the month.
        spec: What an earlier read decided, from its graph's `reading`. Nothing is then guessed.
    """

    user: str | int | None
    item: str | int | None
    rating: str | int | None
    time: str | int | None
    title: str | int | None
    event: str | int | None
    amount: str | int | None
    basket: str | int | None
    id: str | int | None
    status: str | int | None
    context: Sequence[str | int]
    unrated: float | str | None
    words: Sequence[str]
    wide: bool | None
    lines: Lines | Literal[False] | None
    dates: Literal["day-first", "month-first"] | None
    spec: Mapping[str, Any] | None


class CatalogueOptions(FileOptions, total=False):
    """Which columns of a table of attributes are special, by name or by number from 1.

    Args:
        id: The ids. With False, the rows are numbered from 1.
        title: The titles. With False, there are none.
    """

    id: str | int | None
    title: str | int | None


ROLES = ("user", "item", "rating", "time", "title", "event", "amount", "basket", "id", "status")
_CHOICES = {
    "decimal": (".", ","),
    "dates": ("day-first", "month-first"),
    "lines": ("baskets", "adjacency"),
}


def option_name(option: str) -> str:
    """An option for a message, as Python and as the command line spell it."""
    return f"{option}= (--{option}{'-column' if option in ROLES else ''})"


def are_paths(source: object) -> bool:
    """Tell whether a source is a list of files."""
    is_list = isinstance(source, list | tuple) and len(source) > 0
    return is_list and all(isinstance(path, str | PathLike) for path in source)  # type: ignore[attr-defined]


def is_none(option: object) -> bool:
    """Whether an option switches its column or its value off."""
    return str(option) in ("False", "none")


def check(options: Mapping[str, object], known: Mapping[str, object]) -> None:
    """Refuse a mistyped option, which would otherwise do nothing."""
    for name, value in options.items():
        if name not in known:
            raise InputError(f"there is no option {name!r}{suggest(name, known)}")
        if name in _CHOICES and value and value not in _CHOICES[name]:
            first, second = _CHOICES[name]
            raise InputError(f"{option_name(name)} is {first!r} or {second!r}, not {value!r}")
    try:
        "".encode(str(options.get("encoding") or "utf-8"))
    except LookupError:
        examples = "such as cp1251, gbk or shift_jis"
        raise InputError(
            f"there is no encoding {options['encoding']!r}; give one {examples}"
        ) from None
