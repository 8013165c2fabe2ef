"""Who votes on a prediction: the k strongest links that lead to a rating."""

import numpy as np

from graphcf.kernels.compile import kernel
from graphcf.kernels.select import choose_best
from graphcf.sparse import Rows
from graphcf.types import Ints


@kernel
def choose_voters(
    links: Rows, nodes: Ints, ratings: Rows, lines: Ints, width: int, k: int
) -> tuple[Ints, Ints, Ints]:
    """For pair p, the k strongest entries of `links[nodes[p]]` whose column is in
    `ratings[lines[p]]`. Returns each vote's pair and its places in `links` and `ratings`.

    It is fastest when equal `lines` are adjacent.
    """
    room = longest = 0
    for node in nodes:
        if 0 <= node < len(links.indptr) - 1:
            length = np.int64(links.indptr[node + 1]) - links.indptr[node]
            room, longest = room + min(k, length), max(longest, length)
    pairs, via, rated = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.int64)
    weights, scratch = np.empty(longest + 1), np.empty(longest + 1)
    found, chosen = np.empty(longest + 1, np.uint32), np.empty(longest + 1, np.uint32)
    stored_at = np.full(width, -1)  # valid where it falls inside the current line
    line = first = last = -1
    votes = 0
    for pair, node in enumerate(nodes):
        if not 0 <= node < len(links.indptr) - 1:
            continue
        if lines[pair] != line:
            line = lines[pair]
            first, last = ratings.indptr[line], ratings.indptr[line + 1]
            for place in range(first, last):
                stored_at[ratings.indices[place]] = place
        count = 0
        for link in range(links.indptr[node], links.indptr[node + 1]):
            place = stored_at[links.indices[link]]
            found[count], weights[count] = link, links.data[link]
            count += (first <= place) & (place < last)
        for best in chosen[: choose_best(weights, found, count, k, scratch, chosen)]:
            pairs[votes], via[votes] = pair, found[best]
            rated[votes] = stored_at[links.indices[found[best]]]
            votes += 1
    return pairs[:votes], via[:votes], rated[:votes]
