"""Type names that every layer shares."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Id: TypeAlias = int | str
Side: TypeAlias = Literal["user", "item"]
Node: TypeAlias = tuple[str, Id]
Task: TypeAlias = Literal["ranking", "rating"]

AttributeValue: TypeAlias = str | int | float | list[str]
Attributes: TypeAlias = dict[Id, dict[str, AttributeValue]]
AttributeMap: TypeAlias = Mapping[Id, Mapping[str, AttributeValue]]  # the same, to read only
Friends: TypeAlias = dict[Id, dict[Id, float]]

Floats: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[Any]  # in single precision, where a table is large
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
