"""After a write, the rules of `graphcf.events.counting` decide which of a pair's events count.

The verdict is stored with each relationship, so that a query only has to skip the marked ones.
templates/store/counting.cypher.j2 does the same for the queries that other clients paste.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from graphcf.events.columns import Runs, sorted_by
from graphcf.events.counting import Verdicts, dates_of, moments_of, time_order
from graphcf.events.table import RATE, UNRATE, EventTable, LabelledEvents
from graphcf.neo4j.database import Transaction
from graphcf.neo4j.events.relationships import CAUSE, Held, Relationships
from graphcf.types import Bools, Floats

# These causes are decided anew at each write. Any other is final.
VOIDED, SUPERSEDED = "voided", "superseded"
UNDONE = "undone"  # the event stays, so that a late retry is still known
DROPPED = "dropped"  # the relationship is deleted, unless it is the owner's


def write(
    tx: Transaction,
    stored: Relationships,
    held: Held,
    new: LabelledEvents,
    dropped: Bools | None = None,
    undone: Bools | None = None,
) -> None:
    """Add events to their pairs' `held` ones, and mark each that does not count."""
    table, size = held.table + new.table, len(held.table)
    causes = np.append(held.causes, np.zeros(len(new.table), CAUSE))
    is_owners = np.append(held.origins == "", np.zeros(len(new.table), bool))
    if undone is not None:
        is_named = (held.table.ids.codes >= 0) | (held.table.baskets.codes >= 0)
        causes[:size][undone] = np.where(is_named, UNDONE, DROPPED)[undone]
    if dropped is not None:
        causes[:size][dropped] = DROPPED
    is_open = np.isin(causes, ["", VOIDED, SUPERSEDED])
    is_open |= (table.marks == UNRATE) & (causes != DROPPED)

    ours, owners = np.flatnonzero(is_open & ~is_owners), np.flatnonzero(is_open & is_owners)
    events, since = table.take(ours), np.full(len(table), np.nan)
    verdicts = Verdicts.of(events, stored.feedback, stored.calendar)
    is_voided = verdicts.voided | _is_rated_again(stored, events, ~verdicts.superseded)
    causes[ours] = np.where(verdicts.superseded, SUPERSEDED, np.where(is_voided, VOIDED, ""))
    if len(owners):
        marked = np.where(causes == "", np.nan, np.fmax(table.arrived, -np.inf))[owners]
        since[owners] = _voided_since(stored, table.take(owners), marked, events, ours >= size)
        causes[owners] = np.where(np.isnan(since[owners]), "", VOIDED)

    changed = np.flatnonzero(causes[:size] != held.causes)
    stored.mark(tx, held.elements[changed].tolist(), causes[changed], since[changed])
    stored.create(tx, new, causes[size:])


def _is_rated_again(stored: Relationships, table: EventTable, counts: Bools) -> Bools:
    """Mark the earlier ratings of a context, unless the stored times tell which is the latest."""
    found = np.zeros(len(table), bool)
    rows = np.flatnonzero(counts & ~np.isnan(table.ratings))
    keys = (table.situations, *time_order(table, stored.calendar))
    rows = rows[sorted_by(table.pairs[rows], *(key[rows] for key in keys))]
    contexts = Runs.of(table.pairs[rows], table.situations[rows])
    latest, is_hidden = rows[contexts.lasts[contexts.numbers]], stored.stores_moment(table)
    found[rows] = (rows != latest) & (is_hidden[rows] | is_hidden[latest])
    return found


def _voided_since(
    stored: Relationships, owners: EventTable, marked: Floats, ours: EventTable, is_new: Bools
) -> Floats:
    """Return the arrival of the first reset that voids each of the owner's events, or NaN.

    Nothing says when the owner wrote a relationship. So a reset voids those that it finds, unless
    they are dated between its time and its arrival, and those that come later count.
    """
    is_rating = ~np.isnan(ours.ratings)
    is_reset = (ours.marks >= RATE) | (is_rating & stored.stores_moment(ours))
    resets = defaultdict(list)
    for reset in np.flatnonzero(is_reset).tolist():
        resets[ours.pairs[reset]].append(reset)
    moments = moments_of(ours, stored.calendar)
    dates = dates_of(replace(owners, arrived=np.zeros(len(owners))), stored.calendar)

    def voids(reset: int, row: int) -> bool:
        is_alike = ours.situations[reset] == owners.situations[row]
        is_alike &= not (is_rating[reset] and np.isnan(owners.ratings[row]))
        is_unmarked = np.isnan(marked[row])
        known = ours.arrived[reset] if is_unmarked else marked[row]
        has_found = is_new[reset] if is_unmarked else ours.arrived[reset] >= known
        is_later = moments[reset] < dates[row] <= known
        return bool((is_alike or ours.marks[reset] == UNRATE) and has_found and not is_later)

    def first(row: int) -> float:
        found = (reset for reset in resets.get(owners.pairs[row], ()) if voids(reset, row))
        return min((ours.arrived[reset] for reset in found), default=np.nan)

    return np.array(list(map(first, range(len(owners)))))
