"""From a table to records: a list with a row for each rating, or a matrix."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from graphcf.io import layout, names
from graphcf.io.ids import id_text
from graphcf.io.options import ReadOptions
from graphcf.io.records import Coded, Records
from graphcf.io.table import NO_ID, Column, Table
from graphcf.io.times import has_instants, to_clock, to_times
from graphcf.io.values import to_ids, to_ratings
from graphcf.types import Attributes, Bools

_TOTALS = ("total", "totals", "grand total", "total:", "sum", "average", "mean")


def table_records(table: Table, options: ReadOptions) -> Records:
    if layout.is_wide(table, options):
        return _matrix(table, options)
    return listed_records(table, layout.assign(table, options), options)


def listed_records(table: Table, roles: dict[str, int], options: ReadOptions) -> Records:
    context = {table.find(name): str(name) for name in options.get("context") or ()}
    loaded = table.load([*roles.values(), *context])
    basket = loaded[roles["basket"]] if "basket" in roles else None
    kept = _complete_rows(table, {side: loaded[roles[side]] for side in ("user", "item")}, basket)
    loaded = {at: column.select(kept) for at, column in loaded.items()}
    columns = {role: loaded[at] for role, at in roles.items()}
    situations = {
        loaded[at].name if name.isdecimal() else name: to_ids(loaded[at])
        for at, name in context.items()
    }
    del loaded  # each column is now freed as soon as it is converted

    users, items = to_ids(columns.pop("user")), to_ids(columns.pop("item"))
    titles = _titles(items, columns.pop("title")) if "title" in columns else {}
    times = values = None
    if "time" in columns and (options.get("time") or has_instants(columns["time"])):
        times = to_times(columns.pop("time"), options.get("dates"))
        if "clock" in columns:
            times += to_clock(columns.pop("clock"))
    words, decimal = options.get("words") or (), options.get("decimal")
    amounts = None
    if "amount" in columns:
        amounts = to_ratings(columns.pop("amount"), (), decimal, table.separator)
    if "rating" in columns:
        values = to_ratings(columns.pop("rating"), words, decimal, table.separator)
        if options.get("unrated") not in (None, "none"):
            values[values == float(options["unrated"] or 0)] = np.nan
        if np.isnan(values).all():
            table.fail(f"has no ratings: column {table.names[roles['rating']]!r} is empty")
    counted = "rating" in roles and names.is_named(table.names[roles["rating"]], names.COUNT)
    if values is None:
        values, amounts, counted = amounts, None, amounts is not None
    coded = {role: to_ids(columns[role]) for role in ("event", "basket", "id") if role in columns}
    rated = np.ones(len(users.codes), bool)
    if values is not None and amounts is None and "event" not in roles:
        rated = ~np.isnan(values)
        _left_out(table, ~rated, "with no rating")
    records = Records(
        users,
        items,
        values,
        None if times is None or np.isnan(times).all() else times,
        counted=counted,
        amounts=amounts,
        types=coded.get("event"),
        baskets=coded.get("basket"),
        ids=coded.get("id"),
        context=situations,
        item_attributes=titles,
        notes=tuple(table.notes),
    )
    return records.select(rated)


def labelled(name: str, ids: pa.Array) -> Coded:
    """The ids of a matrix's rows or columns."""
    return to_ids(Column(name, pa.chunked_array([ids]), np.arange(len(ids)), str, [""]))


def _matrix(table: Table, options: ReadOptions) -> Records:
    key = 0 if layout.has_corner(table) or layout.has_row_ids(table) else None
    if given := options.get("user") or options.get("item"):
        key = table.find(given)
    columns = table.load(range(len(table.names)))
    if key is None:
        count = len(columns[0].codes)
        rows, kept = labelled("user", pa.array(range(1, count + 1))), np.ones(count, bool)
    else:
        kept = _complete_rows(table, {"id": columns[key]})
        rows = to_ids(columns.pop(key).select(kept))
    labels, found, values = [], [], []
    for number, (at, column) in enumerate(columns.items(), 1):
        label = table.header[at] if table.header else str(number)
        if label.lower() in _TOTALS and number == len(columns):
            table.notes.append(f"Left out the column {label!r}.")
        elif label:
            words, decimal = options.get("words") or (), options.get("decimal")
            ratings = to_ratings(column.select(kept), words, decimal, table.separator)
            labels.append(label)
            found.append(np.flatnonzero(~np.isnan(ratings)))
            values.append(ratings[found[-1]])
        else:
            column.refuse(~column.among(NO_ID), "has no id above it")
    if not sum(map(len, found)):
        table.fail("has no ratings")
    across = labelled("item", pa.array(labels))
    users = replace(rows, codes=rows.codes[np.concatenate(found)])
    items = replace(across, codes=np.repeat(across.codes, list(map(len, found))))
    corner = [] if key is None or options.get("user") else [table.names[key]]
    if options.get("item") or names.usual("item", corner):
        users, items = items, users
    return Records(users, items, np.concatenate(values), notes=tuple(table.notes))


def _complete_rows(table: Table, ids: dict[str, Column], basket: Column | None = None) -> Bools:
    """The rows that have their ids and are neither a total nor the header again."""
    columns = list(ids.values())
    absent = {side: column.among(table.no_id)[column.codes] for side, column in ids.items()}
    if basket:
        absent["user"] &= basket.among(table.no_id)[basket.codes]
    reasons = {f"with no {' and no '.join(ids)}": np.logical_and.reduce(list(absent.values()))}
    reasons |= {f"with no {side}": rows for side, rows in absent.items()}
    if table.header:
        echoes = [column.among([column.name])[column.codes] for column in columns]
        reasons["repeating the header"] = np.logical_and.reduce(echoes)
    kept = np.ones(len(columns[0].codes), bool)
    for reason, rows in reasons.items():
        _left_out(table, rows & kept, reason)
        kept &= ~rows
    if not kept.any():
        table.fail(f"has no row with {' and '.join(f'its {side}' for side in ids)}")
    last = len(kept) - 1 - int(kept[::-1].argmax())
    if last and table.header and any(is_total(table, column, last) for column in columns):
        table.notes.append("Left out the last row, which is a total.")
        kept[last] = False
    return kept


def is_total(table: Table, column: Column, row: int) -> bool:
    """Whether the row starts with a word such as "Total", which is not an id elsewhere."""
    value = column.values[int(column.codes[row])].as_py()
    if column.name != table.names[0] or str(value).lower() not in _TOTALS:
        return False
    return column.among([value])[column.codes].sum() == 1


def _left_out(table: Table, rows: Bools, reason: str) -> None:
    if count := int(rows.sum()):
        table.notes.append(f"Left out {count:,} row{'s' * (count > 1)} {reason}.")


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
