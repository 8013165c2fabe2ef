"""What a table or a dict says about each item or each user."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

from graphcf.errors import InputError
from graphcf.ids import id_text
from graphcf.read import names
from graphcf.read.cells import are_figures, filled
from graphcf.read.column import NO_ID, Column, cell_text
from graphcf.read.rows import is_total
from graphcf.read.table import Entries, Table
from graphcf.read.values import folded, labelled, matching, to_ids, to_numbers
from graphcf.types import Attributes, AttributeValue, Bools, Id, Ints, Side

_LIST = re.compile(r"\s*\|\s*")


def table_attributes(
    table: Table, side: Side, key: int | None, title: int | None, decimal: str | None
) -> Attributes:
    """The attributes by the ids in column `key`, or by the rows' numbers."""
    entries = table.entries(list(range(len(table.names))))
    codes, labels = _ids(table, side, key, entries)
    recurs = np.count_nonzero(codes >= 0) > len(labels)
    other_side = names.usual("user" if side == "item" else "item", table.names)[:1]
    skipped = {key, *(other_side + names.usual("time", table.names) if recurs else [])} - {title}

    attributes: Attributes = {label: {} for label in labels}
    for at, rows, column in _columns(entries, codes[entries.rows] >= 0):
        if at not in skipped:
            values = _texts(column) if at == title else _values(table, at, column, decimal)
            found: dict[Id, list[AttributeValue]] = {}
            for code, place in zip(codes[rows].tolist(), column.codes.tolist(), strict=True):
                if (value := values[place]) is not None:
                    found.setdefault(labels[code], []).append(value)
            name = _name(table.names[at], at, title)
            for label, value in _merged(found, at == title).items():
                attributes[label][name] = value
    return attributes


def plain_attributes(given: Any) -> dict[str, AttributeValue]:
    """One node's attributes from Python, in the types that both homes store. Text is a title."""
    if isinstance(given, str):
        given = {"title": given}
    if not isinstance(given, Mapping):
        raise InputError(f"attributes are such as {{'genre': 'Drama'}}, not {given!r:.60}")
    return {str(name): _plain(value) for name, value in given.items() if cell_text(value)}


def _plain(value: Any) -> AttributeValue:
    if isinstance(value, set | frozenset):
        return sorted(map(str, value))
    if isinstance(value, list | tuple | np.ndarray):
        return [str(part) for part in value]
    if isinstance(value, np.number | np.bool_):
        return value.item()
    if isinstance(value, Decimal):
        return float(value)
    return value if isinstance(value, int | float) else str(value)


def _ids(table: Table, side: Side, key: int | None, entries: Entries) -> tuple[Ints, list[Id]]:
    """Each row's place among the ids, -1 for an empty row or a total, and the ids."""
    if key is None:
        ids = labelled(side, pa.array(range(1, entries.height + 1)))
        return ids.codes, ids.labels
    columns, last = table.load([0, key]), entries.height - 1
    kept = np.ones(entries.height, bool)
    kept[last] = not (table.header and is_total(table, columns[0], last))
    ids, codes = to_ids(columns[key].select(kept)), np.full(entries.height, -1)
    codes[kept] = ids.codes
    orphans = entries.cells.select((kept & (codes < 0))[entries.rows])
    orphans.refuse(~orphans.among(NO_ID), f"belongs to no {side}: the row has no id")
    return codes, ids.labels


def _columns(entries: Entries, kept: Bools) -> Iterator[tuple[int, Ints, Column]]:
    """Each column's position, the rows in which it is filled, and its cells there."""
    order = np.flatnonzero(kept)[np.argsort(entries.columns[kept], kind="stable")]
    positions, starts = np.unique(entries.columns[order], return_index=True)
    cells, values = entries.cells, entries.cells.values.combine_chunks()
    for at, chosen in zip(positions.tolist(), np.split(order, starts[1:]), strict=False):
        used, codes = np.unique(cells.codes[chosen], return_inverse=True)
        column = replace(
            cells,
            values=pa.chunked_array([values.take(used)]),
            codes=codes,
            locate=lambda row, chosen=chosen: cells.locate(chosen[row]),  # type: ignore[misc]
        )
        yield at, entries.rows[chosen], column


def _name(name: str, at: int, title: int | None) -> str:
    if at == title:
        return "title"
    if name == "title":
        return f"column{at + 1}"
    return name.lower() if names.is_named(name, names.COORDINATE) else name


def title_column(table: Table, side: Side, key: int | None) -> int | None:
    if table.header:
        found = names.usual("title", table.names)
        if side == "user":
            found = [at for at, name in enumerate(table.names) if names.is_named(name, "name")]
        return next((at for at in found if at != key), None)
    has_codes = key == 0 and all(re.search(r"\d", cell) for cell in table.cells(0))
    if side == "item" and has_codes and len(table.names) > 1:
        cells = filled(table.cells(1))
        if not are_figures(cells) and len(set(cells)) > 0.8 * len(cells):
            return 1
    return None


def _texts(column: Column) -> list[str | None]:
    return [None if text in NO_ID else id_text(text) for text in column.text().to_pylist()]


def _values(
    table: Table, at: int, column: Column, decimal: str | None
) -> Sequence[AttributeValue | None]:
    """Numbers if all are numbers, lists if any is a list, else text. `00501` is a code."""
    texts, text = _texts(column), folded(column)
    if table.header and table.header[at].endswith(":token_seq"):  # RecBole's list of words
        return [value and value.split() for value in texts]
    separator = table.separator
    absent = np.array([value is None for value in texts])
    if not matching(text, r"^(0\d|\+)|^\d{16}").any():
        numbers = to_numbers(
            column, text, decimal or (None if separator == ";" else "."), separator
        )
        if (absent | np.isfinite(numbers)).all():
            kind = int if (numbers[~absent] % 1 == 0).all() else float
            return [None if np.isnan(number) else kind(number) for number in numbers]
    if matching(text, r"\|").any():
        return [value and list(filter(None, _LIST.split(value))) for value in texts]
    return texts


def _merged(found: dict[Id, list[AttributeValue]], is_title: bool) -> dict[Id, AttributeValue]:
    """One value for each id. Where rows of an id differ, its texts make a list."""
    differ = any(value != values[0] for values in found.values() for value in values)
    if is_title or not differ or isinstance(next(iter(found.values()))[0], int | float):
        return {label: values[-1] for label, values in found.items()}
    return {
        label: list(dict.fromkeys(part for value in values for part in _parts(value)))
        for label, values in found.items()
    }


def _parts(value: AttributeValue) -> list[str]:
    return value if isinstance(value, list) else [str(value)]
