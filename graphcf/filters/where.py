"""Hard requirements on items' attributes, as both homes take them."""

import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime
from itertools import chain, starmap
from numbers import Real
from typing import Any

from graphcf.arguments import as_tuple
from graphcf.errors import GraphcfWarning, InputError, suggest
from graphcf.ids import plain_id

_MOST_COMPARED = 1000  # values, among which a likely spelling is looked for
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
    dated: bool = False  # `low` and `high` are seconds since 1970, and the attribute holds dates


def requirements(where: Mapping[str, Any] | None) -> tuple[Requirement, ...]:
    """Read `{"genre": {"not": "Horror"}, "director": ["Scott", "Mann"], "year": {"min": 1990}}`."""
    return tuple(chain.from_iterable(starmap(_requirements, where.items()))) if where else ()


def no_attribute(name: str, known: Iterable[str]) -> InputError:
    hint = suggest(name, sorted(known)) or "; give the items' attributes with --items"
    return InputError(f"no item has the attribute {name!r}{hint}")


def not_numbers(name: str, example: object = None) -> InputError:
    such_as = "" if example is None else f", such as {str(example)[:40]!r}"
    return InputError(f"the attribute {name!r} holds text{such_as}, and this needs plain numbers")


def not_dates(name: str, example: str) -> InputError:
    return InputError(f"the attribute {name!r} holds no dates, but such as {example[:40]!r}")


def is_truth(text: str) -> bool:
    return any(text in spellings for spellings in _TRUTHS.values())


def is_true(value: object) -> bool:
    return value is not None and as_text(value) in _TRUTHS["true"]


def warn_of_absence(attribute: str, text: str, held: Collection[str]) -> None:
    """A value that no item has is no error, as items come and go, but it may be mistyped."""
    hint = suggest(text, held) if len(held) <= _MOST_COMPARED else ""
    warnings.warn(f"No item has {text!r} as its {attribute!r}{hint}", GraphcfWarning, 2)


def _requirements(attribute: str, test: Any) -> Iterator[Requirement]:
    if not isinstance(test, Mapping):
        yield Requirement(attribute, _spellings(attribute, test))
        return
    given = {operator: value for operator, value in test.items() if value is not None}
    ends = {end: given.pop(end) for end in ("min", "max") if end in given}
    dated = not all(isinstance(end, Real) for end in ends.values())
    ends = {end: (_seconds(bound, end) if dated else float(bound)) for end, bound in ends.items()}
    if given.keys() - {"in", "not"} or None in ends.values():
        raise InputError(
            f"a test of {attribute!r} has 'in', 'not', or a numeric 'min' or 'max', or dates such "
            f"as 2026-01-31 for them: {test}"
        )
    if ends or not given:
        yield Requirement(attribute, low=ends.get("min"), high=ends.get("max"), dated=dated)
    for operator, values in given.items():
        yield Requirement(attribute, _spellings(attribute, values), negated=operator == "not")


def _seconds(bound: Any, end: str) -> float | None:
    """Read a date or a time, in UTC unless it has a zone. A range includes all of its last day."""
    if not isinstance(bound, str | date) or "-" not in (text := str(bound)):
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    if end == "max" and ":" not in text:
        moment = datetime.combine(moment, datetime.max.time())
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _spellings(attribute: str, wanted: Any) -> tuple[str, ...]:
    if wanted is None or callable(wanted) or isinstance(wanted, Mapping):
        raise InputError(f"where takes a value, a list or a range for {attribute!r}, not {wanted}")
    spellings = (_TRUTHS.get(text.lower(), [text]) for text in map(as_text, as_tuple(wanted)))
    return tuple(chain.from_iterable(spellings))


def as_text(value: object) -> str:
    """A value as requirements compare it, so that 7, 7.0 and "7" are equal."""
    return str(plain_id(value))
