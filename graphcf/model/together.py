"""Items that are bought together: item → basket → item."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from graphcf.errors import UnsupportedError
from graphcf.sparse import divided
from graphcf.types import Floats, Ints


class Companions(NamedTuple):
    """For each item: its score, and the number of baskets behind that."""

    scores: Floats
    baskets: Ints


def companions(baskets: csr_array, items: Ints) -> Companions:
    """A basket adds to each of its items the share of it that the given `items` make up.

    So a small basket says more than a wholesale order, which holds a little of everything.
    """
    is_given = np.zeros(baskets.shape[1])
    is_given[items] = 1
    shares = divided(baskets @ is_given, np.diff(baskets.indptr))
    touched = baskets[np.flatnonzero(shares)]
    counts = np.bincount(touched.indices, minlength=len(is_given))
    return Companions((shares[shares > 0] @ touched) * (1 - is_given), counts)


def no_baskets() -> UnsupportedError:
    return UnsupportedError(
        "these events name no baskets; give their column with basket= (--basket-column), "
        "or ask for similar items"
    )
