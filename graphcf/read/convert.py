"""From a table with a row for each event, and its spec, to records."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphcf.ids import id_text
from graphcf.packed import PackedIds
from graphcf.read import names
from graphcf.read.baskets import guest_of, without_user
from graphcf.read.cells import have_fractions
from graphcf.read.columns import (
    Column,
    Locate,
    by_row,
    first_found,
    ranked,
    spilled,
    with_rows,
)
from graphcf.read.options import ReadOptions, option_name
from graphcf.read.records import Coded, Records
from graphcf.read.report import counted, sql_advice
from graphcf.read.rows import complete_rows, failed_orders, note_left_out
from graphcf.read.spec import Spec
from graphcf.read.table import Table
from graphcf.read.times import date_order, has_instants, span_of, to_clock, to_times
from graphcf.read.values import decimal_mark, to_ids, to_ratings
from graphcf.spill import blocks, computed, counted_rows, zeros
from graphcf.types import Attributes, Floats


def convert(table: Table, spec: Spec, options: ReadOptions) -> tuple[Records, Spec]:
    """Read the spec's columns in one pass. Return the records, and the spec with what they told."""
    context = {table.find(name): str(name) for name in options.get("context") or ()}
    roles = spec.roles | {f"context {at}": at for at in context}
    _refuse_ids_as_fractions(table, roles)
    columns, locate = _kept_columns(table, roles)
    numbers: dict[str, Floats] = {}
    for role in filter(columns.__contains__, ("time", "clock", "rating", "amount")):
        column, name = columns.pop(role), table.names[roles[role]]
        parse: Callable[[pa.Array], Floats] | None = None
        if role == "clock":
            parse = to_clock
        elif role != "time":
            mark = partial(decimal_mark, separator=table.separator)
            spec = replace(spec, decimal=spec.decimal or first_found(column, mark, locate, name))
            parse = partial(
                to_ratings, options=options, decimal=spec.decimal, are_amounts=role == "amount"
            )
        elif options.get("time") or any(has_instants(piece.dictionary) for piece in column):
            spec = replace(spec, dates=spec.dates or first_found(column, date_order, locate, name))
            span = span_of(piece.dictionary for piece in column)
            parse = partial(to_times, name=name, dates=spec.dates, span=span)
        if parse and counted_rows(np.isfinite, parsed := by_row(column, parse, locate, name)):
            numbers[role] = parsed
        elif not table.layout:
            table.notes.append(f"Did not use {name!r}, which holds no {role}s.")

    coded = {role: to_ids(columns.pop(role), table.no_id) for role in list(columns)}
    users, items = coded["user"], coded["item"]
    if not users.labels:
        table.fail(f"has no row with its user; {option_name('user')} 'none' makes each basket one")
    filled = {role: column for role, column in coded.items() if column.labels}
    times = numbers.pop("time", None)
    clock = numbers.pop("clock", None)
    records = Records(
        users,
        items,
        times=times if times is None or clock is None else computed(np.add, times, clock),
        types=filled.get("event"),
        baskets=filled.get("basket"),
        implied_type="purchase" if "basket" in filled else None,
        ids=filled.get("id"),
        context={
            table.names[at] if name.isdecimal() else name: coded[f"context {at}"]
            for at, name in context.items()
        },
        item_attributes=_titles(items, coded["title"]) if "title" in coded else {},
    )
    if roles.keys() & {"rating", "amount"}:
        records = _with_values(replace(records, locate=locate), table, roles, numbers, options)
    if records.baskets and options.get("user") is None:
        spec = replace(spec, guest=guest_of(records) if spec.guest is None else spec.guest)
        if spec.guest is not None and (guest := users.find(spec.guest)) is not None:
            records = without_user(records, guest)
            hint = f"if it is one, give {option_name('user')}"
            table.notes.append(f"Read the user {spec.guest!r} as guests; {hint}.")
    return replace(records, notes=tuple(table.notes)), spec


def id_notes(records: Records) -> tuple[str, ...]:
    """Return notes on ids that may not be what the user means."""
    notes = []
    if len(records.users.labels) == len(records.users.codes) >= 10:
        notes.append(f"Every user has only one row; if that is wrong, give {option_name('user')}.")
    for side, labels in (("user", records.users.labels), ("item", records.items.labels)):
        are_text = labels and isinstance(labels[0], str)
        if are_text and (count := _case_duplicates(PackedIds.of(labels))):
            notes.append(
                f"Kept apart {counted(count, f'{side} id')} that only letter case or "
                f"width tells from another; lower() in {option_name('sql')} would merge them."
            )
    return tuple(notes)


