"""Hard requirements on items' attributes, as both homes take them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from numbers import Real
from typing import Any

from graphcf.arguments import as_tuple
from graphcf.errors import InputError, suggest
from graphcf.io.ids import plain_id

# As Python, JSON, a spreadsheet and a table of numbers spell them.
_TRUTHS = {"true": ("True", "true", "TRUE", "1"), "false": ("False", "false", "FALSE", "0")}


@dataclass(frozen=True)
class Requirement:
    """An attribute must have one of the values `any_of`, or lie from `low` to `high`."""

    attribute: str
    any_of: tuple[str, ...] | None = None
    low: float | None = None
    high: float | None = None


def requirements(where: Mapping[str, Any] | None) -> tuple[Requirement, ...]:
    """Read `{"genre": "Comedy", "director": ["Scott", "Mann"], "year": {"min": 1990}}`."""
    if where is not None and not isinstance(where, Mapping):
        raise InputError(f"where is such as {{'genre': 'Comedy'}}, not {where!r:.60}")
    return tuple(_requirement(str(name), wanted) for name, wanted in (where or {}).items())


def no_attribute(name: str, known: Iterable[str]) -> InputError:
    hint = suggest(name, sorted(known)) or "; give the items' attributes with --items"
    return InputError(f"no item has the attribute {name!r}{hint}")


def not_numbers(name: str) -> InputError:
    return InputError(f"the attribute {name!r} holds text, and this needs plain numbers")


def _requirement(attribute: str, wanted: Any) -> Requirement:
    if isinstance(wanted, Mapping):
        ends = {end: bound for end, bound in wanted.items() if bound is not None}
        if ends.keys() - {"min", "max"} or not all(isinstance(v, Real) for v in ends.values()):
            raise InputError(f"a range of {attribute!r} has a numeric 'min', 'max' or both: {ends}")
        ends = {end: float(bound) for end, bound in ends.items()}
        return Requirement(attribute, low=ends.get("min"), high=ends.get("max"))
    if wanted is None or callable(wanted):
        raise InputError(f"where takes a value, a list or a range for {attribute!r}, not {wanted}")
    spellings = (_TRUTHS.get(text.lower(), [text]) for text in map(as_text, as_tuple(wanted)))
    return Requirement(attribute, any_of=tuple(chain.from_iterable(spellings)))


def as_text(value: object) -> str:
    """A value as requirements compare it, so that 7, 7.0 and "7" are equal."""
    return str(plain_id(value))
