"""Filter, then cut, then fill: the step that every list goes through."""

import numpy as np

from graphcf.kernels.compile import kernel
from graphcf.kernels.product import multiply_row
from graphcf.kernels.select import choose_best
from graphcf.sparse import Rows
from graphcf.types import Floats, Ints


@kernel
def best_columns(
    left: Rows,
    right: Rows,
    dense: Floats,
    seen: Rows,
    gains: Floats,
    ranks: Ints,
    fill: Ints,
    n: int,
) -> tuple[Ints, Ints, Floats, Floats, Ints]:
    """The n best columns of each row of `dense`, or of `left @ right` if `dense` has no rows.

    Scores are multiplied by `gains`; a column that is `seen` or has no gain is never listed.
    Short lists are filled from `fill`, with score 0. Returns each entry's row, column and score,
    unsorted, and the key (descending) and tie (ascending) to sort them by.
    """
    height, width = len(seen.indptr) - 1, len(ranks)
    rows, listed = np.empty(height * n, np.int64), np.empty(height * n, np.int64)
    scores, keys, ties = np.zeros(height * n), np.zeros(height * n), np.empty(height * n, np.int64)
    sums, values = np.zeros(width), np.empty(width + 1)
    rounded, scratch = np.empty(width + 1), np.empty(width + 1)
    columns, chosen = np.empty(width + 1, np.uint32), np.empty(width + 1, np.uint32)
    order = np.empty(width + 1, np.uint32)
    barred_in = np.zeros(width, np.int32)  # the last row, from 1, that may not list a column
    end = 0
    for row in range(height):
        if len(dense):
            count = dense.shape[1]
            for place in range(count):
                columns[place], values[place] = place, dense[row, place]
        else:
            count = multiply_row(left, row, right, sums, columns, values)
        for entry in range(seen.indptr[row], seen.indptr[row + 1]):
            barred_in[seen.indices[entry]] = row + 1

        allowed = 0
        for place in range(count):
            column = columns[place]
            score = values[place] * gains[column]
            key = np.floor(score * 1e9 + 0.5)  # nine digits, so that both homes agree on the order
            columns[allowed], values[allowed] = column, score
            rounded[allowed], order[allowed] = key, ranks[column]
            allowed += (key > 0) & (barred_in[column] != row + 1)

        full = end + n
        for place in chosen[: choose_best(rounded, order, allowed, n, scratch, chosen)]:
            rows[end], listed[end], scores[end] = row, columns[place], values[place]
            keys[end], ties[end] = rounded[place], order[place]
            barred_in[columns[place]] = row + 1
            end += 1
        for popular in fill:
            if end == full:
                break
            if gains[popular] > 0 and barred_in[popular] != row + 1:
                rows[end], listed[end], ties[end] = row, popular, end
                end += 1
    return rows[:end], listed[:end], scores[:end], keys[:end], ties[:end]
