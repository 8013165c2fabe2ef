"""What a table or a dict says about each item or each user."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from graphcf.errors import InputError
from graphcf.io import names
from graphcf.io.header import are_figures, filled
from graphcf.io.ids import id_text
from graphcf.io.ratings import is_total, labelled
from graphcf.io.table import NO_ID, Column, Table, cell_text
from graphcf.io.values import folded, matching, to_ids, to_numbers
from graphcf.types import Attributes, AttributeValue, Id, Side

_LIST = re.compile(r"\s*\|\s*")


def table_attributes(
    table: Table, side: Side, key: str | int | None, title: str | int | None, decimal: str | None
) -> Attributes:
    key_at = _key(table, side) if key is None else table.find(key) if key else None
    title_at = table.find(title) if title else None
    if title is None:
        title_at = _title(table, side, key_at)
    columns = table.load(range(len(table.names)))
    count = len(columns[0].codes)
    if table.header and is_total(table, columns[0], count - 1):
        columns = {
            at: column.select(np.arange(count) < count - 1) for at, column in columns.items()
        }
    ids = (
        labelled(side, pa.array(range(1, count + 1))) if key_at is None else to_ids(columns[key_at])
    )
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
            name = name.lower() if names.is_named(name, names.COORDINATE) else name
            values = _texts(column) if at == title_at else _values(column, decimal, table.separator)
            found: dict[Id, list[AttributeValue]] = {}
            for code, place in zip(ids.codes.tolist(), column.codes.tolist(), strict=True):
                if (value := values[place]) is not None:
                    found.setdefault(ids.labels[code], []).append(value)
            for label, value in _merged(found, at == title_at).items():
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


def _key(table: Table, side: Side) -> int | None:
    """The column that is named as an id, else the first. A bare 0/1 matrix has none."""
    if not table.header:
        is_bare = len(table.sample) > 2 and {*chain(*table.sample)} <= {"0", "1"}
        return None if is_bare else 0
    named, titles = names.usual(side, table.names), names.usual("title", table.names)
    plain = [at for at, name in enumerate(table.names) if names.is_named(name, "id|code|key")]
    first = next((at for at, name in enumerate(table.header) if name), 0)
    if found := [at for at in named if at not in titles] or plain:
        return found[0]
    if not table.header[0] and table.cells(0)[:2] not in (["0", "1"], ["1", "2"]):
        return 0  # a frame's index, unless it only numbers the rows
    return named[0] if named and not names.is_named(table.names[first], names.ANY_KEY) else first


def _title(table: Table, side: Side, key: int | None) -> int | None:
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


def _values(column: Column, decimal: str | None, separator: str) -> Sequence[AttributeValue | None]:
    """Numbers if all are numbers, lists if any is a list, else text. `00501` is a code."""
    texts, text = _texts(column), folded(column)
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
