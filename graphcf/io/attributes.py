"""What a table says about each item or each user."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from graphcf.io import names
from graphcf.io.header import are_figures, filled
from graphcf.io.ids import id_text
from graphcf.io.table import Column, Table
from graphcf.io.values import NO_ID, matching, spelled_numbers, to_ids
from graphcf.types import Attributes, AttributeValue, Id, Side

_LIST = re.compile(r"\s*\|\s*")


def table_attributes(
    table: Table, side: Side, key: str | int | None, title: str | int | None, decimal: str | None
) -> Attributes:
    key_at = _key(table, side) if key is None else table.find(key)
    title_at = table.find(title) if title else None
    if title is None:
        title_at = _title(table, side, key_at)
    columns = table.load(range(len(table.names)))
    ids = to_ids(columns[key_at])
    if (ids.codes < 0).any():
        nameless = ids.codes < 0
        for column in columns.values():
            orphans = column.select(nameless)
            orphans.refuse(~orphans.among(NO_ID), f"belongs to no {side}: the row has no id")
    recurs = np.count_nonzero(ids.codes >= 0) > len(ids.labels)
    other_side = names.usual("user" if side == "item" else "item", table.names)[:1]
    per_row = other_side + names.usual("time", table.names) if recurs else []

    attributes: Attributes = {label: {} for label in ids.labels}
    for at, column in columns.items():
        if at == title_at or (at != key_at and at not in per_row):
            name = "title" if at == title_at else column.name
            name = f"column{at + 1}" if name == "title" and at != title_at else name
            values = _texts(column) if at == title_at else _values(column, decimal, table.separator)
            found: dict[Id, list[AttributeValue]] = {}
            for code, place in zip(ids.codes.tolist(), column.codes.tolist(), strict=True):
                if (value := values[place]) is not None:
                    found.setdefault(ids.labels[code], []).append(value)
            for label, value in _merged(found, at == title_at).items():
                attributes[label][name] = value
    return attributes


def _key(table: Table, side: Side) -> int:
    """A column named as an id, else one named after the side, else the first with a name."""
    named = names.usual(side, table.names)
    plain = [at for at, name in enumerate(table.names) if names.is_named(name, "id|code|key")]
    titles = names.usual("title", table.names)
    first = [at for at, name in enumerate(table.header or []) if name][:1]
    found = [at for at in named if at not in titles] + plain
    if not found and first and are_figures(table.cells(first[0])) and first[0] not in named:
        return first[0]
    return (found + named + [0])[0]


def _title(table: Table, side: Side, key: int) -> int | None:
    if table.header and all(table.header[:2]):
        found = names.usual("title", table.names)
        if side == "user":
            found = [at for at, name in enumerate(table.names) if names.is_named(name, "name")]
        return next((at for at in found if at != key), None)
    if side == "item" and key == 0 and len(table.names) > 1:
        cells = filled(table.cells(1))
        if not are_figures(cells) and len(set(cells)) > 0.8 * len(cells):
            return 1
    return None


def _texts(column: Column) -> list[str | None]:
    return [None if text in NO_ID else id_text(text) for text in column.text().to_pylist()]


def _values(column: Column, decimal: str | None, separator: str) -> Sequence[AttributeValue | None]:
    """Numbers if all are numbers, lists if any is a list, else text. `00501` is a code."""
    texts, text = _texts(column), pc.utf8_lower(column.text())
    absent = np.array([value is None for value in texts])
    if not matching(text, r"^(0\d|\+)|^\d{16}").any():
        for mark in decimal or (",." if separator == ";" else "."):
            numbers = spelled_numbers(text, mark)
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
