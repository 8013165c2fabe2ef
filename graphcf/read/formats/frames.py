"""Tables whose cells have types already: data frames, Parquet, Feather and Matrix Market."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import IO, Any

import pyarrow as pa

from graphcf.errors import InputError
from graphcf.read import names
from graphcf.read.arrays import cell_text, to_arrow
from graphcf.read.options import ReadOptions
from graphcf.read.table import Part, Table, batch_of

BATCH_ROWS = 1 << 18


def arrow_table(
    source: str,
    schema: pa.Schema,
    batches: Callable[[list[str]], Iterable[pa.RecordBatch]],
    unit: str = "row",
) -> Table:
    """Make a table whose `batches` hold at least the named columns. A struct gives several."""
    labels = [name for name in schema.names if not name.startswith("__index_level_")]
    leaves = [
        (field.name, at, path)
        for at, field in enumerate(schema)
        if not field.name.startswith("__index_level_")
        for path in _paths(field.type)
    ]
    if not leaves:
        raise InputError(f"{source} has no rows")

    def read(positions: list[int]) -> Iterator[Part]:
        chosen, done = [leaves[at] for at in positions], 0
        wanted = list(dict.fromkeys(name for name, _, _ in chosen))
        for batch in batches(wanted if len(set(labels)) == len(labels) else schema.names):
            is_whole = batch.schema.names == schema.names
            arrays = [_leaf(batch[at if is_whole else name], path) for name, at, path in chosen]
            yield Part(
                f"{source}, {unit}", range(done + 1, done + 1 + len(batch)), batch_of(arrays)
            )
            done += len(batch)

    header = [".".join([name, *path]).strip() for name, _, path in leaves]
    return Table(source, header, len(header), read)


def _paths(kind: pa.DataType) -> list[tuple[str, ...]]:
    if not pa.types.is_struct(kind):
        return [()]
    return [(field.name, *path) for field in kind for path in _paths(field.type)]


def _leaf(array: pa.Array, path: tuple[str, ...]) -> pa.Array:
    for name in path:
        array = array.flatten()[array.type.get_field_index(name)]
    return array


def columns_table(
    source: str, labels: list[str], columns: Sequence[Any], unit: str = "row"
) -> Table:
    table = pa.table(list(columns), names=labels)
    return arrow_table(source, table.schema, lambda _: table.to_batches(BATCH_ROWS), unit)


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
    table = columns_table(source, labels, list(map(to_arrow, columns)))
    is_bare = labels == [str(position) for position in range(len(labels))]
    return replace(table, header=None) if is_bare else table


def parquet_table(source: str, opener: Callable[[], AbstractContextManager[IO[bytes]]]) -> Table:
    from pyarrow.parquet import ParquetFile

    def batches(labels: list[str]) -> Iterator[pa.RecordBatch]:
        with opener() as stream:
            file = ParquetFile(stream, pre_buffer=False)
            yield from file.iter_batches(BATCH_ROWS, columns=labels, use_threads=False)

    with opener() as stream:
        return arrow_table(source, ParquetFile(stream).schema_arrow, batches)


def feather_table(source: str, stream: IO[bytes]) -> Table:
    table = pa.ipc.open_file(stream).read_all()
    table.validate(full=True)
    return columns_table(source, table.column_names, table.columns)


def market_table(source: str, text: str) -> Table:
    """Read the entries of a Matrix Market file, whose rows and columns count from 1."""
    from scipy.io import mmread
    from scipy.sparse import coo_array

    try:
        matrix = coo_array(mmread(io.BytesIO(f"{text}\n".encode())))
    except (ValueError, OverflowError, MemoryError) as error:
        raise InputError(f"{source} is not a valid Matrix Market file: {error}") from None
    columns = [matrix.row + 1, matrix.col + 1, matrix.data]
    table = columns_table(source, ["user", "item", "entry"], columns, "entry")
    return replace(table, layout="Read the matrix's rows as users and its columns as items.")
