"""The options that make up a question: who asks, in what circumstances, and for which items."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from graphcf.cli.source import key_and_value
from graphcf.errors import InputError

if TYPE_CHECKING:
    from graphcf.model import Recommender
    from graphcf.model.request import Circumstances, Filters

User = Annotated[str | None, Option(metavar="ID", help="The user's id.")]
Item = Annotated[str, Option(metavar="ID", help="The item's id.")]
Length = Annotated[int, Option("-n", min=0, help="The length of the list.")]
Where = Annotated[
    list[str] | None,
    Option(metavar="TEST", help="Such as genre=Comedy, 'genre=War|Drama' or 'year>=1990'."),
]
Context = Annotated[
    list[str] | None, Option(metavar="NAME=VALUE", help="Such as day=weekend. Repeat it for more.")
]


@dataclass(frozen=True)
class Asker:
    user: User = None
    history: Annotated[
        list[str] | None,
        Option(metavar="ITEM[=RATING] ...", help="The items of someone who is not a user."),
    ] = None

    def check(self, all_users: bool = False, choices: str = "--user or --history") -> None:
        if (self.user is not None) + bool(self.history) + all_users != 1:
            raise InputError(f"give one of {choices}")

    def keywords(self, model: "Recommender") -> dict[str, Any]:
        if not self.history:
            return {"user": self.user}
        history = [
            (entry, None) if known is not None or "=" not in entry else tuple(entry.rsplit("=", 1))
            for entry, known in zip(self.history, model.known_items(self.history), strict=True)
        ]
        return {"history": history}


@dataclass(frozen=True)
class Situation:
    context: Context = None
    utility: Annotated[
        str | None, Option(metavar="NAME", help="Multiply scores by this attribute.")
    ] = None
    near: Annotated[str | None, Option(metavar="LAT,LON", help="A point, in degrees.")] = None
    decay: Annotated[
        float | None, Option(metavar="KM", help="A score halves over this distance.")
    ] = None

    def circumstances(self) -> "Circumstances":
        near: Any = self.near and self.near.split(",")
        named = context_of(self.context)
        return {"context": named, "utility": self.utility, "near": near, "decay": self.decay}


@dataclass(frozen=True, kw_only=True)
class Filtering:
    exclude: Annotated[list[str] | None, Option(metavar="ITEM ...", help="Never these.")] = None
    among: Annotated[list[str] | None, Option(metavar="ITEM ...", help="Only these.")] = None
    where: Where = None
    situation: Situation
    radius: Annotated[float | None, Option(metavar="KM", help="Only items this near.")] = None
    repeats: Annotated[bool, Option(help="Also list what the user already has.")] = False
    fill: Annotated[bool, Option(help="Complete a short list with popular items.")] = True

    def filters(self) -> "Filters":
        return {
            "exclude": self.exclude or (),
            "among": self.among or None,
            "where": where_of(self.where),
            "radius": self.radius,
            "repeats": self.repeats,
            "fill": self.fill,
            **self.situation.circumstances(),
        }


def context_of(settings: list[str] | None) -> dict[str, str]:
    return dict(map(key_and_value, settings or ()))


def where_of(tests: list[str] | None) -> dict[str, Any]:
    where: dict[str, Any] = {}
    for test in tests or ():
        match = re.fullmatch(r"\s*(.+?)\s*(?:([<>])=\s*(-?\d+\.?\d*)|(?<![<>!])=\s*(.+?))\s*", test)
        if not match:
            raise InputError(f"--where takes NAME=A|B, NAME>=NUMBER or NAME<=NUMBER, not {test!r}")
        name, sign, bound, choices = match.groups()
        if name in where and not (sign and isinstance(where[name], dict)):
            raise InputError(f"--where names {name!r} twice; write its choices as A|B")
        if sign:
            where.setdefault(name, {})["min" if sign == ">" else "max"] = float(bound)
        else:
            where[name] = choices.split("|")
    return where
