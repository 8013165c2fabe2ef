"""The ratings come out of Neo4j, merged as the queries in cypher/ merge them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from graphcf import progress
from graphcf.errors import InputError
from graphcf.graph import Feedback, RatingGraph
from graphcf.graph.feedback import Kind, Scale
from graphcf.graph.inference import infer_feedback
from graphcf.io.names import COUNT
from graphcf.io.records import Coded, Records
from graphcf.neo4j import conventions
from graphcf.neo4j.attributes import related_attributes
from graphcf.neo4j.batches import spans
from graphcf.neo4j.database import Database, Row
from graphcf.neo4j.schema import on_side
from graphcf.types import Attributes, Floats, Friends, Id, Ints, Side

USERS_AT_ONCE = 1000

# Other types, such as embeddings, are not attributes and stay in the database.
_NODES = """
MATCH (n:Item) WHERE n.itemId IS NOT NULL
RETURN n.itemId AS id, [key IN keys(n) WHERE key <> $id AND
  n[key] IS :: STRING | INTEGER | FLOAT | BOOLEAN | LIST<STRING> | [key, n[key]]] +
  CASE WHEN n.location IS :: POINT NOT NULL AND coalesce(n.latitude, n.lat) IS NULL
       THEN [['latitude', n.location.y], ['longitude', n.location.x]] ELSE [] END AS attributes
"""
_FRIENDS = """
MATCH (user:User)-[edge:TRUSTS]->(friend:User)
WHERE user.userId IS NOT NULL AND friend.userId IS NOT NULL
RETURN user.userId AS user, friend.userId AS friend,
       max(coalesce(toFloatOrNull(edge.weight), 1.0)) AS strength
"""

# `collect` leaves nulls out, which would put the lists out of step.
_RATINGS = """
MATCH (user:User) WHERE user.userId IN $users
MATCH (user)-[r:RATED]->(item:Item) WHERE item.itemId IS NOT NULL
RETURN collect(user.userId) AS users, collect(item.itemId) AS items,
       collect(coalesce(r.rating, NaN)) AS values, collect(coalesce(r.timestamp, NaN)) AS times,
       collect(coalesce(r.countsAs, NaN)) AS overrides,
       collect([name IN $contexts | toString(r[name])]) AS situations
