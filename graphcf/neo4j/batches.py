"""Relationships by the batch, as parallel lists in which each node is looked up only once."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from graphcf.neo4j.schema import on_side
from graphcf.types import Id, Ints, Side

BATCH = 20_000  # about 40 MB of transaction memory, so a few at once fit the smallest Aura


def nodes(side: Side, parameter: str) -> str:
    """Cypher for the list of nodes whose ids are in a parameter, with null for a missing one."""
    return on_side(
        side, f"[id IN ${parameter} | COLLECT {{ MATCH (n:Item {{itemId: id}}) RETURN n }}[0]]"
    )


def ends(name: str, labels: Sequence[Id], indices: Ints) -> dict[str, list[Any]]:
    """One end of some relationships: the distinct ids, and each one's place among them."""
    distinct, places = np.unique(indices, return_inverse=True)
    return {name: [labels[index] for index in distinct.tolist()], f"{name}At": places.tolist()}


def spans(size: int, length: int = BATCH) -> list[slice]:
    return [slice(start, min(start + length, size)) for start in range(0, size, length)]
