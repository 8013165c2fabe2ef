"""The options of a request, each declared once.

Python's keywords, the command line's flags, HTTP's parameters and Cypher's all come from these
fields. The command line imports this file for its help, so it imports nothing heavy.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import date
from typing import Any, Literal

from graphcf.arguments import as_ids, count, one_id
from graphcf.errors import InputError, suggest

Value = str | bool | int | float

LARGEST_BOOST = 1e6


@dataclass(frozen=True)
class Option:
    """How callers give one option."""

    help: str
    json_type: Any  # in an HTTP body; also on the command line and in a URL, unless it has `parse`
    check: Callable[[str, Any], Any]  # (name, value) -> the value as the request holds it
    metavar: str = ""  # it ends in " ..." if one flag takes several words
    parse: Callable[[Sequence[str]], Any] | None = None  # from a repeated flag or URL parameter


def option(default: Any, *declaration: Any, **named: Any) -> Any:
    return field(default=default, metadata={"option": Option(*declaration, **named)})


def _ids(_: str, value: Any) -> tuple[int | str, ...]:
    return as_ids(value)


def _flag(name: str, value: Any) -> bool:
    if value not in (True, False):
        raise InputError(f"{name} is true or false, not {value!r:.60}")
    return bool(value)


def _repeats(name: str, value: Any) -> bool | str:
    if value not in (True, False, "only"):
        raise InputError(f"{name} is true, false or 'only', not {value!r:.60}")
    return value if value == "only" else bool(value)


def _attribute(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} is the name of an attribute, not {value!r:.60}")
    return value


def _by_name(example: str) -> Callable[[str, Any], dict[str, Any]]:
    def check(name: str, value: Any) -> dict[str, Any]:
        if not isinstance(value, Mapping):
            raise InputError(f"{name} is such as {example}, not {value!r:.60}")
        return {str(key): entry for key, entry in value.items()}

    return check


def _cap(name: str, value: Any) -> int:
    return count(name, value, least=1)


def _caps(name: str, value: Any) -> dict[str, int]:
    return {key: _cap(name, cap) for key, cap in _by_name("{'genre': 3}")(name, value).items()}


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return float("nan")


def _kilometres(name: str, value: Any) -> float:
    if not 0 < _number(value) < float("inf"):
        raise InputError(f"{name} is a distance in kilometres above 0, not {value!r}")
    return float(value)


def _point(name: str, value: Any) -> tuple[float, ...]:
    point = tuple(map(_number, as_ids(value)))
    if len(point) != 2 or not (abs(point[0]) <= 90 and abs(point[1]) <= 180):
        raise InputError(f"{name} is a latitude and a longitude in degrees, not {value!r}")
    return point


def _boosts(name: str, value: Any) -> dict[Any, float]:
    """
    >>> _boosts("boost", {"mug": 2, "brand": {"Acme": "1.5"}})
    {'mug': 2.0, ('brand', 'Acme'): 1.5}
    """
    _by_name("{'mug': 2} or {('brand', 'Acme'): 1.5}")(name, value)
    boosts: dict[Any, Any] = {}
    for key, factor in value.items():
        if isinstance(factor, Mapping):
            boosts |= {(str(key), choice): factor[choice] for choice in factor}
        else:
            boosts[key if isinstance(key, tuple) and len(key) == 2 else one_id(key)] = factor
    for factor in boosts.values():
        if not 0 < _number(factor) <= LARGEST_BOOST:
            raise InputError(
                f"a {name} is a factor above 0 and up to a million, not {factor!r:.60}"
            )
    return {key: float(factor) for key, factor in boosts.items()}


def _pins(name: str, value: Any) -> dict[int | str, int]:
    _by_name("{'mug': 1}")(name, value)
    pins = {one_id(item): count(f"the rank of a {name}", at, 1) for item, at in value.items()}
    if len(set(pins.values())) < len(pins):
        raise InputError(f"{name} puts two items at one rank")
    return pins


def _moment(name: str, value: Any) -> float | date | str:
    """A date stays as it is, since reading it takes a heavy import."""
    if abs(_number(value)) < 1e11 and not isinstance(value, bool):
        return float(value)
    if not isinstance(value, date | str):
        raise InputError(f"{name} is a date or seconds since 1970, not {value!r:.60}")
    return value


def key_and_value(setting: str) -> tuple[str, str]:
    key, equals, value = setting.partition("=")
    if not equals:
        raise InputError(f"expected KEY=VALUE, not {setting!r}")
    return key.strip(), value.strip()


def _parse_pairs(words: Sequence[str]) -> dict[str, str]:
    return dict(map(key_and_value, words))


def _parse_caps(words: Sequence[str]) -> dict[str, int | str]:
    return {key: int(cap) if cap.isdecimal() else cap for key, cap in _parse_pairs(words).items()}


def _parse_boosts(words: Sequence[str]) -> dict[str, Any]:
    """
    >>> _parse_boosts(["mug=2", "brand=Acme=1.5"])
    {'mug': '2', 'brand': {'Acme': '1.5'}}
    """
    boosts: dict[str, Any] = {}
    for key, rest in map(key_and_value, words):
        choice, equals, factor = rest.rpartition("=")
        earlier = boosts.get(key, {})
        if not isinstance(earlier, dict) or (earlier and not equals):
            raise InputError(f"boost names {key!r} twice")
        boosts[key] = {**earlier, choice: factor} if equals else factor
    return boosts


def _parse_point(words: Sequence[str]) -> list[str]:
    return ",".join(words).split(",")


_BOUND = r"-?\d+\.?\d*|\d{4}-\d\d-\d\d(?:[T ][\d:.+Z-]+)?"
_TEST = re.compile(rf"\s*([^=]+?)\s*(?:([<>]=)\s*({_BOUND})|(?<![<>])(!=|(?<!!)=)\s*(.+?))\s*")
_OPERATORS = {"=": "in", "!=": "not", ">=": "min", "<=": "max"}


def _parse_where(tests: Sequence[str]) -> dict[str, dict[str, Any]]:
    """
    >>> _parse_where(["genre=War|Drama", "genre!=Horror", "year>=1990"])
    {'genre': {'in': ['War', 'Drama'], 'not': ['Horror']}, 'year': {'min': 1990.0}}
    """
    where: dict[str, dict[str, Any]] = {}
    for test in tests:
        if not (match := _TEST.fullmatch(test)):
            forms = "NAME=A|B, NAME!=A|B, NAME>=NUMBER or NAME<=NUMBER, or a date as the number"
            raise InputError(f"where takes {forms}, not {test!r}")
        name, comparison, bound, equality, choices = match.groups()
        operator = _OPERATORS[comparison or equality]
        if operator in where.setdefault(name, {}):
            raise InputError(f"where names {name!r} twice; write its choices as A|B")
        if comparison:
            where[name][operator] = bound if "-" in bound[1:] else float(bound)
        else:
            where[name][operator] = choices.split("|")
    return where


@dataclass(frozen=True, kw_only=True)
class ScoreOptions:
    """What changes a score."""

    context: Mapping[str, str] | None = option(
        None,
        "Leave out the ratings that were given in another context, such as day=weekend.",
        dict[str, Value],
        _by_name("{'day': 'weekend'}"),
        "NAME=VALUE",
        _parse_pairs,
    )
    utility: str | None = option(
        None, "Multiply each score by this attribute of its item.", str, _attribute, "NAME"
    )
    near: tuple[float, float] | None = option(
        None,
        "A latitude and a longitude, in degrees.",
        list[float],
        _point,
        "LAT,LON",
        _parse_point,
    )
    decay: float | None = option(
        None, "A score halves with each so many kilometres from `near`.", float, _kilometres, "KM"
    )
    boost: Mapping[Any, float] | None = option(
        None,
        "Multiply the score of an item, or of all items with a value, such as mug=2 or "
        "brand=Acme=1.5. In Python and JSON that is {'mug': 2, 'brand': {'Acme': 1.5}}.",
        dict[str, float | dict[str, float]],
        _boosts,
        "ITEM=FACTOR",
        _parse_boosts,
    )


@dataclass(frozen=True, kw_only=True)
class ListOptions(ScoreOptions):
    """What every list of items takes."""

    radius: float | None = option(
        None, "Only items within so many kilometres of `near`.", float, _kilometres, "KM"
    )
    exclude: tuple[int | str, ...] = option(
        (), "Never these items.", list[int | str], _ids, "ITEM ...", list
    )
    among: tuple[int | str, ...] | None = option(
        None, "Only these items.", list[int | str], _ids, "ITEM ...", list
    )
    where: Mapping[str, Any] | None = option(
        None,
        "Only items whose attributes pass a test, such as genre=War|Drama, genre!=Horror or "
        "year>=1990. In Python and JSON, each attribute has a value, a list of values, or a "
        "mapping with any of in, not, min and max.",
        dict[str, Value | list[Value] | dict[str, Value | list[Value] | None]],
        _by_name("{'genre': 'Comedy'}"),
        "TEST",
        _parse_where,
    )
    repeats: bool | Literal["only"] = option(
        False,
        "Also list what the user already has, as for the next basket; or only that.",
        bool | Literal["only"],
        _repeats,
    )
    fill: bool = option(True, "Complete a short list with popular items.", bool, _flag)
    variety: int | None = option(
        None, "At most so many items of one family of near-duplicates.", int, _cap, "N"
    )
    at_most: Mapping[str, int] | None = option(
        None,
        "At most so many items with any one value of an attribute, such as genre=3.",
        dict[str, int],
        _caps,
        "NAME=N",
        _parse_caps,
    )
    offset: int = option(0, "Skip so many items of the list, for its next page.", int, count, "N")


@dataclass(frozen=True, kw_only=True)
class RerankOptions(ScoreOptions):
    """What any order of items for one user takes."""

    pin: Mapping[int | str, int] | None = option(
        None,
        "Put an item at a rank, such as mug=1, unless a rule keeps it out.",
        dict[str, int],
        _pins,
        "ITEM=RANK",
        _parse_caps,
    )
    without: tuple[int | str, ...] = option(
        (), "As if the user had never had these items.", list[int | str], _ids, "ITEM ...", list
    )
    now: float | None = option(
        None,
        "The time at which repeats are due: a date, or seconds since 1970. By default it is the "
        "data's latest time.",
        float | str,
        _moment,
        "TIME",
    )


@dataclass(frozen=True, kw_only=True)
class RecommendOptions(RerankOptions, ListOptions):
    """What a user's own list takes, and so the explanation of an item's place in it."""

    new_in: str | None = option(
        None,
        "Leave out the items that share a value of this attribute with one that the user has.",
        str,
        _attribute,
        "NAME",
    )


_DECLARED = {
    options: {entry.name: entry.metadata["option"] for entry in fields(options)}
    for options in (ScoreOptions, ListOptions, RerankOptions, RecommendOptions)
}


def declared(options: type[ScoreOptions] = ListOptions) -> dict[str, Option]:
    """Each option by its name."""
    return _DECLARED[options]


def checked_options(given: Mapping[str, Any], options: type[ScoreOptions]) -> dict[str, Any]:
    """The given options as a request holds them. None stands for an option's default."""
    known = declared(options)
    if unknown := [name for name in given if name not in known]:
        raise InputError(f"unknown option {unknown[0]!r}{suggest(unknown[0], known)}")
    return {name: known[name].check(name, given[name]) for name in given if given[name] is not None}
