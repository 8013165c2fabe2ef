"""The options that make up a question: who asks, in what circumstances, and for which items."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from cyclopts import Parameter
from cyclopts.validators import Number

from graphcf.cli.flags import group, value, values
from graphcf.cli.titles import item_ids
from graphcf.errors import InputError
from graphcf.options import (
    ListOptions,
    Option,
    RecommendOptions,
    RerankOptions,
    ScoreOptions,
    declared,
)

if TYPE_CHECKING:
    import pandas as pd

    from graphcf.model import Recommender
    from graphcf.types import Id

Item = Annotated[str, value("The item's id or title.", "ITEM")]
ShownTo = Annotated[str | None, value("Leave out what this user has.", "ID", name="--user")]
ContextOption = Annotated[list[str] | None, value("Such as day=weekend. Repeatable.", "NAME=VALUE")]
Length = Annotated[
    int,
    value("The length of the list.", "N", name="-n", validator=Number(gte=0), show_default=True),
]

FlagsClass = TypeVar("FlagsClass", bound=type["Flags"])


@group("Who asks")
@dataclass(frozen=True, kw_only=True)
class Who:
    user: Annotated[str | None, value("The user's id.", "ID")] = None
    history: Annotated[
        list[str] | None, values("A visitor's items, or with --user their cart.", "ITEM[=RATING]")
    ] = None
    session: Annotated[
        list[str] | None, values("Likewise, but in order, oldest first.", "ITEM[=RATING]")
    ] = None

    @property
    def is_given(self) -> bool:
        return self != Who()

    def check(self) -> None:
        if not self.is_given:
            raise InputError("give --user, --history or --session")

    def keywords(self, model: "Recommender") -> dict[str, Any]:
        lists = {"history": self.history, "session": self.session}
        return {"user": self.user} | {
            name: _rated_items(model, words) for name, words in lists.items() if words
        }


def _rated_items(model: "Recommender", words: list[str]) -> list[tuple["Id", str | None]]:
    """An id or a title may hold an equals sign, so a word is split only if it is neither."""
    known = model.known_items(item_ids(model, words, partly=False))
    pairs = [
        word.rsplit("=", 1) if item is None and "=" in word else [word, ""]
        for word, item in zip(words, known, strict=True)
    ]
    items = item_ids(model, [name for name, _ in pairs])
    return [(item, rating or None) for item, (_, rating) in zip(items, pairs, strict=True)]


@dataclass(frozen=True)
class Flags:
    """A request's options as they were typed. A subclass gets its fields from `flags_for`."""

    def given(self) -> dict[str, Any]:
        """As the keywords of a model's calls."""
        typed = {name: words for name, words in asdict(self).items() if words is not None}
        options = declared(RecommendOptions).items()
        parsers = {name: option.parse for name, option in options if option.parse}
        return typed | {name: parsers[name](typed[name]) for name in typed if name in parsers}


def flags_for(options: dict[str, Option]) -> Callable[[FlagsClass], FlagsClass]:
    """Give a class one flag for each of the options."""

    def with_flags(cls: FlagsClass) -> FlagsClass:
        cls.__annotations__ = {name: _flag(option) for name, option in options.items()}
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


@group("The order", 2)
@flags_for(declared(RerankOptions))
class RerankFlags(Flags):
    pass


@group("The list", 2)
@flags_for(declared(RecommendOptions))
class RecommendFlags(Flags):
    pass


def read_frame(path: str) -> "pd.DataFrame":
    """Read a CSV or Parquet file whose cells are a question. Ids stay as they are spelled."""
    import pandas as pd

    try:
        if path.lower().endswith(".parquet"):
            return pd.read_parquet(Path(path))
        return pd.read_csv(Path(path), dtype=str, keep_default_na=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {error}") from error
