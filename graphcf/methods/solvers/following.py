"""Links from each item to those that people take soon after it."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.sparse import csc_array, csr_array

from graphcf import spill
from graphcf.methods.solvers.sequences import Sequences
from graphcf.methods.solvers.svd import scaled
from graphcf.parallel.blocks import map_blocks
from graphcf.sparse import Rows, by_column, stacked
from graphcf.types import Bools, Floats

if TYPE_CHECKING:
    from graphcf.kernels.following import Events

MOST_EVENTS = 5000  # of one item, from which its links are counted
FEWEST_PEOPLE = 3  # who had one item soon after another, before that is said to happen often
LABEL = "Finding what follows what"
SMOOTHING = 5  # added to each item's number of events
SOURCE_POWER, TARGET_POWER = 0.7, 0.3  # of that number, by which a link is divided


class Placed(NamedTuple):
    """The events as the kernels take them."""

    events: "Events"
    by_item: Rows  # at most MOST_EVENTS of each item's, each standing for its share of them all


class Following(NamedTuple):
    links: csr_array
    placed: Placed | None = None  # None where the events have no order

    def is_often(self, links: csr_array) -> Bools:
        """Whether each of these links leads to a follower, the way that people mostly go."""
        if self.placed is None:
            return np.zeros(links.nnz, bool)
        work = partial(_is_often, self, Rows.of(links))
        return np.concatenate(list(map_blocks(work, links.shape[0], LABEL, portable=True)))


def following(sequences: Sequences, size: int, links: int) -> Following:
    """The `links` strongest from each of `size` items."""
    if not sequences.are_ordered:
        return Following(csr_array((size, size)))
    events, degrees = placed(sequences, size), sequences.counts(size) + float(SMOOTHING)
    work = partial(_followers, events, degrees**-TARGET_POWER, min(links, size))
    found = stacked(map_blocks(work, size, LABEL, portable=True)).matrix(size)
    found.sort_indices()
    return Following(scaled(found, degrees**-SOURCE_POWER, np.ones(size)), events)


def placed(sequences: Sequences, size: int) -> Placed:
    from graphcf.kernels.following import Events

    places, spreads = spill.Appender(np.float32), spill.Appender(np.float32)
    for some_places, some_spreads in sequences.map(_places_and_spreads):
        places.append(some_places)
        spreads.append(some_spreads)
    items, rows = sequences.items.view(np.uint32), sequences.map(partial(_one_row_each, size))
    return Placed(
        Events(sequences.users, items, places.finish(), spreads.finish()),
        by_column(rows, sequences.counts(size), MOST_EVENTS),
    )


def _places_and_spreads(events: Sequences) -> tuple[Floats, Floats]:
    sizes = np.bincount(moments := events.moments())
    return (np.cumsum(sizes) - sizes / 2)[moments], ((sizes + 1) / 3)[moments]


def _one_row_each(size: int, events: Sequences) -> csc_array:
    count = len(events)
    return csr_array((np.ones(count), events.items, np.arange(count + 1)), (count, size)).tocsc()


def _followers(events: Placed, scales: Floats, links: int, start: int, stop: int) -> Rows:
    from graphcf.kernels.following import strongest_followers
    from graphcf.kernels.workspace import workspace

    sources = np.arange(start, stop)
    return strongest_followers(*events, scales, sources, links, workspace(len(scales)))


def _is_often(found: Following, links: Rows, start: int, stop: int) -> Bools:
    from graphcf.kernels.following import count_people

    assert found.placed is not None
    sources = np.arange(start, stop)
    block = links.take(sources)
    if not len(block.data):
        return np.zeros(0, bool)
    people = np.zeros((len(block.data), 2, 2), np.int32)
    count_people(*found.placed, block, sources, np.full(links.height, -1, np.int32), people)
    before, after = people[:, :, 0].T
    is_follower = found.links[sources[block.owners()], block.indices] > 0
    return is_follower & (after >= FEWEST_PEOPLE + 2 * before) & (block.data > 0)
