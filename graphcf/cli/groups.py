"""Options that several commands share are written once, as the fields of a dataclass."""

from collections.abc import Callable, Iterator
from dataclasses import is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any


def flattened(command: Callable[..., None]) -> Callable[..., None]:
    """`command` as Typer wants it: each dataclass parameter replaced by its fields."""

    @wraps(command, assigned=("__name__", "__doc__"))
    def run(**values: Any) -> None:
        _call(command, values)

    parameters = list(_leaves(command))
    run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    del run.__wrapped__
    return run


def _leaves(function: Any) -> Iterator[Parameter]:
    for parameter in signature(function).parameters.values():
        if is_dataclass(parameter.annotation):
            yield from _leaves(parameter.annotation)
        else:
            yield parameter.replace(kind=Parameter.KEYWORD_ONLY)


def _call(function: Any, values: dict[str, Any]) -> Any:
    return function(
        **{
            name: _call(part.annotation, values) if is_dataclass(part.annotation) else values[name]
            for name, part in signature(function).parameters.items()
        }
    )
