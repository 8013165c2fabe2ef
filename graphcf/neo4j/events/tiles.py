"""An import's rows are cut into tiles of some users by some items, for several writers at once."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from graphcf.events.table import EventTable
from graphcf.neo4j.batches import BATCH, spans
from graphcf.types import Ints


def rounds(table: EventTable) -> Iterator[Sequence[Ints]]:
    """Yield the tiles of each round, as rows of a table that is sorted by pair.

    A commit pays for each node that it touches, and a square tile touches the fewest. The tiles of
    a round share no node, so they can be written at once without waiting for each other's locks.
    """
    if not len(table):
        return
    bands = math.ceil(math.sqrt(len(table) / BATCH))

    def band(indices: Ints) -> Ints:
        degrees = np.bincount(indices)
        return ((degrees.cumsum() - degrees) * bands // len(table))[indices]

    rows, columns = band(table.users), band(table.items)
    tiles = (columns - rows) % bands * bands + rows
    places = np.split(np.argsort(tiles, kind="stable"), np.bincount(tiles).cumsum()[:-1])
    for span in spans(len(places), bands):
        yield places[span]


def batches(table: EventTable, tile: Ints) -> list[Ints]:
    """Cut a tile into the rows of single transactions, never within a pair."""
    pairs = table.pairs[tile]
    cuts = np.unique(pairs.searchsorted(pairs[:: 2 * BATCH]))
    return [batch for batch in np.split(tile, cuts) if len(batch)]
