"""The walk item → basket → item."""

from graphcf.kernels.compile import in_place
from graphcf.types import Floats, Ints


@in_place
def add_baskets(
    indptr: Ints, items: Ints, baskets: Ints, given: Ints, sign: int, scores: Floats, counts: Ints
) -> None:
    """Each of `baskets` adds to its items the number of `given` items in it."""
    for at in range(len(baskets)):
        start, stop = indptr[baskets[at]], indptr[baskets[at] + 1]
        for place in range(start, stop):
            scores[items[place]] += sign * given[at]
            counts[items[place]] += sign
