"""From a reader's records to a graph, with notes on what was made of them."""

from __future__ import annotations

import time as clock
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from graphcf.errors import InputError
from graphcf.events.columns import DictionaryColumn, Runs, sorted_by
from graphcf.events.contexts import Contexts
from graphcf.events.counting import Meanings
from graphcf.events.feedback import Feedback
from graphcf.events.table import EventTable, user_ranges
from graphcf.events.types import USUAL, checked_worth, usual_type
from graphcf.graph.core import Graph, GraphCore
from graphcf.graph.edges import Edges
from graphcf.graph.edits import folded
from graphcf.graph.partitions import partitions
from graphcf.id_index import Ids
from graphcf.ids import plain_id
from graphcf.packed import PackedIds, constant
from graphcf.parallel.blocks import map_ahead
from graphcf.read.records import Coded, Records
from graphcf.sparse import from_lengths
from graphcf.spill import blocks, collected, counted_rows, counts_of, taken
from graphcf.types import Bools, Floats, Id, Ints


def built(
    cls: type[Graph],
    records: Records,
    feedback: Feedback,
    worth: Mapping[str, float] | None,
    arrived: float | Floats | None = None,
) -> Graph:
    """Make the graph of one import, which began at `arrived` or now."""
    _refuse_off_scale(records, feedback)
    if worth is not None:
        feedback = replace(feedback, worth=checked_worth(worth))
    spellings = records.types.labels if records.types else []
    are_all_typed = records.types is not None and records.types.codes.min() >= 0
    feedback = with_types(feedback, spellings, are_all_typed, records.implied_type)

    contexts, situations = Contexts.of(records.context) if records.context else (None, None)
    values = records.values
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
    ).by_pair()
    users = Ids.of_sorted("user", records.users.labels)
    items = Ids.of_sorted("item", records.items.labels)
    history = _without_repeated_ids(rows, len(users), feedback)
    _, own = history.split_guests()
    pairs = min(len(own), 1) + counted_rows(
        _differ, own.users[1:], own.items[1:], own.users[:-1], own.items[:-1]
    )
    is_plain = pairs == len(own) and _is_plain(records, feedback)
    if is_plain and values is None:
        history = replace(history, amounts=collected([constant(np.ones(1), len(history))]))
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
    notes = (*_merging_notes(graph, pairs, doubles), *_type_notes(feedback, spellings))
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
    indptr = from_lengths(counts_of(rows.users, users), rows.items.view(np.uint32), values).indptr
    return Edges(indptr, rows.items, values, None if records.times is None else rows.times)


def _column(column: Coded | None, typed: Callable[[Id], Id] = plain_id) -> DictionaryColumn | None:
    if column is None:
        return None
    labels, codes = column.labels, column.codes.astype(np.int32, copy=False)
    if typed is plain_id and isinstance(labels, PackedIds) and not labels.has(r"^-?\d+[.,]0+$"):
        parts = (labels.between(block.start, block.stop) for block in blocks(len(labels)))
        plain = (PackedIds.of([*map(typed, p)]) if p.has(r"^-?\d+$") else p for p in parts)
        return DictionaryColumn(PackedIds.joined(plain) if len(labels.text) else labels, codes)
    if typed is plain_id and set(map(type, labels)) == {int}:
        return DictionaryColumn(labels, codes)
    merged = DictionaryColumn.of(list(map(typed, labels)))
    return DictionaryColumn(merged.labels, taken(np.append(merged.codes, np.int32(-1)), codes))


def _differ(users: Ints, items: Ints, other_users: Ints, other_items: Ints) -> Bools:
    return (users != other_users) | (items != other_items)


def _without_repeated_ids(table: EventTable, users: int, feedback: Feedback) -> EventTable:
    """Keep the first of one import's rows that have the same pair, type and id."""
    if len(table.ids.labels) in (0, len(table)):
        return table

    def firsts(ends: tuple[int, int]) -> Bools:
        part = table.between(*ends)
        keys = (Meanings.of(part, feedback).signed_types, part.ids.codes)
        order, kept = sorted_by(part.pairs, *keys), part.ids.codes < 0
        kept[order[Runs.of(part.pairs[order], *(key[order] for key in keys)).firsts]] = True
        return kept

    kept = collected(map_ahead(firsts, user_ranges(table, users), "Checking ids"))
    return table if kept.all() else table.take(kept)


def _merging_notes(graph: GraphCore, pairs: int, doubles: int) -> Iterator[str]:
    if doubles:
        yield f"Left out {_counted(doubles, 'row')} whose id had come before."
    repeats = len(graph.history.split_guests()[1]) - pairs
    if graph.contexts:
        parts = (part.history for _, part in partitions(graph))
        distinct = (np.unique([rows.pairs, rows.situations], axis=1).shape[1] for rows in parts)
        repeats = len(graph.history) - sum(distinct)
    if repeats > 0:
        rule = "the latest rating of each pair counts" if graph.scale else "they add up"
        yield f"Merged {_counted(repeats, 'repeated row')}: {rule}."
    if idle := pairs - len(graph.rows.data):
        yield f"Left out {_counted(idle, 'pair')} that returns cancel or that weigh nothing."


def _type_notes(feedback: Feedback, spellings: Sequence[Id]) -> Iterator[str]:
    found = {usual_type(str(spelling)).name for spelling in spellings}
    if note := feedback.note_on_unknown(found):
        yield note
    if unused := sorted(feedback.worth.keys() - found - {*USUAL}):
        yield f"No event has a type that a worth was given for: {', '.join(map(repr, unused))}."


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
