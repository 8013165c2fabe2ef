"""From items in their order to one page of a list. A cap skips items and never reorders them."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import islice

import numpy as np

from graphcf.filters.catalogue import Catalogue
from graphcf.graph import RatingGraph
from graphcf.model.families import Families
from graphcf.model.ranking import Ranked
from graphcf.model.request import Request

GROWTH = 4  # of a list that turns out too short once its caps are applied


class Caps:
    """A request's `variety`, `at_most` and `offset`."""

    def __init__(self, request: Request, graph: RatingGraph, families: Families) -> None:
        self._start, self._stop = request.offset, request.offset + request.n
        self._variety, self._families = request.variety, families
        self._at_most = [
            (Catalogue.of(graph)[name], cap) for name, cap in (request.at_most or {}).items()
        ]

    def page(self, items: Iterable[int]) -> list[int]:
        """The places, among `items`, of those that are shown."""
        return list(islice(self._within_caps(items), self._start, self._stop))

    def pages(self, best: Callable[[int], Ranked]) -> Ranked:
        """The same for many lists, of which `best(length)` gives the beginnings."""
        if not (self._variety or self._at_most):
            columns, scores = best(self._stop)
            return Ranked(columns[:, self._start :], scores[:, self._start :])
        length, size = GROWTH * self._stop, self._stop - self._start
        while True:
            columns, scores = best(length)
            lists = [row[row >= 0].tolist() for row in columns]
            pages = [self.page(items) for items in lists]
            pairs = zip(lists, pages, strict=True)
            if all(len(page) == size or len(items) < length for items, page in pairs):
                break
            length *= GROWTH
        shape = (len(pages), max(map(len, pages), default=0))
        shown = Ranked(np.full(shape, -1), np.zeros(shape))
        for row, page in enumerate(pages):
            shown.columns[row, : len(page)] = columns[row, page]
            shown.scores[row, : len(page)] = scores[row, page]
        return shown

    def _within_caps(self, items: Iterable[int]) -> Iterator[int]:
        taken: Counter[Hashable] = Counter()
        for place, item in enumerate(items):
            caps = self._caps_of(item)
            if all(taken[group] < cap for group, cap in caps.items()):
                taken.update(caps.keys())
                yield place

    def _caps_of(self, item: int) -> dict[Hashable, int]:
        """The groups that an item belongs to, each with the most items that it may have."""
        caps: dict[Hashable, int] = {
            (column.name, text): cap for column, cap in self._at_most for text in column.texts(item)
        }
        if self._variety and item < len(self._families.labels):
            caps[self._families.labels.item(item)] = self._variety
        return caps
