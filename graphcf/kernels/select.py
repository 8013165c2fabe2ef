"""The k largest of many values, in linear time and almost without branches."""

import numpy as np

from graphcf.kernels.compile import in_place, inner
from graphcf.types import Floats, Ints


@in_place
def choose_best(keys: Floats, ties: Ints, count: int, k: int, scratch: Floats, chosen: Ints) -> int:
    """Write to `chosen` the places of the k largest finite `keys[:count]`, in their given order.

    Among equal keys the smaller `ties` win; these must be distinct. Returns how many were chosen.
    `scratch` needs room for `count` values, and `chosen` for one more.
    """
    bound, close = _lower_bound(keys, count, k, scratch), np.intp(0)
    for place in range(count):
        chosen[np.uintp(close)] = place
        close += keys[place] >= bound
    if close <= k:
        return int(close)

    for at in range(close):
        scratch[at] = keys[chosen[at]]
    cut, larger = _kth_largest(scratch, int(close), k)
    tied = np.intp(0)
    for at in range(close):
        if keys[chosen[at]] == cut:
            scratch[tied] = -1.0 * ties[chosen[at]]
            tied += 1
    last_tie = -_kth_largest(scratch, int(tied), k - larger)[0]
    taken = 0
    for at in range(close):
        best = chosen[np.uintp(taken)] = chosen[at]
        taken += (keys[best] > cut) | ((keys[best] == cut) & (ties[best] <= last_tie))
    return taken


@inner
def _lower_bound(keys: Floats, count: int, k: int, maxima: Floats) -> float:
    """A value that at least k keys reach, and few more: the k-th largest of 4k groups' maxima."""
    groups = 4 * k + 32
    if count < 3 * groups:
        return -np.inf
    for group in range(groups):
        maxima[group] = keys[group]
    for turn in range(1, count // groups):
        more = keys[turn * groups :]
        for group in range(groups):
            maxima[group] = more[group] if more[group] > maxima[group] else maxima[group]
    return _kth_largest(maxima, groups, k)[0]


@inner
def _kth_largest(values: Floats, count: int, k: int) -> tuple[float, int]:
    """The k-th largest of `values[:count]`, which it scrambles, and how many are larger."""
    larger_in_all, random = 0, 1
    while True:
        random = random * 48_271 % 2_147_483_647
        pivot, larger, equal = values[(random * count) >> 31], 0, 0
        for place in range(count):
            larger += values[place] > pivot
            equal += values[place] == pivot
        if larger < k <= larger + equal or not equal:  # only NaN is not equal to itself
            return pivot, larger_in_all + larger
        sign = 1.0 if k <= larger else -1.0
        if k > larger:
            k -= larger + equal
            larger_in_all += larger + equal
        kept = 0
        for place in range(count):
            value = values[np.uintp(kept)] = values[place]
            kept += sign * value > sign * pivot
        count = kept
