"""Which items share a basket. A basket is one user's events with one label, or a guest's."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from graphcf.events.columns import Runs
from graphcf.events.counting import Meanings, Verdicts
from graphcf.events.feedback import Feedback
from graphcf.events.table import EventTable, pair_keys
from graphcf.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class BasketIndex:
    """The items of each basket and the baskets of each item, both as sparse rows."""

    item_starts: Ints
    items: Ints
    basket_starts: Ints
    baskets: Ints

    @classmethod
    def of(cls, events: EventTable, feedback: Feedback, calendar: bool) -> BasketIndex:
        rows = np.empty(0, np.intp)
        if len(events.baskets.labels) and len(events):
            meanings = Meanings.of(events, feedback)
            is_had = meanings.each("has") & (meanings.amounts > 0) & (events.baskets.codes >= 0)
            rows = np.flatnonzero(is_had & Verdicts.of(events, feedback, calendar).in_force)
        labels = pair_keys(events.users[rows], events.baskets.codes[rows])
        order = np.argsort(labels, kind="stable")
        entries = np.sort(pair_keys(Runs.of(labels[order]).numbers, events.items[rows[order]]))
        entries = entries[Runs.of(entries).firsts]
        baskets, items = (entries >> 32).astype(np.int32), entries.astype(np.int32)
        by_item = np.sort(pair_keys(items, baskets)).astype(np.int32)
        return cls(_starts(baskets), items, _starts(items), by_item)

    def __len__(self) -> int:
        return len(self.item_starts) - 1

    def matrix(self, width: int) -> csr_array:
        """Return baskets × items, with a one where a basket holds the item."""
        entries = (np.ones(len(self.items)), self.items, self.item_starts)
        return csr_array(entries, (len(self), width))

    def add_companions(self, items: list[int], sign: int, scores: Floats, counts: Ints) -> None:
        """Add to each item how often it meets a given one, and in how many baskets."""
        from graphcf.kernels.baskets import add_baskets

        starts = self.basket_starts
        found = [self.baskets[starts[at] : starts[at + 1]] for at in items if at + 1 < len(starts)]
        if len(found) == 1:
            baskets, given = found[0], np.ones(len(found[0]), np.intp)
        elif found:
            baskets, given = np.unique(np.concatenate(found), return_counts=True)
        else:
            return
        add_baskets(self.item_starts, self.items, baskets, given, sign, scores, counts)

    def counts_of(self, items: Ints) -> Ints:
        """Return how many baskets hold each of these items."""
        starts = self.basket_starts
        return starts.take(items + 1, mode="clip") - starts.take(items, mode="clip")


def _starts(rows: Ints) -> Ints:
    return np.append(0, np.bincount(rows).cumsum()).astype(np.int32)
