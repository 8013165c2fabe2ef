"""Measures as plain functions on arrays.

The ranking measures give one value for each user. They take `hits`, users × list length, true
where the listed item is relevant, and `relevant`, each user's number of relevant items (from 1).

>>> hits, relevant = np.array([[False, True, False, False]]), np.array([2])
>>> [float(measure(hits, relevant)[0]) for measure in (precision, recall, reciprocal_rank)]
[0.25, 0.5, 0.5]
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from graphcf.sparse import divided
from graphcf.types import Bools, Floats, Ints

NOTHING = -1  # fills the end of a short list


def precision(hits: Bools, relevant: Ints) -> Floats:
    return hits.mean(axis=1)


def recall(hits: Bools, relevant: Ints) -> Floats:
    return hits.sum(axis=1) / relevant


def ndcg(hits: Bools, relevant: Ints) -> Floats:
    """Σ 1/log₂(rank + 1) over the hits, against a list that opens with every hit it can hold."""
    discounts = 1 / np.log2(_ranks(hits) + 1)
    ideal = _ranks(hits) <= relevant[:, np.newaxis]
    return (hits * discounts).sum(axis=1) / (ideal * discounts).sum(axis=1)


def average_precision(hits: Bools, relevant: Ints) -> Floats:
    """The precision at each hit, added up and divided by the most hits that the list can hold."""
    precisions = hits.cumsum(axis=1) / _ranks(hits)
    return (hits * precisions).sum(axis=1) / np.minimum(relevant, hits.shape[1])


def reciprocal_rank(hits: Bools, relevant: Ints) -> Floats:
    return (hits / _ranks(hits)).max(axis=1)


def hit_rate(hits: Bools, relevant: Ints) -> Floats:
    return np.asarray(hits.any(axis=1), np.float64)


def rmse(predicted: ArrayLike, actual: ArrayLike) -> float:
    return float(np.sqrt(np.mean(np.subtract(predicted, actual) ** 2)))


def mae(predicted: ArrayLike, actual: ArrayLike) -> float:
    return float(np.mean(np.abs(np.subtract(predicted, actual))))


def gini(counts: ArrayLike) -> float:
    """0 if all counts are equal, and (n - 1)/n if one of n holds everything."""
    ascending = np.sort(np.asarray(counts, np.float64))
    size = len(ascending)
    return float(divided(np.arange(1 - size, size, 2) @ ascending, size * ascending.sum()))


def self_information(raters: Ints, users: int) -> Floats:
    """-log₂ of the share of users who rated an item, in bits. One with no rater counts as one."""
    return np.log2(users / np.maximum(raters, 1))


def diversity(items: Ints, vectors: csr_array) -> float:
    """1 - the mean cosine over the pairs of one list, from the items' unit `vectors`."""
    listed = vectors[items]
    total = listed.sum(axis=0)  # its square holds every pair's product, and each item's own
    pairs = np.square(total).sum() - np.square(listed.data).sum()
    return float(1 - pairs / (len(items) * (len(items) - 1)))


def also_in(lists: Ints, others: Ints) -> Bools:
    """Where an item of a row of `lists` is in the same row of `others`."""
    rows = np.arange(len(lists))[:, np.newaxis]
    return pairs_among((rows, lists), (rows, others)) & (lists != NOTHING)


def pairs_among(asked: tuple[Ints, Ints], held: tuple[Ints, Ints]) -> Bools:
    """Where a (row, column) of `asked` is one of `held`. Either index may be -1."""
    keys, known = ((rows.astype(np.int64) << 32) + columns for rows, columns in (asked, held))
    known = np.append(np.sort(known, axis=None), np.iinfo(np.int64).max)
    return known[known.searchsorted(keys)] == keys


def overlap(before: Ints, after: Ints) -> float:
    """The share of the listed items that are still in their list."""
    listed = np.count_nonzero(before != NOTHING)
    return float(also_in(before, after).sum() / listed) if listed else 1.0


def _ranks(hits: Bools) -> Ints:
    return np.arange(1, hits.shape[1] + 1)
