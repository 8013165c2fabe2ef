"""Events come out of Neo4j, and are folded as those of a file are."""

import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from graphcf import progress
from graphcf.errors import InputError
from graphcf.events.counting import DAY, FIRST_DATE
from graphcf.events.feedback import Kind, Scale
from graphcf.events.table import GUEST
from graphcf.events.types import usual_type
from graphcf.files.permissions import OWNER
from graphcf.graph import Feedback, RatingGraph
from graphcf.graph.building import built
from graphcf.graph.rules import Rule, Rules
from graphcf.ids import id_order
from graphcf.neo4j import encoding
from graphcf.neo4j.batches import spans
from graphcf.neo4j.database import Database, Row
from graphcf.neo4j.discovery import checked_names, likely_schema
from graphcf.neo4j.events import import_notes
from graphcf.neo4j.events.read_nodes import read_friends, read_nodes
from graphcf.neo4j.events.tombstones import Tombstones
from graphcf.neo4j.events.users import aliases
from graphcf.read.inference import feedback_of, reading_notes
from graphcf.read.names import rank
from graphcf.read.records import Coded, Records, is_calendar
from graphcf.types import Bools, Floats, Id

USERS_AT_ONCE = 1000


def read_graph(
    database: Database,
    kind: Kind | None = None,
    scale: Scale | None = None,
    context: Sequence[str] | None = None,
    feedback: Feedback | None = None,
    worth: Mapping[str, float] | None = None,
    only: Collection[Id] | None = None,
) -> RatingGraph:
    """What is not given comes from the imports' notes, or else from the values.

    With `only`, the graph has every node, but the events of these users alone.
    """
    user_attributes, item_attributes = read_nodes(database, "user"), read_nodes(database, "item")
    users, items = sorted(user_attributes, key=id_order), sorted(item_attributes, key=id_order)
    known = import_notes.noted(database)
    names = tuple(known.get("contexts", ()) if context is None else context)
    rows = _event_rows(database, users, names, only)
    rows = rows if rows.empty else rows[rows["item"] != ""]  # a node with no id is no item
    if rows.empty:
        raise InputError(f"Neo4j has no {database.schema}; {likely_schema(database)}")
    imported = encoding.feedback_from(known) if "kind" in known else None
    if feedback is None:
        worth = {**(imported.worth if imported else {}), **database.schema.worth, **(worth or {})}
        feedback = imported if kind is None and scale is None else None

    is_unary = (feedback.kind if feedback else kind) == "unary"
    records = Records(
        users=Coded(users, rows["user"].to_numpy()),
        items=Coded(items, pd.Index(items).get_indexer(rows["item"])),
        values=None if is_unary else _numbers(rows, "value", users),
        amounts=_numbers(rows, "amount", users),
        times=_numbers(rows, "time", users),
        counted=rank("amount", database.schema.rating or "") is not None,
        rated=rank("rating", database.schema.rating or "") is not None,
        types=_coded(rows, "event"),
        implied_type=imported.event if imported else None,
        baskets=_coded(rows, "basket"),
        ids=_coded(rows, "id"),
        context={name: _context(rows, name, at) for at, name in enumerate(names)},
        item_attributes={item: own for item, own in item_attributes.items() if own},
        user_attributes={user: own for user, own in user_attributes.items() if own},
        friends=read_friends(database),
        layout=f"Read {database.schema} from Neo4j.",
        notes=() if only is not None else _missing_types(database) + checked_names(database, names),
    )
    if feedback is None:
        has_amounts = records.values is None and database.schema.amount is not None
        feedback = feedback_of(records, kind or ("counts" if has_amounts else None), scale)
    records, is_event = _with_values(records, feedback)
    if not is_event.any():
        raise InputError(" ".join(["There are no ratings in the input.", *records.notes]))
    graph = built(RatingGraph, records, feedback, worth, rows["arrived"].to_numpy()[is_event])
    merges = (Rule("merge", id, "", to, time.time()) for id, to in aliases(database).items())
    return replace(
        graph,
        rules=Rules().updated([*Tombstones.read(database).rules(), *merges]),
        notes=reading_notes(records, feedback) + graph.notes,
        permissions=OWNER,  # the database asks for a login
    )


def with_listed(graph: RatingGraph, hidden: Iterable[Id], ignored: Iterable[Id]) -> RatingGraph:
    """Return the graph with a published model's hidden and ignored items."""
    rules = [Rule("hide", item, "", True, 0.0) for item in hidden]
    rules += [Rule("ignore", item, "", True, 0.0) for item in ignored]
    return replace(graph, rules=graph.rules.updated(rules))


def _event_rows(
    database: Database, users: list[Id], contexts: tuple[str, ...], only: Collection[Id] | None
) -> pd.DataFrame:
    """One row for each event, oldest first."""
    keys = frozenset(row["propertyKey"] for row in database.read("CALL db.propertyKeys()"))
    columns: Row = {
        "keys": keys & {*database.schema.event_properties, "graphcfMoment"},
        "contexts": contexts,
    }
    of_users = database.template("store/read_events", side="user", **columns)
    of_guests = database.template("store/read_events", side="guest", **columns)
    places, chosen = pd.Index(users), users if only is None else list(only)
    with (
        encoding.readable_times(database.schema),
        progress.step("Reading events", len(chosen)) as advance,
    ):
        guests = database.read(of_guests) if only is None else []
        blocks = [block | {"user": GUEST} for block in guests]
        for span in spans(len(chosen), USERS_AT_ONCE):
            (block,) = database.read(of_users, users=chosen[span])
            blocks.append(block | {"user": places.get_indexer(block["user"])})
            advance(span.stop - span.start)
    frames = [pd.DataFrame(block) for block in blocks if block["item"]]
    if not frames:
        return pd.DataFrame()
    rows = pd.concat(frames, ignore_index=True)
    return _in_order(database, _with_distinct_ids(rows.assign(arrived=_arrivals(rows))))


