"""Statistics of pairs of items: the entries of `links`, which has a row for each of `sources`."""

import numpy as np

from graphcf.kernels.compile import in_place, kernel
from graphcf.kernels.following import AHEAD, Events, around
from graphcf.kernels.prefetch import prefetch
from graphcf.sparse import Rows
from graphcf.types import Floats, Ints, Singles

REACH = 25  # places
GAPS = 9  # one moment; then 1, 2-3, 4-10 and 11-25 places after; then the same before


@in_place
def count_gaps(
    events: Events, by_item: Rows, links: Rows, sources: Ints, slots: Ints, counts: Singles
) -> None:
    """Add to `counts[link, gap]` for each time that the target came that far from the source.

    `by_item` lists each item's events, with what each counts for. `slots` holds -1 for each item.
    """
    _, items, places, spreads = events
    for row in range(len(sources)):
        for link in range(links.indptr[row], links.indptr[row + 1]):
            slots[links.indices[link]] = link
        source = sources[row]
        for entry in range(np.intp(by_item.indptr[source]), np.intp(by_item.indptr[source + 1])):
            event, weight = by_item.indices[entry], by_item.data[entry]
            start, stop = around(events, by_item, entry, REACH, REACH)
            for other in range(start, stop):
                slot = slots[items[other]]
                if slot < 0:
                    continue
                gap = abs(places[other] - places[event])
                if gap == 0:
                    counts[slot, 0] += weight / np.sqrt(spreads[event])
                else:
                    band = 1 + (gap > 1) + (gap > 3) + (gap > 10)
                    counts[slot, band if other > event else band + 4] += weight
        for link in range(links.indptr[row], links.indptr[row + 1]):
            slots[links.indices[link]] = -1


@in_place
def count_paths(
    first: Rows, second: Rows, links: Rows, sources: Ints, sums: Floats, found: Singles
) -> None:
    """Write each link's entry of `first @ (second ≠ 0)` to `found`. `sums` is a row of scratch."""
    last = len(first.indices) - 1
    for row in range(len(sources)):
        if links.indptr[row] == links.indptr[row + 1]:
            continue
        for link in range(links.indptr[row], links.indptr[row + 1]):
            sums[links.indices[link]] = 0
        for entry in range(
            np.intp(first.indptr[sources[row]]), np.intp(first.indptr[sources[row] + 1])
        ):
            prefetch(second.indptr, first.indices[min(entry + 2 * AHEAD, last)])
            prefetch(second.indices, second.indptr[first.indices[min(entry + AHEAD, last)]])
            middle, weight = first.indices[entry], first.data[entry]
            for step in range(second.indptr[middle], second.indptr[middle + 1]):
                sums[second.indices[step]] += weight
        for link in range(links.indptr[row], links.indptr[row + 1]):
            found[link] = sums[links.indices[link]]


@in_place
def sparse_dots(
    vectors: Rows, groups: Ints, links: Rows, sources: Ints, dense: Floats, found: Singles
) -> None:
    """Add the product of each link's two rows of `vectors` to `found[link, group]`.

    `groups` has the group of each of their columns, and `dense` is a row of zeros.
    """
    for row in range(len(sources)):
        first, last = vectors.indptr[sources[row]], vectors.indptr[sources[row] + 1]
        for entry in range(first, last):
            dense[vectors.indices[entry]] = vectors.data[entry]
        for link in range(links.indptr[row], links.indptr[row + 1]):
            target = links.indices[link]
            for entry in range(vectors.indptr[target], vectors.indptr[target + 1]):
                column = vectors.indices[entry]
                if dense[column] != 0:
                    found[link, groups[column]] += dense[column] * vectors.data[entry]
        for entry in range(first, last):
            dense[vectors.indices[entry]] = 0


def _dense_dots(vectors: Singles, links: Rows, sources: Ints, found: Singles) -> None:
    """Write the product of each link's two rows of `vectors`."""
    for row in range(len(sources)):
        source = sources[row]
        for link in range(links.indptr[row], links.indptr[row + 1]):
            target, total = links.indices[link], np.float32(0)
            for column in range(vectors.shape[1]):
                total += vectors[source, column] * vectors[target, column]
            found[link] = total


dense_dots = kernel(_dense_dots, _nrt=False, fastmath=True)  # the sum may be taken in lanes
