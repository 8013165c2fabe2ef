"""The nightly job: an export becomes the history, and the model is fitted on the whole store."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

import numpy as np

from graphcf.errors import InputError
from graphcf.events.counting import Verdicts
from graphcf.graph import RatingGraph, imports
from graphcf.graph.core import new_history_id
from graphcf.graph.overlay import Entries, with_only_changes
from graphcf.graph.rules import ITEM_KINDS, Rule
from graphcf.model import Model
from graphcf.model.state import ModelState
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
        state = _old_state(store, journal, fresh, add)
        old = state.whole.graph if state else None
        is_stored = store.exists() and not other
        with closing(store.journal if is_stored else store.journal.copy()) as changes:
            migrate.journal(changes, old or export, state.position if state else None)
            adopt_changes(export, None, changes)
            with changes.reading() as head:
                events, rules = changes.entries()

        if old and not fresh:
            export = imports.with_id_types_of(export, old)
            retain = old.retention if retain is None else retain
        force |= not is_model_file(other or store.path)
        history = _history(
            old, export, [rule for rule in rules if rule.kind not in ITEM_KINDS], add, force
        )
        history = replace(history, retention=None if retain == math.inf else retain)
        expired = [rule for rule in rules if _has_expired(rule, history, fresh)]
        gone = set(map(id, expired))
        graph = with_only_changes(
            history, Entries(events, [r for r in rules if id(r) not in gone])
        ).graph
        kept = imports.pruned(graph)
        notes = _notes(kept, has_model=old is not None, journal=store.journal.path.name)
        model = fit(replace(kept, notes=(*kept.notes, *notes)))

        state = replace(model.state, position=position_of(head) if is_stored else None)
        with closing(LocalStore(path)) if other else closing(store) as own, own.locked():
            state = own.write(state)
        if is_stored:
            with store.journal.writing():
                keys = np.setdiff1d(graph.live.keys, kept.live.keys).tolist()
                store.journal.prune(keys, expired, before=head.last)
        return Model.of(state)


def _old_state(
    store: LocalStore, journal: FilePath | None, fresh: bool, add: bool
) -> ModelState | None:
    if other := store.other_owner():
        with closing(LocalStore(other, journal)) as theirs:
            return theirs.read()
    try:
        if not is_model_file(store.path):
            return store.stored()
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


def _history(
    old: RatingGraph | None, export: RatingGraph, on_users: list[Rule], add: bool, force: bool
) -> RatingGraph:
    graph = with_only_changes(export, Entries(rules=on_users)).graph
    if left_out := sum(graph.rules.forgotten_at(user) > 0 for user in _missing(export, graph)):
        note = f"Left out {counted(left_out, 'forgotten user')} whom the data still holds."
        graph = replace(graph, notes=(*graph.notes, note))
    if old is not None and add:
        return imports.adding(old, graph)
    if old is not None and not force and imports.loses_too_much(old, graph):
        raise InputError(
            f"this data has {counted(len(graph.history), 'row')}, and would replace the model's "
            f"{len(old.history):,}; give add=True (--add) to add it to them, or force=True "
            "(--force) to replace them"
        )
    graph = graph if old is None else imports.replacing(old, graph)
    return replace(graph, history_id=new_history_id())


def _missing(export: RatingGraph, graph: RatingGraph) -> list[int | str]:
    return [] if graph.users is export.users else [u for u in export.users if u not in graph.users]


def _has_expired(rule: Rule, graph: RatingGraph, fresh: bool) -> bool:
    if rule.kind == "attribute" and not fresh:
        return not rule._replace(subject=graph.items.spelled(rule.subject)).holds(graph.catalogue)
    return fresh and rule.kind in ITEM_KINDS


def _notes(graph: RatingGraph, has_model: bool, journal: str) -> list[str]:
    notes, live = [], graph.live
    if len(live):
        history = graph.history.of_users(np.unique(live.users)).without("baskets", "ids")
        events = history + live.without("baskets", "ids")
        kept = len(live) - Verdicts.of(events, graph.feedback, graph.calendar).superseded.sum()
        notes.append(
            f"Kept {kept:,} of {len(live):,} live events; the data accounts for any others."
        )
        if unknown := graph.feedback.note_on_unknown(map(str, live.types.labels)):
            notes += [] if unknown in graph.notes else [unknown]
    if not has_model and graph.rules.tables.keys() & set(ITEM_KINDS):  # nobody expects them
        notes.append(f"Kept the items that were hidden, ignored or set in {journal}; {FRESH}.")
    return notes
