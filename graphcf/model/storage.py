"""Fitted dataclasses to JSON and arrays, and back. Only listed classes are ever built.

A class's tag and the stored names of its fields are the file format.
"""

from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphcf.events.columns import DictionaryColumn
from graphcf.events.contexts import Contexts
from graphcf.events.fold import EdgeTypes
from graphcf.events.table import EventTable
from graphcf.events.types import EventType
from graphcf.graph import Feedback, Ids, RatingGraph
from graphcf.graph.baskets import BasketIndex
from graphcf.graph.edges import Edges
from graphcf.graph.rules import Rule, Rules
from graphcf.graph.time_decay import TimeDecay
from graphcf.packed import PackedAttributes, PackedIds, constant, is_constant

Class = TypeVar("Class", bound=type)
Readers = Mapping[str, Callable[..., Any]]

_CLASSES: dict[str, type] = {}
_FORMATS: dict[type, tuple[str, dict[str, str]]] = {}
_SCALARS = (str, int, float, bool, type(None))


def stored(tag: str, **stored_names: str) -> Callable[[Class], Class]:
    """Let a dataclass be part of a model file. A field is stored under its own name by default."""

    def register(cls: Class) -> Class:
        _CLASSES[tag], _FORMATS[cls] = cls, (tag, stored_names)
        return cls

    return register


def encode(value: Any) -> tuple[Any, list[NDArray[Any]]]:
    """Return a value as JSON, and the arrays that the JSON refers to. Each array stands once."""
    arrays: dict[int, tuple[int, NDArray[Any]]] = {}
    return _encode(value, arrays), [array for _, array in arrays.values()]


def _encode(value: Any, arrays: dict[int, tuple[int, NDArray[Any]]]) -> Any:
    def each(values: Any) -> list[Any]:
        return [part if type(part) in _SCALARS else _encode(part, arrays) for part in values]

    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, _SCALARS):
        return value
    if isinstance(value, np.ndarray) and value.dtype == object:
        column = DictionaryColumn.of(value.tolist())
        return {"objects": each([[*column.labels, None], column.codes])}
    if isinstance(value, np.ndarray) and is_constant(value):
        return {"constant": each([value[:1].copy(), len(value)])}
    if isinstance(value, np.ndarray):
        return {"array": arrays.setdefault(id(value), (len(arrays), value))[0]}
    if isinstance(value, csr_array):
        return {"csr": each([value.data, value.indices, value.indptr, *value.shape])}
    if isinstance(value, list):
        return each(value)
    if isinstance(value, tuple):
        return {"tuple": each(value)}
    if isinstance(value, dict):  # JSON would turn integer keys into text
        return {"dict": [each(value), each(value.values())]}
    if isinstance(value, Rules):
        return {"rules": [each(rule) for rule in value]}
    if type(value) not in _FORMATS:
        raise TypeError(f"a {type(value).__name__} cannot be part of a model file")
    value = _packed(value.for_storage() if hasattr(value, "for_storage") else value)
    names = [part.name for part in fields(value)]
    parts = each(getattr(value, name) for name in names)
    tag, stored_names = _FORMATS[type(value)]
    return {
        tag: {stored_names.get(name, name): part for name, part in zip(names, parts, strict=True)}
    }


def _packed(value: Any) -> Any:
    """What grows with the data goes into arrays, which a process maps and need not parse."""
    if isinstance(value, DictionaryColumn):
        return replace(value, labels=PackedIds.of(value.labels))
    if isinstance(value, RatingGraph):
        items, users = map(PackedAttributes.of, (value.catalogue, value.user_attributes))
        return replace(value, catalogue=items, user_attributes=users)
    return value


def decode(value: Any, arrays: list[NDArray[Any]], readers: Readers) -> Any:
    """The reverse of `encode`. `readers` build the parts that have these tags."""
    if isinstance(value, list):
        return [part if type(part) in _SCALARS else decode(part, arrays, readers) for part in value]
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    if tag == "array":
        return arrays[content]
    if tag in _CONTAINERS:
        return _CONTAINERS[tag](decode(content, arrays, readers))
    parts = {name: decode(part, arrays, readers) for name, part in content.items()}
    if tag in readers:
        return readers[tag](**parts)
    names = {stored_name: name for name, stored_name in _FORMATS[_CLASSES[tag]][1].items()}
    return _CLASSES[tag](**{names.get(name, name): part for name, part in parts.items()})


_CONTAINERS: dict[str, Callable[[list[Any]], Any]] = {
    "csr": lambda parts: csr_array(tuple(parts[:3]), shape=tuple(parts[3:])),
    "constant": lambda parts: constant(*parts),
    "objects": lambda parts: np.array(parts[0], object)[parts[1]],
    "tuple": tuple,
    "dict": lambda parts: dict(zip(*parts, strict=True)),
    "rules": lambda rules: Rules().updated(map(Rule._make, rules)),
}

stored("BasketIndex")(BasketIndex)
stored("Contexts")(Contexts)
stored("DictionaryColumn")(DictionaryColumn)
stored("Edges")(Edges)
stored("EdgeTypes")(EdgeTypes)
stored("EventTable")(EventTable)
stored("EventType")(EventType)
stored("Fading")(TimeDecay)
stored("Feedback")(Feedback)
stored("Graph")(RatingGraph)
stored("Ids")(Ids)
stored("PackedAttributes")(PackedAttributes)
stored("PackedIds")(PackedIds)
