"""A question to a model, checked once for both homes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, TypedDict

from graphcf.errors import InputError, suggest
from graphcf.graph.place import Place
from graphcf.graph.where import Requirement, requirements
from graphcf.model.inputs import as_ids
from graphcf.types import Id


@dataclass(slots=True)
class Query:
    """Who asks: a user of the graph, or a visitor with a `history` of checked ratings."""

    user: Id | None
    history: dict[Id, float] | None = None


class Circumstances(TypedDict, total=False):
    """What changes a score."""

    context: Mapping[str, Any] | None  # leave out the ratings that were given in another
    utility: str | None  # multiply a score by this attribute of its item
    near: Iterable[float] | None  # a latitude and a longitude
    decay: float | None  # the kilometres from there over which a score halves


class Filters(Circumstances, total=False):
    radius: float | None  # only items within this many kilometres of `near`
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
    utility: str | None = None
    place: Place | None = None
    context: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(
        cls, n: int, reasons: int | None, filters: Filters, context: dict[str, str]
    ) -> "Request":
        among, utility = filters.get("among"), filters.get("utility")
        if not isinstance(utility, str | None):
            raise InputError(f"utility is the name of an attribute, not {utility!r:.60}")
        return cls(
            count("n", n),
            None if reasons is None else count("reasons", reasons),
            as_ids(filters.get("exclude")),
            None if among is None else as_ids(among),
            requirements(filters.get("where")),
            filters.get("repeats", False),
            filters.get("fill", True),
            utility,
            Place.of(filters.get("near"), filters.get("radius"), filters.get("decay")),
            context,
        )


def refuse_unknown(options: Mapping[str, Any], known: type) -> None:
    for name in options.keys() - known.__annotations__.keys():
        raise InputError(f"unknown option {name!r}{suggest(name, known.__annotations__)}")


def count(name: str, value: Any) -> int:
    if not isinstance(value, int | Integral) or value < 0:
        raise InputError(f"{name} must be a whole number from 0, not {value!r}")
    return int(value)
