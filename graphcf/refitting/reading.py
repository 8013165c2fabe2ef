"""How an earlier graph was read, applied to the next source."""

import re
from collections.abc import Mapping
from os import PathLike
from typing import Any

from graphcf.read.options import ROLES, are_paths
from graphcf.read.urls import database_url

CATALOGUES = ("items", "users")  # whose options a graph keeps beside those of its events
_LAYOUT = (*ROLES, "context", "sql", "sheet", "header", "columns", "wide", "lines")


def kept_options(
    reading: Mapping[str, Any], source: Any, given: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the remembered options that still apply, beside those that are given now."""
    dropped = {*given, *CATALOGUES, "database"}
    if "kind" in given or "scale" in given:
        dropped |= {"kind", "scale"}
    if not _is_table(source) or any(_differs(given, reading, name) for name in _LAYOUT):
        dropped.add("spec")
    if "sql" in reading and not _is_for(reading, source):
        dropped.add("sql")
    return {name: value for name, value in reading.items() if name not in dropped}


def summary(reading: Mapping[str, Any]) -> dict[str, Any]:
    """Return what is remembered, with each role's column by its name."""
    spec = dict(reading.get("spec", {}))
    columns, roles = spec.pop("columns", []), spec.pop("roles", {})
    used = {
        *roles.values(),
        *(at for at, n in enumerate(columns) if n in reading.get("context", ())),
    }
    found = {name: value for name, value in reading.items() if name != "spec"}
    found |= {role: columns[at] for role, at in roles.items()}
    found |= {
        name: value for name, value in spec.items() if value is not False and name != "header"
    }
    unused = [name for at, name in enumerate(columns) if at not in used]
    return found | {"unused": unused} if unused else found


def _is_table(source: Any) -> bool:
    is_frame = hasattr(source, "columns") or hasattr(source, "iloc")
    return is_frame or isinstance(source, str | PathLike | None) or are_paths(source)


def _differs(given: Mapping[str, Any], reading: Mapping[str, Any], name: str) -> bool:
    value = given.get(name)
    value = list(value) if isinstance(value, tuple) else value
    return value is not None and value != reading.get(name)


def _is_for(reading: Mapping[str, Any], source: Any) -> bool:
    """A database's query is not run on a file, nor one that names other files."""
    if "database" in reading or database_url(source):
        return "database" in reading and database_url(source) is not None
    paths = source if are_paths(source) else [source] if isinstance(source, str | PathLike) else []
    is_named = any(str(path) in reading["sql"] for path in paths)
    takes_any = _is_table(source) and re.search(r"(?i)\bsource\b", reading["sql"])
    return source is None or is_named or bool(takes_any)
