"""A walk in Neo4j: walk.cypher scores, and the usual queries filter, blend and rank its scores.

Reasons take a backward pass for each listed item. Those run here, over the edges that the
traversal has read anyway.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from graphcf.arguments import as_tuple
from graphcf.errors import GraphcfError
from graphcf.events.fold import EdgeTypes
from graphcf.events.types import RATING
from graphcf.graph import Ids, RatingGraph
from graphcf.graph.edges import Edges
from graphcf.graph.time_decay import TimeDecay
from graphcf.ids import id_order
from graphcf.model.explain.attribution import cut, summed
from graphcf.model.explain.private import concealed
from graphcf.model.request import Query
from graphcf.model.shapes import Walk
from graphcf.model.user_batch import UserBatch
from graphcf.neo4j.connection import StoreError
from graphcf.neo4j.database import Row
from graphcf.neo4j.query.answers import Answers
from graphcf.neo4j.query.chains import add_chains
from graphcf.neo4j.query.question import Question
from graphcf.neo4j.query.served import Generation
from graphcf.sparse import from_lengths
from graphcf.types import Id

FAST_FORM = "fit it with links=200 (--set links=200), which is served from stored links"

_WHO = ("user", "history", "session", "context", "without")
_PRIVATE = """
% import "macros/model.cypher.j2" as model with context
UNWIND $items AS id <<model.seek("item", "item", "id")>>
WHERE <<model.is_private("item")>> RETURN id
"""


class SlowWalkError(GraphcfError, TimeoutError):
    """A walk in Neo4j passed its time limit, or the memory that a transaction may take."""


def walks_for(query: str, served: Generation) -> list[Row]:
    """The properties of the model's parts that must walk to answer this query."""
    needs = {"recommend": "weight", "audience": "weight", "similar_items": "similarItems"}
    return [p for p in served.parts if p["shape"] == "walk" and p.get(needs.get(query, ""))]


@contextmanager
def time_limit(walks: list[Row]) -> Iterator[float | None]:
    """The seconds that a statement may take. Inside, a walk that is too much is called so."""
    seconds = min((walk["time_limit"] for walk in walks), default=None)
    try:
        yield seconds
    except StoreError as error:
        code = getattr(error.__cause__, "code", None) or ""
        if not walks or not ("TimedOut" in code or "Memory" in code):
            raise
        limit = "Neo4j's memory" if "Memory" in code else f"its time_limit of {seconds:g} s"
        raise SlowWalkError(f"this walk is too much for {limit}; {FAST_FORM}") from error


def answer(question: Question, query: str, parameters: Row) -> list[Row]:
    """The rows of a query on a model that walks. A recommendation's row has its `attribution`."""
    who = {key: parameters[key] for key in _WHO if key in parameters}

    def walk(asked: Row) -> list[Row]:
        return question.rows("walk", {"user": None, "n": None, "whole": True, **asked})

    def ranked(walked: list[Row], **changes: object) -> list[Row]:
        scores = [[row["part"], row["id"], row["score"]] for row in walked]
        return question.rows(query, {**parameters, **changes, "walked": scores})

    if query == "similar_items":
        walked = walk({"from": parameters["item"]})
        return ranked([row for row in walked if row["id"] != parameters["item"]])
    if query == "audience":
        return ranked(walk({"to": parameters["item"]}))
    if parameters["reasons"] == 0:
        return ranked(walk(who))
    walked = walk({**who, "edges": True})
    rows = ranked(walked, reasons=None)
    add_chains(question, rows, parameters["user"])
    database, reached = question.database, [row["id"] for row in walked]
    private = {row["id"] for row in database.read(database.cypher(_PRIVATE), items=reached)}
    explained = [row for row in rows if not row["fallback"]]
    _add_reasons(explained, walked, parameters, question.served, private)
    return rows


def _add_reasons(
    rows: list[Row], walked: list[Row], parameters: Row, served: Generation, private: set[Id]
) -> None:
    """Join the reasons of the walks to those that Cypher gave for the model's other parts."""
    query, limit = _query(parameters), parameters["reasons"]
    terms = [[(None, 1.0, Answers(served, query).attribution(row))] for row in rows]
    for part in walks_for("recommend", served):
        reach = [row for row in walked if row["part"] == part["id"]]
        if not reach:
            continue
        shape = Walk(**{field.name: part[field.name] for field in fields(Walk)})
        graph = _graph(reach, served, query.user)
        history = query.history and {k: v for k, v in query.history.items() if k in graph.items}
        without = [item for item in parameters.get("without", ()) if item in graph.items]
        batch = UserBatch.of(graph, replace(query, history=history), without)
        places = [at for at, row in enumerate(rows) if row["item"] in graph.items]
        items = graph.items.indices([rows[at]["item"] for at in places])
        is_alone = len(served.parts) == 1 and not private
        attributions = shape.attributions(batch, items, limit if is_alone else None)
        for at, attribution in zip(places, attributions, strict=True):
            gain = math.prod(rows[at]["gains"].values())
            terms[at].append((part.get("name"), part["weight"] * gain, attribution))

    names = [part.get("name") for part in served.parts]
    for row, parts in zip(rows, terms, strict=True):
        row["attribution"] = concealed(cut(summed(parts), None), private.__contains__, limit)
        for reason in row["attribution"].reasons:
            reason.paths.sort(key=lambda path: names.index(path.part))


def _query(parameters: Row) -> Query:
    named = parameters.get("session", parameters.get("history"))
    history = None if named is None else {entry["item"]: entry["rating"] for entry in named}
    return Query(parameters["user"], history, ordered="session" in parameters)


def _graph(reach: list[Row], served: Generation, user: Id | None) -> RatingGraph:
    """The items that a walk reached, with all their edges."""
    reach = sorted(reach, key=lambda row: id_order(row["id"]))
    raters = [rater for row in reach for rater in row["raters"]]
    users = Ids("user", sorted({*raters, *as_tuple(user)}, key=id_order))
    items = Ids("item", [row["id"] for row in reach])
    columns = np.repeat(np.arange(len(reach)), [len(row["raters"]) for row in reach])
    entries = (np.arange(len(raters)), (users.indices(raters), columns))
    places = csr_array(entries, (len(users), len(items)))

    def by_edge(name: str) -> list[Any]:
        values = [value for row in reach for value in row[name]]
        return [values[at] for at in places.data.tolist()]

    half_life = served.properties.get("halfLife")
    ratings, ages = (np.array(by_edge(name), np.float64) for name in ("ratings", "ages"))
    rows = from_lengths(np.diff(places.indptr), places.indices, ratings)
    edges = Edges.of_rows(rows, -ages, _edge_types(by_edge("events"), served))
    return RatingGraph(
        users,
        items,
        edges,
        served.feedback,
        catalogue={row["id"]: {"title": row["title"]} for row in reach},
        time_decay=TimeDecay(half_life, now=0) if half_life else None,
    )


def _edge_types(events: list[list[Any]], served: Generation) -> EdgeTypes:
    """From each edge's leading type, its occasions and its total worth."""
    codes = {name: code for code, name in enumerate({name for name, _, _ in events})}
    return EdgeTypes(
        table=tuple(RATING if n == RATING.name else served.feedback.type_of(n) for n in codes),
        codes=np.array([codes[name] for name, _, _ in events], np.intp),
        strengths=np.array([worth for _, _, worth in events], np.float64),
        occasions=np.array([max(times, 1) for _, times, _ in events], np.intp),
    )
