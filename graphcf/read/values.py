"""A column's values as ids or as numbers."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphcf.errors import InputError
from graphcf.ids import id_text, plain_id
from graphcf.read.column import NO_ID, Column, flags
from graphcf.read.options import ReadOptions, is_none, spelled
from graphcf.read.records import Coded
from graphcf.types import Bools, Floats, Id

MISSING = frozenset(map(str.lower, NO_ID)) | {"none", "nat", "-", "–", "?"}
TRUTH = {"true": 1, "false": 0, "yes": 1, "no": 0, "like": 1, "dislike": 0}
_DECIMAL = re.compile(r"-?\d+[.,]\d+")


def to_ids(column: Column) -> Coded:
    """All integers or all text, with code -1 where there is no id."""
    present = column.values.filter(~column.among(column.no_id)).unique()
    ids = _typed(present)
    labels = sorted(set(ids))
    position = {label: at for at, label in enumerate(labels)}
    ranks = np.array([*map(position.get, ids), -1], np.int32)
    places = np.asarray(pc.index_in(column.values, present).fill_null(-1))
    return Coded(labels, ranks[places][column.codes])


def labelled(name: str, ids: pa.Array) -> Coded:
    """The ids of a matrix's rows or columns."""
    return to_ids(Column(name, pa.chunked_array([ids]), np.arange(len(ids)), str, [""]))


def _typed(distinct: pa.Array) -> list[Id]:
    """Beside a few text ids, `17850.0` is still 17850. Beside `2.5`, `2.0` is a code."""
    values: list[Id] = distinct.to_pylist()
    if distinct.type == pa.int64():
        return values
    is_text = distinct.type == pa.string() and matching(distinct, "[A-Za-z]").any()
    if is_text and not matching(distinct, f"[^ -~]|^ | $|^{_DECIMAL.pattern}$").any():
        return values  # spelled as `id_text` would spell them
    ids = list(map(plain_id, values))
    texts = [label for label in ids if isinstance(label, str)]
    if not texts:
        return ids
    if len(texts) < len(ids) / 2 and not any(map(_DECIMAL.fullmatch, texts)):
        return list(map(str, ids))
    return ids if len(texts) == len(ids) else list(map(id_text, values))


def to_ratings(
    column: Column, options: ReadOptions, separator: str, are_amounts: bool = False
) -> Floats:
    """Each row's rating or amount, NaN where it has none."""
    words, decimal = () if are_amounts else options.get("words") or (), options.get("decimal")
    unrated = options.get("unrated")
    unrated = "" if unrated is None or are_amounts or is_none(unrated) else id_text(unrated).lower()
    levels = {id_text(word).lower(): level for level, word in enumerate(words, 1)}
    if len(levels) < len(words):
        raise InputError(f"a word occurs twice in the scale {', '.join(words)}")
    sentinel = spelled_numbers(pa.chunked_array([[unrated.replace(",", ".")]]), ".")[0]
    if is_numeric(column) and not words:
        numbers = as_floats(column.values)
    else:
        text = folded(column)
        named = dict.fromkeys(MISSING, np.nan) | (levels or TRUTH) | {unrated: np.nan}
        place = np.asarray(pc.index_in(text, pa.array(list(named))).fill_null(-1))
        digits = pc.if_else(place < 0, text, None)
        numbers = np.array([*named.values(), np.nan])[place]
        numbers[place < 0] = to_numbers(column, digits, decimal, separator)[place < 0]
        if words:
            on_scale = np.isin(numbers, list(levels.values()))
            column.refuse((place < 0) & ~on_scale, f"is not on the scale {', '.join(words)}")
        unread = (place < 0) & np.isnan(numbers)
        hint = f"; if it means no rating, give {spelled('unrated')}"
        if not np.isfinite(numbers).any():
            hint = f"; for ratings in words, list them in {spelled('scale')}"
        column.refuse(unread, f"is not a number{'' if are_amounts else hint}")
    column.refuse(np.isinf(numbers), "is infinite")
    return np.where(numbers == sentinel, np.nan, numbers)[column.codes]


def folded(column: Column) -> pa.ChunkedArray:
    """The values in lower case, with plain digits and spaces."""
    return pc.utf8_lower(pc.utf8_normalize(column.text(), "NFKC"))


def is_numeric(column: Column) -> bool:
    return pa.types.is_integer(column.values.type) or pa.types.is_floating(column.values.type)


def as_floats(values: pa.ChunkedArray) -> Floats:
    if values.type == pa.float32():
        values = values.cast(pa.string())  # so that 0.1 stays 0.1
    return np.asarray(values.cast(pa.float64(), safe=False), dtype=np.float64)


def matching(text: pa.ChunkedArray, pattern: str) -> Bools:
    return flags(pc.match_substring_regex(text, pattern))


def spelled_numbers(text: pa.ChunkedArray, decimal: str) -> Floats:
    """The numbers that are written with this decimal mark; NaN for any other text."""
    group = "[ '’,]" if decimal == "." else "[ '’.]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{3}})+)"
    number = rf"^[-+]?(({whole}([{decimal}]\d*)?|[{decimal}]\d+)(e[-+]?\d+)?|inf|infinity)$"
    text = pc.replace_substring(text, "−", "-")
    text = pc.replace_substring_regex(pc.if_else(matching(text, number), text, None), group, "")
    return as_floats(pc.replace_substring(text, decimal, "."))


def to_numbers(
    column: Column, text: pa.ChunkedArray, decimal: str | None, separator: str
) -> Floats:
    """The numbers under the decimal mark that more of them fit."""
    if decimal or (separator != ";" and not matching(text, ",").any()):
        return spelled_numbers(text, decimal or ".")
    point, comma = spelled_numbers(text, "."), spelled_numbers(text, ",")
    lead = np.isnan(comma).sum() - np.isnan(point).sum()
    if lead == 0:
        column.refuse(
            (point < comma) | (point > comma),
            f"may have a decimal mark or a thousands mark; give {spelled('decimal')}",
        )
    return point if lead >= 0 else comma
