"""Files and frames of every kind, opened as tables. A file's first bytes tell its format."""

import bz2
import gzip
import io
import json
import lzma
import os
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from graphcf.errors import InputError, suggest
from graphcf.io import header, names
from graphcf.io.options import ReadOptions, spelled
from graphcf.io.table import SAMPLE_ROWS, Batch, Row, Table, batch_of, cell_text, to_arrow
from graphcf.io.text import decoded, text_table

_BATCH_ROWS = 1 << 20
_PACKED: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh9": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_REMARK = r"(?m)^\s*(```|//|#).*"
_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@contextmanager
def opened(source: Any, options: ReadOptions) -> Iterator[Table]:
    """The table in a file or a frame. Whatever goes wrong in reading it becomes one line."""
    is_path = isinstance(source, str | os.PathLike)
    name = str(source) if is_path else "the data frame"
    try:
        with ExitStack() as stack:
            table = _file(name, stack, options) if is_path else _frame(name, source, options)
            if given := list(options.get("columns") or ()):
                if len(given) > len(table.names):
                    table.fail(f"has {len(table.names)} columns, but {len(given)} names are given")
                table.header = given + (table.header or [""] * len(table.names))[len(given) :]
            yield table
    except FileNotFoundError:
        nearby = [path.name for path in islice(Path(name).parent.glob("*"), 1000)]
        hint = suggest(Path(name).name, nearby)
        raise InputError(f"there is no file {name}{hint if hint.endswith('?') else ''}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{name} starts in {error.encoding}, then changes its encoding") from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError, pa.ArrowException) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise InputError(f"cannot read {name}: {cause}") from None


def _file(name: str, stack: ExitStack, options: ReadOptions) -> Table:
    stream: IO[bytes] = stack.enter_context(Path(name).expanduser().open("rb"))
    if not stream.seekable():
        stream = io.BytesIO(stream.read())
    for magic, unpack in _PACKED.items():
        if _starts(stream, magic):
            stream = stack.enter_context(unpack(stream))
    if _starts(stream, b"PAR1"):
        return _parquet(name, stream)
    if _starts(stream, *_WORKBOOK):
        return _workbook(name, stream, options)
    text = stack.enter_context(decoded(name, stream))
    start = "".join(re.sub(_REMARK, "", text.read(1000)).split())
    text.seek(0)
    if start.startswith(('{"', '[{"')):
        return _json(name, text, start.startswith("["))
    return text_table(name, text, options)


def _starts(stream: IO[bytes], *magic: bytes) -> bool:
    start = stream.read(8)
    stream.seek(0)
    return start.startswith(magic)


def typed_table(
    source: str, labels: list[str] | None, head: Sequence[Any], batches: Callable[..., Any]
) -> Table:
    """A table whose cells have types already. `head` holds the first cells of each column."""
    sample = [list(map(cell_text, row)) for row in zip(*head, strict=True)]
    if not sample:
        raise InputError(f"{source} has no rows")
    return Table(source, labels and [label.strip() for label in labels], sample, batches)


def columns_table(source: str, labels: list[str] | None, columns: Sequence[Any]) -> Table:
    def batches(positions: list[int]) -> Iterator[Batch]:
        for start in range(0, len(columns[0]), _BATCH_ROWS):
            arrays = [columns[at][start : start + _BATCH_ROWS] for at in positions]
            arrays = [pa.chunked_array(array).combine_chunks() for array in arrays]
            yield range(start + 1, start + 1 + len(arrays[0])), arrays

    return typed_table(source, labels, [c[:SAMPLE_ROWS].to_pylist() for c in columns], batches)


def _frame(source: str, frame: Any, options: ReadOptions) -> Table:
    if hasattr(frame, "iloc"):
        return _pandas(source, frame.to_frame() if frame.ndim == 1 else frame, options)
    try:
        table = pa.table(frame.collect() if hasattr(frame, "collect") else frame)
    except (TypeError, ValueError):
        raise InputError(f"expected a path or a data frame, not {type(frame).__name__}") from None
    return columns_table(source, table.column_names, table.columns)


def _pandas(source: str, frame: Any, options: ReadOptions) -> Table:
    labels = [cell_text(label) for label in frame.columns]
    columns = [column for _, column in frame.items()]
    index = frame.index
    is_matrix = options.get("wide") and columns and columns[0].dtype.kind in "biuf"
    if (is_matrix and not names.is_key(labels[0])) or any(index.names) or index.dtype.kind == "O":
        levels = [at for at, name in enumerate(index.names) if name not in labels]
        labels = [cell_text(index.names[at]) for at in levels] + labels
        columns = [index.get_level_values(at) for at in levels] + columns
    is_bare = labels == [str(position) for position in range(len(labels))]
    arrays = [pa.chunked_array([to_arrow(column)]) for column in columns]
    return columns_table(source, None if is_bare else labels, arrays)


def _parquet(source: str, stream: IO[bytes]) -> Table:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(stream, pre_buffer=False)
    labels = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]

    def batches(positions: list[int]) -> Iterator[Batch]:
        chosen, line = [labels[at] for at in positions], 1
        for batch in file.iter_batches(_BATCH_ROWS, columns=chosen, use_threads=False):
            yield range(line, line + len(batch)), [batch[name] for name in chosen]
            line += len(batch)

    head = next(file.iter_batches(SAMPLE_ROWS, columns=labels, use_threads=False), None)
    return typed_table(source, labels, list(head.to_pydict().values()) if head else [], batches)


def _workbook(source: str, stream: IO[bytes], options: ReadOptions) -> Table:
    try:
        from python_calamine import CalamineError, CalamineWorkbook
    except ImportError:
        raise InputError(f"{source} is a workbook: pip install 'graphcf[excel]'") from None

    def rows_of(sheet: str, limit: int | None = None) -> list[Row]:
        grid = book.get_sheet_by_name(sheet, load_merged_cells=False).to_python(
            skip_empty_area=False, nrows=limit
        )
        rows = [(line, list(map(cell_text, cells))) for line, cells in enumerate(grid, 1)]
        margin = next((at for at, cells in enumerate(zip(*grid, strict=True)) if any(cells)), 0)
        return [(line, cells[margin:]) for line, cells in rows if any(cells)]

    try:
        book = CalamineWorkbook.from_filelike(stream)
        tops = {sheet: rows_of(sheet, SAMPLE_ROWS) for sheet in book.sheet_names}
        rows = rows_of(_sheet(source, tops, options.get("sheet")))
    except CalamineError:
        raise InputError(f"{source} is a damaged workbook, or an archive to unpack") from None
    labels, body, notes = header.split(source, rows[:SAMPLE_ROWS], options)
    rest = body + rows[SAMPLE_ROWS:]
    sample = [cells for _, cells in body]
    return Table(source, labels, sample, lambda chosen: [batch_of(rest, chosen)], notes=notes)


def _sheet(source: str, tops: dict[str, list[Row]], given: str | int | None) -> str:
    """The sheet that was asked for, else the only one with ratings or with a table."""
    if given is not None:
        numbered = {str(number): sheet for number, sheet in enumerate(tops, 1)}
        known = numbered | {sheet.casefold(): sheet for sheet in tops}
        if str(given).casefold() not in known:
            raise InputError(f"{source} has no sheet {given!r}{suggest(given, tops)}")
        return known[str(given).casefold()]
    tables = [sheet for sheet, rows in tops.items() if any(any(row[1:]) for _, row in rows)]
    ratings = [
        sheet
        for sheet in tables
        if any(names.usual("user", row) and names.usual("item", row) for _, row in tops[sheet])
    ]
    found = ratings or tables or list(tops)[:1]
    if len(found) > 1:
        raise InputError(f"{source} has sheets {', '.join(found)}; pick one by {spelled('sheet')}")
    return found[0]


def _json(source: str, text: IO[str], is_array: bool) -> Table:
    unit = "row" if is_array else "line"

    def parsed(line: int, document: str) -> Any:
        try:
            return json.loads(document)
        except json.JSONDecodeError as error:
            line += error.doc.rstrip().count("\n", 0, error.pos)
            raise InputError(f"{source}, line {line}: not valid JSON ({error.msg})") from None

    numbered: Iterator[tuple[int, Any]] = enumerate(parsed(1, text.read()) if is_array else text, 1)
    lines: list[int] = []
    columns: dict[str, list[pa.Array]] = {}
    while block := list(islice(numbered, 1 << 16)):
        if not is_array:
            block = [(n, parsed(n, row)) for n, row in block if re.sub(_REMARK, "", row).strip()]
        for line, row in block:
            if not isinstance(row, dict):
                raise InputError(f"{source}, {unit} {line}: expected a JSON object")
        for key in dict.fromkeys([*columns, *(key for _, row in block for key in row)]):
            cells = pa.array([cell_text(row.get(key)) for _, row in block], pa.string())
            columns.setdefault(key, [pa.nulls(len(lines), pa.string())]).append(cells)
        lines += [line for line, _ in block]
    whole = [pa.chunked_array(pieces) for pieces in columns.values()]
    table = typed_table(
        source,
        list(columns),
        [column[:SAMPLE_ROWS].to_pylist() for column in whole],
        lambda chosen: [(lines, [whole[at].combine_chunks() for at in chosen])],
    )
    table.unit = unit
    return table
