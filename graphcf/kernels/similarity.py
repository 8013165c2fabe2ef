"""Each node's strongest links, one node at a time, so that nodes² is never held."""

from typing import NamedTuple

import numpy as np

from graphcf.kernels.compile import kernel
from graphcf.kernels.product import multiply_row
from graphcf.kernels.select import choose_best
from graphcf.sparse import Rows
from graphcf.types import Floats, Ints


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
    """Keep `links` peers, of those above `floor` that are in the node's group (if any)."""

    links: int
    floor: float
    groups: Ints


@kernel
def strongest_quotients(
    nodes: Rows, features: Rows, quotient: Quotient, pruning: Pruning, start: int, stop: int
) -> Rows:
    """The strongest peers of nodes start..stop, by a quotient of `nodes @ features`."""
    own, other, smoothing, union = quotient
    sums = np.zeros(len(other))
    peers, values, scratch, chosen, kept = _buffers(len(other), stop - start, pruning.links)
    for node in range(start, stop):
        count = multiply_row(nodes, node, features, sums, peers, values)
        if union:
            for place in range(count):
                values[place] /= own[node] + other[peers[place]] - values[place] + smoothing
        else:
            for place in range(count):
                values[place] /= own[node] * other[peers[place]] + smoothing
        _keep(node, peers, values, count, pruning, scratch, chosen, kept, node - start)
    return _trimmed(kept)


@kernel
def strongest_correlations(
    nodes: Rows, features: Rows, correlation: Correlation, pruning: Pruning, start: int, stop: int
) -> Rows:
    """The strongest peers of nodes start..stop, by a correlation over shared features."""
    own, other, smoothing, union = correlation.quotient
    size = len(other)
    sums = np.zeros((size, 4))  # shared features, Σxy, Σx², Σy²
    totals = np.zeros((size, 3))  # Σ1, Σx, Σy, which only recentring needs
    peers, values, scratch, chosen, kept = _buffers(size, stop - start, pruning.links)
    for node in range(start, stop):
        count = 0
        for first in range(nodes.indptr[node], nodes.indptr[node + 1]):
            feature, x = nodes.indices[first], nodes.data[first]
            weight = correlation.importance[feature]
            for second in range(features.indptr[feature], features.indptr[feature + 1]):
                peer, y = features.indices[second], features.data[second]
                peers[count] = peer
                count += sums[peer, 0] == 0
                sums[peer, 0] += 1
                sums[peer, 1] += weight * x * y
                sums[peer, 2] += weight * x * x
                sums[peer, 3] += weight * y * y
                if correlation.recentre:
                    totals[peer, 0] += weight
                    totals[peer, 1] += weight * x
                    totals[peer, 2] += weight * y
        for place in range(count):
            peer = peers[place]
            shared, xy, xx, yy = sums[peer, 0], sums[peer, 1], sums[peer, 2], sums[peer, 3]
            sums[peer, 0] = sums[peer, 1] = sums[peer, 2] = sums[peer, 3] = 0
            if correlation.recentre:
                total, x, y = max(totals[peer, 0], 1e-300), totals[peer, 1], totals[peer, 2]
                totals[peer, 0] = totals[peer, 1] = totals[peer, 2] = 0
                xy -= x * y / total
                xx, yy = _unless_rounding(xx, x * x / total), _unless_rounding(yy, y * y / total)
            norms = own[node] + other[peer] - xy if union else own[node] * other[peer]
            if correlation.shared_norms:
                norms = np.sqrt(xx * yy)
            values[place] = 0
            if abs(xy) > 1e-12 * norms > 0 and shared >= correlation.min_overlap:
                trust = min(shared / correlation.discount, 1.0)
                trust *= shared / (shared + correlation.shrinkage)
                values[place] = trust * xy / (norms + smoothing)
        _keep(node, peers, values, count, pruning, scratch, chosen, kept, node - start)
    return _trimmed(kept)


@kernel
def count_shared(links: Rows, nodes: Rows, features: Rows, start: int, stop: int) -> Ints:
    """For each link from nodes start..stop, how many features its two ends share."""
    shared = np.zeros(links.indptr[stop] - links.indptr[start], np.int32)
    has = np.zeros(len(features.indptr) - 1, np.uint8)
    counts = np.zeros(len(nodes.indptr) - 1, np.int32)
    for node in range(start, stop):
        own = nodes.indices[nodes.indptr[node] : nodes.indptr[node + 1]]
        peers = links.indices[links.indptr[node] : links.indptr[node + 1]]
        found = shared[links.indptr[node] - links.indptr[start] :]
        # Either look through each peer's features, or follow this node's to all their nodes.
        if _total_length(nodes, peers) <= _total_length(features, own):
            for feature in own:
                has[feature] = 1
            for place, peer in enumerate(peers):
                total = 0
                for entry in range(nodes.indptr[peer], nodes.indptr[peer + 1]):
                    total += has[nodes.indices[entry]]
                found[place] = total
            for feature in own:
                has[feature] = 0
        else:
            for peer in peers:
                counts[peer] = 0
            for feature in own:
                for entry in range(features.indptr[feature], features.indptr[feature + 1]):
                    counts[features.indices[entry]] += 1
            for place, peer in enumerate(peers):
                found[place] = counts[peer]
    return shared


@kernel
def _total_length(matrix: Rows, rows: Ints) -> int:
    total = 0
    for row in rows:
        total += matrix.indptr[row + 1] - matrix.indptr[row]
    return total


@kernel
def _unless_rounding(squares: float, correction: float) -> float:
    return squares - correction if squares - correction > 1e-12 * squares else 0.0


@kernel
def _buffers(size: int, rows: int, links: int) -> tuple[Ints, Floats, Floats, Ints, Rows]:
    room = rows * links
    kept = Rows(np.zeros(rows + 1, np.uint32), np.empty(room, np.uint32), np.empty(room))
    peers, chosen = np.empty(size + 1, np.uint32), np.empty(size + 1, np.uint32)
    return peers, np.empty(size + 1), np.empty(size + 1), chosen, kept


@kernel
def _keep(
    node: int,
    peers: Ints,
    values: Floats,
    count: int,
    pruning: Pruning,
    scratch: Floats,
    chosen: Ints,
    kept: Rows,
    row: int,
) -> None:
    """Append to `kept` the best of a node's candidates. A node is never its own peer."""
    links, floor, groups = pruning
    allowed = 0
    for place in range(count):
        peer, value = peers[place], values[place]
        peers[allowed], values[allowed] = peer, value
        together = len(groups) == 0 or groups[peer] == groups[node]
        allowed += (value > floor) & (value != 0) & (peer != node) & together
    end = kept.indptr[row]
    taken = choose_best(values, peers, allowed, links, scratch, chosen)
    for place in range(taken):
        kept.indices[end + place] = peers[chosen[place]]
        kept.data[end + place] = values[chosen[place]]
    kept.indptr[row + 1] = end + taken


@kernel
def _trimmed(rows: Rows) -> Rows:
    end = rows.indptr[-1]
    return Rows(rows.indptr, rows.indices[:end].copy(), rows.data[:end].copy())
