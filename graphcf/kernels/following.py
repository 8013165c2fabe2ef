"""Which items come soon after which."""

from typing import NamedTuple

import numpy as np

from graphcf.kernels.compile import kernel
from graphcf.kernels.select import choose_best
from graphcf.kernels.workspace import Workspace
from graphcf.sparse import Rows
from graphcf.types import Bools, Floats, Ints, Singles

REACH = 12  # places; events that are further apart say nothing of each other
FEWEST_PEOPLE = 3  # who had one item soon after another, before that is said to happen often


class Events(NamedTuple):
    """By user, oldest first."""

    users: Ints
    items: Ints
    places: Singles  # the events of one moment share the mean of their places
    spreads: Singles  # how far apart the events of this one's moment would typically be


@kernel
def strongest_followers(
    events: Events,
    by_item: Rows,
    scales: Floats,
    sources: Ints,
    links: int,
    space: Workspace,
) -> tuple[Rows, Bools]:
    """For each source, the items with the largest closeness behind it, times their `scales`.

    `by_item` lists each item's events, with what each counts for. A pair of events adds that
    times (1 + (gap − 1) / 3)^−1.5, and half as much if they share a moment.
    The flags say where FEWEST_PEOPLE more went that way than twice those who went the other.
    """
    users, items, places, spreads = events
    sums, targets, values, _, _, scratch, chosen = space
    indptr, room = np.zeros(len(sources) + 1, np.uint32), len(sources) * links
    indices, data, often = np.empty(room, np.uint32), np.empty(room), np.empty(room, np.bool_)
    people, last_user = np.zeros((2, len(scales)), np.int32), np.full((2, len(scales)), -1)
    for row in range(len(sources)):
        source, count = sources[row], 0
        for entry in range(by_item.indptr[source], by_item.indptr[source + 1]):
            event, weight = np.intp(by_item.indices[entry]), by_item.data[entry]
            if spreads[event] > REACH:
                continue
            user, other = users[event], event
            while (
                other > 0
                and users[other - 1] == user
                and places[event] - places[other - 1] <= REACH
            ):
                other -= 1
            while other < len(users) and users[other] == user:
                gap, target = places[other] - places[event], items[other]
                other += 1
                if gap > REACH:
                    break
                if target == source:
                    continue
                if sums[target] == 0 and people[0, target] == 0:
                    targets[count] = target
                    count += 1
                side = 1 if gap > 0 else 0
                if gap != 0 and last_user[side, target] != user:
                    last_user[side, target] = user
                    people[side, target] += 1
                if gap >= 0:
                    distance = 1 + ((gap or spreads[event]) - 1) / 3
                    sums[target] += (weight if gap else weight / 2) / (distance * np.sqrt(distance))
        for at in range(count):
            values[at] = sums[targets[at]] * scales[targets[at]]
        end = np.intp(indptr[row])
        for at in chosen[: choose_best(values, targets, count, links, scratch, chosen)]:
            if values[at] > 0:
                before, after = people[0, targets[at]], people[1, targets[at]]
                indices[end], data[end] = targets[at], values[at]
                often[end] = after >= FEWEST_PEOPLE + 2 * before
                end += 1
        indptr[row + 1] = end
        for target in targets[:count]:
            sums[target] = people[0, target] = people[1, target] = 0
            last_user[0, target] = last_user[1, target] = -1
    end = np.intp(indptr[-1])
    return Rows(indptr, indices[:end].copy(), data[:end].copy()), often[:end].copy()