def _case_duplicates(ids: PackedIds) -> int:
    if not ids.has("[^ -~]") and not (ids.has("[a-z]") and ids.has("[A-Z]")):
        return 0
    pieces = (ids.between(block.start, block.stop).to_arrow() for block in blocks(len(ids)))
    folded = spilled(pc.utf8_lower(pc.utf8_normalize(piece, "NFKC")) for piece in pieces)
    return len(ids) - sum(map(len, ranked(folded)[0]))


def _refuse_ids_as_fractions(table: Table, roles: dict[str, int]) -> None:
    """As a number, the id `1.10` has become 1.1."""
    for at in (roles["user"], roles["item"]) if table.was_text else ():
        if pa.types.is_floating(table.sample[at].type) and have_fractions(table.cells(at)):
            table.fail(
                f"has read the ids in {table.names[at]!r} as numbers, which drops the 0 of 1.10; "
                "select them from read_csv('FILE', all_varchar = true)"
            )


def _kept_columns(table: Table, roles: dict[str, int]) -> tuple[dict[str, Column], Locate]:
    """Load the rows that are events, and return a function that tells where one of them stands."""
    loaded = table.columns(roles.values())
    columns = {role: loaded[at] for role, at in roles.items()}
    ids: dict[str, int] = {r: roles[r] for r in ("user", "item", "basket") if r in roles}
    kept = complete_rows(table, ids, loaded)
    for role in (role for role in roles if role.startswith("status")):
        np.greater(
            kept, failed_orders(table, columns, role, table.names[roles[role]], kept), out=kept
        )
        del columns[role]
    locate, is_whole = table.locator(), kept.all()
    columns = {role: with_rows(column, kept) for role, column in columns.items()}
    return columns, locate if is_whole else lambda row: locate(int(np.flatnonzero(kept)[row]))


def _with_values(
    records: Records,
    table: Table,
    roles: dict[str, int],
    numbers: dict[str, Floats],
    options: ReadOptions,
) -> Records:
    """Add the ratings and amounts. A row with no number, no type and no date is no event."""
    is_event = zeros(len(records.items.codes), bool)
    if records.types:
        np.greater_equal(records.types.codes, 0, out=is_event)
    if "rating" in roles and records.times is not None and records.calendar:
        is_event |= computed(np.isfinite, records.times)
    records = replace(records, lacks_ratings="rating" in roles and "rating" not in numbers)
    if not numbers:
        if not is_event.any():
            name = table.names[roles.get("rating", roles.get("amount", 0))]
            table.fail(f"has no ratings: column {name!r} is empty")
        return records

    role, *others = numbers
    name, counts = table.names[roles[role]], table.names[roles[list(numbers)[-1]]]
    is_counted = role == "amount" or names.rank("amount", name) is not None
    records = replace(
        records,
        values=numbers[role],
        amounts=numbers["amount"] if others else None,
        counted=is_counted,
        rated=names.is_rating(name),
        unrated_given=options.get("unrated") is not None,
        implied_type=(names.implied_type(counts) if is_counted or others else None)
        or records.implied_type,
    )
    for values in numbers.values():
        is_event |= computed(np.isfinite, values)
    if is_event.mean() < 0.5 and not records.unrated_given:
        table.fail(
            f"has no {role} in most rows of column {name!r}; to read every row as an event give "
            f"--{role}-column none, and to leave those rows out {sql_advice(table, name)}"
        )
    note_left_out(table, counted_rows(np.logical_not, is_event), f"with no {role}")
    return records.select(is_event)


def _titles(items: Coded, titles: Coded) -> Attributes:
    """Return each item's most frequent title, since a shop also writes remarks in that column."""
    pairs = pa.table(dict.fromkeys(("item", "title", "rows"), np.empty(0, np.int32)))
    for block in blocks(len(items.codes)):
        codes = titles.codes[block]
        rows = pa.table([items.codes[block], codes, np.ones_like(codes)], schema=pairs.schema)
        both = pa.concat_tables([pairs, rows.filter(codes >= 0)])
        sums = both.group_by(["item", "title"]).aggregate([("rows", "sum")])
        pairs = pa.table([sums["item"], sums["title"], sums["rows_sum"]], schema=pairs.schema)
    pairs = pairs.sort_by([("rows", "ascending"), ("title", "descending")]).to_pydict()
    return {
        items.labels[item]: {"title": id_text(titles.labels[title])}
        for item, title in zip(pairs["item"], pairs["title"], strict=True)
    }
