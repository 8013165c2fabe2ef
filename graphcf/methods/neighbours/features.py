"""Which attributes make two nodes alike, and the features that their values give."""

import re

import numpy as np

from graphcf.arguments import as_tuple
from graphcf.filters.place import LATITUDE, LONGITUDE
from graphcf.types import AttributeValue, Side, Singles
from graphcf.words import content_words, words

MOST_LEVELS = 12  # numbers with more different values are cut into bands
BANDS = 8
PROSE_FROM = 6  # words in a typical value
YEARS = (1400, 2200)

_TEXTS = {"title", "name", "description", "summary", "overview"}
# "The same price" or "also in stock" is no reason to give a person.
_MEASURES = {
    *LATITUDE, *LONGITUDE, "price", "cost", "profit", "margin", "discount", "stock", "instock",
    "available", "availability", "inventory", "quantity", "qty", "count", "total", "sales", "sold",
    "views", "votes", "popularity", "url", "image",
}  # fmt: skip
_CODES = {"id", "code", "category"}

Column = dict[int, AttributeValue]  # an attribute's value for each node that has one


def is_comparable(name: str, column: Column, side: Side) -> bool:
    """Whether sharing a value says that two nodes are of one kind."""
    if _MEASURES & _name_words(name) or (side == "user" and name in _TEXTS):
        return False
    if as_embedding(column) is not None:
        return False
    levels = set(_numbers(column))
    is_whole = all(float(level).is_integer() for level in levels)
    if is_whole and len(levels) > max(0.9 * len(column), 2 * MOST_LEVELS):  # ids
        return False
    if side == "user" or not levels or _is_code(name):
        return True
    is_year = YEARS[0] <= float(np.median(_numbers(column))) <= max(levels) <= YEARS[1]
    return is_whole and (is_year or len(levels) <= MOST_LEVELS)


def as_embedding(column: Column) -> Singles | None:
    """Its values as rows, if they are equally long lists of numbers that are not all whole."""
    if not all(isinstance(value, list) and len(value) > 1 for value in column.values()):
        return None
    try:
        vectors = np.array(list(column.values()), np.float32)
    except ValueError:
        return None
    vectors = np.nan_to_num(vectors, posinf=0, neginf=0)
    return vectors if (vectors % 1).any() else None


def is_text(name: str, column: Column, side: Side) -> bool:
    """Whether the values count by their words."""
    if side == "user":
        return False
    lengths = [value.count(" ") + 1 if isinstance(value, str) else 0 for value in column.values()]
    return name.lower() in _TEXTS or bool(np.median(lengths) >= PROSE_FROM)


def features(name: str, column: Column, side: Side) -> list[tuple[int, str]]:
    """Each node with each of its features, such as "genre: Comedy" or "word: jumbo"."""
    if is_text(name, column, side):
        return [(node, f"word: {w}") for node in column for w in content_words(str(column[node]))]
    numbers = _numbers(column)
    if side == "item" and numbers and set(numbers) <= {0, 1}:  # a column of a matrix
        return [(node, name) for node, value in column.items() if value]
    if len(set(numbers)) > MOST_LEVELS and not _is_code(name):
        column = dict(zip(column, _bands(numbers), strict=True))
    return [(node, f"{name}: {one}") for node, value in column.items() for one in as_tuple(value)]


def _name_words(name: str) -> set[str]:
    return set(words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def _is_code(name: str) -> bool:
    """Whether its numbers are names, so that neighbouring ones have nothing in common."""
    return bool(_CODES & _name_words(name))


def _numbers(column: Column) -> list[float]:
    """Its values, if all are numbers."""
    numbers = [value for value in column.values() if isinstance(value, int | float)]
    return numbers if len(numbers) == len(column) else []


def _bands(numbers: list[float]) -> list[str]:
    values = np.array(numbers)
    bands = np.nanquantile(values, np.arange(1, BANDS) / BANDS).searchsorted(values)
    spans = {b: f"{values[bands == b].min():g} to {values[bands == b].max():g}" for b in {*bands}}
    return [spans[band] for band in bands]
