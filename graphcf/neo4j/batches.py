"""Relationships by the batch, as parallel lists in which each node is looked up only once."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from graphcf.types import Id, Ints

BATCH = 20_000  # about 40 MB of transaction memory, so a few at once fit the smallest Aura


def ends(name: str, labels: Sequence[Id], indices: Ints) -> dict[str, list[Any]]:
    """One end of some relationships: the distinct ids, and each one's place among them."""
    distinct, places = np.unique(indices, return_inverse=True)
    return {name: [labels[index] for index in distinct.tolist()], f"{name}At": places.tolist()}


def spans(size: int, length: int = BATCH) -> list[slice]:
    return [slice(start, min(start + length, size)) for start in range(0, size, length)]
