"""Finding items by their titles, as people type them. Both homes rank with this code."""

import re
from collections.abc import Iterable
from functools import cached_property
from operator import is_not
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphcf.graph import RatingGraph
from graphcf.ids import id_order
from graphcf.model.results import FoundItem
from graphcf.types import Bools, Ints
from graphcf.words import ARTICLES, words

# The costs of a typed word that is a title's word, is the same number, begins a word, is a typing
# mistake, or is inside a word.
SAME, NUMBER, PREFIX, TYPO, INSIDE = 0, 1, 2, 5, 6
LONGEST_WORD = 100

_OPTIONAL = ARTICLES | {"and"}
_LATE_ARTICLE = re.compile(r"^(.*), (the|an?)(?=:|$)", re.IGNORECASE)
# Unicode does not take these for letters with accents.
_PLAIN = str.maketrans({"&": " and ", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i"})
_NUMBERS = (
    "1 one, 2 ii two, 3 iii three, 4 iv four, 5 v five, 6 vi six, 7 vii seven, 8 viii eight, "
    "9 ix nine, 10 x ten, 11 xi eleven, 12 xii twelve, 13 xiii thirteen, 14 xiv, 15 xv, 16 xvi, "
    "17 xvii, 18 xviii, 19 xix, 20 xx twenty"
)
_SPELLINGS = {word: number.split() for number in _NUMBERS.split(",") for word in number.split()}


def typed_words(text: str) -> list[str]:
    """Return the words to look for. Articles and "and" count only if there is nothing else."""
    return _required(_words(text))


def _words(text: str) -> list[str]:
    return words(text if text.isascii() and "&" not in text else text.lower().translate(_PLAIN))


def _required(found: list[str]) -> list[str]:
    return [word for word in found if word not in _OPTIONAL] or found


class _Titles(NamedTuple):
    """A column for each form of the titles. A short title ends before any parenthesis."""

    texts: pa.Array  # the words, with a space on either side of each
    keys: pa.Array  # the short title's required words, run together
    lengths: Ints  # how many those are
    vocabulary: list[str]


class TitleIndex:
    """The titles of items, which are given with the most popular first.

    >>> films = [FoundItem(1, "Matrix Reloaded, The (2003)"), FoundItem(2, "Matrix, The (1999)")]
    >>> [found.item for found in TitleIndex(films).search("the matirx", 5)]
    [2, 1]
    """

    def __init__(self, items: Iterable[FoundItem]) -> None:
        self._items = list(items)

    @classmethod
    def of(cls, graph: RatingGraph, by_popularity: Ints) -> "TitleIndex":
        """Return a graph's index, which is kept until the titles or their order change."""
        sources = (graph.catalogue, graph.rules.attributes.get("title"), by_popularity)
        known, index = graph.items.derived.get(cls, ((), None))
        if index is None or any(map(is_not, sources, known)):
            new = sorted(graph.items[len(by_popularity) :], key=id_order)
            items = [*graph.items.at(by_popularity), *new]
            index = cls(FoundItem(item, graph.title(item)) for item in items)
            graph.items.derived[cls] = (sources, index)
        return index

    def search(self, text: str, n: int) -> list[FoundItem]:
        """Return exact titles, then the item with that id, then the closest and most popular."""
        if not text:
            return self._items[:n]
        exact: list[int] = []
        close: list[int] = []
        if typed := typed_words(text):
            is_exact = pc.equal(self._titles.keys, "".join(typed))
            exact = pc.indices_nonzero(is_exact).to_pylist()[:n]
            close = self._closest(typed)[:n].tolist()
        by_id = [self._by_id[text]] if text in self._by_id else []
        return [self._items[at] for at in dict.fromkeys([*exact, *by_id, *close])][:n]

    @cached_property
    def _by_id(self) -> dict[str, int]:
        return {str(found.item).lower(): at for at, found in enumerate(self._items)}

    @cached_property
    def _titles(self) -> _Titles:
        texts, keys, lengths, vocabulary = [], [], [], set()
        for found in self._items:
            short, _, rest = str(found.title or found.item).partition(" (")
            first = _words(_LATE_ARTICLE.sub(r"\2 \1", short) if ", " in short else short)
            every, required = first + _words(rest) if rest else first, _required(first)
            texts.append(f" {' '.join(every)} ")
            keys.append("".join(required) if found.title else "")
            lengths.append(len(required))
            vocabulary.update(every)
        columns = pa.array(texts, pa.large_string()), pa.array(keys, pa.large_string())
        return _Titles(*columns, np.array(lengths), list(vocabulary))

    def _closest(self, typed: list[str]) -> Ints:
        """Return the places of the titles that every word fits, best first."""
        titles = self._titles
        texts, places = titles.texts, np.arange(len(self._items))
        costs = np.zeros(len(places), int)
        for word in sorted(set(typed), key=len, reverse=True):
            patterns = self._patterns(word[:LONGEST_WORD])
            fits = _matching(texts, "|".join(patterns.values()))
            texts, places, costs = texts.filter(fits), places[fits], costs[fits]
            if not len(places):
                return places
            costs += np.select([_matching(texts, p) for p in patterns.values()], list(patterns))
        starts = _matching(titles.keys.take(places), f"^{typed[0][:LONGEST_WORD]}")
        return places[np.lexsort((~starts, titles.lengths[places] > len(typed), costs))]

    def _patterns(self, word: str) -> dict[int, str]:
        """Return a regular expression for each way in which a word can fit, cheapest first."""
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        mistakes = 0 if len(word) < 4 or word.isdecimal() else 1 if len(word) < 8 else 2
        near = process.extract(
            word, self._titles.vocabulary, scorer=OSA.distance, score_cutoff=mistakes, limit=None
        )
        spaced = " ?".join(word)  # "spiderman" is "spider man"
        return {
            SAME: f" {spaced} ",
            NUMBER: f" ({'|'.join(_SPELLINGS.get(word, [word]))}) ",
            PREFIX: f" {spaced}",
            TYPO: f" ({'|'.join([word, *(match for match, *_ in near)])}) ",
            INSIDE: word,
        }


def _matching(texts: pa.Array, pattern: str) -> Bools:
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)
