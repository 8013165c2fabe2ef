"""What two items share, in words."""

import re
from collections.abc import Sequence
from functools import lru_cache

from graphcf.model.explain.wording import Wording, listed

MOST_VALUES = 4
MOST_SHARED = 3  # values of the one attribute that a reason names
LONGEST_VALUE = 40  # characters

# The phrase for a shared value, by the attribute's name.
PHRASES = {
    "director": re.compile("directors?|directed", re.I),
    "maker": re.compile("authors?|artists?|wrote|brand", re.I),
    "actor": re.compile("actors?|cast|acted_in", re.I),
    "genre": re.compile(r"genres?|category|categories|tags?|column\d+|", re.I),
}
BAND = re.compile(r"[-+.\de]+ to [-+.\de]+")
INTERNAL_NAME = re.compile(r"(?i:(^|[\W_])(id|code|sku|supplier)s?$|^(is|has)_)|[a-z](Id|ID|Code)$")
INTERNAL_VALUE = re.compile(r"true|false|yes|no|[yn]|[a-z]{0,4}[-_#]?\d[-\d./: tz+_]*", re.I)


def most_telling(attributes: Sequence[str]) -> tuple[str, ...]:
    """Of these labels, strongest first, those of the first attribute that is fit to be shown.

    >>> most_telling(["maker_id: 69", "expires: 2026-01-31", "genre: Noir", "genre: War"])
    ('genre: Noir', 'genre: War')
    """
    shown = list(filter(_is_shown, attributes))
    return tuple(label for label in shown if _parts(label)[0] == _parts(shown[0])[0])[:MOST_SHARED]


def shared(attributes: Sequence[str], words: Wording, title: str = "") -> str:
    """Values of one attribute, as in "also Action and Comedy". Words keep the title's order."""
    name, values = _parts(attributes[0])[0], [_parts(label)[1] for label in attributes]
    return _sharing(
        name, sorted(values, key=title.lower().find) if name == "word" else values, words
    )


def _parts(label: str) -> tuple[str, str]:
    name, colon, value = label.partition(": ")
    return (name, value) if colon else ("", label)


@lru_cache(maxsize=4096)
def _is_shown(label: str) -> bool:
    """Codes, dates and flags make items alike, but tell a customer nothing."""
    name, value = _parts(label)
    if INTERNAL_NAME.search(name or value) or len(value) > LONGEST_VALUE:
        return False
    return not INTERNAL_VALUE.fullmatch(value)


def _sharing(name: str, values: list[str], words: Wording) -> str:
    if name == "word":
        quoted = [words["quoted"].format(word=word) for word in values]
        return words["word" if len(values) == 1 else "words"].format(values=some(quoted, words))
    phrase = "similar" if BAND.fullmatch(values[0]) else _phrase_for(name)
    return words[phrase].format(name=name.replace("_", " "), values=some(values, words))


@lru_cache(maxsize=256)
def _phrase_for(name: str) -> str:
    return next((phrase for phrase, names in PHRASES.items() if names.fullmatch(name)), "same")


def some(values: list[str], words: Wording) -> str:
    """The first few, and how many more there are."""
    if len(values) > MOST_VALUES:
        named = MOST_VALUES - 1
        values = [*values[:named], words["more"].format(count=len(values) - named)]
    return listed(values, words)
