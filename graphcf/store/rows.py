"""A change as a row of the journal, in JSON."""

import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from graphcf.events.changes import Event, Hide, Ignore, PairChange, Rate, SetItems, Undo, Unrate
from graphcf.types import AttributeValue, Id


@dataclass(frozen=True)
class Forgotten:
    """Tells other processes whom to forget, without holding the id."""

    digest: str
    time: float


Stored = PairChange | Undo | Hide | Ignore | SetItems | Forgotten


class Row(NamedTuple):
    number: int
    change: Stored
    source: Sequence[Event] = ()  # what the source held of the pair, to tell what an export adds
    # What the catalogue said of the attributes that the row sets, to tell when that changes.
    replaced: Mapping[Id, Mapping[str, AttributeValue | None]] | None = None


_KINDS: dict[str, type[Stored]] = {
    "event": Event,
    "rate": Rate,
    "unrate": Unrate,
    "undo": Undo,
    "hide": Hide,
    "ignore": Ignore,
    "items": SetItems,
    "forgotten": Forgotten,
}
_NAMES = {kind: name for name, kind in _KINDS.items()}


def digest(journal: str, user: Id) -> str:
    return hashlib.sha256(f"{journal}{user}".encode()).hexdigest()


def encoded(row: Row) -> tuple[int, str | None, str, str, str]:
    """The values of the table's columns."""
    change = row.change
    user = str(change.user) if isinstance(change, PairChange | Undo) else None
    source = list(row.replaced.items()) if row.replaced else list(map(_fields, row.source))
    return row.number, user, _NAMES[type(change)], json.dumps(_fields(change)), json.dumps(source)


def decoded(number: int, kind: str, change: str, source: str) -> Row | None:
    """None for a row that has been damaged."""
    try:
        fields = json.loads(change)
        if kind == "items":
            replaced = {item: dict(values) for item, values in json.loads(source)}
            return Row(number, SetItems(dict(fields["attributes"])), replaced=replaced)
        if "items" in fields:
            fields["items"] = tuple(fields["items"])
        if "context" in fields:
            fields["context"] = dict(fields["context"])
        events = (
            [Event(**{"time": math.nan} | one) for one in json.loads(source)]
            if source != "[]"
            else []
        )
        return Row(number, _KINDS[kind](**fields), events)
    except (KeyError, TypeError, ValueError):
        return None


def of_format_1(
    user: str, item: str, rating: float | None, context: str, time: float
) -> PairChange:
    if rating is None:
        return Unrate(user, item, time)
    return Rate(user, item, rating, json.loads(context), time)


def _fields(change: Stored) -> dict[str, Any]:
    if isinstance(change, SetItems):  # as pairs, since JSON would turn integer keys into text
        return {"attributes": list(change.attributes.items())}
    fields = vars(change).items()
    return {name: value for name, value in fields if value not in (None, {}) and value == value}
