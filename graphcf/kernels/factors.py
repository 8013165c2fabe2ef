"""One side's factors given the other's, a coordinate at a time."""

import numpy as np

from graphcf.kernels.compile import kernel
from graphcf.sparse import Rows
from graphcf.types import Floats, Ints


@kernel
def adjust_vectors(
    ratings: Rows,
    others: Floats,
    variances: Floats,
    penalties: Floats,
    order: Ints,
    rhs: Floats,
    vectors: Floats,
    precisions: Floats,
    start: int,
    stop: int,
) -> float:
    """For rows start..stop, set each coordinate in `order` of the row's vector p to what minimises

        Σ_j (rating_j − p·other_j)² + Σ_f (penalty_f + Σ_j doubt_jf)·p_f² − 2·pull·p

    Writes the coordinates' curvatures to `precisions`. Returns the sum of that expression's
    parts over j, which is the expected squared error if the others are uncertain.
    """
    size, longest = len(penalties), 0
    for row in range(start, stop):
        longest = max(longest, np.int64(ratings.indptr[row + 1]) - ratings.indptr[row])
    columns, errors, variance = np.empty((size, longest)), np.empty(longest), np.empty(size)
    loss = 0.0
    for row in range(start, stop):
        first, vector, precision = np.int64(ratings.indptr[row]), vectors[row], precisions[row]
        count = ratings.indptr[row + 1] - first
        for factor in range(size):
            variance[factor], precision[factor] = 0, penalties[factor]
        for place in range(count):
            peer = ratings.indices[first + place]
            other, uncertain = others[peer], variances[peer]
            errors[place] = ratings.data[first + place] - _dot(vector, other, size)
            for factor in range(size):
                variance[factor] += uncertain[factor]
                precision[factor] += uncertain[factor] + other[factor] * other[factor]
            for factor in range(size):
                columns[factor, place] = other[factor]
        for factor in order:
            column = columns[factor]
            slope = rhs[row, factor] - (penalties[factor] + variance[factor]) * vector[factor]
            change = (slope + _dot(column, errors, count)) / precision[factor]
            vector[factor] += change
            for place in range(count):
                errors[place] -= change * column[place]
        loss += _dot(errors, errors, count)
        for factor in range(size):
            loss += variance[factor] * vector[factor] * vector[factor]
    return loss


@kernel
def _dot(left: Floats, right: Floats, count: int) -> float:
    """In four running sums, which the processor can add at once."""
    a = b = c = d = 0.0
    for quarter in range(count // 4):
        at = 4 * quarter
        a += left[at] * right[at]
        b += left[at + 1] * right[at + 1]
        c += left[at + 2] * right[at + 2]
        d += left[at + 3] * right[at + 3]
    for at in range(count - count % 4, count):
        a += left[at] * right[at]
    return (a + b) + (c + d)
