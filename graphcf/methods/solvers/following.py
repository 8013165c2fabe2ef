"""Links from each item to those that people take soon after it."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from graphcf.methods.solvers.sequences import Sequences
from graphcf.sparse import Rows, stacked, transposed, with_data, without_zeros
from graphcf.types import Bools, Floats

if TYPE_CHECKING:
    from graphcf.kernels.following import Events

BLOCK = 256  # sources
SMOOTHING = 5  # added to each item's number of events
SOURCE_POWER, TARGET_POWER = 0.7, 0.3  # of that number, by which a link is divided


class Following(NamedTuple):
    links: csr_array
    often: csr_array  # ones, where people mostly take the target after the source

    def is_often(self, links: csr_array) -> Bools:
        """For each of these links, whether it leads the way that people mostly go."""
        if not (self.often.nnz and links.nnz):
            return np.zeros(links.nnz, bool)
        return (self.often[Rows.of(links).owners(), links.indices] > 0) & (links.data > 0)


def following(sequences: Sequences, size: int, links: int) -> Following:
    """The `links` strongest from each of `size` items."""
    from graphcf.parallel.blocks import map_spans

    if not sequences.are_ordered:
        return Following(csr_array((size, size)), csr_array((size, size)))
    events, by_item = placed_events(sequences, size)
    degrees = by_item.lengths + float(SMOOTHING)
    work = partial(_block, events, by_item, degrees**-TARGET_POWER, min(links, size))
    spans = [(start, min(start + BLOCK, size)) for start in range(0, size, BLOCK)]
    blocks = list(map_spans(work, spans, "Finding what follows what", portable=True))
    rows = stacked([rows for rows, _ in blocks])
    matrix = rows.with_data(rows.data * (degrees**-SOURCE_POWER)[rows.owners()]).matrix(size)
    often = with_data(matrix, np.concatenate([flags for _, flags in blocks]))
    return Following(matrix.sorted_indices(), without_zeros(often).sorted_indices())


def placed_events(sequences: Sequences, size: int) -> tuple["Events", Rows]:
    """The events as the kernels take them, and the list of each item's events."""
    from graphcf.kernels.following import Events

    sizes = np.bincount(sequences.moments)
    events = Events(
        users=sequences.users.astype(np.int32, copy=False),
        items=sequences.items.astype(np.int32, copy=False),
        places=(np.cumsum(sizes) - sizes / 2)[sequences.moments],
        spreads=((sizes + 1) / 3)[sequences.moments],
    )
    count = len(sequences)
    by_event = csr_array((np.ones(count), events.items, np.arange(count + 1)), (count, size))
    return events, Rows.of(transposed(by_event))


def _block(
    events: "Events", by_item: Rows, scales: Floats, links: int, start: int, stop: int
) -> tuple[Rows, Bools]:
    from graphcf.kernels.following import strongest_followers
    from graphcf.kernels.workspace import workspace

    sources = np.arange(start, stop)
    return strongest_followers(events, by_item, scales, sources, links, workspace(len(scales)))
