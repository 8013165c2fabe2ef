"""Events come out of Neo4j, and are folded as those of a file are."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphcf.errors import InputError
from graphcf.events.counting import FIRST_DATE
from graphcf.events.feedback import Kind, Scale
from graphcf.files.permissions import OWNER
from graphcf.graph import Feedback, RatingGraph
from graphcf.graph.building import built
from graphcf.graph.rules import Rule, Rules
from graphcf.neo4j import encoding
from graphcf.neo4j.database import Database
from graphcf.neo4j.discovery import checked_names, likely_schema
from graphcf.neo4j.events import import_notes
from graphcf.neo4j.events.read_columns import read_columns
from graphcf.neo4j.events.read_nodes import Nodes, read_friends, read_nodes
from graphcf.neo4j.events.relationships import implied_moments
from graphcf.neo4j.events.tombstones import Tombstones
from graphcf.neo4j.events.users import aliases
from graphcf.packed import ColumnAppender, constant
from graphcf.read.inference import feedback_of, reading_notes
from graphcf.read.names import rank
from graphcf.read.records import Coded, Records, is_calendar
from graphcf.spill import blocks, computed, counted_rows, taken
from graphcf.types import Bools, Floats, Id, Ints


def read_graph(
    database: Database,
    kind: Kind | None = None,
    scale: Scale | None = None,
    context: Sequence[str] | None = None,
    feedback: Feedback | None = None,
    worth: Mapping[str, float] | None = None,
    users: Nodes | None = None,
    only: Ints | None = None,
) -> RatingGraph:
    """What is not given comes from the imports' notes, or else from the values.

    With `only`, the graph has every node, but the events of these ascending places among the
    `users` alone.
    """
    users, items = users or read_nodes(database, "user"), read_nodes(database, "item")
    known = import_notes.noted(database)
    names = tuple(known.get("contexts", ()) if context is None else context)
    imported = encoding.feedback_from(known) if "kind" in known else None
    if feedback is None:
        worth = {**(imported.worth if imported else {}), **database.schema.worth, **(worth or {})}
        feedback = imported if kind is None and scale is None else None

    is_unary = (feedback.kind if feedback else kind) == "unary"
    rows = read_columns(database, users, items.ids, names, only, with_values=not is_unary)
    if not len(rows.users):
        raise InputError(f"Neo4j has no {database.schema}; {likely_schema(database)}")
    for at, name in enumerate(names):
        if f"context{at}" not in rows.labels:
            raise InputError(f"no rating in Neo4j has the property {name!r}")
    nothing = _nothing(len(rows.users))
    times, moments = rows.numbers.get("time", nothing), rows.numbers.get("moment", nothing)
    is_dated = _is_dated(database, times)
    records = Records(
        users=Coded(users.ids, rows.users),
        items=Coded(items.ids, rows.items),
        values=rows.numbers.get("value"),
        amounts=rows.numbers.get("amount"),
        times=times if is_dated else None,
        counted=rank("amount", database.schema.rating or "") is not None,
        rated=rank("rating", database.schema.rating or "") is not None,
        types=rows.labels.get("event"),
        implied_type=imported.event if imported else None,
        baskets=rows.labels.get("basket"),
        ids=rows.labels.get("id"),
        context={name: rows.labels[f"context{at}"] for at, name in enumerate(names)},
        item_attributes=items.attributes,
        user_attributes=users.attributes,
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
    arrived = _arrivals(times, moments, is_dated and is_calendar(times))
    arrived = arrived if is_event.all() else taken(arrived, is_event)
    graph = built(RatingGraph, records, feedback, worth, arrived)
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


def _is_dated(database: Database, times: Floats) -> bool:
    """Live events alone give no times to a graph that has none, but they keep their order."""
    if (dated := counted_rows(np.isfinite, times)) in (0, len(times)):
        return dated > 0
    return database.read(database.template("store/source_times"))[0]["dated"]


def _arrivals(times: Floats, moments: Floats, calendar: bool) -> Floats:
    """Return arrivals that give the rows, as one import, the order that they have in Neo4j."""
    now, spans = time.time(), blocks(len(times))

    def by_date(times: Floats, moments: Floats, stored: Floats) -> Floats:
        dates = implied_moments(times)
        is_tied = np.isnan(moments) & np.isin(dates, stored)  # an import comes before a live event
        arrivals = _filled(moments, dates)
        arrivals[arrivals == dates] = now
        return np.where(is_tied, np.nextafter(dates, -np.inf), arrivals)

    def by_rank(times: Floats, moments: Floats, stored: NDArray[Any]) -> Floats:
        """Rows between the same two stored moments share a rank, and their times order them."""
        keys = _sort_keys(times, moments)
        ranks = stored.searchsorted(keys) + stored.searchsorted(keys, "right")
        return now - (2 * len(stored) - ranks) * np.spacing(now)

    def distinct(times: Floats, moments: Floats) -> NDArray[Any]:
        if calendar:
            return np.unique(moments[~np.isnan(moments)])
        return np.unique(_sort_keys(times, moments)[~np.isnan(moments) | (times > FIRST_DATE)])

    # There is about one for each import and each live event.
    stored = np.unique(np.concatenate([distinct(times[span], moments[span]) for span in spans]))
    arrivals = ColumnAppender(np.float64)
    for span in spans:
        arrivals.append((by_date if calendar else by_rank)(times[span], moments[span], stored))
    return arrivals.finish()


def _sort_keys(times: Floats, moments: Floats) -> NDArray[Any]:
    """Return complex numbers, which sort by their first part and then by their second."""
    keys = np.fmax(_filled(moments, implied_moments(times)), -np.inf).astype(complex)
    keys.imag = np.where(times > FIRST_DATE, times, 0)
    return keys


def _with_values(records: Records, feedback: Feedback) -> tuple[Records, Bools]:
    """Without a scale, make amounts the values. Keep, and mark, the rows that are events."""
    nothing = _nothing(size := len(records.users.codes))
    values = nothing if records.values is None or feedback.kind == "unary" else records.values
    amounts = nothing if records.amounts is None else records.amounts
    if feedback.scale is None:
        values = computed(_filled, amounts, values)
        has_values = counted_rows(np.isfinite, values)
        records = replace(records, values=values if has_values else None, amounts=None)

    def are_events(values: Floats, amounts: Floats, types: Ints) -> Bools:
        return ~np.isnan(values) | ~np.isnan(amounts) | (types >= 0) | (feedback.kind == "unary")

    types = records.types.codes if records.types else constant(np.array(-1), size)
    is_event = computed(are_events, values, amounts, types)
    if empty := size - np.count_nonzero(is_event):
        note = f"Left out {empty:,} relationships that have no rating."
        records = replace(records.select(is_event), notes=(*records.notes, note))
    return records, is_event


def _filled(numbers: Floats, others: Floats) -> Floats:
    return np.where(np.isnan(numbers), others, numbers)


def _nothing(size: int) -> Floats:
    return constant(np.array(np.nan), size)


def _missing_types(database: Database) -> tuple[str, ...]:
    """Among several types, a misspelt one would otherwise go unnoticed."""
    schema, rows = database.schema, database.read("CALL db.relationshipTypes()")
    found = {row["relationshipType"] for row in rows}
    named = (*schema.types, *(schema.path.types if schema.path else ()))
    return tuple(f"No relationship has the type {kind}." for kind in named if kind not in found)
