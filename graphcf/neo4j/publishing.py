"""A fitted model goes into Neo4j, as a new generation under a name."""

import json
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import get_args

import numpy as np

from graphcf import progress
from graphcf.errors import GraphcfWarning, InputError
from graphcf.model import Model
from graphcf.model.ranking import by_strength
from graphcf.model.shapes.links import Links
from graphcf.neo4j import conventions, generations
from graphcf.neo4j.batches import BATCH, ends, nodes, spans
from graphcf.neo4j.database import Database, Row
from graphcf.neo4j.generations import Draft
from graphcf.neo4j.indexes import prepare_for_models
from graphcf.neo4j.parts import Columns, StoredPart, stored_parts
from graphcf.neo4j.schema import on_side, quoted
from graphcf.types import Id, Side

_GENERATION = "MATCH (owner:GraphcfGeneration {id: $id})\n"
_PART = "MATCH (:GraphcfGeneration {id: $id})-[:HAS_PART]->(owner {id: $part})\n"
_RATINGS = """
RETURN EXISTS { (:User)-[:RATED]->(:Item) } AS any,
       EXISTS { (:User)-[r:RATED]->(:Item) WHERE toFloatOrNull(r.rating) IS NOT NULL } AS valued
"""


def publish(database: Database, model: Model, name: str) -> None:
    parts = stored_parts(model.shape)
    ids = {s: conventions.as_stored(database, s, model.graph.ids(s)) for s in get_args(Side)}
    _require(database, "item", ids["item"])
    if any("user" in part.fitted or (part.links and part.links[0] == "user") for part in parts):
        _require(database, "user", ids["user"])
    _check_ratings(database, model)
    prepare_for_models(database)

    draft = Draft(database, name, _description(database, model, parts, ids))
    generations.sweep(database, name)
    ranking = by_strength(np.arange(len(model.popularity)), model.popularity, model.graph.items)
    ranks = {"rank": np.argsort(ranking) + 1, "popularity": model.popularity}
    _write_constants(draft, _GENERATION, "RANKS", "item", ids["item"], ranks)
    for part in parts:
        key = generations.new_id()
        create = "CREATE (owner)-[:HAS_PART]->(part:GraphcfPart) SET part = $properties"
        draft.write(_GENERATION + create, properties={**part.properties, "id": key})
        for side, columns in part.fitted.items():
            _write_constants(draft, _PART, "FITTED", side, ids[side], columns, key)
        if part.links:
            _write_links(draft, key, *part.links, ids[part.links[0]])
    draft.serve([ids["item"][at] for at in model.graph.items.indices(model.hidden)])
    generations.sweep(database, name)


def _description(
    database: Database, model: Model, parts: list[StoredPart], ids: dict[Side, Sequence[Id]]
) -> Row:
    about, time_decay, clock = model.about, model.graph.time_decay, conventions.clock_of(database)
    return {
        "method": about.method,
        "parameters": json.dumps(about.parameters, default=str),
        "takesHistory": about.takes_history,
        "predicts": about.predicts,
        "clips": about.clips,
        "schema": json.dumps(asdict(database.schema)),
        "integerUsers": isinstance(ids["user"][0], int),
        "integerItems": isinstance(ids["item"][0], int),
        "clock": clock,
        "ticks": 1000.0 if clock == "milliseconds" else 1.0,
        "halfLife": time_decay and time_decay.half_life,
        "now": time_decay and time_decay.now,
        "contexts": list(about.contexts) or None,
        "choices": json.dumps(about.contexts),
        "links": sum(int(part.links[1].matrix.nnz) for part in parts if part.links),
        **conventions.feedback_properties(model.feedback),
    }


def _require(database: Database, side: Side, ids: Sequence[Id]) -> None:
    query = "MATCH (n:Item) WHERE n.itemId IN $ids RETURN collect(n.itemId) AS found"
    found = [
        label
        for span in spans(len(ids))
        for label in database.read(on_side(side, query), ids=ids[span])[0]["found"]
    ]
    where = f"(:{database.schema.label(side)} {{{database.schema.id_property(side)}}})"
    if missing := sorted(set(ids) - set(found)):
        raise InputError(
            f"Neo4j lacks {len(missing):,} of the model's {side}s as {where}, such as "
            f"{missing[0]!r}; import the ratings first, or name the graph's schema"
        )
    if len(found) > len(ids):
        raise InputError(f"several nodes {where} have the same id")


def _check_ratings(database: Database, model: Model) -> None:
    """With a wrong name in the schema, every user would silently get the fallback."""
    (found,) = database.read(_RATINGS)
    if model.graph.time_decay and found["any"] and not conventions.clock_of(database):
        raise InputError(
            f"the model has a half-life, and no {database.schema} has a time in "
            f"{database.schema.time!r}; name the time property in the schema"
        )
    if not found["any"]:
        message = f"Neo4j has no {database.schema} yet, so only a history gets a personal answer."
        warnings.warn(message, GraphcfWarning, stacklevel=4)
    elif not found["valued"] and model.feedback.kind != "unary":
        raise InputError(
            f"the model needs ratings, and no {database.schema} has a number in "
            f"{database.schema.rating!r}; name the rating property in the schema"
        )


def _write_constants(
    draft: Draft,
    owner: str,
    relationship: str,
    side: Side,
    ids: Sequence[Id],
    columns: Columns,
    part: int | None = None,
) -> None:
    """Frozen values for each node. They sit on relationships, so the nodes stay untouched."""
    query = f"""{owner} WITH owner, {nodes(side, "ids")} AS nodes
        UNWIND range(0, size(nodes) - 1) AS k WITH owner, nodes[k] AS node, k
        CREATE (owner)-[:{relationship} {{{_properties(columns)}}}]->(node)"""
    size = min(map(len, columns.values()))
    width = sum(np.size(column[0]) for column in columns.values())
    for span in spans(size, max(min(BATCH, 10 * BATCH // width), 1)):
        values = [column[span].tolist() for column in columns.values()]
        draft.write(query, part=part, ids=ids[span], values=values)


def _write_links(draft: Draft, part: int, side: Side, links: Links, ids: Sequence[Id]) -> None:
    rows = links.rows
    columns = {"weight": rows.data, "support": links.support, **links.columns}
    names = [*columns, *(("attributes", "shares") if links.attribute_vectors else ())]
    query = f"""WITH {nodes(side, "sources")} AS sources, {nodes(side, "targets")} AS targets
        UNWIND range(0, size($sourcesAt) - 1) AS k
        WITH sources[$sourcesAt[k]] AS source, targets[$targetsAt[k]] AS target, k
        CREATE (source)-[:SIMILAR {{model: $name, graphcfPart: $part,
          source: $sources[$sourcesAt[k]], {_properties(names)}}}]->(target)"""
    sources = rows.owners()
    with progress.step("Writing links", len(sources)) as advance:
        for span in spans(len(sources)):
            batch = ends("sources", ids, sources[span]) | ends("targets", ids, rows.indices[span])
            values = [column[span].tolist() for column in columns.values()]
            if links.attribute_vectors:
                shares = links.shares(np.arange(span.start, span.stop))
                values += [[[*one] or None for one in shares]]
                values += [[[*one.values()] or None for one in shares]]
            draft.write(query, name=draft.name, part=part, values=values, **batch)
            advance(span.stop - span.start)


def _properties(names: Iterable[str]) -> str:
    return ", ".join(f"{quoted(name)}: $values[{at}][k]" for at, name in enumerate(names))
