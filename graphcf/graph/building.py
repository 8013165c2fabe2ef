"""From a reader's records to a graph, with notes on what was made of them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from graphcf.errors import InputError
from graphcf.events.contexts import Contexts
from graphcf.events.feedback import Feedback
from graphcf.events.fold import typed_amounts
from graphcf.events.table import GUEST, EventLog, Objects, factorised, pair_keys
from graphcf.events.types import USUAL, checked_worth, usual_type
from graphcf.graph.core import Graph, GraphCore
from graphcf.graph.edits import folded
from graphcf.ids import plain_id
from graphcf.read.records import Coded, Records
from graphcf.sparse import from_lengths
from graphcf.types import Id, Ints


def with_types(feedback: Feedback, records: Records, worth: Mapping[str, float] | None) -> Feedback:
    """With the given worths, and the data's own type of event unless that is known."""
    types = {usual_type(name) for name in _type_names(records)}
    typed = records.types is not None and records.types.codes.min() >= 0
    if typed and len({one.name for one in types}) == 1:
        own = types.pop().name
    else:
        had = [one for one in types if one.has and one.verb and one.worth and one.name != "rating"]
        own = records.implied_type or max(
            (one.name for one in had), key=_purchase_first, default=""
        )
    worths = feedback.worth if worth is None else checked_worth(worth)
    return replace(feedback, event=feedback.event or own or None, worth=worths)


def with_records(graph: Graph, records: Records) -> Graph:
    """A graph of the records' nodes alone, with their events in it."""
    _refuse_off_scale(records, graph.feedback)
    keys = pair_keys(records.users.codes, records.items.codes)
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    repeats = int(np.count_nonzero((keys[1:] == keys[:-1]) & (keys[1:] >= 0)))
    del keys
    if not repeats and _is_plain(records, graph.feedback):
        times = None if records.times is None else records.times[order]
        return replace(graph, matrix=_matrix(records, order), times=times)

    contexts, situations = Contexts.of(records.context) if records.context else (None, None)
    log = EventLog.of(
        records.users.codes,
        records.items.codes,
        times=records.times,
        amounts=records.amounts if graph.scale else records.values,
        ratings=records.values if graph.scale else None,
        types=_objects(records.types, str),
        baskets=_objects(records.baskets),
        ids=_objects(records.ids),
        situations=situations,
    ).take(order)
    distinct = _without_repeated_ids(log, graph.feedback) if records.ids else log
    graph = folded(replace(graph, contexts=contexts, source=distinct, times=records.times))
    doubles = len(log) - len(distinct)
    notes = (*_merging_notes(graph, repeats - doubles, doubles), *_type_notes(graph, records))
    return replace(graph, notes=graph.notes + notes)


def _purchase_first(name: str) -> tuple[bool, bool, str]:
    return name == "purchase", name != "like", name


def _type_names(records: Records) -> list[str]:
    return [str(label) for label in records.types.labels] if records.types else []


def _refuse_off_scale(records: Records, feedback: Feedback) -> None:
    if not feedback.scale or records.values is None:
        return
    if problem := feedback.problem(records.values):
        row, why = problem
        user, item = (side.labels[side.codes[row]] for side in (records.users, records.items))
        raise InputError(f"{why} (user {user!r}, item {item!r})")


def _is_plain(records: Records, feedback: Feedback) -> bool:
    """Whether each row is an edge as it stands, so that no log need be kept."""
    if records.types or records.baskets or records.ids or records.context:
        return False
    if records.amounts is not None or feedback.type_of(None).worth != 1:
        return False
    lowest = feedback.scale[0] if feedback.scale else 0
    return records.values is None or bool(records.values.min() >= lowest)


def _matrix(records: Records, order: Ints) -> csr_array:
    lengths = np.bincount(records.users.codes, minlength=len(records.users.labels))
    values = np.ones(len(order)) if records.values is None else records.values[order]
    rows = from_lengths(lengths, records.items.codes[order], np.asarray(values, np.float64))
    return rows.matrix(len(records.items.labels))


def _objects(column: Coded | None, spelled: Callable[[Id], Id] = plain_id) -> Objects | None:
    if column is None:
        return None
    return np.array([*map(spelled, column.labels), None], object)[column.codes]


def _without_repeated_ids(log: EventLog, feedback: Feedback) -> EventLog:
    """Of the rows with one pair, type and id, the first."""
    _, types, amounts = typed_amounts(log, feedback)
    ids, codes = factorised(log.ids)
    if len(ids) == len(log):
        return log
    first = np.equal(log.ids, np.array(None))
    keys = np.array([log.pairs, types, amounts < 0, codes])
    first[np.unique(keys, axis=1, return_index=True)[1]] = True
    return log.take(first)


def _merging_notes(graph: GraphCore, repeats: int, doubles: int) -> Iterator[str]:
    log = graph.log
    if doubles:
        yield f"Left out {_counted(doubles, 'row')} whose id had come before."
    if graph.contexts:
        repeats = len(log) - np.unique([log.pairs, log.situations], axis=1).shape[1]
    if repeats > 0:
        rule = "the latest rating of each pair counts" if graph.scale else "they add up"
        yield f"Merged {_counted(repeats, 'repeated row')}: {rule}."
    if cancelled := len(np.unique(log.pairs[log.users != GUEST])) - graph.matrix.nnz:
        yield f"Left out {_counted(cancelled, 'pair')} that returns cancel."


def _type_notes(graph: GraphCore, records: Records) -> Iterator[str]:
    feedback = graph.feedback
    found = {usual_type(name).name for name in _type_names(records)}
    if unknown := sorted(found - {*USUAL, *feedback.worth}):
        names = ", ".join(map(repr, unknown[:10]))
        yield f"Each event of an unknown type ({names}) weighs as one event; see worth= (--worth)."
    if unused := sorted(feedback.worth.keys() - found - {*USUAL}):
        yield f"No event has a type that a worth was given for: {', '.join(map(repr, unused))}."


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
