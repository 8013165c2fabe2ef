"""Events come out of Neo4j in batches, and go into columns that may lie on the disk."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from graphcf import progress
from graphcf.errors import InputError
from graphcf.events.table import GUEST
from graphcf.events.types import usual_type
from graphcf.id_index import Ids
from graphcf.memory import partition_size
from graphcf.neo4j import encoding
from graphcf.neo4j.database import Database, Row
from graphcf.neo4j.events.read_nodes import Nodes
from graphcf.read.columns import ArrowAppender
from graphcf.read.records import Coded
from graphcf.read.values import to_ids
from graphcf.spill import Appender, counted_rows
from graphcf.types import Floats, Id, Ints

EVENTS_AT_ONCE = 50_000  # the server holds them too, as lists in one transaction
NUMBERS = ("value", "amount", "time", "moment")

_GUEST_EVENTS = """
% import "macros/events.cypher.j2" as events with context
<<events.match_guests("item", "item")>>
RETURN item.<<itemId>> AS item, count(*) AS events
"""


class Columns(NamedTuple):
    """Events by user and item, and then by time. A column in which none has a value is left out."""

    users: Ints
    items: Ints
    numbers: dict[str, Floats]
    labels: dict[str, Coded]


def read_columns(
    database: Database,
    users: Nodes,
    items: Sequence[Id],
    contexts: tuple[str, ...],
    only: Ints | None,
    with_values: bool,
) -> Columns:
    """Read the events of the guests and all users, or of the users at the places in `only`."""
    user_codes, item_codes = Appender(np.int32), Appender(np.int32)
    numbers: dict[str, Appender] = defaultdict(lambda: Appender(np.float64))
    labels: dict[str, ArrowAppender] = defaultdict(ArrowAppender)
    with encoding.readable_times(database.schema):
        for batch in _batches(database, users, items, contexts, only):
            if not with_values:
                batch.pop("value", None)
            rows = _sorted(batch, users.ids, items)
            user_codes.append(rows.pop("user"))
            item_codes.append(rows.pop("item"))
            for name, column in rows.items():
                if name in NUMBERS:
                    numbers[name].append(column)
                else:
                    labels[name].append(pa.array(column, pa.string()).dictionary_encode())
    floats = {name: column.finish() for name, column in numbers.items()}
    coded = {name: to_ids(column.finish(), no_id=[""]) for name, column in labels.items()}
    return Columns(
        user_codes.finish(),
        item_codes.finish(),
        {name: column for name, column in floats.items() if counted_rows(np.isfinite, column)},
        {name: column for name, column in coded.items() if column.labels},
    )


def _batches(
    database: Database,
    users: Nodes,
    items: Sequence[Id],
    contexts: tuple[str, ...],
    only: Ints | None,
) -> Iterator[Row]:
    """Yield the guests' events for a range of items at a time, and then those of ranges of users.

    So no pair is parted. Users and items are given by their places.
    """
    keys = frozenset(row["propertyKey"] for row in database.read("CALL db.propertyKeys()"))
    keys &= {*database.schema.event_properties, "graphcfMoment"}
    item_places = {id: place for place, id in enumerate(items)}
    by_guests = np.zeros(len(items), np.int64)
    for row in database.read(database.cypher(_GUEST_EVENTS)) if only is None else ():
        if row["item"] in item_places:
            by_guests[item_places[row["item"]]] = row["events"]
    chosen = np.arange(len(users.ids)) if only is None else only
    sides = (
        ("guest", Ids("item", items), np.flatnonzero(by_guests), by_guests),
        ("user", Ids("user", users.ids), chosen, users.degrees),
    )
    with progress.step("Reading events", by_guests.sum() + users.degrees[chosen].sum()) as advance:
        for side, nodes, places, events in sides:
            query = database.template("store/read_events", side=side, keys=keys, contexts=contexts)
            for some in _ranges(places, events):
                ids = nodes.at(some)
                (batch,) = database.read(query, ids=ids)
                batch["item"] = _places(batch["item"], item_places)
                batch["user"] = (
                    _places(batch["user"], dict(zip(ids, some.tolist(), strict=True)))
                    if side == "user"
                    else np.full(len(batch["item"]), GUEST)
                )
                if (batch["item"] >= 0).any():
                    yield batch
                advance(events[some].sum())


def _ranges(places: Ints, events: Ints) -> list[Ints]:
    """Cut nodes into ranges of about one batch of events. A node without any counts as one."""
    batches = np.maximum(events[places], 1).cumsum() // min(partition_size(), EVENTS_AT_ONCE)
    return np.split(places, np.flatnonzero(np.diff(batches)) + 1) if len(places) else []


def _places(ids: list[Id], places: dict[Id, int]) -> Ints:
    return np.fromiter(map(places.get, ids, repeat(-1)), np.int32, len(ids))


def _sorted(batch: Row, users: Sequence[Id], items: Sequence[Id]) -> dict[str, NDArray[Any]]:
    """Check a batch, and put it in order. Texts are empty where they are missing."""
    kept = np.flatnonzero(batch["item"] >= 0)  # a node with no id is no item
    rows = {name: batch.pop(name)[kept] for name in ("user", "item")}
    for name, stored in batch.items():
        if name not in NUMBERS:
            rows[name] = np.array([str(encoding.whole(label)) for label in stored], object)[kept]
            continue
        rows[name], wrong = _numbers(pd.Series(stored).take(kept))
        for at in wrong[:1]:
            who = "a guest" if rows["user"][at] < 0 else f"user {users[rows['user'][at]]!r}"
            raise InputError(
                f"the {'rating' if name == 'value' else name} {stored[kept[at]]!r} is not a finite "
                f"number ({who}, item {items[rows['item'][at]]!r})"
            )
    if "id" in rows:
        rows["id"][_repeated_ids(rows)] = ""
    # Of ratings that no time tells apart the last row wins, so the highest goes last.
    ties = [np.fmax(rows[name], -np.inf) for name in ("value", "time") if name in rows]
    order = np.lexsort([*ties, rows["item"], rows["user"]])
    return {name: column[order] for name, column in rows.items()}


def _numbers(stored: pd.Series) -> tuple[Floats, Ints]:
    """Return numbers, also from text as LOAD CSV leaves them, and where something else stands."""
    numbers = pd.to_numeric(stored, errors="coerce").to_numpy(np.float64)
    wrong = np.isinf(numbers) | np.isnan(numbers) & stored.notna() & (stored != "")
    if stored.dtype in (bool, object):
        wrong |= stored.map(type) == bool  # noqa: E721
    return numbers, np.flatnonzero(wrong)


def _repeated_ids(rows: dict[str, NDArray[Any]]) -> Ints:
    """A file's rows with one id count once, but here a live id says nothing of an imported one."""
    keys = pd.DataFrame({name: rows[name] for name in ("user", "item", "id")})
    if "event" in rows:
        cancels = {name: bool(name) and usual_type(name).cancels for name in set(rows["event"])}
        keys["cancels"] = pd.Series(rows["event"]).map(cancels)
    return np.flatnonzero(keys.duplicated())
