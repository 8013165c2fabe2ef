"""The k largest of many values, in linear time and almost without branches."""

import numpy as np

from graphcf.kernels.compile import kernel
from graphcf.types import Floats, Ints


@kernel
def kth_largest(values: Floats, count: int, k: int) -> tuple[float, int]:
    """The k-th largest of `values[:count]`, which it scrambles, and how many are larger."""
    larger_in_all = 0
    while True:
        # The largest of a few samples: a pivot near the top discards most values at once.
        samples = min(max(count // (2 * k), 1), 16)
        pivot = -np.inf
        for sample in range(1, samples + 1):
            pivot = max(pivot, values[(sample * 40_503 * (k + 1) + count // 2) % count])
        larger = equal = 0
        for place in range(count):
            larger += values[place] > pivot
            equal += values[place] == pivot
        if larger < k <= larger + equal:
            return pivot, larger_in_all + larger
        sign = 1.0 if k <= larger else -1.0
        if k > larger:
            k -= larger + equal
            larger_in_all += larger + equal
        kept = 0
        for place in range(count):
            value = values[place]
            values[kept] = value
            kept += sign * value > sign * pivot
        count = kept


@kernel
def choose_best(keys: Floats, ties: Ints, count: int, k: int, scratch: Floats, chosen: Ints) -> int:
    """Write to `chosen` the places of the k largest finite `keys[:count]`, in their given order.

    Among equal keys the smaller `ties` win; these must be distinct. Returns how many were chosen.
    `scratch` needs room for `count` values and `chosen` for one more than it receives.
    """
    cut, last_tie = -np.inf, np.inf
    if count > k:
        for place in range(count):
            scratch[place] = keys[place]
        cut, larger = kth_largest(scratch, count, k)
        tied = 0
        for place in range(count):
            if keys[place] == cut:
                scratch[tied] = -float(ties[place])
                tied += 1
        last_tie = -kth_largest(scratch, tied, k - larger)[0]
    taken = 0
    for place in range(count):
        chosen[taken] = place
        taken += (keys[place] > cut) | ((keys[place] == cut) & (ties[place] <= last_tie))
    return taken
