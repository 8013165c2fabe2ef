"""The rows of a query against SQLite or PostgreSQL, which is only ever read."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from graphcf.errors import InputError
from graphcf.read.arrays import to_arrow
from graphcf.read.formats.files import no_file
from graphcf.read.formats.frames import arrow_table
from graphcf.read.options import option_name
from graphcf.read.table import Table
from graphcf.read.urls import masked, without_password

_BATCH_ROWS = 1 << 16
_CONNECT_SECONDS = 20
_TABLES = (
    "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
)


def database_table(url: str, query: str | None) -> AbstractContextManager[Table]:
    return _sqlite(url, query) if url.startswith("sqlite") else _postgresql(url, query)


def identifier(name: str) -> str:
    """Quote a name for SQL."""
    return '"{}"'.format(name.replace('"', '""'))


def query_table(source: str, schema: pa.Schema, batches: Iterator[pa.RecordBatch]) -> Table:
    return replace(arrow_table(source, schema, lambda _: batches), once=True)


@contextmanager
def _sqlite(url: str, query: str | None) -> Iterator[Table]:
    """Arrow's driver fixes a column's type by its first rows, which SQLite does not promise."""
    path = Path(url.removeprefix("sqlite:///"))
    if not path.is_file():
        raise no_file(str(path))
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
            connection.execute("PRAGMA query_only = ON")
            cursor = connection.execute(query or _only_table(path.name, connection))
            schema = pa.schema([(column[0], pa.string()) for column in cursor.description or ()])
            chunks = iter(lambda: cursor.fetchmany(_BATCH_ROWS), [])
            columns = (list(map(to_arrow, zip(*rows, strict=True))) for rows in chunks)
            batches = (pa.record_batch(arrays, names=schema.names) for arrays in columns)
            yield query_table(f"the query on {path.name}" if query else path.name, schema, batches)
    except sqlite3.Error as error:
        raise InputError(f"cannot query {path.name}: {error}") from None


def _only_table(name: str, connection: sqlite3.Connection) -> str:
    tables = [table for (table,) in connection.execute(_TABLES)]
    if len(tables) == 1:
        return f"SELECT * FROM {identifier(tables[0])}"
    columns = "SELECT group_concat(name, ', ') FROM pragma_table_info(?)"
    listed = [f"{t} ({connection.execute(columns, [t]).fetchone()[0]})" for t in tables[:30]]
    raise InputError(
        f"{name} has {len(tables)} tables, so say what to read with {option_name('sql')}: "
        + "; ".join(listed)
    )


@contextmanager
def _postgresql(url: str, query: str | None) -> Iterator[Table]:
    name = without_password(url)
    if not query:
        raise InputError(f"say what to read from {name} with {option_name('sql')}")
    try:
        from adbc_driver_postgresql import dbapi
    except ImportError:
        raise InputError(f"{name} needs a driver: pip install 'graphcf[postgres]'") from None
    if "connect_timeout=" not in url:  # by default there is none
        url += f"{'&' if '?' in url else '?'}connect_timeout={_CONNECT_SECONDS}"
    try:
        with dbapi.connect(url) as connection, connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION READ ONLY")
            cursor.execute(query)
            reader = cursor.fetch_record_batch()
            yield query_table(f"the query on {name}", reader.schema, iter(reader))
        return
    except (dbapi.Error, pa.ArrowException, OSError) as error:
        cause = " ".join(masked(str(error), url).split())
    hint = "; set PGPASSWORD, or use ~/.pgpass" if "no password" in cause else ""
    raise InputError(f"cannot query {name}: {cause}{hint}")  # out here, it holds no driver's error
