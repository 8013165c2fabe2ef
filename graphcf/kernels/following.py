"""Which items come soon after which."""

from typing import NamedTuple

import numpy as np

from graphcf.kernels.compile import in_place, inner, kernel
from graphcf.kernels.prefetch import prefetch
from graphcf.kernels.select import choose_best
from graphcf.kernels.workspace import Workspace
from graphcf.sparse import Rows
from graphcf.types import Floats, Ints, Singles

AHEAD = 6  # entries; events lie all over memory, so each is asked for before it is needed
REACH = 12  # places; events that are further apart say nothing of each other


class Events(NamedTuple):
    """By user, oldest first."""

    users: Ints
    items: Ints
    places: Singles  # the events of one moment share the mean of their places
    spreads: Singles  # how far apart the events of this one's moment would typically be


@inner
def around(events: Events, by_item: Rows, entry: int, before: int, after: int) -> tuple[int, int]:
    """The range of the same user's events within so many places of the event at this entry.

    It is empty for a moment that is too large to have an order of its own.
    """
    users, items, places, spreads = events
    coming = by_item.indices[min(entry + AHEAD, len(by_item.indices) - 1)]
    for place in (coming - 8, coming + 8):
        prefetch(users, place)
        prefetch(items, place)
        prefetch(places, place)
    prefetch(spreads, coming)
    event = start = stop = int(np.intp(by_item.indices[entry]))
    if spreads[event] > after:
        return start, stop
    user, earliest, latest = users[event], places[event] - before, places[event] + after
    while start > 0 and users[start - 1] == user and places[start - 1] >= earliest:
        start -= 1
    while stop < len(users) and users[stop] == user and places[stop] <= latest:
        stop += 1
    return start, stop


@kernel
def strongest_followers(
    events: Events, by_item: Rows, scales: Floats, sources: Ints, links: int, space: Workspace
) -> Rows:
    """For each source, the items with the largest closeness behind it, times their `scales`.

    `by_item` lists each item's events, with what each counts for. A pair of events adds that
    times (1 + (gap − 1) / 3)^−1.5, and half as much if they share a moment.
    """
    _, items, places, spreads = events
    sums, targets, values, _, _, scratch, chosen = space
    indptr, room = np.zeros(len(sources) + 1, np.uint32), len(sources) * links
    indices, data = np.empty(room, np.uint32), np.empty(room)
    for row in range(len(sources)):
        source, count = sources[row], 0
        for entry in range(np.intp(by_item.indptr[source]), np.intp(by_item.indptr[source + 1])):
            event, weight = by_item.indices[entry], by_item.data[entry]
            start, stop = around(events, by_item, entry, 0, REACH)
            for other in range(start, stop):
                gap, target = places[other] - places[event], items[other]
                if target != source:
                    targets[count] = target
                    count += sums[target] == 0
                    distance = 1 + ((gap or spreads[event]) - 1) / 3
                    sums[target] += (weight if gap else weight / 2) / (distance * np.sqrt(distance))
        for at in range(count):
            values[at] = sums[targets[at]] * scales[targets[at]]
            sums[targets[at]] = 0
        end = np.intp(indptr[row])
        for at in chosen[: choose_best(values, targets, count, links, scratch, chosen)]:
            indices[end], data[end] = targets[at], values[at]
            end += 1
        indptr[row + 1] = end
    end = np.intp(indptr[-1])
    return Rows(indptr, indices[:end].copy(), data[:end].copy())


@in_place
def count_people(
    events: Events, by_item: Rows, links: Rows, sources: Ints, slots: Ints, people: Ints
) -> None:
    """Count who had each link's target soon before its source, and who had it soon after.

    `people` is links × (before, after) × (count, last user + 1). `slots` holds -1 for each item.
    """
    users, items, places, _ = events
    for row in range(len(sources)):
        source = sources[row]
        for link in range(links.indptr[row], links.indptr[row + 1]):
            slots[links.indices[link]] = link
        for entry in range(np.intp(by_item.indptr[source]), np.intp(by_item.indptr[source + 1])):
            event = by_item.indices[entry]
            start, stop = around(events, by_item, entry, REACH, REACH)
            for other in range(start, stop):
                slot = slots[items[other]]
                if slot >= 0 and places[other] != places[event]:
                    side = 1 if places[other] > places[event] else 0
                    people[slot, side, 0] += people[slot, side, 1] != users[event] + 1
                    people[slot, side, 1] = users[event] + 1
        for link in range(links.indptr[row], links.indptr[row + 1]):
            slots[links.indices[link]] = -1
