"""What the spread of a column's values says: their scale, and which of them do not belong."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from graphcf.events.feedback import DISLIKED_UP_TO, LIKED_FROM
from graphcf.spill import blocks
from graphcf.types import Bools, Floats, Ints

Ends: TypeAlias = tuple[float, float]

USUAL_SCALES: list[Ends] = [(0, 1), (1, 5), (0.5, 5), (0, 5), (1, 7), (1, 10), (0, 10)]
ENOUGH_VALUES = 8  # fewer say little about their spread
_NINES = (99, 999, 9999, -9, -99, -999, -9999)  # how surveys write "no answer"


@dataclass(frozen=True)
class Levels:
    """The distinct values, ascending, and how often each occurs."""

    values: Floats
    counts: Ints
    rated: bool = False  # the header calls them ratings

    @classmethod
    def of(cls, values: Floats | None, rated: bool) -> "Levels | None":
        if values is None:
            return None
        found = [np.unique(values[block], return_counts=True) for block in blocks(len(values))]
        levels, places = np.unique(np.concatenate([some for some, _ in found]), return_inverse=True)
        counts = np.bincount(places, np.concatenate([times for _, times in found])).astype(np.intp)
        known = ~np.isnan(levels)
        return cls(levels[known], counts[known], rated) if known.any() else None

    @property
    def low(self) -> float:
        return float(self.values[0])

    @property
    def high(self) -> float:
        return float(self.values[-1])

    @property
    def total(self) -> int:
        return int(self.counts.sum())

    def are_multiples(self, step: float) -> bool:
        return not (self.values % step).any()

    def outside(self, low: float, high: float) -> Floats:
        return self.values[(self.values < low) | (self.values > high)]

    def scale(self) -> Ends:
        """The smallest usual scale that holds them, cut short if nothing on it would be liked."""
        usual = (ends for ends in USUAL_SCALES if not len(self.outside(*ends)))
        marks = ((0, top) for top in (20, 100) if top / 4 < self.low <= self.high <= top)
        low, high = next(usual, None) or next(marks, None) or (self.low, self.high)
        if low == high:
            return min(low, 0), max(high, 0)
        is_liked = self.high >= low + LIKED_FROM * (high - low)
        is_telling = self.total >= ENOUGH_VALUES and self.low < self.high
        return (low, self.high) if is_telling and not is_liked else (low, high)

    def are_counts(self) -> bool:
        """Whether almost nothing would have weight on a scale. A few negative ones are returns."""
        if self._share(self.values < 0) > 0.1:
            return False
        if self.high > 10:
            median = (self._quantile(0.5 - 0.25 / self.total) + self._quantile(0.5)) / 2
            return median <= self.high / 5
        if self.low < 1 or not self.are_multiples(1) or self.total < ENOUGH_VALUES:
            return False
        low_share = self._low_share(self.scale())
        is_falling = self._share(self.values == 1) > low_share / 2
        return is_falling and low_share >= (0.85 if self.rated else 0.7) + 1 / self.total

    def sentinel(self) -> float | None:
        """A value that stands apart from the ratings, and is one that often means "not rated"."""
        for value in np.intersect1d(self.values, [-1, 0, *_NINES]).tolist():
            others = self._where(self.values != value)
            if others and others._lean_high() and others._are_far_from(value, self):
                return float(value)
        return None

    def outliers(self) -> tuple[Floats, Ends] | None:
        """The few values that lie outside the scale of all the others, and that scale."""
        for ends in USUAL_SCALES:
            outside = self.outside(*ends)
            if not len(outside):
                return None
            if self._are_outliers(outside, ends):
                return outside, ends
        trimmed = max(0.01, 1.5 / self.total)
        low, high = self._quantile(trimmed), self._quantile(1 - trimmed)
        far = self.outside(low - 2 * (high - low), high + 2 * (high - low))
        bulk = self._where(~np.isin(self.values, far))
        if len(far) and bulk and self.total >= ENOUGH_VALUES and bulk._is_top_heavy():
            return far, (bulk.low, bulk.high)
        return None

    def _are_outliers(self, outside: Floats, ends: Ends) -> bool:
        low, high = ends
        bulk = self._where(~np.isin(self.values, outside))
        if not bulk or bulk.total < 4 or bulk.scale()[0] != low or bulk.high < 0.6 * high:
            return False
        count = self.total - bulk.total
        if bulk.total < 20 and not bulk.are_multiples(0.5):
            return False
        is_named = self.rated and len(outside) == 1 and len(bulk.values) > 1
        if not (is_named or bulk._lean_high()):
            return False
        gap = np.maximum(low - outside, outside - high).min()
        is_off_every_scale = outside.min() > 10 or outside.max() < 0
        if gap > max((high - low) / 2, 1) and (is_off_every_scale or bulk.total >= 10):
            return count <= max(1, self.total / 6 if is_off_every_scale else self.total / 50)
        if not bulk.are_multiples(0.5) or (outside.tolist() == [0.5] and not bulk.are_multiples(1)):
            return False
        # The lowest level of a scale may well be rare, but one 0 among stars is a slip.
        if 0 <= outside.min() <= outside.max() < low:
            return count == 1 and high < 10 and self.total >= 200
        return count <= self.total / 200

    def _are_far_from(self, value: float, whole: "Levels") -> bool:
        count = whole.total - self.total
        if value == 0:
            lowest = self.counts[self.values <= 2].sum()
            is_spike = count >= 4 and count > 2 * lowest
            return bool(is_spike and self.low >= 0.5 and self.high >= 5 and self.are_multiples(0.5))
        if value == -1:
            return self.low >= 0 and self.high >= 3
        return count > 1 and min(abs(value - self.low), abs(value - self.high)) > max(
            2 * (self.high - self.low), abs(value) / 2
        )

    def _lean_high(self) -> bool:
        """Whether they lean as ratings do, and not to the bottom as counts do."""
        return self.values.tolist() != [1] and self._low_share(self.scale()) < 0.5

    def _is_top_heavy(self) -> bool:
        middle = self.low + (0.35 if self.rated else 0.5) * (self.high - self.low)
        return self.low < self.high <= 100 and self._quantile(0.5) >= middle

    def _low_share(self, ends: Ends) -> float:
        return self._share(self.values <= ends[0] + DISLIKED_UP_TO * (ends[1] - ends[0]))

    def _share(self, chosen: Bools) -> float:
        return int(self.counts[chosen].sum()) / self.total

    def _quantile(self, share: float) -> float:
        place = int(np.searchsorted(np.cumsum(self.counts), share * self.total, "right"))
        return float(self.values[min(place, len(self.values) - 1)])

    def _where(self, chosen: Bools) -> "Levels | None":
        return (
            Levels(self.values[chosen], self.counts[chosen], self.rated) if chosen.any() else None
        )
