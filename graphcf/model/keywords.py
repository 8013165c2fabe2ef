"""The options of `graphcf.options` as a type checker sees them. A test keeps the two in step."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Any, Literal, TypedDict

_Ids = int | str | Iterable[int | str] | None


class ScoreKeywords(TypedDict, total=False):
    context: Mapping[str, Any] | None
    utility: str | None
    near: Sequence[float] | None
    decay: float | None
    boost: Mapping[Any, float | Mapping[Any, float]] | None


class ListKeywords(ScoreKeywords, total=False):
    radius: float | None
    exclude: _Ids
    among: _Ids
    where: Mapping[str, Any] | None
    repeats: bool | Literal["only"] | None
    fill: bool | None
    variety: int | None
    at_most: Mapping[str, int] | None
    offset: int | None


class RerankKeywords(ScoreKeywords, total=False):
    pin: Mapping[Any, int] | None
    without: _Ids
    now: float | date | str | None


class RecommendKeywords(RerankKeywords, ListKeywords, total=False):
    new_in: str | None
