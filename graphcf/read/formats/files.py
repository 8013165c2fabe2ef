"""Files and folders of every kind, opened as tables. A file's first bytes tell its format."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

import pyarrow as pa
from charset_normalizer import from_bytes

from graphcf.errors import InputError, suggest
from graphcf.read import limits
from graphcf.read.formats import frames
from graphcf.read.formats.json_rows import COMMENT, json_table
from graphcf.read.formats.text import text_table
from graphcf.read.options import ReadOptions, option_name
from graphcf.read.table import Table, union

DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException)

_COMPRESSED: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY|\x17rE)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_BINARY = {"parquet": b"PAR1", "feather": b"ARROW1", "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0"}
_ENCODINGS = {"utf_8": "utf-8-sig", "utf_16": "utf-16", "cp1252": "cp1252"}  # the likeliest first
_SNIFFED_BYTES = 1 << 23
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
_NO_TABLE = re.compile(r"(?i)(^|/)(\.|__MACOSX/|readme|licen[cs]e|$)")
_TABLE_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi", "metadata/*.avro": "Iceberg"}


@dataclass
class File:
    """A file is opened anew for each pass, so that any number of them can wait their turn."""

    name: str
    options: ReadOptions

    @cached_property
    def format(self) -> str:
        with self.binary() as stream:
            if found := next((k for k, magic in _BINARY.items() if _starts(stream, magic)), None):
                return found
        with self.text() as text:
            start = text.read(1000)
        if start.startswith("%%MatrixMarket"):
            return "market"
        is_json = "".join(COMMENT.sub("", start).split()).startswith(('{"', "[{", "[["))
        return "json" if is_json else "text"

    def table(self) -> Table:
        match self.format:
            case "parquet":
                return frames.parquet_table(self.name, self.binary)
            case "feather":
                with self.binary() as stream:
                    return frames.feather_table(self.name, stream)
            case "workbook":
                from graphcf.read.formats.workbooks import workbook_table

                with self.binary() as stream:
                    return workbook_table(self.name, stream, self.options)
            case "market":
                with self.text() as text:
                    content = text.read(limits.LONGEST_TEXT + 1)
                limits.check_length(self.name, len(content), limits.LONGEST_TEXT)
                return frames.market_table(self.name, content)
            case "json":
                with self.text() as text:
                    table = json_table(self.name, text)
            case _:
                table = text_table(self.name, self.text, self.options)
        if self._encoding == "cp1252" and not self.options.get("encoding"):
            hint = f"if its letters come out wrong, give {option_name('encoding')}, such as cp1251"
            table.notes.append(f"Read the text as Windows-1252 (cp1252); {hint}.")
        return table

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        """Open the file, unpacked."""
        try:
            with ExitStack() as stack:
                stream: IO[bytes] = io.BytesIO(self._piped or b"")
                if self._piped is None:
                    stream = stack.enter_context(Path(self.name).expanduser().open("rb"))
                if _starts(stream, rb"PK\x03\x04"):
                    stream = _only_member(self.name, stream, stack)
                for magic, unpack in _COMPRESSED.items():
                    if _starts(stream, magic):
                        stream = stack.enter_context(unpack(stream))
                yield stream
        except FileNotFoundError:
            raise no_file(self.name) from None
        except DAMAGE as error:
            raise unreadable(self.name, error) from None

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        encoding = self._encoding
        try:
            with self.binary() as stream, io.TextIOWrapper(stream, encoding) as text:
                yield text
        except UnicodeError:
            name = encoding.removesuffix("-sig")
            hint = f"give {option_name('encoding')}, such as cp1252"
            raise InputError(f"{self.name} is not {name} throughout; {hint}") from None

    @cached_property
    def _piped(self) -> Any:
        """The content of a pipe, which cannot be opened twice; None for an ordinary file."""
        path = Path(self.name).expanduser()
        return None if path.is_file() else path.read_bytes()

    @cached_property
    def _encoding(self) -> str:
        if given := self.options.get("encoding"):
            return _ENCODINGS["utf_8"] if re.fullmatch("(?i)utf[-_]?8", given) else given
        with self.binary() as stream:
            start = stream.read(_SNIFFED_BYTES)
        if len(start) == _SNIFFED_BYTES:  # the cut may have split a character
            start = start.rstrip(bytearray(range(128, 256)))
            start += b"\n" * (len(start) % 2)
        fits = {fit.encoding for fit in from_bytes(start, cp_isolation=[*_ENCODINGS], threshold=99)}
        if not fits:
            raise InputError(
                f"{self.name} is not text in UTF-8, UTF-16 or Windows-1252; "
                f"for another encoding, give {option_name('encoding')}"
            )
        return next(_ENCODINGS[name] for name in _ENCODINGS if name in fits)


def files_table(paths: Sequence[str], options: ReadOptions) -> Table:
    """Open files and folders as one table. Only Parquet files may differ in their columns."""
    members = [member for path in paths for member in _members(path)]
    files, constants = [File(name, options) for name, _ in members], [keys for _, keys in members]
    tables = [file.table() for file in files]
    if any(file.format != "parquet" for file in files):
        for table, keys in zip(tables, constants, strict=True):
            if odd := sorted({*table.names, *keys} ^ {*tables[0].names, *constants[0]}):
                listed = ", ".join(map(repr, odd[:10]))
                table.fail(
                    f"and {tables[0].source} differ in the columns {listed}, so they are not parts "
                    f"of one table; {option_name('sql')} can join or combine them"
                )
    if len(tables) > 1 and tables[0].lines == "baskets":
        tables[0].fail("numbers its baskets by line, so it cannot be read with other files")
    source = paths[0] if len(paths) == 1 else f"{paths[0]} (with {len(paths) - 1} more)"
    return union(source, tables, constants)


def no_file(name: str) -> InputError:
    nearby = [path.name for path in islice(Path(name).parent.glob("*"), 1000)]
    hint = suggest(Path(name).name, nearby)
    return InputError(f"there is no file {name}{hint if hint.endswith('?') else ''}")


def unreadable(name: str, error: BaseException) -> InputError:
    cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
    return InputError(f"cannot read {name}: {cause}")


def _members(name: str) -> list[tuple[str, dict[str, str | None]]]:
    """List a folder's files, each with the keys and values of its folders such as `month=5`."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        return [(name, {})]
    if kind := next((kind for log, kind in _TABLE_LOGS.items() if any(folder.glob(log))), None):
        raise InputError(
            f"{name} is a {kind} table, whose files also hold the rows that were deleted; "
            "export it to Parquet, or pass it as a data frame"
        )
    members = []
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        inner = path.relative_to(folder)
        if not any(_NO_TABLE.match(p) or (p[0] == "_" and "=" not in p) for p in inner.parts):
            pairs = [unquote(part).split("=", 1) for part in inner.parts[:-1] if "=" in part]
            keys = {k: None if text == "__HIVE_DEFAULT_PARTITION__" else text for k, text in pairs}
            members.append((str(Path(name) / inner), keys))
    if not members:
        raise InputError(f"cannot read {name}: the folder has no files")
    return members


def _only_member(name: str, stream: IO[bytes], stack: ExitStack) -> IO[bytes]:
    """Open the one table in a zip file. A workbook is a zip file too, and stays as it is."""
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
