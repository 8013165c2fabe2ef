"""A fitted model goes into Neo4j, as a new generation under a name."""

import json
import logging
import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from graphcf.errors import GraphcfWarning, InputError
from graphcf.ids import id_order, typed_id
from graphcf.methods.updating import kept_for_update
from graphcf.model import Model
from graphcf.neo4j import encoding
from graphcf.neo4j.batches import spans
from graphcf.neo4j.database import Database, Row
from graphcf.neo4j.events.impressions import prune_impressions
from graphcf.neo4j.indexes import prepare_for_models
from graphcf.neo4j.publish import drafts, generations, graph_cache
from graphcf.neo4j.publish.checkpoints import Checkpoint
from graphcf.neo4j.publish.printed import kept_for_printed
from graphcf.neo4j.publish.stored_shapes import StoredPart, query_properties, stored_parts
from graphcf.neo4j.query.profile import Profile
from graphcf.neo4j.status import count_events
from graphcf.types import Id, Side

StoredIds = dict[Side, Sequence[Id]]

_FOUND = """
% import "macros/events.cypher.j2" as events with context
MATCH (n:<<label[side]>>) WHERE n.<<key[side]>> IN $ids
% if side == "user"
  AND <<events.is_present("n")>>
% endif
RETURN collect(n.<<key[side]>>) AS found
"""


@dataclass(frozen=True)
class Footprint:
    """What publishing a model adds to the database, beside the generation that it replaces."""

    nodes: int
    relationships: int

    @classmethod
    def of(cls, model: Model) -> "Footprint":
        parts = stored_parts(model.shape)
        constants = sum(
            min(map(len, columns.values())) for part in parts for columns in part.fitted.values()
        )
        relationships = len(model.popularity) + len(parts) + constants + _count_links(parts)
        checkpoints = int(kept_for_update(model) is not None)
        return cls(1 + len(parts) + checkpoints, relationships + checkpoints)

    def __str__(self) -> str:
        return f"Writing {self.nodes:,} nodes and {self.relationships:,} relationships."


def publish(
    database: Database,
    model: Model,
    name: str,
    *,
    fresh: bool = False,
    force: bool = False,
    updating: int | None = None,
) -> None:
    """`updating` is the generation that an update has fitted again. Its lists stay as they are."""
    parts, ids = stored_parts(model.shape), stored_ids(database, model)
    _require(database, "item", ids["item"])
    if any("user" in part.fitted or (part.links and part.links[0] == "user") for part in parts):
        _require(database, "user", ids["user"])
    clock = _checked_clock(database, model)
    logging.getLogger("graphcf").info("%s", Footprint.of(model))
    properties = description(database, name, model, parts, ids, clock, force=fresh or force)
    prepare_for_models(database)
    prune_impressions(database, model.feedback)

    with generations.drafting(database, name, properties, updating) as draft:
        generations.sweep(database, name)
        drafts.write_ranks(draft, ids["item"], model)
        for part in parts:
            key = generations.new_id()
            drafts.write_whole_part(draft, key, part, ids)
            if checkpoint := checkpoint_of(model, part, key, ids["item"]):
                checkpoint.write(draft)
        hidden, ignored = (
            [typed_id(item, properties["integerItems"]) for item in items if updating is None]
            for items in (model.graph.hidden, model.graph.ignored)
        )
        draft.serve(hidden, ignored, replacing=fresh)
    if kept_for_update(model):
        graph_cache.remember(database, name, draft.id, model.graph)


def checkpoint_of(
    model: Model, part: StoredPart, key: int, items: Sequence[Id]
) -> Checkpoint | None:
    """If this is the part that an update goes on from."""
    shape = kept_for_update(model)
    if shape is None or part.links is None or part.links[1] is not shape.links:
        return None
    return Checkpoint(key, list(items[: len(model.popularity)]), shape, model.popularity)


def stored_ids(database: Database, model: Model) -> StoredIds:
    graph = model.graph
    return {side: encoding.as_stored(database, side, graph.ids(side)) for side in get_args(Side)}


def description(
    database: Database,
    name: str,
    model: Model,
    parts: list[StoredPart],
    ids: StoredIds,
    clock: str | None,
    force: bool = False,
) -> Row:
    """Return the properties of a model's generation, unless it would break printed queries."""
    about, time_decay = model.about, model.graph.time_decay
    described = {
        "method": about.method,
        "parameters": json.dumps(about.parameters, default=str),
        "settings": None if about.settings is None else json.dumps(about.settings, default=str),
        "task": about.task,
        "evidence": json.dumps(about.evidence) if about.evidence else None,
        "reading": json.dumps(model.graph.reading, default=list),
        "takesHistory": about.takes_history,
        "predicts": about.predicts,
        "clips": about.clips,
        "schema": database.schema.to_json(),
        "pattern": str(database.schema),
        "integerUsers": int in map(type, ids["user"]),
        "integerItems": int in map(type, ids["item"]),
        "clock": clock,
        "ticks": 1000.0 if str(clock).startswith("milliseconds") else 1.0,
        "halfLife": time_decay and time_decay.half_life,
        "now": time_decay and time_decay.now,
        "contexts": list(about.contexts) or None,
        "choices": json.dumps(about.contexts),
        "links": _count_links(parts),
        "fitted": model.freshness().fitted or time.time(),
        "events": count_events(database),
        **encoding.feedback_properties(model.feedback),
    }
    described |= query_properties(model, ids["item"], database.schema)
    profile = Profile.of(described, [part.properties for part in parts])
    described["signature"] = profile.signature(database.schema.signature)
    return described | kept_for_printed(database, name, described, profile, force)


def _count_links(parts: list[StoredPart]) -> int:
    return sum(int(part.links[1].matrix.nnz) for part in parts if part.links)


def _require(database: Database, side: Side, ids: Sequence[Id]) -> None:
    query = database.cypher(_FOUND, side=side)
    missing = set(ids)
    for span in spans(len(ids)):
        missing.difference_update(database.read(query, ids=ids[span])[0]["found"])
    if missing:
        raise InputError(
            f"Neo4j lacks {len(missing):,} of the model's {side}s as "
            f"{database.schema.node(side)}, such as {min(missing, key=id_order)!r}; "
            "import the ratings first, or name the graph's schema"
        )


def _checked_clock(database: Database, model: Model) -> str | None:
    """With a wrong name in the schema, every user would silently get the fallback."""
    schema, found = database.schema, encoding.survey(database, valued=True)
    if not found["any"]:
        message = f"Neo4j has no {schema} yet, so only a history gets a personal answer."
        warnings.warn(message, GraphcfWarning, stacklevel=4)
    elif model.graph.time_decay and not found["clock"]:
        raise InputError(
            f"the model has a half-life, and no {schema} has a time in "
            f"{schema.time!r}; name the time property in the schema"
        )
    elif not found["valued"] and model.feedback.kind != "unary":
        raise InputError(
            f"the model needs ratings, and no {schema} has a number in "
            f"{schema.rating!r}; name the rating property in the schema"
        )
    if found["clock"] and found["clock"].endswith("text"):
        with encoding.readable_times(schema):
            database.read(database.template("store/parse_times"))
    return found["clock"]
