"""Files and frames of every kind, opened as tables. A file's first bytes tell its format."""

import bz2
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from graphcf.errors import InputError, suggest
from graphcf.read import frames
from graphcf.read.json_rows import COMMENT, json_table
from graphcf.read.options import ReadOptions
from graphcf.read.table import Table
from graphcf.read.text import blocks, decoded, text_table
from graphcf.read.workbooks import workbook_table

_PACKED: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY|\x17rE)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException)
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
_NO_TABLE = re.compile(r"(?i)(^|/)(\.|__MACOSX/|readme|licen[cs]e|$)")


@contextmanager
def opened(source: Any, options: ReadOptions) -> Iterator[Table]:
    """The table in a file or a frame. Whatever goes wrong in reading it becomes one line."""
    is_path = isinstance(source, str | os.PathLike)
    name = str(source) if is_path else "the data frame"
    try:
        with ExitStack() as stack:
            if is_path:
                table = _file(name, stack, options)
            else:
                table = frames.frame_table(name, source, options)
            yield _renamed(table, list(options.get("columns") or ()))
    except FileNotFoundError:
        nearby = [path.name for path in islice(Path(name).parent.glob("*"), 1000)]
        hint = suggest(Path(name).name, nearby)
        raise InputError(f"there is no file {name}{hint if hint.endswith('?') else ''}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{name} starts in {error.encoding}, then changes its encoding") from None
    except _DAMAGE as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise InputError(f"cannot read {name}: {cause}") from None


def _renamed(table: Table, given: list[str]) -> Table:
    if not given:
        return table
    if len(given) > len(table.names):
        table.fail(f"has {len(table.names)} columns, but {len(given)} names are given")
    return replace(table, header=given + (table.header or [""] * len(table.names))[len(given) :])


def _file(name: str, stack: ExitStack, options: ReadOptions) -> Table:
    path = Path(name).expanduser()
    if path.is_dir():
        return frames.folder_table(name, path)
    stream = _unpacked(name, stack.enter_context(path.open("rb")), stack)
    if _starts(stream, b"PAR1"):
        return frames.parquet_table(name, stream)
    if _starts(stream, b"ARROW1"):
        return frames.feather_table(name, stream)
    if _starts(stream, rb"PK\x03\x04|\xd0\xcf\x11\xe0"):
        return workbook_table(name, stream, options)
    text = stack.enter_context(decoded(name, stream))
    start = text.read(1000)
    if start.startswith("%%MatrixMarket"):
        return frames.market_table(name, blocks(name, text))
    start = "".join(COMMENT.sub("", start).split())
    if start.startswith(('{"', "[{", "[[")):
        return json_table(name, text, is_array=start.startswith("["))
    return text_table(name, text, options)


def _unpacked(name: str, stream: IO[bytes], stack: ExitStack) -> IO[bytes]:
    if not stream.seekable():
        stream = io.BytesIO(stream.read())
    if _starts(stream, rb"PK\x03\x04"):
        stream = _only_member(name, stream, stack)
    for magic, unpack in _PACKED.items():
        if _starts(stream, magic):
            stream = stack.enter_context(unpack(stream))
    return stream


def _only_member(name: str, stream: IO[bytes], stack: ExitStack) -> IO[bytes]:
    """The one table in a zip file. A workbook is a zip file too, and stays as it is."""
    try:
        archive = stack.enter_context(zipfile.ZipFile(stream))
        if _WORKBOOK_PARTS & set(archive.namelist()):
            stream.seek(0)
            return stream
        tables = [member for member in archive.namelist() if not _NO_TABLE.search(member)]
        if len(tables) == 1:
            return stack.enter_context(archive.open(tables[0]))
    except (zipfile.BadZipFile, RuntimeError, ValueError) as error:
        raise InputError(f"{name} is a damaged workbook or zip file: {error}") from None
    listed = ", ".join(map(repr, tables[:10]))
    raise InputError(f"{name} holds {len(tables)} files ({listed}); unpack the one to read")


def _starts(stream: IO[bytes], magic: bytes) -> bool:
    stream.seek(0)
    start = stream.read(8)
    stream.seek(0)
    return bool(re.match(magic, start))
