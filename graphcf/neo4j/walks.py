"""A walk in Neo4j: walk.cypher scores, and the usual queries filter, blend and rank its scores.

Reasons take a backward pass for each listed item. Those run here, over the edges that the
traversal has read anyway.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields

import numpy as np
from scipy.sparse import csr_array

from graphcf.errors import GraphcfError
from graphcf.graph import Ids, RatingGraph
from graphcf.graph.time_decay import TimeDecay
from graphcf.model.explain.attribution import cut, summed
from graphcf.model.request import Query
from graphcf.model.shapes import Walk
from graphcf.model.user_batch import UserBatch
from graphcf.neo4j import answers, queries
from graphcf.neo4j.chains import add_chains
from graphcf.neo4j.database import Row, StoreError, Transaction
from graphcf.neo4j.served import Generation
from graphcf.sparse import with_data
from graphcf.types import Id

FAST_FORM = "fit it with links=200 (--set links=200), which is served from stored links"


class SlowWalkError(GraphcfError, TimeoutError):
    """A walk in Neo4j passed its time limit, or the memory that a transaction may take."""


def walks_for(query: str, served: Generation) -> list[Row]:
    """The properties of the model's parts that must walk to answer this query."""
    needs = {"recommend": "weight", "audience": "weight", "similar_items": "similarItems"}
    return [p for p in served.parts if p["shape"] == "walk" and p.get(needs.get(query, ""))]


@contextmanager
def time_limit(walks: list[Row]) -> Iterator[float | None]:
    """The seconds that a transaction may take. Inside, a walk that is too much is called so."""
    seconds = min((walk["time_limit"] for walk in walks), default=None)
    try:
        yield seconds
    except StoreError as error:
        code = getattr(error.__cause__, "code", None) or ""
        if not walks or not ("TimedOut" in code or "Memory" in code):
            raise
        limit = "Neo4j's memory" if "Memory" in code else f"its time_limit of {seconds:g} s"
        raise SlowWalkError(f"this walk is too much for {limit}; {FAST_FORM}") from error


def answer(tx: Transaction, query: str, parameters: Row, served: Generation) -> list[Row]:
    """The rows of a query on a model that walks. A recommendation's row has its `attribution`."""
    request = parameters["request"]

    def walk(**asked: object) -> list[Row]:
        values = {
            "user": None,
            **parameters,
            "request": {**asked, "context": request.get("context")},
        }
        return tx.run(queries.prepared("walk"), **values)

    def ranked(walked: list[Row], **changes: object) -> list[Row]:
        scores = [[row["part"], row["id"], row["score"]] for row in walked]
        values = {**parameters, "request": {**request, **changes, "walked": scores}}
        return tx.run(queries.prepared(query), **values)

    if query == "similar_items":
        return ranked(walk(**{"from": parameters["item"]}))
    if query == "audience":
        return ranked(walk(to=parameters["item"]))
    if request["reasons"] == 0:
        return ranked(walk(history=request.get("history"), repeats=True))
    walked = walk(history=request.get("history"), repeats=True, edges=True)
    rows = ranked(walked, reasons=None)
    add_chains(tx, rows, parameters, served)
    _add_accounts([row for row in rows if not row["fallback"]], walked, parameters, served)
    return rows


def _add_accounts(rows: list[Row], walked: list[Row], parameters: Row, served: Generation) -> None:
    """Join the reasons of the walks to those that Cypher gave for the model's other parts."""
    user, limit = parameters["user"], parameters["request"]["reasons"]
    terms = [[(None, 1.0, answers.attribution(row, user))] for row in rows]
    for part in walks_for("recommend", served):
        reach = [row for row in walked if row["part"] == part["id"]]
        if not reach:
            continue
        shape = Walk(**{field.name: part[field.name] for field in fields(Walk)})
        asker = _asker(_graph(reach, served), user, parameters["request"].get("history"))
        places = [at for at, row in enumerate(rows) if row["item"] in asker.graph.items]
        items = asker.graph.items.indices([rows[at]["item"] for at in places])
        attributions = shape.attributions(asker, items, limit if len(served.parts) == 1 else None)
        for at, attribution in zip(places, attributions, strict=True):
            terms[at].append(
                (
                    part.get("name"),
                    part["weight"] * math.prod(rows[at]["gains"].values()),
                    attribution,
                )
            )

    names = [part.get("name") for part in served.parts]
    for row, parts in zip(rows, terms, strict=True):
        row["attribution"] = cut(summed(parts), limit)
        for reason in row["attribution"].reasons:
            reason.paths.sort(key=lambda path: names.index(path.part))


def _graph(reach: list[Row], served: Generation) -> RatingGraph:
    """The items that a walk reached, with all their raters."""
    reach = sorted(reach, key=lambda row: row["id"])
    raters = [user for row in reach for user in row["raters"]]
    users, items = Ids("user", sorted(set(raters))), Ids("item", [row["id"] for row in reach])
    columns = np.repeat(np.arange(len(reach)), [len(row["raters"]) for row in reach])
    ratings, ages = (
        np.array([value for row in reach for value in row[name]], np.float64)
        for name in ("ratings", "ages")
    )
    entries = (np.arange(len(raters)), (users.indices(raters), columns))
    places = csr_array(entries, (len(users), len(items)))
    matrix, times = with_data(places, ratings[places.data]), -ages[places.data]
    titles = {row["id"]: {"title": row["title"]} for row in reach}
    time_decay = TimeDecay(served.half_life, now=0) if served.half_life else None
    return RatingGraph(users, items, matrix, served.feedback, times, titles, time_decay=time_decay)


def _asker(graph: RatingGraph, user: Id | None, history: list[Row] | None) -> UserBatch:
    if history is None:
        return UserBatch.of(graph, Query(user))
    rated = {entry["item"]: entry["rating"] for entry in history if entry["item"] in graph.items}
    return UserBatch.of(graph, Query(None, rated))
