"""The mistakes that a user can make. Each message is one line that names the cause."""

from collections.abc import Iterable
from difflib import get_close_matches


class GraphcfError(Exception):
    """Something that the user can put right."""


class InputError(GraphcfError, ValueError):
    """A file, a value or a parameter cannot be used as it is."""


class UnknownIdError(GraphcfError, KeyError):
    """A user or an item is not in the graph."""

    def __init__(self, message: str, side: str | None = None) -> None:
        super().__init__(message)
        self.side = side  # "user" or "item"

    __str__ = Exception.__str__  # KeyError would put the whole message in quotes


class UnsupportedError(GraphcfError, ValueError):
    """This model cannot answer that; the message names one that can."""


class TooLargeError(GraphcfError, MemoryError):
    """The work would not fit in the memory that is free."""


class GraphcfWarning(UserWarning):
    """The call went through, but not all of it as asked."""


def suggest(wrong: object, valid: Iterable[object], listed: bool = True) -> str:
    """The end of a message about a wrong name: the nearest valid one, else the choices."""
    names = {str(name).casefold(): str(name) for name in valid}
    if nearest := get_close_matches(str(wrong).casefold(), names, n=1):
        return f"; did you mean {names[nearest[0]]!r}?"
    return f"; choose from {', '.join(names.values())}" if listed and 0 < len(names) <= 25 else ""
