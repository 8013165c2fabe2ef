"""Arguments that may be one value or many."""

from collections.abc import Iterable
from typing import Any


def is_many(value: Any) -> bool:
    """A lone text is not taken apart into its letters."""
    return isinstance(value, Iterable) and not isinstance(value, str)


def as_tuple(values: Any) -> tuple[Any, ...]:
    """None, one or many, as a tuple."""
    return () if values is None else tuple(values) if is_many(values) else (values,)