def _arrivals(rows: pd.DataFrame, dated: bool = True) -> Floats:
    """Return arrivals that give the rows, as one import, the order that they have in Neo4j."""
    nothing = np.full(len(rows), np.nan)
    times, moments = (np.asarray(rows.get(name, nothing), float) for name in ("time", "moment"))
    dates = np.where((times % DAY == 0) & (times > FIRST_DATE), times + DAY / 2, times)
    is_stored = ~np.isnan(moments)
    now = time.time()
    if not (dated and is_calendar(times)):  # the arrivals alone give the order
        order = np.fmax(np.where(is_stored, moments, dates), -np.inf)
        order = order.astype(complex)  # which sorts by its second part too
        order.imag = np.where(times > FIRST_DATE, times, 0)
        distinct, ranks = np.unique(order, return_inverse=True)
        return now - (len(distinct) - 1 - ranks) * np.spacing(now)
    arrivals = np.where(is_stored, moments, dates)
    arrivals[arrivals == dates] = now
    is_tied = ~is_stored & np.isin(dates, moments[is_stored])  # an import comes before a live event
    return np.where(is_tied, np.nextafter(dates, -np.inf), arrivals)


def _with_distinct_ids(rows: pd.DataFrame) -> pd.DataFrame:
    """A file's rows with one id count once, but here a live id says nothing of an imported one."""
    if "id" not in rows:
        return rows
    keys = rows.filter(["user", "item"]).assign(id=rows["id"].astype(str))
    if "event" in rows:
        cancels = {name: bool(name) and usual_type(name).cancels for name in set(rows["event"])}
        keys["cancels"] = rows["event"].map(cancels)
    return rows.assign(id=rows["id"].astype(object).mask(keys.duplicated(), ""))


def _in_order(database: Database, rows: pd.DataFrame) -> pd.DataFrame:
    """Of ratings that no time tells apart the last row wins, so the highest goes last."""
    keys = rows.filter(["value", "time"]).apply(pd.to_numeric, errors="coerce").fillna(-np.inf)
    if keys.empty:
        return rows
    rows = rows.take(np.lexsort(keys.to_numpy(np.float64).T))
    is_partly_dated = "time" in rows and 0 < rows["time"].count() < len(rows)
    if is_partly_dated and not database.read(database.template("store/source_times"))[0]["dated"]:
        # Live events alone give no times to a graph that has none, but they keep their order.
        return rows.drop(columns="time").assign(arrived=_arrivals(rows, dated=False))
    return rows


def _with_values(records: Records, feedback: Feedback) -> tuple[Records, Bools]:
    """Without a scale, make amounts the values. Keep, and mark, the rows that are events."""
    nothing = np.full(len(records.users.codes), np.nan)
    values = nothing if records.values is None or feedback.kind == "unary" else records.values
    amounts = nothing if records.amounts is None else records.amounts
    if feedback.scale is None:
        values = np.where(np.isnan(amounts), values, amounts)
        records = replace(records, values=None if np.isnan(values).all() else values, amounts=None)
    is_empty = np.isnan(values) & np.isnan(amounts) & (feedback.kind != "unary")
    if records.types:
        is_empty &= records.types.codes < 0
    if is_empty.any():
        note = f"Left out {is_empty.sum():,} relationships that have no rating."
        records = replace(records.select(~is_empty), notes=(*records.notes, note))
    return records, ~is_empty


def _numbers(rows: pd.DataFrame, column: str, users: list[Id]) -> Floats | None:
    """Numbers, also where they are stored as text, as LOAD CSV leaves them."""
    if column not in rows:
        return None
    stored = rows[column]
    numbers = pd.to_numeric(stored, errors="coerce").to_numpy(np.float64)
    wrong = np.isinf(numbers) | np.isnan(numbers) & stored.notna() & (stored != "")
    if stored.dtype in (bool, object):
        wrong |= stored.map(type) == bool  # noqa: E721
    if wrong.any():
        row = rows[wrong].head(1).to_dict("records")[0]
        who = "a guest" if row["user"] < 0 else f"user {users[row['user']]!r}"
        what = "rating" if column == "value" else column
        pair = f"{who}, item {row['item']!r}"
        raise InputError(f"the {what} {row[column]!r} is not a finite number ({pair})")
    return None if np.isnan(numbers).all() else numbers


def _coded(rows: pd.DataFrame, column: str) -> Coded | None:
    if column not in rows:
        return None
    codes, found = pd.factorize(rows[column].where(rows[column] != ""))
    labels: list[Any] = [encoding.whole(label) for label in found.tolist()]
    order = sorted(range(len(labels)), key=lambda at: id_order(labels[at]))
    places = np.append(np.argsort(order), -1)
    return Coded([labels[at] for at in order], places[codes]) if labels else None


def _context(rows: pd.DataFrame, name: str, at: int) -> Coded:
    if (column := _coded(rows, f"context{at}")) is None:
        raise InputError(f"no rating in Neo4j has the property {name!r}")
    return column


def _missing_types(database: Database) -> tuple[str, ...]:
    """Among several types, a misspelt one would otherwise go unnoticed."""
    schema, rows = database.schema, database.read("CALL db.relationshipTypes()")
    found = {row["relationshipType"] for row in rows}
    named = (*schema.types, *(schema.path.types if schema.path else ()))
    return tuple(f"No relationship has the type {kind}." for kind in named if kind not in found)
