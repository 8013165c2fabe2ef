"""Lists that some recommender made, from a table with a row for each listed item."""

import math
from collections import defaultdict
from typing import Any

from graphcf.errors import InputError
from graphcf.read import names
from graphcf.read.sources import opened
from graphcf.types import Id


def read_lists(source: Any) -> dict[Id, list[Id]]:
    """Return each user's items by their rank, else by their score, else as they stand."""
    with opened(source, {"lines": False}) as table:
        found = [names.usual(role, table.names) for role in ("user", "item")]
        if not all(found):
            table.fail(f"needs the columns user and item to be lists; it has {table.names[:10]}")
        orders = [
            (at, sign)
            for pattern, sign in (("rank|position", 1), ("score", -1))
            for at, name in enumerate(table.names)
            if names.is_named(name, pattern)
        ][:1]
        positions = [found[0][0], found[1][0], *(at for at, _ in orders)]
        columns = table.load(positions)
        users, items, *cells = (columns[at].to_pylist() for at in positions)
        rows, locate = list(range(len(users))), table.locator()
    for (at, sign), column in zip(orders, cells, strict=True):
        keys = list(map(_number, column))
        if None in keys:
            raise InputError(f"{locate(keys.index(None))}: the {table.names[at]} is no number")
        rows.sort(key=[sign * key for key in keys if key is not None].__getitem__)
    lists: dict[Id, list[Id]] = defaultdict(list)
    for row in rows:
        if users[row] in (None, "") or items[row] in (None, ""):
            raise InputError(f"{locate(row)}: a listed item needs a user and an item")
        lists[users[row]].append(items[row])
    return dict(lists)


def _number(cell: Any) -> float | None:
    try:
        return None if math.isnan(number := float(cell)) else number
    except (TypeError, ValueError):
        return None
