"""Results as the lists and dicts of JSON, for the command line, HTTP and data frames."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any

_PLAIN = frozenset({str, int, float, bool, type(None)})


def as_json(result: Any) -> Any:
    """Return a result as lists and dicts, under its Python field names."""
    kind: Any = type(result)
    if kind in _PLAIN:
        return result
    if isinstance(result, Sequence) and not isinstance(result, str | bytes):
        return [part if type(part) in _PLAIN else as_json(part) for part in result]
    if isinstance(result, dict):
        return {key: as_json(value) for key, value in result.items()}
    if not is_dataclass(result):
        return result
    return {
        name: value if type(value := getattr(result, name)) in _PLAIN else as_json(value)
        for name in json_names(kind)
    }


@cache
def json_names(kind: Any) -> list[str]:
    """Return the fields and properties that a type of result has in JSON."""
    texts = ("sentence", "formula") if hasattr(kind, "sentence") else ()
    shown = [part.name for part in fields(kind) if part.repr]
    return shown + [name for name in texts if hasattr(kind, name)]
