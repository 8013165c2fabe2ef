"""From a fitted model back to its method, with the settings that were given and no derived ones."""

import math
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from graphcf.graph import RatingGraph
from graphcf.methods import METHODS, Blend, Katz, Method, named
from graphcf.model import Recommender
from graphcf.types import Task


def method_of(model: Recommender) -> tuple[Method, Task | None]:
    """The method that made a model, and the task that it was asked to fit for."""
    about = model.about
    if about.settings is not None:
        return named(about.method, **about.settings), about.task
    # Format 1 has only the parameters, in which the task that was asked for is one like any other.
    task = about.parameters.get("task")
    return _recovered(about.method, about.parameters, model.graph, task), task


def _recovered(
    name: str, parameters: Mapping[str, Any], graph: RatingGraph, task: Task | None
) -> Method:
    """Take as given each parameter that the fit would not have derived, and that has a use."""
    cls = METHODS[name]
    values = {key: _with_methods(value, graph) for key, value in parameters.items()}
    if cls is Katz:  # its fraction says the same, and also holds on other data
        del values["beta"]
    derivable = [one.name for one in fields(cls) if one.default is None and cls is not Blend]
    given = {key: value for key, value in values.items() if key not in derivable}
    for key in (key for key in derivable if values.get(key) is not None):
        derived = getattr(cls.from_presets(given).resolve_defaults(graph, task), key)
        if not _is_same(values[key], derived):
            given[key] = values[key]
    return cls.from_presets(given)


def _with_methods(value: Any, graph: RatingGraph) -> Any:
    """A blend and a hybrid have methods among their parameters."""
    if isinstance(value, list | tuple):
        return [_with_methods(one, graph) for one in value]
    if not isinstance(value, Mapping):
        return value
    parameters = {key: one for key, one in value.items() if key != "method"}
    return _recovered(value["method"], parameters, graph, None)


def _is_same(stored: Any, derived: Any) -> bool:
    are_numbers = isinstance(stored, float) and isinstance(derived, float)
    return math.isclose(stored, derived) if are_numbers else stored == derived
