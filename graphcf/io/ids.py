"""How a value becomes an id, in a file and in a look-up alike."""

import re
import unicodedata

import numpy as np

from graphcf.types import Id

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