"""


def read_graph(
    database: Database,
    kind: Kind | None,
    scale: Scale | None,
    contexts: Sequence[str] | None,
    feedback: Feedback | None = None,
) -> RatingGraph:
    user_attributes, item_attributes = _nodes(database, "user"), _nodes(database, "item")
    users, items = sorted(user_attributes), sorted(item_attributes)
    known = _remembered(database)
    contexts = known.get("contexts", []) if contexts is None else list(contexts)
    rows = _ratings(database, users, contexts)
    if rows.empty:
        raise InputError(f"Neo4j has no {database.schema}; {_what_is_there(database)}")
    if feedback is None and kind is None and scale is None and "kind" in known:
        feedback = conventions.feedback_from(known)

    unary = (feedback.kind if feedback else kind) == "unary"
    values = np.full(len(rows), np.nan) if unary else _numbers(rows, "values")
    given = values[~np.isnan(values)]
    counted = bool(re.fullmatch(COUNT, re.sub(r"[\W_]", "", str(database.schema.rating).lower())))
    feedback = feedback or infer_feedback(given if len(given) else None, counted, kind, scale)
    values = np.ones(len(rows)) if feedback.kind == "unary" else values
    if feedback.scale is None:
        overrides = _numbers(rows, "overrides")
        values = np.where(np.isnan(overrides + values), values, overrides)

    # Where times do not tell parallel ratings apart the last row wins, so the highest goes last.
    order = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    times = _seconds(rows["times"])[order]
    missing = len(rows) - len(order)
    records = Records(
        Coded(users, pd.Index(users).get_indexer(rows["users"])[order]),
        Coded(items, pd.Index(items).get_indexer(rows["items"])[order]),
        values[order],
        None if np.isnan(times).all() else times,
        context={name: _context(rows, name, at, order) for at, name in enumerate(contexts)},
        item_attributes={item: own for item, own in item_attributes.items() if own},
        user_attributes={user: own for user, own in user_attributes.items() if own},
        friends=_friends(database),
        notes=(f"Left out {missing:,} relationships that have no rating.",) * bool(missing),
    )
    # A relationship may stand for several events, so these add up as counts do.
    merging = feedback if feedback.scale else Feedback("counts")
    return replace(RatingGraph.from_records(records, feedback=merging), feedback=feedback)


def _nodes(database: Database, side: Side) -> Attributes:
    schema = database.schema
    rows = database.read(on_side(side, _NODES), id=schema.id_property(side))
    ids = [_whole(row["id"]) for row in rows]
    where = f"(:{schema.label(side)} {{{schema.id_property(side)}}})"
    if {type(label) for label in ids} not in (set(), {int}, {str}):
        raise InputError(f"the ids of {where} must be all integers or all strings")
    nodes: Attributes = {}
    for label, row in zip(ids, rows, strict=True):
        if label in nodes:
            raise InputError(f"several nodes {where} have the id {label!r}")
        known = nodes[label] = {k: str(v) if type(v) is bool else v for k, v in row["attributes"]}
        if side == "item" and schema.title != "title":
            known.pop("title", None)
            known |= {"title": known[schema.title]} if schema.title in known else {}
    for label, name, values in related_attributes(database, side):
        nodes[label][name] = values
    return nodes


def _friends(database: Database) -> Friends:
    friends: Friends = {}
    for row in database.read(_FRIENDS):
        friends.setdefault(_whole(row["user"]), {})[_whole(row["friend"])] = row["strength"]
    return friends


def _context(rows: pd.DataFrame, name: str, at: int, order: Ints) -> Coded:
    codes, labels = pd.factorize(rows["situations"].str[at], sort=True)
    if not len(labels):
        raise InputError(f"no rating in Neo4j has the property {name!r}")
    return Coded(labels.tolist(), codes[order])


def _ratings(database: Database, users: list[Id], contexts: list[str]) -> pd.DataFrame:
    blocks = []
    with progress.step("Reading ratings", len(users)) as advance:
        for span in spans(len(users), USERS_AT_ONCE):
            blocks.append(
                pd.DataFrame(database.read(_RATINGS, users=users[span], contexts=contexts)[0])
            )
            advance(span.stop - span.start)
    blocks = [block for block in blocks if len(block)]
    return pd.concat(blocks, ignore_index=True) if blocks else pd.DataFrame()


def _remembered(database: Database) -> Row:
    """What an import knew of the ratings."""
    query = "MATCH (known:GraphcfRatings {pattern: $pattern}) RETURN properties(known) AS known"
    return next((row["known"] for row in database.read(query, pattern=str(database.schema))), {})


def _numbers(rows: pd.DataFrame, column: str) -> Floats:
    """Numbers, also where they are stored as text, as LOAD CSV leaves them."""
    stored = rows[column]
    numbers = pd.to_numeric(stored, errors="coerce").to_numpy(np.float64)
    wrong = np.isinf(numbers) | np.isnan(numbers) & stored.notna() & (stored != "")
    if stored.dtype in (bool, object):
        wrong |= stored.map(type) == bool  # noqa: E721
    for row in rows[wrong].head(1).to_dict("records"):
        pair = f"user {row['users']!r}, item {row['items']!r}"
        raise InputError(f"the rating {row[column]!r} is not a finite number ({pair})")
    return numbers


def _seconds(times: pd.Series) -> Floats:
    numbers = pd.to_numeric(times, errors="coerce")
    written = times[numbers.isna() & times.notna()].map(str)
    instants = pd.to_datetime(written, format="ISO8601", utc=True, errors="coerce")
    since = (instants - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
    return numbers.where(numbers < 1e11, numbers / 1000).fillna(since).to_numpy(np.float64)


def _whole(label: Any) -> Any:
    """JavaScript's driver stores 7 as 7.0, which Cypher takes for the same id."""
    return int(label) if isinstance(label, float) and label.is_integer() else label


def _what_is_there(database: Database) -> str:
    rows = database.read(
        "MATCH (a)-[r]->(b) WITH a, r, b LIMIT 100000 "
        "WHERE NOT type(r) IN ['SIMILAR', 'RANKS', 'FITTED', 'HAS_PART'] "
        "RETURN labels(a)[0] AS a, type(r) AS type, labels(b)[0] AS b, collect(keys(a))[0] AS of, "
        "collect(keys(b))[0] AS to, count(*) AS size ORDER BY size DESC LIMIT 1"
    )
    for row in rows:
        of, to = (", ".join(row[keys][:6]) for keys in ("of", "to"))
        found = f"(:{row['a']} {{{of}}})-[:{row['type']}]->(:{row['b']} {{{to}}})"
        return f"it has {found}, whose names can be given as the schema"
    return "import some ratings first"
