"""The nightly job: an export becomes the history, and the model is fitted on the whole store."""

import math
from collections.abc import Callable
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np

from graphcf.errors import InputError
from graphcf.graph import RatingGraph, imports
from graphcf.graph.core import new_history_id
from graphcf.graph.entries import Entries
from graphcf.graph.imports import as_imported, with_only_changes
from graphcf.graph.rules import ITEM_KINDS, Rule
from graphcf.model import Model
from graphcf.model.state import ModelState, Position
from graphcf.read.report import counted
from graphcf.store import migrate
from graphcf.store.local import FilePath, LocalStore
from graphcf.store.model_file import is_model_file
from graphcf.store.rebuild import adopt_changes, position_of

FRESH = "fresh=True (--fresh) starts anew"


def refit(
    export: RatingGraph,
    fit: Callable[[RatingGraph], Model],
    path: FilePath,
    journal: FilePath | None = None,
    fresh: bool = False,
    *,
    add: bool = False,
    force: bool = False,
    retain: float | None = None,
) -> Model:
    """Import an export into the store of a model file, fit on all that it holds, and save.

    Args:
        export: The events.
        fit: Makes the model of a graph.
        path: Where to save it.
        journal: Where the journal is, if not at `path` + ".journal". If it belongs to another
            model file, that is the store to learn from, and it is left as it is.
        fresh: Keep events, but not id types, hidden and ignored items or set attributes.
        add: Add the export to the history, which it otherwise replaces.
        force: Replace the history even if that loses more than a fifth of its rows.
        retain: Drop the events that are older than so many days, now and at later refits.
    """
    if retain is not None and not retain > 0:
        raise InputError(f"retain is a number of days above 0, not {retain!r}")
    with closing(LocalStore(path, journal)) as store, store.locked("fit"):
        other = store.other_owner()
        old = _old_state(store, other, fresh, add)
        position, entries = _entries(store, old, export, is_own=store.exists() and not other)
        force |= not (has_model := is_model_file(other or store.path))
        graph = _history(old.whole.graph if old else None, export, entries, fresh, add, force)
        if retain is not None:
            graph = replace(graph, retention=None if retain == math.inf else retain)

        expired = [rule for rule in entries.rules if _has_expired(rule, graph, fresh)]
        rules = [rule for rule in entries.rules if not _has_expired(rule, graph, fresh)]
        graph = with_only_changes(graph, Entries(entries.events, rules)).graph
        keys, graph = graph.live.keys, imports.within_retention(imports.without_superseded(graph))
        notes = _notes(graph, has_model=has_model, journal=store.journal.path.name)
        del old, entries  # the fit needs their memory
        state = replace(fit(replace(graph, notes=graph.notes + notes)).state, position=position)

        with closing(LocalStore(path)) if other else nullcontext(store) as own, own.locked():
            state = own.write(state)
        if position:
            with store.journal.writing():
                pruned = np.setdiff1d(keys, graph.live.keys).tolist()
                store.journal.prune(pruned, expired, before=position.row)
        return Model.of(state)


def _old_state(store: LocalStore, other: Path | None, fresh: bool, add: bool) -> ModelState | None:
    if other:
        with closing(LocalStore(other, store.journal.path)) as theirs:
            return theirs.read()
    if not is_model_file(store.path):
        return store.stored()
    try:
        if not store.exists() and not add:  # an export can be read again, and needs no store
            graph = (state := store.read()).overlay.base
            if not len(graph.live) and not graph.rules:
                return state
        with store.locked():
            return store.open()
    except InputError as error:
        if fresh:
            return store.stored()
        raise InputError(f"{error}; --fresh replaces it") from error


def _entries(
    store: LocalStore, old: ModelState | None, export: RatingGraph, is_own: bool
) -> tuple[Position | None, Entries]:
    """All changes, with the export's own. A journal that is not the file's is left as it is."""
    with nullcontext(store.journal) if is_own else closing(store.journal.copy()) as journal:
        migrate.journal(journal, export, None)
        for graph in [export] if is_own or old is None else [export, old.whole.graph]:
            adopt_changes(graph, None, journal)
        with journal.reading() as head:
            return position_of(head) if is_own else None, journal.entries()


def _history(
    old: RatingGraph | None,
    export: RatingGraph,
    entries: Entries,
    fresh: bool,
    add: bool,
    force: bool,
) -> RatingGraph:
    """The store's history once the export is in it."""
    if old is not None and not fresh:
        export = imports.with_id_types_of(export, old)
    on_users = Entries(rules=[rule for rule in entries.rules if rule.kind not in ITEM_KINDS])
    graph = as_imported(export, on_users.rules)
    if graph.users is not export.users:
        gone = export.users.at(np.flatnonzero(graph.users.places_of(export.users) < 0))
        if forgotten := sum(graph.rules.forgotten_at(user) > 0 for user in gone):
            note = f"Left out {counted(forgotten, 'forgotten user')} whom the data still holds."
            graph = replace(graph, notes=(*graph.notes, note))
    if old is None:
        return graph
    if not add and not force and imports.loses_too_much(old, graph):
        raise InputError(
            f"this data has {counted(len(graph.history), 'row')}, and would replace the model's "
            f"{len(old.history):,}; give add=True (--add) to add it to them, or force=True "
            "(--force) to replace them"
        )
    graph = imports.adding(old, graph) if add else imports.replacing(old, graph)
    return replace(graph, history_id=new_history_id(), retention=None if fresh else old.retention)


def _has_expired(rule: Rule, graph: RatingGraph, fresh: bool) -> bool:
    if rule.kind == "attribute" and not fresh:
        return not rule._replace(subject=graph.items.canonical(rule.subject)).holds(graph.catalogue)
    return fresh and rule.kind in ITEM_KINDS


def _notes(graph: RatingGraph, has_model: bool, journal: str) -> tuple[str, ...]:
    notes, live = [], graph.live
    if len(live):
        kept = len(live) - np.count_nonzero(imports.superseded(graph))
        notes.append(
            f"Kept {kept:,} of {len(live):,} live events; the data accounts for any others."
        )
    unknown = graph.feedback.note_on_unknown(map(str, live.types.labels))
    if unknown and unknown not in graph.notes:
        notes.append(unknown)
    if not has_model and graph.rules.tables.keys() & set(ITEM_KINDS):  # nobody expects them
        notes.append(f"Kept the items that were hidden, ignored or set in {journal}; {FRESH}.")
    return tuple(notes)
