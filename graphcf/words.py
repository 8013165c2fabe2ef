"""The words of a title or a description."""

import re
import unicodedata

_WORD = re.compile(r"[^\W_]+")
_APOSTROPHES_AND_ACCENTS = re.compile("['’\u0300-\u036f]")
ARTICLES = frozenset({"a", "an", "the"})
STOP_WORDS = ARTICLES | {
    "about", "all", "and", "are", "but", "can", "for", "from", "has", "have", "into", "its", "not",
    "off", "our", "out", "that", "their", "this", "was", "were", "what", "when", "which", "who",
    "will", "with", "you", "your", "das", "del", "der", "des", "die", "les", "los", "und", "une",
}  # fmt: skip


def words(text: str) -> list[str]:
    """In lower case, without accents or punctuation.

    >>> words("Schindler's List, Amélie & WALL·E (2008)")
    ['schindlers', 'list', 'amelie', 'wall', 'e', '2008']
    """
    plain = _APOSTROPHES_AND_ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return _WORD.findall(plain)


def content_words(text: str) -> list[str]:
    """The words that say what something is.

    >>> content_words("SET OF 3 CAKE TINS, with the lid")
    ['set', 'cake', 'tins', 'lid']
    """
    return [w for w in words(text) if len(w) > 2 and w not in STOP_WORDS and not w.isdecimal()]
