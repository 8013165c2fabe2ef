"""What a table or a dict says about each item or each user."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

from graphcf.errors import InputError
from graphcf.ids import id_text
from graphcf.read import names
from graphcf.read.arrays import (
    NO_ID,
    as_text,
    cell_text,
    codes_of,
    located,
    matching,
    select,
)
from graphcf.read.columns import rows_among
from graphcf.read.rows import is_total
from graphcf.read.table import Table
from graphcf.read.values import decimal_mark, folded, to_ids, to_numbers
from graphcf.types import Attributes, AttributeValue, Id, Ints, Side

_MOST_ODD = 3  # spellings of "unknown" that a column of numbers may have


def table_attributes(
    table: Table,
    columns: Mapping[int, pa.DictionaryArray],
    side: Side,
    key: int | None,
    title: int | None,
    decimal: str | None,
) -> Attributes:
    """Return the attributes by the ids in column `key`, or by the rows' numbers."""
    codes, labels = _ids(table, columns, side, key)
    recurs = np.count_nonzero(codes >= 0) > len(labels)
    other_side = names.usual("user" if side == "item" else "item", table.names)[:1]
    skipped = {key, *(other_side + names.usual("time", table.names) if recurs else [])} - {title}

    attributes: Attributes = {label: {} for label in labels}
    for at in sorted(columns.keys() - skipped):
        is_filled = (codes >= 0) & ~rows_among([columns[at]], NO_ID)
        column, rows = select(columns[at], is_filled), np.flatnonzero(is_filled)
        if not len(rows):
            continue
        with located(column, lambda row: table.locator()(rows[row]), table.names[at]):  # noqa: B023
            values = (
                _texts(table, at, column) if at == title else _values(table, at, column, decimal)
            )
        found: dict[Id, list[AttributeValue]] = {}
        for code, place in zip(codes[rows].tolist(), codes_of(column).tolist(), strict=True):
            found.setdefault(labels[code], []).append(values[place])
        name = _name(table.names[at], at, title)
        for label, value in _merged(found, at == title).items():
            attributes[label][name] = value
    return attributes


def plain_attributes(given: Any) -> dict[str, AttributeValue]:
    """Convert one node's attributes to the types that both homes store. Text is a title."""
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


def _ids(
    table: Table, columns: Mapping[int, pa.DictionaryArray], side: Side, key: int | None
) -> tuple[Ints, list[Id]]:
    """Return each row's place among the ids, -1 for an empty row or a total, and the ids."""
    height = len(columns[0])
    if key is None:
        return np.arange(height), list(range(1, height + 1))
    kept = np.ones(height, bool)
    kept[-1] = not (table.header and is_total([columns[0]], height - 1))
    ids, codes = to_ids([select(columns[key], kept)]), np.full(height, -1)
    codes[kept] = ids.codes
    for at, column in columns.items() if (kept & (codes < 0)).any() else ():
        for row in np.flatnonzero(kept & (codes < 0) & ~rows_among([column], NO_ID))[:1].tolist():
            raise InputError(
                f"{table.locator()(row)}, column {table.names[at]!r}: "
                f"{str(column[row].as_py())[:60]!r} belongs to no {side}: the row has no id"
            )
    return codes, list(ids.labels)


def _name(name: str, at: int, title: int | None) -> str:
    if at == title:
        return "title"
    if name == "title":
        return f"column{at + 1}"
    return name.lower() if names.is_named(name, names.COORDINATE) else name


def _texts(table: Table, at: int, column: pa.DictionaryArray) -> list[str]:
    values = column.dictionary
    if table.sample[at].type == pa.bool_():
        values = values.cast(pa.bool_())
    return list(map(id_text, as_text(values).to_pylist()))


def _values(
    table: Table, at: int, column: pa.DictionaryArray, decimal: str | None
) -> Sequence[AttributeValue]:
    """Read numbers if they are, lists if any is a list, and else text. `00501` is a code."""
    texts, name = _texts(table, at, column), table.names[at]
    if table.header and table.header[at].endswith(":token_seq"):  # RecBole's list of words
        return [text.split() for text in texts]
    if any("|" in text for text in texts) or pa.types.is_list(table.sample[at].type):
        return [_split(text, r"\|") for text in texts]
    plain = folded(pa.array(texts, pa.string()))
    if not matching(plain, r"^(0\d|\+)|^\d{16}").any():
        decimal = decimal or (decimal_mark(plain, ";") if table.separator == ";" else None)
        numbers = to_numbers(plain, decimal or ".")
        is_number = np.isfinite(numbers)
        odd = sorted({texts[place] for place in np.flatnonzero(~is_number)})
        are_words = len(odd) <= _MOST_ODD and not any(re.search(r"\d", text) for text in odd)
        if are_words and is_number[codes_of(column)].mean() > 0.5:
            if odd:
                listed = ", ".join(repr(text[:40]) for text in odd)
                table.notes.append(f"Read {name!r} as numbers; no range includes {listed}.")
            kind = int if (numbers[is_number] % 1 == 0).all() else float
            pairs = zip(numbers.tolist(), is_number.tolist(), texts, strict=True)
            return [kind(number) if fits else text for number, fits, text in pairs]
    return [_split(text, "[,;]") for text in texts] if _are_lists(name, texts) else texts


def _split(text: str, mark: str) -> list[str]:
    return list(filter(None, re.split(rf"\s*{mark}\s*", text)))


def _are_lists(name: str, texts: list[str]) -> bool:
    """Commas part a list under a name such as `tags`, or if most parts also stand alone."""
    parts = {part for text in texts if "," in text or ";" in text for part in _split(text, "[,;]")}
    stand_alone = len(parts.intersection(texts)) > len(parts) / 2
    return bool(parts) and (stand_alone or names.is_named(name, names.LIST))


def _merged(found: dict[Id, list[AttributeValue]], is_title: bool) -> dict[Id, AttributeValue]:
    """Choose one value for each id. Where rows of an id differ, its texts make a list."""
    differ = any(value != values[0] for values in found.values() for value in values)
    if is_title or not differ or any(isinstance(v[0], int | float) for v in found.values()):
        return {label: values[-1] for label, values in found.items()}
    return {
        label: list(dict.fromkeys(part for value in values for part in _parts(value)))
        for label, values in found.items()
    }


def _parts(value: AttributeValue) -> list[str]:
    return value if isinstance(value, list) else [str(value)]
