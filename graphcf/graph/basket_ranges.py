"""The index of all baskets, made a range of users at a time."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from graphcf.events.feedback import Feedback
from graphcf.events.table import NO_EVENTS, EventTable, pair_keys, user_ranges
from graphcf.graph.baskets import BasketIndex
from graphcf.parallel.blocks import map_ahead
from graphcf.spill import Appender, blocks, computed, counts_of
from graphcf.types import Bools, Ints


def basket_index_of(
    history: EventTable, live: EventTable, users: int, feedback: Feedback, calendar: bool
) -> BasketIndex:
    if not len(history.baskets.labels) and not len(live.baskets.labels):
        return BasketIndex.of(NO_EVENTS, feedback, calendar)
    tables = _whole_baskets(history.without("ids"), live.without("ids"), users)
    index = partial(BasketIndex.of, feedback=feedback, calendar=calendar)
    starts, items, by_item = Appender(np.int32), Appender(np.int32), Appender(np.int64)
    starts.append([0])
    for part in map_ahead(index, tables, "Indexing baskets"):
        baskets = np.repeat(np.arange(len(part)) + len(starts) - 1, np.diff(part.item_starts))
        by_item.append(pair_keys(part.items, baskets))
        starts.append(part.item_starts[1:] + len(items))
        items.append(part.items)
    entries, held = by_item.finish(), items.finish()
    entries.sort()  # in place, and so on the disk if it lies there
    counts = counts_of(held, held.max(initial=-1) + 1)
    return BasketIndex(
        starts.finish(),
        held,
        np.append(0, counts.cumsum()).astype(np.int32),
        computed(lambda keys: keys.astype(np.int32), entries),
    )


def _whole_baskets(history: EventTable, live: EventTable, users: int) -> Iterator[EventTable]:
    """Yield all events in tables that part no basket."""
    if len(ranges := user_ranges(history, users)) == 1 and len(blocks(len(history))) == 1:
        yield history + live
        return
    guests, history = history.split_guests()
    shares = len(blocks(len(guests)))

    def is_in(share: int, codes: Ints) -> Bools:
        return codes.astype(np.int64) * shares // max(len(guests.baskets.labels), 1) == share

    for share in range(shares):
        yield guests.take(computed(partial(is_in, share), guests.baskets.codes))
    for start, stop in ranges:
        yield history.between(start, stop) + live.between(start, stop)
