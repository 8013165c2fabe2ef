"""The nightly job as one call, for a model file and for a published model."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any

from graphcf.files.outputs import check_replaceable
from graphcf.memory import limited
from graphcf.methods import Method
from graphcf.model import Model
from graphcf.refitting.decisions import Decisions
from graphcf.store import refit as refit_store
from graphcf.types import Task

if TYPE_CHECKING:
    from graphcf.neo4j import Neo4jStore, PublishedModel


def refit(
    source: Any,
    path: str | PathLike[str] | None = None,
    method: Method | str | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    task: Task | None = None,
    items: Any = None,
    users: Any = None,
    friends: Any = None,
    journal: str | PathLike[str] | None = None,
    fresh: bool = False,
    add: bool = False,
    force: bool = False,
    retain: float | None = None,
    memory: int | str | None = None,
    **options: Any,
) -> Model:
    """Fit a model and save it, keeping what was decided for the model that the file holds.

    That is its method with the settings that were given, the reading options, the scale, the
    types of the ids, the side data, the hidden and ignored items, and the live events that the
    source does not have yet. The last of the new graph's `notes` says what was kept.

    Args:
        source: The events: files, a database's URL, a frame or a graph. Alone, it is the model
            file, whose database or query is read again.
        path: The model file. It need not exist yet, and a server may be running on it.
        method: Another method, in place of the earlier one and its settings.
        settings: Parameters of the method to change.
        task: "ranking" or "rating", in place of the earlier task.
        items: A new catalogue, as for `RatingGraph.with_items`.
        users: New attributes of the users.
        friends: New edges between users.
        journal: The file with the live events, if it is not the one beside the model.
        fresh: Keep nothing but the live events, which are data and no decision.
        add: Add the source to the model's history, as for one day's file. Otherwise it is the
            whole history.
        force: Replace the history even if that loses more than a fifth of its rows.
        retain: Drop the events that are older than so many days, now and at later refits.
        memory: The most memory to take, such as "4G". The rest goes to the model file's disk.
        options: How to read the source, as for `RatingGraph.read`. With `guess=True`, its columns
            may differ from those that were read before.
    """
    if path is None:
        source, path = None, source
    check_replaceable(path, "model")
    with limited(memory, beside=path):
        decisions = Decisions.in_file(path, fresh)
        chosen, task = decisions.method(method, settings, task)
        graph = decisions.with_items(decisions.read(source, **options), items)
        graph = decisions.with_friends(decisions.with_users(graph, users), friends)
        fit = partial(chosen.fit, task=task)
        model = refit_store(graph, fit, path, journal, fresh, add=add, force=force, retain=retain)
    summary = decisions.summary(model)
    notes = (*model.graph.notes, summary) if summary else model.graph.notes
    return model.with_graph(replace(model.graph, notes=notes))


def republish(
    store: Neo4jStore,
    name: str,
    method: Method | str | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    task: Task | None = None,
    fresh: bool = False,
    **options: Any,
) -> PublishedModel:
    """Fit to a database's events and publish, keeping what was decided under that name.

    That is the method with the settings that were given, the schema, the reading options, and
    the hidden and ignored items.

    Args:
        store: The database.
        name: The model's name. It need not be published yet.
        method: Another method, in place of the earlier one and its settings.
        settings: Parameters of the method to change.
        task: "ranking" or "rating", in place of the earlier task.
        fresh: Keep nothing.
        options: How to read the events, as for `Neo4jStore.read`.
    """
    chosen, task = Decisions.published(store, name, fresh).method(method, settings, task)
    graph = store.read(model=name, fresh=fresh, **options)
    return store.publish(chosen.fit(graph, task), name, fresh=fresh)
