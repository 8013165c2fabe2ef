"""Each source's links of largest magnitude, from a sparse matrix plus a dense block."""

import numpy as np

from graphcf.kernels.compile import kernel
from graphcf.kernels.select import choose_best
from graphcf.sparse import Rows
from graphcf.types import Floats, Ints

SLACK = 4  # candidates gather to this many times `links` before the weakest are dropped


@kernel
def largest_links(sparse: Rows, block: Floats, corner: int, start: int, limits: Ints) -> Rows:
    """Prune the sum's rows from `start` on, leaving out the diagonal. Ties go to lower columns.

    `block` has those rows and the columns from `corner` on. It is overwritten. `limits` has the
    most links of each of those rows.
    """
    height, width = block.shape
    room = total = 0
    for links in limits:
        room, total = max(room, SLACK * links), total + links
    targets, values = np.empty(room, np.uint32), np.empty(room)
    keys, scratch, chosen = np.empty(room), np.empty(room), np.empty(room + 1, np.uint32)
    indptr = np.zeros(height + 1, np.uint32)
    indices, data = np.empty(total, np.uint32), np.empty(total)
    for row in range(height):
        source, dense, links = start + row, block[row], limits[row]
        first, last = np.int64(sparse.indptr[source]), np.int64(sparse.indptr[source + 1])
        for place in range(first, last):
            if corner <= sparse.indices[place] < corner + width:
                dense[sparse.indices[place] - corner] += sparse.data[place]
        column, entry, count, floor = 0, first, 0, 0.0
        while column < width or entry < last:
            while column < width and count < room:
                value = dense[np.uint32(column)]
                if abs(value) >= floor and value != 0 and corner + column != source:
                    targets[count], values[count] = corner + column, value
                    count += 1
                column += 1
            while entry < last and count < room:
                target = sparse.indices[entry]
                if not corner <= target < corner + width and target != source:
                    targets[count], values[count] = target, sparse.data[entry]
                    count += 1
                entry += 1
            for place in range(count):
                keys[place] = abs(values[place])
            count, floor = choose_best(keys, targets, count, links, scratch, chosen), np.inf
            for place in range(count):
                targets[place], values[place] = targets[chosen[place]], values[chosen[place]]
                floor = min(floor, abs(values[place]))
        end = indptr[row]
        for place in range(count):
            indices[end + place], data[end + place] = targets[place], values[place]
        indptr[row + 1] = end + count
    return Rows(indptr, indices[: indptr[height]].copy(), data[: indptr[height]].copy())
