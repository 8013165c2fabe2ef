"""Links from each item to those that people take soon after it."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import csr_array

from graphcf import spill
from graphcf.methods.solvers.sequences import Sequences
from graphcf.methods.solvers.svd import scaled
from graphcf.sparse import Rows, by_column, map_data, stacked, with_data, without_zeros
from graphcf.types import Bools, Floats

if TYPE_CHECKING:
    from graphcf.kernels.following import Events

MOST_EVENTS = 5000  # of one item, from which its links are counted
SMOOTHING = 5  # added to each item's number of events
SOURCE_POWER, TARGET_POWER = 0.7, 0.3  # of that number, by which a link is divided

_BY_EVENTS: WeakKeyDictionary[Sequences, "Placed"] = WeakKeyDictionary()


class Placed(NamedTuple):
    """The events as the kernels take them."""

    events: "Events"
    by_item: Rows  # at most MOST_EVENTS of each item's, each standing for its share of them all


class Following(NamedTuple):
    links: csr_array
    often: csr_array  # ones, where people mostly take the target after the source

    def is_often(self, links: csr_array) -> Bools:
        """For each of these links, whether it leads the way that people mostly go."""
        if not (self.often.nnz and links.nnz):
            return np.zeros(links.nnz, bool)

        def flags(rows: slice, block: csr_array) -> Floats:
            return self.often[Rows.of(block).owners() + rows.start, block.indices] * block.data

        return map_data(links, flags).data > 0


def following(sequences: Sequences, size: int, links: int) -> Following:
    """The `links` strongest from each of `size` items."""
    from graphcf.parallel.blocks import map_blocks

    if not sequences.are_ordered:
        return Following(csr_array((size, size)), csr_array((size, size)))
    degrees = sequences.counts(size) + float(SMOOTHING)
    work = partial(_block, placed(sequences, size), degrees**-TARGET_POWER, min(links, size))
    signed = stacked(map_blocks(work, size, "Finding what follows what", portable=True)).matrix(
        size
    )
    signed.sort_indices()
    often = without_zeros(with_data(signed, signed.data < 0))
    np.abs(signed.data, out=signed.data)
    return Following(scaled(signed, degrees**-SOURCE_POWER, np.ones(size)), often)


def placed(sequences: Sequences, size: int) -> Placed:
    """Several kernels ask, so the result is kept for as long as the sequences are."""
    from graphcf.kernels.following import Events

    if sequences not in _BY_EVENTS:
        places, spreads = spill.Appender(np.float32), spill.Appender(np.float32)
        for block in sequences.blocks():
            sizes = np.bincount(moments := block.moments())
            places.append((np.cumsum(sizes) - sizes / 2)[moments])
            spreads.append(((sizes + 1) / 3)[moments])
        rows = (_one_row_each(block, size) for block in sequences.blocks())
        _BY_EVENTS[sequences] = Placed(
            Events(sequences.users, sequences.items, places.finish(), spreads.finish()),
            by_column(rows, sequences.counts(size), MOST_EVENTS),
        )
    return _BY_EVENTS[sequences]


def _one_row_each(events: Sequences, size: int) -> csr_array:
    count = len(events)
    return csr_array((np.ones(count), events.items, np.arange(count + 1)), (count, size))


def _block(events: Placed, scales: Floats, links: int, start: int, stop: int) -> Rows:
    """The links of these sources. A minus sign marks those that people often go."""
    from graphcf.kernels.following import strongest_followers
    from graphcf.kernels.workspace import workspace

    sources = np.arange(start, stop)
    rows, often = strongest_followers(*events, scales, sources, links, workspace(len(scales)))
    return rows.with_data(np.where(often, -rows.data, rows.data))
