"""From what a caller names to the methods that are run, each with its label and its tasks."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any, NamedTuple, TypeAlias

from graphcf.arguments import as_tuple
from graphcf.methods import Method, Popular, default_method
from graphcf.methods.base import as_method
from graphcf.types import Task

Methods: TypeAlias = Method | str | Iterable[Method | str] | Mapping[str, Method | str] | None


class Entrant(NamedTuple):
    label: str
    method: Method
    tasks: tuple[Task, ...]


def entrants(methods: Methods, tasks: tuple[Task, ...]) -> list[Entrant]:
    """The given methods, or each task's default, and then popularity."""
    if isinstance(methods, Mapping):
        field = [Entrant(str(label), as_method(one), tasks) for label, one in methods.items()]
    else:
        chosen = [(as_method(one), tasks) for one in as_tuple(methods)]
        chosen = chosen or [(default_method(task), (task,)) for task in tasks]
        labels = _labels([method for method, _ in chosen])
        field = [Entrant(label, *entry) for label, entry in zip(labels, chosen, strict=True)]
    if not any(isinstance(entrant.method, Popular) for entrant in field):
        field.append(Entrant(Popular.name, Popular(), tasks))
    return field


def settings(method: Method) -> dict[str, Any]:
    """The parameters that are not at their defaults."""
    values = method.parameters()
    changed = (part.name for part in fields(method) if getattr(method, part.name) != part.default)
    return {name: values[name] for name in changed}


def _labels(methods: list[Method]) -> list[str]:
    """A method's name, and its settings too where the name is taken twice."""
    names = Counter(method.name for method in methods)

    def label(method: Method) -> str:
        apart = settings(method) if names[method.name] > 1 else {}
        return " ".join([method.name, *(f"{name}={value}" for name, value in apart.items())])

    return list(map(label, methods))
