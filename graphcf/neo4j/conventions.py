"""What a graph's data says of itself: the type of its ids, its clock and its kind of feedback."""

import math
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any

from graphcf.graph import Feedback, Ids
from graphcf.graph.feedback import DISLIKED_UP_TO
from graphcf.graph.ids import new_id
from graphcf.neo4j.database import Database, Row
from graphcf.neo4j.schema import on_side
from graphcf.types import Id, Side

# From seconds since 1970 to each way of storing a time. rate.cypher knows the same ones.
_CLOCKS: dict[str, Callable[[float], Any]] = {
    "seconds": lambda seconds: int(seconds) if seconds.is_integer() else seconds,
    "milliseconds": lambda seconds: round(seconds * 1000),
    "datetime": lambda seconds: datetime.fromtimestamp(seconds, UTC),
    "local datetime": lambda seconds: datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None),
    "date": lambda seconds: datetime.fromtimestamp(seconds, UTC).date(),
    "text": lambda seconds: f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}",
}

_CLOCK = """
MATCH (:User)-[r:RATED]->(:Item) WITH r.timestamp AS time LIMIT 1000
WITH time WHERE time IS NOT NULL
RETURN CASE WHEN time IS :: ZONED DATETIME THEN 'datetime'
            WHEN time IS :: LOCAL DATETIME THEN 'local datetime'
            WHEN time IS :: DATE THEN 'date' WHEN time IS :: STRING THEN 'text'
            WHEN time >= 1e11 THEN 'milliseconds' ELSE 'seconds' END AS clock LIMIT 1
"""


def clock_of(database: Database) -> str | None:
    """How the ratings store their time, if they do."""
    return next((row["clock"] for row in database.read(_CLOCK)), None)


def time_writer(database: Database) -> Callable[[float], Any]:
    """From seconds to a time as the ratings store it. NaN, an unknown time, is not stored."""
    clock = _CLOCKS[clock_of(database) or "seconds"]
    return lambda seconds: None if math.isnan(seconds) else clock(seconds)


def as_stored(database: Database, side: Side, ids: Ids) -> Sequence[Id]:
    """The ids in the type that the graph has: to Cypher, 7 and '7' differ."""
    query = "MATCH (n:Item) WHERE n.itemId IS NOT NULL RETURN n.itemId AS id LIMIT 1"
    for row in database.read(on_side(side, query)):
        if (integers := not isinstance(row["id"], str)) != ids.integers:
            return [new_id(label, side, integers) for label in ids]
    return ids.labels


def feedback_properties(feedback: Feedback) -> Row:
    bottom, top = map(float, feedback.scale) if feedback.scale else (0.0, None)
    disliked = None if top is None else round(bottom + DISLIKED_UP_TO * (top - bottom), 12)
    words = list(feedback.words) or None
    scale = {"bottom": bottom, "top": top, "disliked": disliked}
    return {"kind": feedback.kind, **scale, "words": words}


def feedback_from(properties: Row) -> Feedback:
    scale = (properties["bottom"], properties["top"]) if "top" in properties else None
    return Feedback(properties["kind"], scale, tuple(properties.get("words", ())))
