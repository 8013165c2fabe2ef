"""Events come out of Neo4j, and are folded as those of a file are."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from graphcf import progress
from graphcf.errors import InputError
from graphcf.graph import Feedback, RatingGraph
from graphcf.graph.feedback import Kind, Scale
from graphcf.graph.ids import id_order
from graphcf.graph.inference import feedback_of
from graphcf.io.names import rank
from graphcf.io.records import Coded, Records
from graphcf.neo4j import conventions, import_notes
from graphcf.neo4j.batches import spans
from graphcf.neo4j.database import Database
from graphcf.neo4j.nodes import read_friends, read_nodes
from graphcf.types import Floats, Id

USERS_AT_ONCE = 1000

_COMMONEST = """
MATCH (a)-[r]->(b) WITH a, r, b LIMIT 100000
WHERE NOT type(r) IN ['SIMILAR', 'RANKS', 'FITTED', 'HAS_PART', 'GRAPHCF_REPLACED']
RETURN labels(a)[0] AS a, type(r) AS type, labels(b)[0] AS b, collect(keys(a))[0] AS of,
       collect(keys(b))[0] AS to, count(*) AS size ORDER BY size DESC LIMIT 1
"""


def read_graph(
    database: Database,
    kind: Kind | None = None,
    scale: Scale | None = None,
    context: Sequence[str] | None = None,
    feedback: Feedback | None = None,
    worth: Mapping[str, float] | None = None,
) -> RatingGraph:
    """What is not given comes from the imports' notes, or else from the values."""
    user_attributes, item_attributes = read_nodes(database, "user"), read_nodes(database, "item")
    users, items = sorted(user_attributes, key=id_order), sorted(item_attributes, key=id_order)
    known = import_notes.noted(database)
    names = tuple(known.get("contexts", ()) if context is None else context)
    rows = _event_rows(database, users, names)
    if rows.empty:
        raise InputError(f"Neo4j has no {database.schema}; {_what_is_there(database)}")
    imported = conventions.feedback_from(known) if "kind" in known else None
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
    )
    if feedback is None:
        has_amounts = records.values is None and database.schema.amount is not None
        feedback = feedback_of(records, kind or ("counts" if has_amounts else None), scale)
    records = _with_values(records, feedback)
    return RatingGraph.from_records(records, feedback=feedback, worth=worth)


def _event_rows(database: Database, users: list[Id], contexts: tuple[str, ...]) -> pd.DataFrame:
    """One row for each event, oldest first. A column that no event has is left out."""
    of_users = database.template("store/read_events", side="user", contexts=contexts)
    of_guests = database.template("store/read_events", side="guest", contexts=contexts)
    with (
        conventions.readable_times(database.schema),
        progress.step("Reading events", len(users)) as advance,
    ):
        blocks = database.read(of_guests)
        for span in spans(len(users), USERS_AT_ONCE):
            (block,) = database.read(of_users, users=users[span])
            blocks.append(block | {"user": np.array(block["user"], np.intp) + span.start})
            advance(span.stop - span.start)
    frames = [
        pd.DataFrame(
            {
                name: column
                for name, column in block.items()
                if isinstance(column, list | np.ndarray)
            }
        )
        for block in blocks
        if len(block["item"])
    ]
    if not frames:
        return pd.DataFrame()
    rows = pd.concat(frames, ignore_index=True)
    # Where times do not tell parallel ratings apart the last row wins, so the highest goes last.
    keys = [
        pd.to_numeric(rows[name], errors="coerce") for name in ("value", "time") if name in rows
    ]
    rows = rows.take(np.lexsort([key.fillna(-np.inf) for key in keys])) if keys else rows
    sources, dated = (sum(block[name] for block in blocks) for name in ("sources", "dated_sources"))
    # The times of live events alone give no order to a graph whose source has none.
    return rows.drop(columns="time", errors="ignore") if sources and not dated else rows


def _with_values(records: Records, feedback: Feedback) -> Records:
    """With amounts as the values where there is no scale, and without what is no event."""
    nothing = np.full(len(records.users.codes), np.nan)
    values = nothing if records.values is None or feedback.kind == "unary" else records.values
    amounts = nothing if records.amounts is None else records.amounts
    if feedback.scale is None:
        values = np.where(np.isnan(amounts), values, amounts)
        records = replace(records, values=None if np.isnan(values).all() else values, amounts=None)
    if feedback.kind == "unary":
        return records
    is_empty = np.isnan(values) & np.isnan(amounts)
    if records.types:
        is_empty &= records.types.codes < 0
    if not is_empty.any():
        return records
    note = f"Left out {is_empty.sum():,} relationships that have no rating."
    return replace(records.select(~is_empty), notes=(note,))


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
    codes, found = pd.factorize(rows[column])
    labels: list[Any] = [conventions.whole(label) for label in found.tolist()]
    order = sorted(range(len(labels)), key=lambda at: id_order(labels[at]))
    places = np.append(np.argsort(order), -1)
    return Coded([labels[at] for at in order], places[codes]) if labels else None


def _context(rows: pd.DataFrame, name: str, at: int) -> Coded:
    if (column := _coded(rows, f"context{at}")) is None:
        raise InputError(f"no rating in Neo4j has the property {name!r}")
    return column


def _what_is_there(database: Database) -> str:
    for row in database.read(_COMMONEST):
        of, to = (", ".join(row[keys][:6]) for keys in ("of", "to"))
        found = f"(:{row['a']} {{{of}}})-[:{row['type']}]->(:{row['b']} {{{to}}})"
        return f"it has {found}, whose names can be given as the schema"
    return "import some ratings first"
