"""Keep each source's links of largest magnitude, and of all links the most useful."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from graphcf.kernels.prune import largest_links
from graphcf.memory import require_memory
from graphcf.methods.neighbours.nearest import BYTES_PER_LINK
from graphcf.parallel.blocks import map_blocks
from graphcf.sparse import Rows, column_counts, divided, stacked, with_data, without_zeros
from graphcf.types import Bools, Floats, Ints

FULL_ITEMS = 50_000
FEWEST_LINKS = 90_000  # a model this small is not worth thinning
FEWEST_PER_SOURCE = 4  # so that a rare item still leads somewhere and has similar items


class Square(NamedTuple):
    """Links among all of `size` consecutive items. `rows(a, b)` makes the square's rows a..b."""

    corner: int
    size: int
    rows: Callable[[int, int], Floats]
    portable: bool = False  # `rows` is small enough to send to a cluster
    vectors: Floats | None = None  # a row for each item, if the links are products of such


def quotas(links: int, raters: Ints) -> Ints:
    """How many links to consider for each item, if each could have `links`.

    A huge catalogue gets the work of FULL_ITEMS items, shared out by the root of their raters.

    >>> quotas(50, np.array([0, 1000])).tolist()
    [50, 50]
    """
    roots = np.sqrt(raters + 1.0)
    tails = np.cumsum(np.sort(roots))[::-1]
    scale = ((FULL_ITEMS - np.arange(len(roots))) / tails).max()
    return np.clip(np.rint(links * scale * roots), min(FEWEST_PER_SOURCE, links), links).astype(int)


def pruned(sparse: csr_array, links: int | Ints, squares: Sequence[Square] = ()) -> csr_array:
    """`sparse` plus the squares, which come in order along its diagonal, with `links` a row."""
    size, rows = sparse.shape[0], Rows.of(sparse)
    limits = np.minimum(np.broadcast_to(links, size), size).astype(np.intp)
    links = int(limits.max(initial=0))
    most = sparse.nnz + sum(square.size * min(links, square.size) for square in squares)
    work = f"Keeping {links:,} links for each of {size:,} items"
    require_memory(BYTES_PER_LINK * min(most, limits.sum()), work, "ask for fewer links")

    def prune(square: Square, width: int) -> Iterator[Rows]:
        def block(start: int, stop: int) -> Rows:
            dense = np.ascontiguousarray(square.rows(start, stop))
            first, last = square.corner + start, square.corner + stop
            return largest_links(rows, dense, square.corner, first, limits[first:last])

        label = "Keeping the strongest links"
        return map_blocks(block, square.size, label, width, square.portable)

    def blocks() -> Iterator[Rows]:
        done = 0
        for square in squares:
            yield from prune(Square(done, square.corner - done, _no_columns), links)
            yield from prune(square, square.size // 2)
            done = square.corner + square.size
        yield from prune(Square(done, size - done, _no_columns), links)

    with threadpool_limits(1):  # the blocks are the threads
        return stacked(blocks()).matrix(size)


def _no_columns(start: int, stop: int) -> Floats:
    return np.empty((stop - start, 0), np.float32)


def usefulness(links: csr_array, raters: Ints, targets: Floats) -> Floats:
    """A link matters by its weight, by how many start from it, and by the demand for its target."""
    sources = raters**0.25
    return np.abs(links.data) * np.repeat(sources, np.diff(links.indptr)) * targets[links.indices]


def demand(raters: Ints, boost: Floats) -> Floats:
    """How many want each item, where the weights of the links into it do not say so yet."""
    return boost * raters**0.5


def affordable(uses: Floats, share: float, weights: csr_array) -> int:
    """How many links hold this share of the squared uses.

    Few users can teach only so many: at most about one for each rating, or 80 for each user. The
    few that every item keeps never take more than half.
    """
    users = np.count_nonzero(np.diff(weights.indptr))
    most = max(weights.nnz + 8 * users, 80 * users)
    totals = np.cumsum(np.sort(uses)[::-1] ** 2)
    enough = totals.searchsorted(share * totals[-1]) + 1 if len(totals) else 0
    guaranteed = FEWEST_PER_SOURCE * np.count_nonzero(column_counts(weights))
    return int(max(min(enough, most), FEWEST_LINKS, 2 * guaranteed))


def most_useful(links: csr_array, uses: Floats, budget: int) -> csr_array:
    """At most `budget` links: first a few from each source, and then the most useful of all."""
    if links.nnz <= budget:
        return links
    priorities = uses + uses.max() * leads_its_source(links, uses)
    cut = np.partition(priorities, -budget)[-budget]
    kept = priorities > cut
    kept[np.flatnonzero(priorities == cut)[: budget - kept.sum()]] = True
    return without_zeros(with_data(links, links.data * kept))


def made_up(kept: csr_array, links: csr_array, raters: Ints, power: float) -> csr_array:
    """The links into each item, raised by a power of what its average score lost in pruning."""
    before, after = (raters @ with_data(one, np.maximum(one.data, 0)) for one in (links, kept))
    factors = np.clip(divided(before, after), 1, 4) ** power
    return with_data(kept, kept.data * factors[kept.indices])


def leads_its_source(links: csr_array, uses: Floats) -> Bools:
    """Whether each link is among the FEWEST_PER_SOURCE most useful positive ones of its source."""
    positive = np.where(links.data > 0, uses, 0)
    firsts = pruned(with_data(links, positive), FEWEST_PER_SOURCE)
    weakest, leading = np.full(links.shape[0], np.inf), firsts.data > 0
    np.minimum.at(weakest, Rows.of(firsts).owners()[leading], firsts.data[leading])
    return positive >= np.repeat(weakest, np.diff(links.indptr))
