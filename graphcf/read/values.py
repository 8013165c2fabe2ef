"""A column's values as ids or as numbers."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphcf.errors import InputError
from graphcf.ids import id_text, plain_id
from graphcf.packed import PackedIds, are_many
from graphcf.read.arrays import INTEGER, NO_ID, among, codes_of, is_numeric, matching, refuse
from graphcf.read.columns import ArrowAppender, Column, ranked, spilled
from graphcf.read.options import ReadOptions, is_none, option_name
from graphcf.read.records import Coded
from graphcf.spill import collected
from graphcf.types import Floats

MISSING = frozenset(map(str.lower, NO_ID)) | {"none", "nat", "-", "–", "?"}
TRUTH = {"true": 1, "false": 0, "yes": 1, "no": 0, "like": 1, "dislike": 0}
_DECIMAL = re.compile(r"-?\d+[.,]\d+")


def to_ids(column: Column, no_id: Sequence[str] = NO_ID) -> Coded:
    """Read ids as all integers or all text, with code -1 where there is none."""
    chunks, ranks = ranked(_plain([piece.dictionary for piece in column], no_id))
    if (typed := _typed(chunks)) is not chunks:
        chunks, again = ranked(typed)
        new = collected([*again, np.array([-1], np.int32)])
        for found in ranks:
            found[:] = new[found]
    codes = collected(found[codes_of(piece)] for found, piece in zip(ranks, column, strict=True))
    if are_many(sum(map(len, chunks))):
        return Coded(PackedIds.joined(map(PackedIds.of_arrow, chunks)), codes)
    return Coded([label for chunk in chunks for label in chunk.to_pylist()], codes)


def labelled(ids: pa.Array) -> Coded:
    """Read the ids of a matrix's rows or columns."""
    return to_ids([ids.dictionary_encode()], [""])


def _plain(pieces: list[pa.Array], no_id: Sequence[str]) -> list[pa.Array]:
    """Return integers if all ids plainly are, and else text. A missing id is null."""

    def present() -> Iterator[pa.Array]:
        return (pc.if_else(among(values, no_id), None, values) for values in pieces)

    if pieces[0].type == pa.int64():
        return pieces
    with suppress(pa.ArrowInvalid):  # a fraction, or a number that is too large
        if is_numeric(pieces[0]) or (
            pieces[0].type == pa.string()
            and all(matching(v.drop_null(), f"^({INTEGER})$").all() for v in present())
        ):
            return spilled(values.cast(pa.int64()) for values in present())
    if pieces[0].type == pa.string():
        return spilled(present())
    texts = (
        [None if v is None else id_text(v) for v in values.to_pylist()] for values in present()
    )
    return spilled(pa.array(values, pa.string()) for values in texts)


def _typed(distinct: list[pa.Array]) -> list[pa.Array]:
    """Beside a few text ids, `17850.0` is still 17850. Beside `2.5`, `2.0` is a code."""

    def any_matches(chunks: list[pa.Array], pattern: str) -> bool:
        return any(matching(chunk, pattern).any() for chunk in chunks)

    if distinct[0].type == pa.int64() or (
        any_matches(distinct, "[A-Za-z]")
        and not any_matches(distinct, f"[^ -~]|^ | $|^{_DECIMAL.pattern}$")
    ):
        return distinct  # spelled as `id_text` would spell them
    spellings, texts, has_decimals = ArrowAppender(), 0, False
    for chunk in distinct:
        ids = list(map(plain_id, chunk.to_pylist()))
        found = [label for label in ids if isinstance(label, str)]
        texts += len(found)
        has_decimals = has_decimals or any(map(_DECIMAL.fullmatch, found))
        spellings.append(pa.array(map(str, ids), pa.string()))
    total = sum(map(len, distinct))
    if not texts:
        return spilled(chunk.cast(pa.int64()) for chunk in spellings.finish())
    if texts == total or (texts < total / 2 and not has_decimals):
        return spellings.finish()
    as_given = (pa.array(map(id_text, chunk.to_pylist()), pa.string()) for chunk in distinct)
    return spilled(as_given)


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
        hint = f"; if it means no rating, give {option_name('unrated')}"
        if not np.isfinite(numbers).any():
            hint = f"; for ratings in words, list them in {option_name('scale')}"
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
    complaint = f"may have a decimal mark or a thousands mark; give {option_name('decimal')}"
    refuse((point < comma) | (point > comma), complaint)
    return None
