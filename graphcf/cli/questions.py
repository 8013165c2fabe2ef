"""The options that make up a question: who asks, in what circumstances, and for which items."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from cyclopts import Parameter
from cyclopts.validators import Number

from graphcf.cli.flags import group, value, values
from graphcf.errors import InputError
from graphcf.options import ListOptions, Option, ScoreOptions, declared

if TYPE_CHECKING:
    from graphcf.model import Recommender

User = Annotated[str | None, value("The user's id.", "ID")]
Item = Annotated[str, value("The item's id.", "ID")]
Length = Annotated[
    int,
    value("The length of the list.", "N", name="-n", validator=Number(gte=0), show_default=True),
]

FlagsClass = TypeVar("FlagsClass", bound=type["Flags"])


@group("Who asks")
@dataclass(frozen=True, kw_only=True)
class Who:
    user: User = None
    history: Annotated[
        list[str] | None, values("The items of someone who is not a user.", "ITEM[=RATING]")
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
class Flags:
    """A request's options as they were typed. A subclass gets its fields from `flags_for`."""

    def given(self) -> dict[str, Any]:
        """As the keywords of a model's calls."""
        typed = {name: words for name, words in asdict(self).items() if words is not None}
        parsers = {name: option.parse for name, option in declared().items() if option.parse}
        return typed | {name: parsers[name](typed[name]) for name in typed if name in parsers}


def flags_for(options: dict[str, Option]) -> Callable[[FlagsClass], FlagsClass]:
    """Give a class one flag for each of the options."""

    def with_flags(cls: FlagsClass) -> FlagsClass:
        cls.__annotations__ = {name: _flag(one) for name, one in options.items()}
        for name in cls.__annotations__:
            setattr(cls, name, None)
        dataclass(frozen=True, kw_only=True)(cls)
        return cls

    return with_flags


def _flag(option: Option) -> Any:
    kind: Any = list[str] if option.parse else option.json_type
    if option.metavar.endswith(" ..."):
        parameter = values(option.help, option.metavar.removesuffix(" ..."))
    elif option.metavar:
        parameter = value(option.help, option.metavar)
    else:
        parameter = Parameter(help=option.help)
    return Annotated[kind | None, parameter]


@group("The score", 2)
@flags_for(declared(ScoreOptions))
class ScoreFlags(Flags):
    pass


@group("The list", 2)
@flags_for(declared(ListOptions))
class ListFlags(Flags):
    pass
