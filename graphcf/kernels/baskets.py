"""The walk item → basket → item."""

from graphcf.kernels.compile import in_place
from graphcf.types import Floats, Ints


@in_place
def add_baskets(
    indptr: Ints, items: Ints, baskets: Ints, given: Ints, sign: int, scores: Floats, counts: Ints
) -> None:
    """Each of `baskets` adds to its items the share of it that its `given` items make up."""
    for at in range(len(baskets)):
        start, stop = indptr[baskets[at]], indptr[baskets[at] + 1]
        share = sign * given[at] / (stop - start)
        for place in range(start, stop):
            scores[items[place]] += share
            counts[items[place]] += sign
