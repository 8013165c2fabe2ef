"""From a reader's records to a graph, with notes on what was made of them."""

from __future__ import annotations

import time as clock
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from graphcf.errors import InputError
from graphcf.events.columns import DictionaryColumn
from graphcf.events.contexts import Contexts
from graphcf.events.counting import without_repeated_ids
from graphcf.events.feedback import Feedback
from graphcf.events.table import GUEST, EventTable, pair_keys
from graphcf.events.types import USUAL, checked_worth, usual_type
from graphcf.graph.core import Graph, GraphCore
from graphcf.graph.edges import Edges
from graphcf.graph.edits import folded
from graphcf.id_index import Ids
from graphcf.ids import plain_id
from graphcf.read.records import Coded, Records
from graphcf.sparse import from_lengths
from graphcf.types import Id


def built(
    cls: type[Graph],
    records: Records,
    feedback: Feedback,
    worth: Mapping[str, float] | None,
    arrived: float | None = None,
) -> Graph:
    """Make the graph of one import, which began at `arrived` or now."""
    _refuse_off_scale(records, feedback)
    if worth is not None:
        feedback = replace(feedback, worth=checked_worth(worth))
    spellings = records.types.labels if records.types else []
    are_all_typed = records.types is not None and records.types.codes.min() >= 0
    feedback = with_types(feedback, spellings, are_all_typed, records.implied_type)

    keys = pair_keys(records.users.codes, records.items.codes)
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    repeats = int(np.count_nonzero((keys[1:] == keys[:-1]) & (keys[1:] >= 0)))
    del keys
    contexts, situations = Contexts.of(records.context) if records.context else (None, None)
    is_plain = not repeats and _is_plain(records, feedback)
    values = np.ones(len(order)) if is_plain and records.values is None else records.values
    rows = EventTable.of(
        records.users.codes,
        records.items.codes,
        times=records.times,
        amounts=records.amounts if feedback.scale else values,
        ratings=values if feedback.scale else None,
        types=_column(records.types, str),
        baskets=_column(records.baskets),
        ids=_column(records.ids),
        situations=situations,
        arrived=clock.time() if arrived is None else arrived,
    ).take(order)
    history = without_repeated_ids(rows, feedback)

    users, items = Ids("user", records.users.labels), Ids("item", records.items.labels)
    graph = cls(
        users,
        items,
        # Until it is folded, and for good where each row is an edge, they share their arrays.
        _as_edges(history if is_plain else history.take(slice(0)), len(users), feedback, records),
        feedback,
        history,
        calendar=records.calendar,
        contexts=contexts,
        catalogue=records.item_attributes,
        user_attributes=records.user_attributes,
        friends=records.friends,
    )
    if is_plain:
        return graph
    graph, doubles = folded(graph), len(rows) - len(history)
    notes = (*_merging_notes(graph, repeats - doubles, doubles), *_type_notes(feedback, spellings))
    return replace(graph, notes=notes)


def with_types(
    feedback: Feedback, spellings: Sequence[Id], are_all_typed: bool, implied: str | None = None
) -> Feedback:
    """Set the data's own type of event, unless that is known."""
    types = {usual_type(str(spelling)) for spelling in spellings}
    names = {meaning.name for meaning in types}
    if are_all_typed and len(names) == 1:
        return replace(feedback, event=feedback.event or names.pop())
    if are_all_typed and not names & {*USUAL, *feedback.worth}:  # nothing ranks one above another
        return replace(feedback, worth=dict.fromkeys(sorted(names), 1.0) | feedback.worth)
    had = [t.name for t in types if t.has and t.verb and t.worth and t.name != "rating"]
    own = implied or max(had, key=_purchase_first, default=None)
    return replace(feedback, event=feedback.event or own)


def _purchase_first(name: str) -> tuple[bool, bool, str]:
    return name == "purchase", name != "like", name


def _refuse_off_scale(records: Records, feedback: Feedback) -> None:
    if not feedback.scale or records.values is None:
        return
    if problem := feedback.problem(records.values):
        row, why = problem
        user, item = (side.labels[side.codes[row]] for side in (records.users, records.items))
        raise InputError(f"{why} (user {user!r}, item {item!r})")


def _is_plain(records: Records, feedback: Feedback) -> bool:
    """Whether each row is an edge as it stands."""
    if records.types or records.baskets or records.ids or records.context:
        return False
    if records.amounts is not None or feedback.type_of(None).worth != 1:
        return False
    if records.values is None:
        return True
    lowest = records.values.min()
    return bool(lowest >= feedback.scale[0] if feedback.scale else lowest > 0)


def _as_edges(rows: EventTable, users: int, feedback: Feedback, records: Records) -> Edges:
    values = np.ascontiguousarray(rows.ratings if feedback.scale else rows.amounts)
    indptr = from_lengths(np.bincount(rows.users, minlength=users), rows.items, values).indptr
    return Edges(indptr, rows.items, values, None if records.times is None else rows.times)


def _column(column: Coded | None, typed: Callable[[Id], Id] = plain_id) -> DictionaryColumn | None:
    if column is None:
        return None
    codes = column.codes.astype(np.int32, copy=False)
    if typed is plain_id and set(map(type, column.labels)) == {int}:
        return DictionaryColumn(column.labels, codes)
    labels = DictionaryColumn.of(list(map(typed, column.labels)))
    return DictionaryColumn(labels.labels, np.append(labels.codes, np.int32(-1))[codes])


def _merging_notes(graph: GraphCore, repeats: int, doubles: int) -> Iterator[str]:
    history = graph.history
    if doubles:
        yield f"Left out {_counted(doubles, 'row')} whose id had come before."
    if graph.contexts:
        repeats = len(history) - np.unique([history.pairs, history.situations], axis=1).shape[1]
    if repeats > 0:
        rule = "the latest rating of each pair counts" if graph.scale else "they add up"
        yield f"Merged {_counted(repeats, 'repeated row')}: {rule}."
    pairs = history.pairs[history.users != GUEST]
    if idle := min(len(pairs), 1) + np.count_nonzero(np.diff(pairs)) - len(graph.rows.data):
        yield f"Left out {_counted(int(idle), 'pair')} that returns cancel or that weigh nothing."


def _type_notes(feedback: Feedback, spellings: Sequence[Id]) -> Iterator[str]:
    found = {usual_type(str(spelling)).name for spelling in spellings}
    if note := feedback.note_on_unknown(found):
        yield note
    if unused := sorted(feedback.worth.keys() - found - {*USUAL}):
        yield f"No event has a type that a worth was given for: {', '.join(map(repr, unused))}."


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
