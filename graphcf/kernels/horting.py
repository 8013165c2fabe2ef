"""Who predicts whom, through which linear map, and where chains of such links lead."""

from typing import NamedTuple

import numpy as np

from graphcf.kernels.compile import kernel
from graphcf.kernels.select import choose_best
from graphcf.sparse import Rows
from graphcf.types import Floats, Ints

WEIGHT, SLOPE, OFFSET, LENGTH = range(4)  # the columns of `Maps.values`


class Maps(NamedTuple):
    """Links as CSR rows, each with several values."""

    indptr: Ints
    indices: Ints
    values: Floats


class Predictability(NamedTuple):
    overlap: int
    share: float
    error: float
    shrinkage: float
    mirrors: bool  # the slope may be −1
    stretches: bool  # the slope may be anything


@kernel
def direct_maps(
    ratings: Rows, raters: Rows, rule: Predictability, links: int, start: int, stop: int
) -> Maps:
    """For users start..stop, the `links` strongest of the peers who predict them."""
    size = len(ratings.indptr) - 1
    sums, values = np.zeros((size, 6)), np.zeros((size, 4))  # count, Σx, Σy, Σxy, Σx², Σ|error|
    peers, found = np.empty(size + 1, np.uint32), _room(stop - start, links)
    keys, scratch, chosen = np.empty(size + 1), np.empty(size + 1), np.empty(size + 1, np.uint32)
    for user in range(start, stop):
        mine = range(ratings.indptr[user], ratings.indptr[user + 1])
        count = 0
        for own in mine:
            item, y = ratings.indices[own], ratings.data[own]
            for other in range(raters.indptr[item], raters.indptr[item + 1]):
                peer, x = raters.indices[other], raters.data[other]
                peers[count] = peer
                count += sums[peer, 0] == 0
                sums[peer, 0] += 1
                sums[peer, 1] += x
                sums[peer, 2] += y
                sums[peer, 3] += x * y
                sums[peer, 4] += x * x
        for peer in peers[:count]:
            values[peer, SLOPE], values[peer, OFFSET] = _least_squares(sums[peer], rule)
        for own in mine:
            item, y = ratings.indices[own], ratings.data[own]
            for other in range(raters.indptr[item], raters.indptr[item + 1]):
                peer, x = raters.indices[other], raters.data[other]
                sums[peer, 5] += abs(values[peer, SLOPE] * x + values[peer, OFFSET] - y)

        kept = 0
        for place in range(count):
            peer = peers[place]
            shared, error = sums[peer, 0], sums[peer, 5] / sums[peer, 0]
            for column in range(6):
                sums[peer, column] = 0
            horts = shared >= rule.overlap or shared / len(mine) >= rule.share
            if horts and error <= rule.error + 1e-9 and peer != user:
                strength = shared / (shared + rule.shrinkage)
                values[peer, WEIGHT] = -strength if values[peer, SLOPE] < 0 else strength
                values[peer, LENGTH] = 1
                peers[kept], keys[kept] = peer, strength
                kept += 1
        found.indptr[user - start + 1] = found.indptr[user - start]
        for place in chosen[: choose_best(keys, peers, kept, links, scratch, chosen)]:
            _append(found, user - start, peers[place], values)
    return _trimmed(found)


@kernel
def chained_maps(direct: Maps, length: int, links: int, start: int, stop: int) -> Maps:
    """For users start..stop, the nearest `links` users within `length` direct links.

    Each is reached by the strongest of its shortest chains; among equals, through the lowest
    index. The chain's maps are composed, and its weights multiplied.
    """
    size = len(direct.indptr) - 1
    values, seen_by, via = np.zeros((size, 4)), np.full(size, -1), np.zeros(size, np.uint32)
    peers, found = np.empty(size + 1, np.uint32), _room(stop - start, links)
    keys, scratch, chosen = np.empty(size + 1), np.empty(size + 1), np.empty(size + 1, np.uint32)
    frontier = np.empty(size + 1, np.uint32)
    for user in range(start, stop):
        values[user, WEIGHT] = values[user, SLOPE] = 1
        values[user, OFFSET] = values[user, LENGTH] = 0
        seen_by[user], frontier[0], width, room = user, user, 1, links
        found.indptr[user - start + 1] = found.indptr[user - start]
        for level in range(1, length + 1):
            count = 0
            for near in frontier[:width]:
                for link in range(direct.indptr[near], direct.indptr[near + 1]):
                    far, step = direct.indices[link], direct.values[link]
                    weight = values[near, WEIGHT] * step[WEIGHT]
                    if seen_by[far] != user:
                        seen_by[far], peers[count] = user, far
                        count += 1
                    else:
                        lead = abs(weight) - abs(values[far, WEIGHT])
                        better = lead > 0 or (lead == 0 and near < via[far])
                        if values[far, LENGTH] < level or not better:
                            continue
                    via[far], values[far, WEIGHT], values[far, LENGTH] = near, weight, level
                    values[far, SLOPE] = values[near, SLOPE] * step[SLOPE]
                    values[far, OFFSET] = values[near, SLOPE] * step[OFFSET] + values[near, OFFSET]
            for place in range(count):
                keys[place] = abs(values[peers[place], WEIGHT])
            width = choose_best(keys, peers, count, room, scratch, chosen)
            for place in range(width):
                frontier[place] = peers[chosen[place]]
                _append(found, user - start, frontier[place], values)
            room -= width
            if room == 0 or width == 0:
                break
    return _trimmed(found)


@kernel
def _least_squares(sums: Floats, rule: Predictability) -> tuple[float, float]:
    """The slope and offset of the allowed map from x to y. Where x is constant, a shift."""
    count, x, y, xy, xx = sums[0], sums[1], sums[2], sums[3], sums[4]
    covariance, variance, slope = xy - x * y / count, xx - x * x / count, 1.0
    if abs(covariance) <= 1e-12 * abs(xy):
        covariance = 0.0
    if variance > 1e-12 * xx:
        if rule.stretches:
            slope = covariance / variance
        elif rule.mirrors and covariance < 0:
            slope = -1.0
    return slope, (y - slope * x) / count


@kernel
def _room(rows: int, links: int) -> Maps:
    room = rows * links
    return Maps(np.zeros(rows + 1, np.uint32), np.empty(room, np.uint32), np.empty((room, 4)))


@kernel
def _append(found: Maps, row: int, peer: int, values: Floats) -> None:
    end = found.indptr[row + 1]
    found.indices[end], found.indptr[row + 1] = peer, end + 1
    for column in range(4):
        found.values[end, column] = values[peer, column]


@kernel
def _trimmed(maps: Maps) -> Maps:
    end = maps.indptr[-1]
    return Maps(maps.indptr, maps.indices[:end].copy(), maps.values[:end].copy())
