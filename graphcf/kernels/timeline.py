"""Sorting each user's events by time."""

from graphcf.kernels.compile import in_place
from graphcf.types import Floats, Ints

RUN = 8  # so many are sorted by insertion


@in_place
def sort_rows(indptr: Ints, keys: Floats, order: Ints, spare: Ints) -> None:
    """Merge-sort each row of `order`, which holds places in `keys`. Ties keep their order."""
    for row in range(len(indptr) - 1):
        start, stop = indptr[row], indptr[row + 1]
        for at in range(start + 1, stop):
            moved, to, first = order[at], at, at - (at - start) % RUN
            while to > first and keys[order[to - 1]] > keys[moved]:
                order[to] = order[to - 1]
                to -= 1
            order[to] = moved
        width = RUN
        while width < stop - start:
            for first in range(start, stop - width, 2 * width):
                middle, end = first + width, min(first + 2 * width, stop)
                for at in range(first, middle):
                    spare[at] = order[at]
                left, right, to = first, middle, first
                while left < middle:
                    if right < end and keys[order[right]] < keys[spare[left]]:
                        order[to] = order[right]
                        right += 1
                    else:
                        order[to] = spare[left]
                        left += 1
                    to += 1
            width *= 2
