"""Callers' arguments, checked and brought into one form."""

from collections.abc import Iterable
from dataclasses import is_dataclass
from numbers import Integral
from typing import Any

from graphcf.errors import InputError


def is_many(value: Any) -> bool:
    """A lone text is not taken apart into its letters."""
    return isinstance(value, Iterable) and not isinstance(value, str)


def as_tuple(values: Any) -> tuple[Any, ...]:
    """None, one or many, as a tuple."""
    return () if values is None else tuple(values) if is_many(values) else (values,)


def one_id(value: Any) -> int | str:
    """Anything can be spelled as text, so a list or a result would pass for an unknown id."""
    if type(value) not in (int, str) and (value is None or is_many(value) or is_dataclass(value)):
        raise InputError(f"expected an id, not {type(value).__name__}")
    return value


def as_ids(values: Any) -> tuple[int | str, ...]:
    return tuple(map(one_id, as_tuple(values)))


def count(name: str, value: Any, least: int = 0) -> int:
    if not isinstance(value, int | Integral) or value < least:
        raise InputError(f"{name} must be a whole number from {least}, not {value!r}")
    return int(value)
