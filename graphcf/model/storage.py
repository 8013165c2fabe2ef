"""Fitted dataclasses to JSON and arrays, and back. Only listed classes are ever built.

A class's tag and the stored names of its fields are the file format.
"""

from collections.abc import Callable
from dataclasses import fields, replace
from os import PathLike
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphcf.errors import InputError
from graphcf.events.contexts import Contexts, Situation
from graphcf.events.fold import EdgeTypes
from graphcf.events.table import EventLog, constant, factorised, is_constant
from graphcf.events.types import EventType
from graphcf.files.archive import read_archive, write_archive
from graphcf.graph import Feedback, Ids, RatingGraph
from graphcf.graph.core import JournalPosition
from graphcf.graph.time_decay import TimeDecay
from graphcf.read.records import is_calendar
from graphcf.types import Ints

Class = TypeVar("Class", bound=type)

_CLASSES: dict[str, type] = {}
_FORMATS: dict[type, tuple[str, dict[str, str]]] = {}
_SCALARS = (str, int, float, bool, type(None))


def stored(tag: str, **stored_names: str) -> Callable[[Class], Class]:
    """Let a dataclass be part of a model file. A field is stored under its own name by default."""

    def register(cls: Class) -> Class:
        _CLASSES[tag], _FORMATS[cls] = cls, (tag, stored_names)
        return cls

    return register


def save(path: str | PathLike[str], value: Any) -> None:
    arrays: list[NDArray[Any]] = []
    write_archive(path, _encode(value, arrays), arrays)


def restore(path: str | PathLike[str], mapped: bool = False) -> Any:
    content, arrays = read_archive(path, mapped)
    try:
        return _decode(content, arrays)
    except (KeyError, TypeError) as error:
        raise InputError(f"{path} holds a part that this graphcf lacks: {error}") from error


def _encode(value: Any, arrays: list[NDArray[Any]]) -> Any:
    def each(values: Any) -> list[Any]:
        return [one if type(one) in _SCALARS else _encode(one, arrays) for one in values]

    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, _SCALARS):
        return value
    if isinstance(value, np.ndarray) and value.dtype == object:
        labels, codes = factorised(value)
        codes = constant(codes[:1], len(codes)) if len(labels) == 1 else codes
        return {"objects": each([labels, codes])}
    if isinstance(value, np.ndarray) and is_constant(value):
        return {"constant": each([value[:1].copy(), len(value)])}
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if isinstance(value, csr_array):
        return {"csr": each([value.data, value.indices, value.indptr, *value.shape])}
    if isinstance(value, list):
        return each(value)
    if isinstance(value, tuple):
        return {"tuple": each(value)}
    if isinstance(value, dict):  # JSON would turn integer keys into text
        return {"dict": [each(value), each(value.values())]}
    if type(value) not in _FORMATS:
        raise TypeError(f"a {type(value).__name__} cannot be part of a model file")
    value = value.for_storage() if hasattr(value, "for_storage") else value
    names = [part.name for part in fields(value)]
    parts = each(getattr(value, name) for name in names)
    tag, stored_names = _FORMATS[type(value)]
    return {
        tag: {stored_names.get(name, name): part for name, part in zip(names, parts, strict=True)}
    }


def _decode(value: Any, arrays: list[NDArray[Any]]) -> Any:
    if isinstance(value, list):
        return [one if type(one) in _SCALARS else _decode(one, arrays) for one in value]
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    if tag == "array":
        return arrays[content]
    if tag in _CONTAINERS:
        return _CONTAINERS[tag](_decode(content, arrays))
    cls = _CLASSES[tag]
    names = {stored_name: name for name, stored_name in _FORMATS[cls][1].items()}
    parts = {names.get(name, name): _decode(part, arrays) for name, part in content.items()}
    return _UPGRADES.get(tag, cls)(**parts)


def _objects(labels: list[Any], codes: Ints) -> NDArray[Any]:
    values = np.array(labels, object)
    return constant(values, len(codes)) if len(labels) == 1 else values[codes]


def _contexts(names: tuple[str, ...], situations: list[Situation], **ratings: Any) -> Any:
    """Format 1 kept each pair's rating in each situation here, which `_graph` makes events of."""
    contexts = Contexts(names, situations)
    return (contexts, ratings) if ratings else contexts


def _graph(**parts: Any) -> RatingGraph:
    graph = RatingGraph(**parts)
    if "calendar" in parts:
        return graph
    graph = replace(graph, calendar=graph.times is not None and is_calendar(graph.times))
    if parts.get("contexts") is None:
        return graph
    contexts, rated = parts["contexts"]
    source = EventLog.of(
        graph.rows.owners()[rated["pairs"]],
        graph.rows.indices[rated["pairs"]],
        times=rated["times"],
        situations=rated["codes"],
        **{"ratings" if graph.scale else "amounts": rated["values"]},
    )
    return replace(graph, contexts=contexts, source=source.by_pair())


_CONTAINERS: dict[str, Callable[[list[Any]], Any]] = {
    "csr": lambda parts: csr_array(tuple(parts[:3]), shape=tuple(parts[3:])),
    "constant": lambda parts: constant(*parts),
    "objects": lambda parts: _objects(*parts),
    "tuple": tuple,
    "dict": lambda parts: dict(zip(*parts, strict=True)),
}

_UPGRADES: dict[str, Callable[..., Any]] = {"Contexts": _contexts, "RatingGraph": _graph}

stored("Contexts")(Contexts)
stored("EdgeTypes")(EdgeTypes)
stored("EventLog")(EventLog)
stored("EventType")(EventType)
stored("Fading")(TimeDecay)
stored("Feedback")(Feedback)
stored("Ids")(Ids)
stored("JournalPosition")(JournalPosition)
stored("RatingGraph", time_decay="fading")(RatingGraph)
