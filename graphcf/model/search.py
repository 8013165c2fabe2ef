"""Finding items by their titles, as people type them."""

from collections import defaultdict
from collections.abc import Iterable
from heapq import nsmallest
from operator import is_not

from graphcf.graph import RatingGraph
from graphcf.model.results import FoundItem
from graphcf.types import Ints
from graphcf.words import ARTICLES, words

# What it costs a match if a typed word only begins a title's word, is a slip, or is inside it.
PREFIX, SLIP, INSIDE = 1, 3, 4


def typed_words(text: str) -> list[str]:
    """The words to look for. An article counts only if there is nothing else."""
    return [word for word in words(text) if word not in ARTICLES] or words(text)


def slips_allowed(word: str) -> int:
    return 0 if len(word) < 4 or word.isdecimal() else 1 if len(word) < 8 else 2


class TitleIndex:
    """An inverted index of items, which come with the most popular first.

    >>> films = [FoundItem(1, "Matrix Reloaded, The (2003)"), FoundItem(2, "Matrix, The (1999)")]
    >>> [found.item for found in TitleIndex(films).search("the matirx", 5)]
    [2, 1]
    """

    def __init__(self, items: Iterable[FoundItem]) -> None:
        self._items = list(items)
        self._by_id = {str(found.item).lower(): at for at, found in enumerate(self._items)}
        self._names = [str(found.title or found.item) for found in self._items]
        self._holders: dict[str, list[int]] = defaultdict(list)
        for at, name in enumerate(self._names):
            for word in set(words(name)):
                self._holders[word].append(at)
        self._vocabulary = list(self._holders)

    @classmethod
    def of(cls, graph: RatingGraph, by_popularity: Ints) -> "TitleIndex":
        """It is kept with the items' ids until the titles or the order change."""
        sources = (graph.catalogue, graph.rules.attributes.get("title"), by_popularity)
        known, index = graph.items.derived.get(cls, ((), None))
        if index is None or any(map(is_not, sources, known)):
            items = [*graph.items.at(by_popularity), *graph.items[len(by_popularity) :]]
            index = cls(FoundItem(item, graph.title(item)) for item in items)
            graph.items.derived[cls] = (sources, index)
        return index

    def search(self, text: str, n: int) -> list[FoundItem]:
        """The item with that id, then the closest matches, then the most popular."""
        if not text:
            return self._items[:n]
        typed = typed_words(text)
        matches = [self._matches(word) for word in typed]
        found = set.intersection(*map(set, matches)) if matches else set()
        costs = {at: sum(match[at] for match in matches) for at in found}
        if text in self._by_id:
            costs[self._by_id[text]] = -1

        def order(at: int) -> tuple[int, bool, bool, int]:
            own = typed_words(self._names[at].partition(" (")[0])
            is_whole = len(own) <= len(typed)
            return costs[at], not is_whole, not "".join(own).startswith(typed[0]), at

        return [self._items[at] for at in nsmallest(n, costs, key=order if typed else None)]

    def _matches(self, typed: str) -> dict[int, int]:
        """The items with a word that fits, each with the cost of its best fit."""
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        near = process.extract_iter(
            typed, self._vocabulary, scorer=OSA.distance, score_cutoff=slips_allowed(typed)
        )
        fits = {word: SLIP for word, *_ in near}
        for word in filter(lambda word: typed in word, self._vocabulary):
            fits[word] = 0 if word == typed else PREFIX if word.startswith(typed) else INSIDE
        best_last = sorted(fits.items(), key=lambda fit: -fit[1])
        return {at: cost for word, cost in best_last for at in self._holders[word]}
