"""What a graph's data says of itself: the type of its ids, its clock and its kind of feedback."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from graphcf.errors import InputError
from graphcf.events.feedback import DISLIKED_UP_TO
from graphcf.graph import Feedback, Ids
from graphcf.ids import typed_id
from graphcf.neo4j.connection import StoreError
from graphcf.neo4j.database import Database, Row
from graphcf.neo4j.schema import Schema
from graphcf.types import Id, Side


def _number(seconds: float) -> float:
    return int(seconds) if seconds.is_integer() else seconds


def _instant(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


# From seconds since 1970 to each way of storing a time. The macro `now` knows the same ones.
_CLOCKS: dict[str, Callable[[float], Any]] = {
    "seconds": _number,
    "milliseconds": lambda seconds: round(seconds * 1000),
    "seconds as text": lambda seconds: str(_number(seconds)),
    "milliseconds as text": lambda seconds: str(round(seconds * 1000)),
    "datetime": _instant,
    "local datetime": lambda seconds: _instant(seconds).replace(tzinfo=None),
    "date": lambda seconds: _instant(seconds).date(),
    "text": lambda seconds: f"{_instant(seconds).replace(tzinfo=None).isoformat()}Z",
}

# Text ids may have joined integers, but never the other way round.
_HAS_INTEGERS = """
RETURN EXISTS { MATCH (n:<<label[side]>>) WHERE n.<<key[side]>> >= -Inf } AS integers,
       EXISTS { MATCH (n:<<label[side]>>) WHERE n.<<key[side]>> IS NOT NULL } AS any
"""
_IDS = """
% if side == "guest"
MATCH (n:GraphcfGuest) RETURN collect(n.basket) AS ids
% else
MATCH (n:<<User>>) RETURN collect(n.<<userId>>) AS ids
% endif
"""


def survey(database: Database, *, valued: bool = False) -> Row:
    """Whether there is `any` event, their `clock`, whether some are `owned` by the graph's owner,
    and if asked whether one is `valued`.
    """
    return database.read(database.template("store/survey", valued=valued))[0]


def stored_times(clock: str, times: Sequence[float]) -> list[Any]:
    """Seconds as the graph stores its times. NaN, an unknown time, is not stored."""
    convert = _CLOCKS[clock]
    return [None if math.isnan(seconds) else convert(seconds) for seconds in times]


@contextmanager
def readable_times(schema: Schema) -> Iterator[None]:
    """Puts Neo4j's failure to parse a stored time into words that name the property."""
    try:
        yield
    except StoreError as error:
        said = getattr(error.__cause__, "message", None) or ""
        if "DateTime" not in said and "toString" not in said:
            raise
        raise InputError(
            f"the property {schema.time!r} holds a time that is neither a number, a date nor "
            f"ISO 8601 text ({' '.join(said.split()).rstrip(' ^')}); mend it, or give the schema "
            "no time (--time-property none)"
        ) from error


def as_stored(database: Database, side: Side, ids: Ids) -> Sequence[Id]:
    """The ids in the type that the graph has: to Cypher, 7 and '7' differ."""
    (found,) = database.read(database.cypher(_HAS_INTEGERS, side=side))
    if not found["any"] or found["integers"] == ids.integers:
        return ids.labels
    return [typed_id(label, found["integers"]) for label in ids]


def all_users(database: Database, side: str = "user") -> list[Id]:
    """Return the id of every user's node, or for the side "guest" that of every guest's basket."""
    return list(map(whole, database.read(database.cypher(_IDS, side=side))[0]["ids"]))


def whole(label: Any) -> Any:
    """JavaScript's driver stores 7 as 7.0, which Cypher takes for the same id."""
    return int(label) if isinstance(label, float) and label.is_integer() else label


def feedback_properties(feedback: Feedback) -> Row:
    bottom, top = map(float, feedback.scale) if feedback.scale else (0.0, None)
    return {
        "kind": feedback.kind,
        "bottom": bottom,
        "top": top,
        "disliked": None if top is None else round(bottom + DISLIKED_UP_TO * (top - bottom), 12),
        "words": list(feedback.words) or None,
        "event": feedback.event,
        "givenWorth": json.dumps(feedback.worth) if feedback.worth else None,
    }


def feedback_from(properties: Row) -> Feedback:
    return Feedback(
        kind=properties["kind"],
        scale=(properties["bottom"], properties["top"]) if "top" in properties else None,
        words=tuple(properties.get("words", ())),
        event=properties.get("event"),
        worth=json.loads(properties.get("givenWorth", "{}")),
    )
