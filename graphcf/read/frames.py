"""Tables whose cells have types already: data frames, Parquet, Feather and Matrix Market."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from graphcf.errors import InputError
from graphcf.read import limits, names
from graphcf.read.column import cell_text, to_arrow
from graphcf.read.options import ReadOptions
from graphcf.read.table import Batch, Table, sample_rows

_BATCH_ROWS = 1 << 20


def typed_table(
    source: str, labels: list[str] | None, head: Sequence[Any], batches: Callable[..., Any]
) -> Table:
    """`head` holds the first cells of each column."""
    sample = [list(map(_sample_text, row)) for row in zip(*head, strict=True)]
    if not sample:
        raise InputError(f"{source} has no rows")
    return Table(source, labels and [label.strip() for label in labels], sample, batches)


def _sample_text(value: object) -> str:
    return str(value) if isinstance(value, bool) else cell_text(value)


def columns_table(source: str, labels: list[str] | None, columns: Sequence[Any]) -> Table:
    def batches(positions: list[int]) -> Iterator[Batch]:
        for start in range(0, len(columns[0]), _BATCH_ROWS):
            arrays = [columns[at][start : start + _BATCH_ROWS] for at in positions]
            arrays = [pa.chunked_array(array).combine_chunks() for array in arrays]
            yield range(start + 1, start + 1 + len(arrays[0])), arrays

    height = sample_rows(len(columns))
    return typed_table(source, labels, [column[:height].to_pylist() for column in columns], batches)


def frame_table(source: str, frame: Any, options: ReadOptions) -> Table:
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


def parquet_table(source: str, stream: IO[bytes]) -> Table:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(stream, pre_buffer=False)

    def read(labels: list[str], size: int) -> Iterable[pa.RecordBatch]:
        return file.iter_batches(size, columns=labels, use_threads=False)

    return _streamed(source, file.schema_arrow, read)


def folder_table(source: str, folder: Path) -> Table:
    """The Parquet files in a folder. Those in `month=5` have a column `month`."""
    from pyarrow.dataset import dataset

    try:
        files = dataset(folder, format="parquet", partitioning="hive")
    except pa.ArrowInvalid:
        raise InputError(f"cannot read {source}: a folder must hold only Parquet files") from None

    def read(labels: list[str], size: int) -> Iterable[pa.RecordBatch]:
        return files.to_batches(labels, batch_size=size, use_threads=False)

    return _streamed(source, files.schema, read)


def feather_table(source: str, stream: IO[bytes]) -> Table:
    table = pa.ipc.open_file(stream).read_all()
    table.validate(full=True)
    return _streamed(
        source, table.schema, lambda labels, size: table.select(labels).to_batches(size)
    )


def market_table(source: str, blocks: Iterable[str]) -> Table:
    """The entries of a Matrix Market file, whose rows and columns count from 1."""
    from scipy.io import mmread
    from scipy.sparse import coo_array

    try:
        matrix = coo_array(mmread(io.BytesIO("".join(blocks).encode())))
    except InputError:
        raise
    except (ValueError, OverflowError, MemoryError) as error:
        raise InputError(f"{source} is not a valid Matrix Market file: {error}") from None
    columns = [pa.chunked_array([part]) for part in (matrix.row + 1, matrix.col + 1, matrix.data)]
    table = columns_table(source, ["user", "item", "entry"], columns)
    return replace(
        table, unit="entry", layout="Read the matrix's rows as users and its columns as items."
    )


def _streamed(
    source: str, schema: pa.Schema, read: Callable[[list[str], int], Iterable[pa.RecordBatch]]
) -> Table:
    labels = [name for name in schema.names if not name.startswith("__index_level_")]
    limits.check_width(source, len(labels))

    def batches(positions: list[int]) -> Iterator[Batch]:
        chosen, line = [labels[at] for at in positions], 1
        for batch in read(chosen, _BATCH_ROWS):
            yield range(line, line + len(batch)), [batch[name] for name in chosen]
            line += len(batch)

    head = next(filter(len, read(labels, sample_rows(len(labels)))), None)
    return typed_table(source, labels, list(head.to_pydict().values()) if head else [], batches)
