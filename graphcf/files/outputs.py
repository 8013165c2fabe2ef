"""An output replaces only a file of its own kind, so that a slip never costs someone's data."""

import gzip
import re
import zlib
from os import PathLike
from pathlib import Path
from typing import Literal

from graphcf.errors import InputError

MODEL_MAGIC = b"graphcf\0"

Output = Literal["model", "table", "html"]

_KINDS = {"model": "a model file", "table": "a table of recommendations", "html": "a web page"}


def check_replaceable(path: str | PathLike[str], kind: Output) -> None:
    """Refuse a path that cannot be written, or that holds anything but an output of this kind."""
    target = Path(path).expanduser()
    try:
        if not target.parent.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {target.parent}")
        if target.exists() and not target.is_file():
            raise InputError(f"cannot write {path}: it is not a regular file")
        if target.exists() and target.stat().st_size and _kind_of(target) != kind:
            raise InputError(
                f"{path} exists and is not {_KINDS[kind]}; choose another name, or delete it first"
            )
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error


def _kind_of(path: Path) -> Output | None:
    with path.open("rb") as file:
        start = file.read(4096)
    if start.startswith(MODEL_MAGIC):
        return "model"
    if start.lstrip().lower().startswith((b"<!doctype html", b"<html")):
        return "html"
    try:
        columns = _columns(path, start)
    except (ValueError, EOFError, zlib.error):
        return None
    return "table" if {"user", "rank", "item", "score"} <= set(columns) else None


def _columns(path: Path, start: bytes) -> list[str]:
    if start.startswith(b"PAR1"):
        from pyarrow.parquet import read_schema

        return list(read_schema(path).names)
    if start.startswith(b"\x1f\x8b"):
        with gzip.open(path) as file:
            start = file.read(4096)
    return re.findall(r"\w+", start.partition(b"\n")[0].decode())
