"""Filter, then cut, then fill: the step that every list goes through."""

from graphcf.kernels.compile import in_place, inner
from graphcf.kernels.product import add_paths, collect
from graphcf.kernels.select import choose_best
from graphcf.kernels.workspace import Workspace
from graphcf.rounding import SPLITTER
from graphcf.sparse import Rows
from graphcf.types import Floats, Ints


@in_place
def best_columns(
    left: Rows,
    right: Rows,
    dense: Floats,
    seen: Rows,
    gains: Floats,
    ranks: Ints,
    fill: Ints,
    space: Workspace,
    listed: Ints,
    scores: Floats,
) -> None:
    """The best columns of each row of `dense`, or of `left @ right` if `dense` has no rows.

    Scores are multiplied by `gains`, if any; a column that is `seen` or has no gain is never
    listed. The order is by score to nine significant digits, so that both homes agree, and then by
    `ranks`. A short row of `listed` goes on from `fill` with score 0, and then with -1.
    """
    sums, columns, values, keys, ties, scratch, chosen = space
    width, n = len(ranks), listed.shape[1]
    for row in range(len(listed)):
        if len(dense):
            paths = width + 1
            for column in range(dense.shape[1]):
                sums[column] = dense[row, column]
        else:
            paths = add_paths(left, row, right, sums, width)
        barred = seen.indices[seen.indptr[row] : seen.indptr[row + 1]]
        _mark(sums, barred, 0.0)
        count = collect(left, row, right, paths, width, space)

        if len(gains):
            for place in range(count):
                values[place] *= gains[columns[place]]
        for place in range(count):
            stretched = values[place] * SPLITTER
            keys[place] = stretched - (stretched - values[place])
            ties[place] = ranks[columns[place]]
        best = chosen[: choose_best(keys, ties, count, n, scratch, chosen)]
        _sort(best, keys, ties)
        end = 0
        while end < len(best) and keys[best[end]] > 0:
            listed[row, end], scores[row, end] = columns[best[end]], values[best[end]]
            best[end] = columns[best[end]]
            end += 1

        best = best[:end]
        if end < n:
            _mark(sums, barred, 1.0)
            _mark(sums, best, 1.0)
            for place in range(len(fill)):
                if sums[fill[place]] == 0 and (len(gains) == 0 or gains[fill[place]] > 0):
                    listed[row, end], scores[row, end] = fill[place], 0
                    end += 1
                    if end == n:
                        break
            _mark(sums, barred, 0.0)
            _mark(sums, best, 0.0)
        for place in range(end, n):
            listed[row, place] = -1


@inner
def _mark(sums: Floats, columns: Ints, value: float) -> None:
    for place in range(len(columns)):
        sums[columns[place]] = value


@inner
def _sort(places: Ints, keys: Floats, ties: Ints) -> None:
    """By descending key, then ascending tie. A Shell sort, which compiles in no time."""
    gap = len(places)
    while gap > 1:
        gap = gap // 3 + 1
        for start in range(gap, len(places)):
            moving, at = places[start], start
            while at >= gap:
                ahead = places[at - gap]
                if keys[ahead] > keys[moving] or (
                    keys[ahead] == keys[moving] and ties[ahead] < ties[moving]
                ):
                    break
                places[at] = ahead
                at -= gap
            places[at] = moving
