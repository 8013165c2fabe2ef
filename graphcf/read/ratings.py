"""From a table with a row for each event to records."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from graphcf.ids import id_text
from graphcf.read import names
from graphcf.read.baskets import own_baskets, with_guests
from graphcf.read.column import Column
from graphcf.read.evidence import ENOUGH_ROWS, Evidence
from graphcf.read.options import ReadOptions, spelled
from graphcf.read.records import Coded, Records
from graphcf.read.roles import find_layout
from graphcf.read.rows import complete_rows, note_left_out
from graphcf.read.table import Table
from graphcf.read.times import has_instants, to_clock, to_times
from graphcf.read.values import matching, to_ids, to_ratings
from graphcf.types import Attributes, Floats


def table_records(table: Table, options: ReadOptions) -> Records:
    layout = find_layout(table, options)
    records = listed_records(layout.evidence, layout.roles, options)
    if records.baskets and options.get("user") is None:
        records = with_guests(records, records.baskets)
    notes = records.notes
    if len(records.users.labels) == len(records.users.codes) >= ENOUGH_ROWS:
        notes += (f"Every user has only one row; if that is wrong, give {spelled('user')}.",)
    return replace(records, layout=layout.sentence(), notes=notes)


def listed_records(evidence: Evidence, roles: dict[str, int], options: ReadOptions) -> Records:
    """The records of the columns that have these roles. Each is freed once it is converted."""
    table = evidence.table
    context = {table.find(name): str(name) for name in options.get("context") or ()}
    columns = _kept_columns(evidence, roles | {f"context {at}": at for at in context})
    if options.get("item") is None:
        _refuse_lists(columns["item"])
    users, items = to_ids(columns.pop("user")), to_ids(columns.pop("item"))
    if not users.labels:
        table.fail(f"has no row with its user; {spelled('user')} 'none' makes each basket one")
    coded = {role: to_ids(columns.pop(role)) for role in ("event", "basket", "id") if role in roles}
    coded = {role: column for role, column in coded.items() if column.labels}
    records = Records(
        users,
        items,
        times=_times(columns, options),
        types=coded.get("event"),
        baskets=own_baskets(coded["basket"], users) if "basket" in coded else None,
        ids=coded.get("id"),
        context={
            table.names[at] if name.isdecimal() else name: to_ids(columns.pop(f"context {at}"))
            for at, name in context.items()
        },
        item_attributes=_titles(items, columns.pop("title")) if "title" in columns else {},
    )
    records = _with_values(records, table, columns, options)
    return replace(records, notes=tuple(table.notes))


def _kept_columns(evidence: Evidence, roles: dict[str, int]) -> dict[str, Column]:
    evidence.load(roles.values())
    columns = {role: evidence.columns[at] for role, at in roles.items()}
    evidence.columns.clear()
    sides = {side: columns[side] for side in ("user", "item")}
    kept = complete_rows(evidence.table, sides, columns.get("basket"))
    return {role: column.select(kept) for role, column in columns.items()}


def _refuse_lists(items: Column) -> None:
    """Under a name in the plural, `tea|jam` is no item."""
    if names.is_named(items.name, names.ITEM_LIST):
        are_lists = matching(items.text(), r"\S ?[,;|] ?\S|^\d+( \d+)+$")
        if are_lists.mean() > 0.5:
            hint = f"give each a row, or {spelled('lines')}; if it is one, give {spelled('item')}"
            items.refuse(are_lists, f"seems to list several items; {hint}")


def _times(columns: dict[str, Column], options: ReadOptions) -> Floats | None:
    if "time" not in columns or not (options.get("time") or has_instants(columns["time"])):
        return None
    times = to_times(columns.pop("time"), options.get("dates"))
    if "clock" in columns:
        times += to_clock(columns.pop("clock"))
    return None if np.isnan(times).all() else times


def _with_values(
    records: Records, table: Table, columns: dict[str, Column], options: ReadOptions
) -> Records:
    """The records with their ratings and amounts. A row with no number and no type is no event."""
    numbers = {
        role: to_ratings(columns[role], options, table.separator, are_amounts=role == "amount")
        for role in ("rating", "amount")
        if role in columns
    }
    filled = {role: values for role, values in numbers.items() if not np.isnan(values).all()}
    if numbers and not filled and not records.types:
        table.fail(f"has no ratings: column {columns[next(iter(numbers))].name!r} is empty")
    is_bought = records.baskets is not None
    records = replace(records, implied_type="purchase" if is_bought else None)
    if not filled:
        return records

    role, *others = filled
    name, counts = columns[role].name, columns[list(filled)[-1]].name
    is_counted = role == "amount" or names.rank("amount", name) is not None
    records = replace(
        records,
        values=filled[role],
        amounts=filled["amount"] if others else None,
        counted=is_counted,
        rated=names.is_rating(name),
        unrated_given=options.get("unrated") is not None,
        implied_type=(names.implied_type(counts) if is_counted or others else None)
        or records.implied_type,
        locate=columns[role].locate,
    )
    is_void = np.logical_and.reduce([np.isnan(values) for values in filled.values()])
    if records.types:
        is_void &= records.types.codes < 0
    note_left_out(table, is_void, f"with no {role}")
    return records.select(~is_void)


def _titles(items: Coded, column: Column) -> Attributes:
    """Each item's most frequent title: a shop also writes remarks in that column."""
    titles = to_ids(column)
    rows = pa.table({"item": items.codes, "title": titles.codes}).filter(titles.codes >= 0)
    pairs = rows.group_by(["item", "title"]).aggregate([([], "count_all")])
    pairs = pairs.sort_by([("count_all", "ascending"), ("title", "descending")]).to_pydict()
    return {
        items.labels[item]: {"title": id_text(titles.labels[title])}
        for item, title in zip(pairs["item"], pairs["title"], strict=True)
    }
