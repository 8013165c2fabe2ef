"""Each node's strongest links, one node at a time.

A kernel fills `kept` with a row for each node from `start` on.
"""

from typing import NamedTuple

import numpy as np

from graphcf.kernels.compile import in_place, inner
from graphcf.kernels.product import add_paths, collect
from graphcf.kernels.select import choose_best
from graphcf.kernels.workspace import Workspace
from graphcf.sparse import Rows
from graphcf.types import Floats

NO_LINK = -1e300  # below any floor


class Quotient(NamedTuple):
    """similarity = dot / (own[node]·other[peer] + smoothing), or over the `union` of two sets:
    dot / (own[node] + other[peer] − dot + smoothing)."""

    own: Floats
    other: Floats
    smoothing: float = 0.0
    union: bool = False


class Correlation(NamedTuple):
    """A quotient that also looks at the features that two nodes share, which is slower."""

    quotient: Quotient
    importance: Floats  # of each feature
    shared_norms: bool  # divide by the norms over the shared features, not by own·other
    recentre: bool  # on the means over the shared features
    shrinkage: float
    discount: float
    min_overlap: int


class Pruning(NamedTuple):
    """Keep `links` peers, of those above `floor`."""

    links: int
    floor: float


@in_place
def strongest_quotients(
    nodes: Rows,
    features: Rows,
    quotient: Quotient,
    dots: Floats,
    pruning: Pruning,
    space: Workspace,
    kept: Rows,
    start: int,
) -> None:
    """By a quotient of `nodes @ features`, or of those rows of it if `dots` has them."""
    own, other = quotient.own, quotient.other
    sums, peers, values, theirs = space.sums, space.columns, space.values, space.keys
    for peer in range(len(other) if len(dots) else 0):
        peers[peer] = peer
    for node in range(start, start + len(kept.indptr) - 1):
        if len(dots):
            count, dots[node - start, node] = len(other), 0
            _divide(dots[node - start], own[node], other, quotient, values[:count])
        else:
            paths = add_paths(nodes, node, features, sums, len(other))
            sums[node] = 0
            count = collect(nodes, node, features, paths, len(other), space)
            for place in range(count):
                theirs[place], space.scratch[place] = other[peers[place]], values[place]
            _divide(space.scratch, own[node], theirs, quotient, values[:count])
        _keep(count, pruning, space, kept, node - start)


@inner
def _divide(dots: Floats, mine: float, theirs: Floats, quotient: Quotient, out: Floats) -> None:
    """With no look-ups, so that it is vectorised."""
    for place in range(len(out)):
        dot = dots[place]
        divisor = mine + theirs[place] - dot if quotient.union else mine * theirs[place]
        out[place] = dot / (divisor + quotient.smoothing) if dot != 0 else NO_LINK


@in_place
def strongest_correlations(
    nodes: Rows,
    features: Rows,
    correlation: Correlation,
    sums: Floats,
    pruning: Pruning,
    space: Workspace,
    kept: Rows,
    start: int,
) -> None:
    """By a correlation. `sums` is zero, with seven columns: overlap, Σxy, Σx², Σy², Σ1, Σx, Σy.

    It needs only the first two without `shared_norms`, and the first four without `recentre`.
    """
    own, other, smoothing, union = correlation.quotient
    peers, values = space.columns, space.values
    for node in range(start, start + len(kept.indptr) - 1):
        count = 0
        for first in range(nodes.indptr[node], nodes.indptr[node + 1]):
            feature, x = nodes.indices[first], nodes.data[first]
            weight = correlation.importance[feature]
            for second in range(features.indptr[feature], features.indptr[feature + 1]):
                peer, y = features.indices[second], features.data[second]
                peers[np.uintp(count)] = peer
                count += sums[peer, 0] == 0
                sums[peer, 0] += 1
                sums[peer, 1] += weight * x * y
                if correlation.shared_norms:
                    sums[peer, 2] += weight * x * x
                    sums[peer, 3] += weight * y * y
                if correlation.recentre:
                    sums[peer, 4] += weight
                    sums[peer, 5] += weight * x
                    sums[peer, 6] += weight * y

        found = np.intp(0)
        for place in range(count):
            peer = peers[place]
            shared, xy = sums[peer, 0], sums[peer, 1]
            norms = own[node] + other[peer] - xy if union else own[node] * other[peer]
            if correlation.recentre:
                total, x, y = sums[peer, 4] + 1e-300, sums[peer, 5], sums[peer, 6]
                xy -= x * y / total
                sums[peer, 2] = _unless_rounding(sums[peer, 2], x * x / total)
                sums[peer, 3] = _unless_rounding(sums[peer, 3], y * y / total)
            if correlation.shared_norms:
                norms = np.sqrt(sums[peer, 2] * sums[peer, 3])
            for column in range(sums.shape[1]):
                sums[peer, column] = 0
            if abs(xy) > 1e-12 * norms > 0 and shared >= correlation.min_overlap and peer != node:
                trust = shared / correlation.discount if shared < correlation.discount else 1.0
                trust *= shared / (shared + correlation.shrinkage)
                peers[found], values[found] = peer, trust * xy / (norms + smoothing)
                found += 1
        _keep(int(found), pruning, space, kept, node - start)


@inner
def _unless_rounding(squares: float, correction: float) -> float:
    return squares - correction if squares - correction > 1e-12 * squares else 0.0


@inner
def _keep(count: int, pruning: Pruning, space: Workspace, kept: Rows, row: int) -> None:
    """Append to `kept` the best of the `count` candidates in the workspace."""
    peers, values, chosen, end = space.columns, space.values, space.chosen, kept.indptr[row]
    for place in range(choose_best(values, peers, count, pruning.links, space.scratch, chosen)):
        if values[chosen[place]] > pruning.floor:
            kept.indices[end], kept.data[end] = peers[chosen[place]], values[chosen[place]]
            end += 1
    kept.indptr[row + 1] = end
