"""What imports note on a (:GraphcfRatings) node, since the values alone may not tell it."""

import json
import math
import time
from dataclasses import replace

import numpy as np

from graphcf.errors import InputError
from graphcf.graph import Feedback, RatingGraph
from graphcf.neo4j import encoding
from graphcf.neo4j.database import Database, Row, Transaction
from graphcf.neo4j.publish.generations import VERSION
from graphcf.spill import computed
from graphcf.types import Floats

MOST_GROWTH = 0.25  # of an inferred scale, at either end; a rating further out is a stray

_READ = "MATCH (known:GraphcfRatings {pattern: $pattern}) RETURN properties(known) AS known"
_HOLD = """
MERGE (known:GraphcfRatings {pattern: $pattern}) SET known.version = $version
RETURN properties(known) AS known
"""
_NOTE = "MATCH (known:GraphcfRatings {pattern: $pattern}) SET known += $notes"


def noted(database: Database) -> Row:
    rows = database.read(_READ, pattern=str(database.schema))
    return rows[0]["known"] if rows else {}


def begin(database: Database, graph: RatingGraph, has_events: bool, retain: float | None) -> Row:
    """Note an import as unfinished, or refuse it if its values do not fit those that are there."""

    def work(tx: Transaction) -> Row:
        known = tx.run(_HOLD, pattern=str(tx.schema), version=VERSION)[0]["known"]
        names = graph.contexts.names if graph.contexts else ()
        notes: Row = {
            "contexts": list(dict.fromkeys([*known.get("contexts", ()), *names])),
            "importing": sorted({*known.get("importing", ()), json.dumps(_period(graph))}),
        }
        if retain is not None:
            notes["retention"] = float(retain) if retain < math.inf else None
        if graph.times is not None and not (has_events and "calendar" in known):
            notes["calendar"] = graph.calendar
        is_given = graph.reading.get("scale") is not None
        if "kind" in known and has_events:
            notes |= encoding.feedback_properties(_joined(known, graph, is_given))
        elif is_given or not has_events:  # else someone else wrote the ratings there
            notes |= encoding.feedback_properties(_lasting(graph))
        if is_given or not has_events:
            notes["scaleGiven"] = is_given or None
        tx.run(_NOTE, pattern=str(tx.schema), notes=notes)
        return {name: value for name, value in (known | notes).items() if value is not None}

    return database.transact(work, writes=True)


def finish(database: Database, graph: RatingGraph, *, has_dropped: bool) -> None:
    """An import completes the unfinished ones whose period lies within its own."""
    first, last = _period(graph)

    def work(tx: Transaction) -> None:
        known = tx.run(_HOLD, pattern=str(tx.schema), version=VERSION)[0]["known"]
        periods = {text: json.loads(text) for text in known.get("importing", ())}
        left = [text for text, (start, end) in periods.items() if start < first or end > last]
        notes = {"importing": left or None} | ({"dropped": time.time()} if has_dropped else {})
        tx.run(_NOTE, pattern=str(tx.schema), notes=notes)

    database.transact(work, writes=True)


def _period(graph: RatingGraph) -> tuple[float, float]:
    times = _known(graph.history.times)
    return (float(times.min()), float(times.max())) if len(times) else (0.0, 0.0)


def _known(numbers: Floats) -> Floats:
    return computed(lambda some: some[~np.isnan(some)], numbers)


def _lasting(graph: RatingGraph) -> Feedback:
    """A day's log of nothing but views does not make the view the type of all later events."""
    is_untyped = graph.history.types.codes.min(initial=0) < 0
    return graph.feedback if is_untyped else replace(graph.feedback, event=None)


def _joined(known: Row, graph: RatingGraph, is_given: bool) -> Feedback:
    """The feedback that covers what is stored and what arrives."""
    old, new = encoding.feedback_from(known), _lasting(graph)
    # In a file of nothing but unknown types each has a worth, which it has not beside known ones.
    given = new.worth if "worth" in graph.reading else {}
    kept = replace(old, event=old.event or new.event, worth=old.worth | given)
    if old.scale and new.scale and is_given:
        return replace(kept, kind=new.kind, scale=new.scale, words=new.words)
    if old.scale and new.scale and old.words == new.words:
        return _widened(kept, graph, is_fixed=bool(known.get("scaleGiven")))
    has_types = graph.history.types.codes.min(initial=0) >= 0
    if new.scale or (old.scale and not has_types):
        raise InputError(
            f"the database holds {old.kind} feedback and this is {new.kind}; "
            "give its kind and scale, or another relationship type"
        )
    return kept


def _widened(old: Feedback, graph: RatingGraph, is_fixed: bool) -> Feedback:
    """An inferred scale grows a little to hold new ratings. A given one holds."""
    assert old.scale is not None
    (low, high), ratings = old.scale, _known(graph.history.ratings)
    if not is_fixed and len(ratings) and old.problem(ratings):
        room = MOST_GROWTH * (high - low)
        near = computed(lambda some: some[(low - room <= some) & (some <= high + room)], ratings)
        scale = (float(near.min(initial=low)), float(near.max(initial=high)))
        old = replace(old, kind=graph.kind if old.kind == "binary" else old.kind, scale=scale)
    if len(ratings) and (problem := old.problem(ratings)):
        raise InputError(f"{problem[1]} of the database; mend it, or give a new scale (--scale)")
    return old
