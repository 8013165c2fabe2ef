"""The arrays that a kernel works in, kept for each thread."""

import threading
from typing import NamedTuple

import numpy as np

from graphcf.types import Floats, Ints

_own = threading.local()


class Workspace(NamedTuple):
    """Room for one row of a product. `sums` is zero before and after; the rest is scratch."""

    sums: Floats
    columns: Ints
    values: Floats
    keys: Floats
    ties: Ints
    scratch: Floats
    chosen: Ints


def workspace(width: int) -> Workspace:
    """Reused, so that a request costs its paths and not the size of the catalogue."""
    space: Workspace | None = getattr(_own, "space", None)
    if space is None or len(space.sums) <= width:
        sums, values, keys, scratch = (np.zeros(width + 1) for _ in range(4))
        columns, ties, chosen = (np.empty(width + 1, np.uint32) for _ in range(3))
        space = _own.space = Workspace(sums, columns, values, keys, ties, scratch, chosen)
    return space
