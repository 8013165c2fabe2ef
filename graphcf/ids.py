"""How a value becomes an id, in a file and in a look-up alike."""

import re
import unicodedata
from numbers import Real

import numpy as np

from graphcf.errors import InputError
from graphcf.types import Id

LONGEST_ID = 1_000

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_WHOLE = re.compile(r"(0|-?[1-9][0-9]{0,18})(?:\.0+|,00?)?")  # but 1,000 is not 1


def id_text(value: object) -> str:
    """The value as a text id: trimmed, with composed accents, and a whole float without `.0`."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        value = int(value)
    text = str(value).replace("\N{NO-BREAK SPACE}", " ").strip().rstrip("\0")
    return unicodedata.normalize("NFC", text)


def plain_id(value: object) -> Id:
    """An integer if the value is one in its plain spelling and fits 64 bits, else its text.

    >>> [plain_id(value) for value in ("7", 7.0, "17850.0", "17850,0", "1,000", "007", " Dune")]
    [7, 7, 17850, 17850, '1,000', '007', 'Dune']
    """
    text = id_text(value)
    whole = _WHOLE.fullmatch(text)
    return int(whole[1]) if whole and -(2**63) <= int(whole[1]) < 2**63 else text


def typed_id(value: object, integers: bool) -> Id:
    """`value` in a side's type where it has one, so that 7 and "7" are the same id."""
    return plain_id(value) if integers else id_text(value)


def checked_id(value: object, side: str) -> Id:
    """`value` as an id that every home can store."""
    if type(value) is int and abs(value) < 2**63:
        return value
    if value is None or value != value or not str(value).strip():
        raise InputError(f"{value!r} cannot be the id of a {side}")
    checked_text(str(value), f"the id of a {side}", LONGEST_ID)
    return plain_id(value) if isinstance(value, Real) else id_text(value)


def checked_text(text: str, what: str, longest: int) -> str:
    if len(text) > longest:
        raise InputError(f"{what} has at most {longest:,} characters, not {len(text):,}")
    if _UNSTORABLE.search(text):
        raise InputError(f"{text[:50]!r} cannot be {what}: it holds a NUL or a lone surrogate")
    return text


def new_id(value: object, side: str, integers: bool) -> Id:
    """`value` as an id that may join a side. Among whole numbers, any other id stays text."""
    return typed_id(checked_id(value, side), integers)


def id_order(label: Id) -> tuple[bool, Id]:
    """A key that sorts ids of both types, text first as Cypher does."""
    return isinstance(label, int), label
