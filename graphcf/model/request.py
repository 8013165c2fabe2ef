"""A question to a model, checked once for both homes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypeAlias, TypedDict

from graphcf.errors import InputError, suggest
from graphcf.graph.where import Requirement, requirements
from graphcf.types import Id

History: TypeAlias = Mapping[Any, Any] | Iterable[Id]


@dataclass(slots=True)
class Subject:
    """Who asks: a user of the graph, or a visitor with a `history` of checked ratings."""

    user: Id | None
    history: dict[Id, float] | None = None


class Filters(TypedDict, total=False):
    exclude: Iterable[Id]  # never these items
    among: Iterable[Id] | None  # only these
    where: Mapping[str, Any] | None  # only items with these attributes
    repeats: bool  # also items that the user already has
    fill: bool  # complete a short list with popular items; on by default


@dataclass(slots=True)
class Request:
    n: int
    reasons: int | None = 0  # for each item; None for all
    exclude: tuple[Id, ...] = ()
    among: tuple[Id, ...] | None = None
    where: tuple[Requirement, ...] = ()
    repeats: bool = False
    fill: bool = True

    @classmethod
    def of(cls, n: int, reasons: int | None, filters: Filters) -> "Request":
        for name in filters.keys() - Filters.__annotations__.keys():
            raise InputError(f"unknown option {name!r}{suggest(name, Filters.__annotations__)}")
        among = filters.get("among")
        return cls(
            count("n", n),
            None if reasons is None else count("reasons", reasons),
            several(filters.get("exclude")),
            None if among is None else several(among),
            requirements(filters.get("where")),
            filters.get("repeats", False),
            filters.get("fill", True),
        )


def count(name: str, value: Any) -> int:
    if not isinstance(value, int | Integral) or value < 0:
        raise InputError(f"{name} must be a whole number from 0, not {value!r}")
    return int(value)


def several(ids: Any) -> tuple[Any, ...]:
    """Ids as a tuple. A lone one is not taken apart into its letters."""
    if ids is None:
        return ()
    return (ids,) if isinstance(ids, str) or not isinstance(ids, Iterable) else tuple(ids)
