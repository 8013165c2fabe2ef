"""Each user's own options, from the rows of a frame."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from graphcf.arguments import as_tuple, is_many, one_id
from graphcf.errors import InputError
from graphcf.options import RecommendOptions, checked_options, declared
from graphcf.read.names import usual
from graphcf.types import Id

_OPTIONS = declared(RecommendOptions)
_ID_LISTS = [name for name, option in _OPTIONS.items() if option.parse is list]


def own_options(frame: Any, shared: Mapping[str, Any]) -> dict[Id, dict[str, Any]]:
    """Return the options of each user of a frame, in the order of their first rows.

    A column that names no option names an attribute, of which an item must have the user's value.
    The rows of one user add up. Their `exclude`, `without` and mappings add to the shared ones.
    """
    names = list(map(str, frame.columns))
    if not (found := usual("user", names)):
        raise InputError(f"a frame of users needs a column named user; it has {', '.join(names)}")
    columns = {name: frame[key].to_list() for name, key in zip(names, frame.columns, strict=True)}
    users = columns.pop(names[found[0]])
    own: dict[Id, dict[str, Any]] = {}
    for row, user in enumerate(users):
        options = own.setdefault(one_id(user), {})
        cells = {name: cells[row] for name, cells in columns.items() if not _is_empty(cells[row])}
        for name, cell in cells.items():
            if name in _OPTIONS:
                _add(options, name, _option(name, cell))
            else:
                wanted = options.setdefault("where", {})
                wanted[name] = [*as_tuple(wanted.get(name)), *_values(cell)]
    base = checked_options(shared, RecommendOptions)
    return {user: _over(base, options) for user, options in own.items()}


def _over(shared: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    options = {name: shared[name] for name in shared if name != "among" or name not in own}
    for name, value in own.items():
        _add(options, name, value)
    return options


def _add(options: dict[str, Any], name: str, value: Any) -> None:
    if name in _ID_LISTS:
        value = (*options.get(name, ()), *value)
    elif isinstance(value, Mapping):
        value = {**options.get(name, {}), **value}
    options[name] = value


def _is_empty(cell: Any) -> bool:
    import pandas as pd

    return not is_many(cell) and (bool(pd.isna(cell)) or cell == "")


def _values(cell: Any) -> tuple[Any, ...]:
    return tuple(cell.split("|")) if isinstance(cell, str) else as_tuple(cell)


def _option(name: str, cell: Any) -> Any:
    """Text is read as on the command line, with | between ids and ; between other values."""
    option = _OPTIONS[name]
    if name in _ID_LISTS:
        cell = _values(cell)
    elif isinstance(cell, str) and option.parse:
        cell = option.parse(cell.split(";"))
    elif isinstance(cell, str) and option.json_type is not str:
        with suppress(ValueError):
            cell = json.loads(cell.lower())
    elif isinstance(cell, float) and cell.is_integer():  # a column with gaps holds floats
        cell = int(cell)
    return option.check(name, cell)
