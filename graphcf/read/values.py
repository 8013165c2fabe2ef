"""A column's values as ids or as numbers."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphcf.errors import InputError
from graphcf.ids import id_text, plain_id
from graphcf.read.arrays import NO_ID, among, codes_of, is_numeric, matching, refuse
from graphcf.read.options import ReadOptions, is_none, spelled
from graphcf.read.records import Coded
from graphcf.types import Floats, Id

MISSING = frozenset(map(str.lower, NO_ID)) | {"none", "nat", "-", "–", "?"}
TRUTH = {"true": 1, "false": 0, "yes": 1, "no": 0, "like": 1, "dislike": 0}
_DECIMAL = re.compile(r"-?\d+[.,]\d+")


def to_ids(column: pa.DictionaryArray, no_id: Sequence[str] = NO_ID) -> Coded:
    """Read ids as all integers or all text, with code -1 where there is none."""
    values = column.dictionary
    present = values.filter(~among(values, no_id)).unique()
    ids = _typed(present)
    labels = sorted(set(ids))
    position = {label: at for at, label in enumerate(labels)}
    ranks = np.array([*map(position.get, ids), -1], np.int32)
    places = np.asarray(pc.index_in(values, present).fill_null(-1))
    return Coded(labels, ranks[places][codes_of(column)])


def labelled(ids: pa.Array) -> Coded:
    """Read the ids of a matrix's rows or columns."""
    return to_ids(ids.dictionary_encode(), [""])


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
    values: pa.Array, options: ReadOptions, decimal: str | None, are_amounts: bool = False
) -> Floats:
    """Read each value as a rating or an amount, NaN where there is none."""
    words, unrated = () if are_amounts else options.get("words") or (), options.get("unrated")
    unrated = "" if unrated is None or are_amounts or is_none(unrated) else id_text(unrated).lower()
    levels = {id_text(word).lower(): level for level, word in enumerate(words, 1)}
    if len(levels) < len(words):
        raise InputError(f"a word occurs twice in the scale {', '.join(words)}")
    sentinel = to_numbers(pa.array([unrated.replace(",", ".")]), ".")[0]
    if is_numeric(values) and not words:
        numbers = as_floats(values)
    else:
        text = folded(values)
        named = dict.fromkeys(MISSING, np.nan) | (levels or TRUTH) | {unrated: np.nan}
        place = np.asarray(pc.index_in(text, pa.array(list(named))).fill_null(-1))
        numbers = np.array([*named.values(), np.nan])[place]
        numbers[place < 0] = to_numbers(text, decimal or ".")[place < 0]
        if words:
            on_scale = np.isin(numbers, list(levels.values()))
            refuse((place < 0) & ~on_scale, f"is not on the scale {', '.join(words)}")
        hint = f"; if it means no rating, give {spelled('unrated')}"
        if not np.isfinite(numbers).any():
            hint = f"; for ratings in words, list them in {spelled('scale')}"
        refuse((place < 0) & np.isnan(numbers), f"is not a number{'' if are_amounts else hint}")
    refuse(np.isinf(numbers), "is infinite")
    return np.where(numbers == sentinel, np.nan, numbers)


def folded(values: pa.Array) -> pa.Array:
    """Spell the values in lower case, with plain digits and spaces."""
    return pc.utf8_lower(pc.utf8_normalize(values.cast(pa.string()).fill_null(""), "NFKC"))


def as_floats(values: pa.Array) -> Floats:
    if values.type == pa.float32():
        values = values.cast(pa.string())  # so that 0.1 stays 0.1
    return np.asarray(values.cast(pa.float64(), safe=False), dtype=np.float64)


def to_numbers(text: pa.Array, decimal: str) -> Floats:
    """Read the numbers that are written with this decimal mark; any other text is NaN."""
    group = "[ '’,]" if decimal == "." else "[ '’.]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{3}})+)"
    number = rf"^[-+]?(({whole}([{decimal}]\d*)?|[{decimal}]\d+)(e[-+]?\d+)?|inf|infinity)$"
    text = pc.replace_substring(text, "−", "-")
    text = pc.replace_substring_regex(pc.if_else(matching(text, number), text, None), group, "")
    return as_floats(pc.replace_substring(text, decimal, "."))


def decimal_mark(values: pa.Array, separator: str) -> Literal[".", ","] | None:
    """Find the decimal mark that more of the values fit, if that makes a difference."""
    if values.type != pa.string() or not matching(values, "[.,]").any():
        return None
    text = folded(values)
    if separator != ";" and not matching(text, ",").any():
        return "."
    point, comma = to_numbers(text, "."), to_numbers(text, ",")
    if lead := np.isnan(comma).sum() - np.isnan(point).sum():
        return "." if lead > 0 else ","
    complaint = f"may have a decimal mark or a thousands mark; give {spelled('decimal')}"
    refuse((point < comma) | (point > comma), complaint)
    return None
