"""What two items share, in words."""

import re
from collections.abc import Sequence
from functools import lru_cache

from graphcf.model.explain.wording import Wording, listed

MOST_VALUES = 4

# The phrase for a shared value, by the attribute's name.
PHRASES = {
    "director": re.compile("directors?|directed", re.I),
    "maker": re.compile("authors?|artists?|wrote|brand", re.I),
    "actor": re.compile("actors?|cast|acted_in", re.I),
    "genre": re.compile(r"genres?|category|categories|tags?|column\d+|", re.I),
}
BAND = re.compile(r"[-+.\de]+ to [-+.\de]+")


def shared(attributes: Sequence[str], words: Wording) -> str:
    """As in "also Action and Comedy, also directed by Ridley Scott"."""
    values: dict[str, list[str]] = {}
    for label in attributes:
        name, value = label.split(": ", 1) if ": " in label else ("", label)
        values.setdefault(name, []).append(value)
    return ", ".join(_sharing(name, found, words) for name, found in values.items())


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
