"""Ids, histories and pairs, in the forms that callers have them."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any, TypeAlias

from graphcf.arguments import as_tuple, is_many, one_id
from graphcf.errors import InputError
from graphcf.model.results import RatedItem
from graphcf.read.names import usual
from graphcf.types import Id

History: TypeAlias = Mapping[Any, Any] | Iterable[Any]


def rated_items(history: History) -> list[tuple[Id, Any]]:
    """A history as (item, rating), with None for an item that has no rating."""
    if hasattr(history, "columns"):
        raise InputError("a history is {item: rating} or a list of items, not a data frame")
    if hasattr(history, "iloc"):
        history = _from_series(history)
    entries = history.items() if isinstance(history, Mapping) else history
    return list(map(_rated_item, as_tuple(entries)))


def users_and_items(pairs: Any) -> tuple[list[Id], list[Id]]:
    """From (user, item) pairs, or a frame: its columns of such names, else its first two."""
    if hasattr(pairs, "columns"):
        names = list(pairs.columns)
        named = [usual(side, list(map(str, names)))[:1] for side in ("user", "item")]
        others = (at for at in range(len(names)) if [at] not in named)
        places = [at for found in named for at in found or islice(others, 1)]
        if len(places) == 2:
            return pairs[names[places[0]]].to_list(), pairs[names[places[1]]].to_list()
    elif is_many(pairs):
        rows = list(pairs)
        if all(is_many(row) and not isinstance(row, Mapping) and len(row) > 1 for row in rows):
            return [one_id(row[0]) for row in rows], [one_id(row[1]) for row in rows]
    raise InputError("expected (user, item) pairs, or a frame with a column of each")


def _rated_item(entry: Any) -> tuple[Id, Any]:
    if isinstance(entry, RatedItem):
        return entry.item, entry.rating
    if is_many(entry) and not isinstance(entry, Mapping) and len(entry) == 2:
        return one_id(entry[0]), entry[1]
    return one_id(entry), None


def _from_series(series: Any) -> History:
    """A column of items, or ratings with the items as their index."""
    if usual("item", [str(series.index.name)]):
        return series.to_dict()
    if usual("item", [str(series.name)]) or hasattr(series.index, "step"):  # rows are numbered
        return series.tolist()
    if series.index.dtype.kind == "O" and series.index.is_unique:
        return series.to_dict()
    raise InputError("this Series may hold items or ratings; pass its .tolist() or its .to_dict()")
