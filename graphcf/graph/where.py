"""Hard requirements on items' attributes, as both homes take them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from numbers import Real
from typing import Any

from graphcf.arguments import as_tuple
from graphcf.errors import InputError, suggest
from graphcf.ids import plain_id

# As Python, JSON, a spreadsheet and a table of numbers spell them.
_TRUTHS = {"true": ("True", "true", "TRUE", "1"), "false": ("False", "false", "FALSE", "0")}


@dataclass(frozen=True)
class Requirement:
    """An attribute must have one of the values `any_of`, or lie from `low` to `high`.

    If `negated`, it must not; an item that lacks the attribute then passes.
    """

    attribute: str
    any_of: tuple[str, ...] | None = None
    low: float | None = None
    high: float | None = None
    negated: bool = False


def requirements(where: Mapping[str, Any] | None) -> tuple[Requirement, ...]:
    """Read `{"genre": {"not": "Horror"}, "director": ["Scott", "Mann"], "year": {"min": 1990}}`."""
    return tuple(one for name, test in (where or {}).items() for one in _requirements(name, test))


def no_attribute(name: str, known: Iterable[str]) -> InputError:
    hint = suggest(name, sorted(known)) or "; give the items' attributes with --items"
    return InputError(f"no item has the attribute {name!r}{hint}")


def not_numbers(name: str) -> InputError:
    return InputError(f"the attribute {name!r} holds text, and this needs plain numbers")


def _requirements(attribute: str, test: Any) -> Iterator[Requirement]:
    if not isinstance(test, Mapping):
        yield Requirement(attribute, _spellings(attribute, test))
        return
    given = {operator: value for operator, value in test.items() if value is not None}
    ends = {end: given.pop(end) for end in ("min", "max") if end in given}
    if given.keys() - {"in", "not"} or not all(isinstance(end, Real) for end in ends.values()):
        raise InputError(
            f"a test of {attribute!r} has 'in', 'not', or a numeric 'min' or 'max': {test}"
        )
    if ends or not given:
        ends = {end: float(bound) for end, bound in ends.items()}
        yield Requirement(attribute, low=ends.get("min"), high=ends.get("max"))
    for operator, values in given.items():
        yield Requirement(attribute, _spellings(attribute, values), negated=operator == "not")


def _spellings(attribute: str, wanted: Any) -> tuple[str, ...]:
    if wanted is None or callable(wanted) or isinstance(wanted, Mapping):
        raise InputError(f"where takes a value, a list or a range for {attribute!r}, not {wanted}")
    spellings = (_TRUTHS.get(text.lower(), [text]) for text in map(as_text, as_tuple(wanted)))
    return tuple(chain.from_iterable(spellings))


def as_text(value: object) -> str:
    """A value as requirements compare it, so that 7, 7.0 and "7" are equal."""
    return str(plain_id(value))
