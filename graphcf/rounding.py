"""Scores are compared to nine significant digits, so that the order of a sum never decides."""

from graphcf.types import Floats

SPLITTER = 2.0**23 + 1  # Veltkamp's split with this factor keeps 30 of a float's 53 bits


def significant(scores: Floats) -> Floats:
    """
    >>> import numpy as np
    >>> len(set(significant(np.array([0.1 + 0.2, 0.3, 3e-40, 4e-40]))))
    3
    """
    stretched = scores * SPLITTER
    return stretched - (stretched - scores)
