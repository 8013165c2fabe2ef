"""A model's links, laid over what a store holds now."""

import warnings
from dataclasses import replace

import numpy as np

from graphcf.errors import GraphcfWarning
from graphcf.graph import RatingGraph, edits, imports
from graphcf.graph.entries import Entries
from graphcf.graph.imports import as_imported, with_only_changes
from graphcf.graph.validation import adopt
from graphcf.model.state import ModelState, Position
from graphcf.store import migrate
from graphcf.store.journal import Head, Journal


def position_of(head: Head) -> Position | None:
    return None if head.id is None else Position(head.id, head.last)


def can_follow(state: ModelState, head: Head) -> bool:
    """Whether a journal still has all the rows that a state lacks."""
    position = state.position
    return position is not None and _is_copy_of(position, head) and head.pruned <= position.row


def followed(state: ModelState, journal: Journal, head: Head) -> ModelState:
    """Inside a transaction: take in the rows that were written since the state last looked."""
    assert state.position is not None
    if state.position.row == head.last:
        return state
    state = state.with_entries(journal.entries(after=state.position.row))
    return replace(state, position=position_of(head))


def rebuilt(
    state: ModelState, stored: ModelState | None, journal: Journal, force: bool = False
) -> ModelState:
    """Return a model over the store's history and all of the journal, which gains what it lacks.

    Args:
        state: The model, from a file or from anywhere else.
        stored: The snapshot, which has the store's history.
        journal: The journal, which is made or migrated if need be.
        force: A new history replaces the stored one even if it is much shorter.
    """
    graph, shape = state.whole.graph, state.whole.shape
    migrate.journal(journal, graph, state.position)
    for copy in filter(None, (state, stored)):
        adopt_changes(copy.whole.graph, copy.position, journal)
    history = _later_history(graph, stored.whole.graph if stored else None, journal, force)
    if history.items is not graph.items or history.users is not graph.users:
        history = imports.indexed_like(history, graph, shape.reads_other_users)
    with journal.reading() as head:
        entries = journal.entries()
    overlay = with_only_changes(history, entries)
    graph = overlay.graph
    if stored and history.history_id != stored.history_id:
        graph = _pruned(graph, journal, before=head.last)

    fitted = state.freshness.fitted
    events = (
        state.freshness.events if fitted is None else np.count_nonzero(graph.live.came > fitted)
    )
    freshness = replace(state.freshness, events=int(events))
    state = ModelState(state.about, state.whole, overlay, freshness, position_of(head))
    return state.with_graph(graph)


def adopt_changes(graph: RatingGraph, position: Position | None, journal: Journal) -> None:
    """Add to a journal the changes that a graph has from elsewhere."""
    with journal.reading() as head:
        if _is_copy_of(position, head) or not (len(graph.live) or graph.rules):
            return
        known = with_only_changes(edits.items_only(graph), journal.entries())
    new = adopt(known, Entries.of(graph))
    if new.events or new.rules:  # writers wait only for what is left to check
        with journal.writing() as now:
            new = adopt(known.with_entries(journal.entries(after=head.last)), new)
            # The rules go first, since the graph's tombstones have spared these events already.
            rules = Entries(rules=sorted(new.rules, key=lambda rule: rule.time))
            journal.append(journal.append(now, rules), Entries(new.events))


def _pruned(graph: RatingGraph, journal: Journal, before: int) -> RatingGraph:
    """Drop what an import has put an end to, as a refit does, from the graph and the journal."""
    kept = imports.without_superseded(graph)
    rules = (rule for rule in graph.rules if rule.kind == "attribute")
    # Else a set attribute would hold again if the catalogue went back to its old value.
    outdated = [rule for rule in rules if not rule.holds(graph.catalogue)]
    with journal.writing():
        journal.prune(np.setdiff1d(graph.live.keys, kept.live.keys).tolist(), outdated, before)
    return kept


def _is_copy_of(position: Position | None, head: Head) -> bool:
    return position is not None and position.journal == head.id and position.row <= head.last


def _later_history(
    graph: RatingGraph, stored: RatingGraph | None, journal: Journal, force: bool
) -> RatingGraph:
    """A history that the store has had before is a rollback, and a new one is an import."""
    if stored is not None and stored.history_id == graph.history_id:
        return graph
    is_related = stored is not None and imports.is_same_data(stored, graph)
    with journal.writing():
        journal.add_history(graph.history_id, "next" if is_related else "latest")
        ranks, rules = journal.history_ranks(), journal.rules("forget", "merge")
    if stored is None or not is_related:
        return graph
    if ranks[graph.history_id] < ranks[stored.history_id]:
        return stored
    export = replace(as_imported(graph, rules), retention=graph.retention or stored.retention)
    stored = with_only_changes(stored, Entries(rules=rules)).graph  # it may lack the latest merges
    if force or not imports.loses_too_much(stored, export):
        return imports.replacing(stored, export)
    warnings.warn(
        f"The model has {len(export.history):,} rows and its store has {len(stored.history):,}, so "
        "they were added to the store's. `graphcf fit --force` replaces those.",
        GraphcfWarning,
        stacklevel=2,
    )
    return imports.adding(stored, export)
