"""The rows of a query over files, which DuckDB runs."""

import json
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from glob import glob
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetWriter

from graphcf.errors import InputError
from graphcf.read.arrays import INTEGER, NO_ID, among, as_text, matching
from graphcf.read.formats.databases import identifier, query_table
from graphcf.read.formats.files import File, files_table, no_file
from graphcf.read.options import ReadOptions
from graphcf.read.table import Table

SOURCE = "source"  # the name under which a query finds the files or the frame that were given

_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}
# A column of text gets the first type that all its cells spell plainly, so `007` stays text.
_TYPES = {
    "BIGINT": INTEGER,
    "DOUBLE": r"-?(0|[1-9]\d{0,14})(\.\d+)?",
    "DATE": r"[12]\d{3}-(0[1-9]|1[0-2])-[0-3]\d",
    "TIMESTAMP": r"[12]\d{3}-(0[1-9]|1[0-2])-[0-3]\d[ T]\d\d:\d\d(:\d\d(\.\d+)?)?",
}
_READERS = {
    "parquet": "read_parquet({}, union_by_name = true, hive_types_autocast = false)",
    "json": "read_json({}, sample_size = -1, union_by_name = true, map_inference_threshold = -1, "
    "field_appearance_threshold = 0, dateformat = 'iso', timestampformat = 'iso')",
}


@contextmanager
def sql_table(
    query: str, paths: list[str], frame: Callable[[], Table] | None, options: ReadOptions
) -> Iterator[Table]:
    """Run a query. Each file that it names is a view, read by the same rules as without SQL."""
    options = {**options, "lines": options.get("lines") or False}
    try:
        with (
            TemporaryDirectory(prefix="graphcf-") as scratch,
            closing(duckdb.connect(config=_SETTINGS | {"temp_directory": scratch})) as connection,
        ):
            connection.execute("SET TimeZone = 'UTC'; SET python_enable_replacements = false")
            aliased, tables = _parsed(connection, query)
            files = {name: _matches(name) for name in tables if "." in name or "/" in name}
            _check_used(paths, frame, tables, files)
            files |= {SOURCE: paths} if SOURCE in tables and (paths or frame) else {}
            notes: list[str] = []
            was_text = False
            for number, (name, found) in enumerate(files.items()):
                if not (select := _duckdb_reader(found, options)):
                    table = frame() if frame and not found else files_table(found, options)
                    select = _through_parquet(connection, table, Path(scratch, f"{number}.parquet"))
                    was_text |= bool(table.separator)
                    notes += [note for note in table.notes if note not in notes]
                connection.execute(f"CREATE VIEW {identifier(name)} AS {select}")
            reader = pa.RecordBatchReader.from_stream(connection.sql(aliased))
            with reader:
                table = query_table("the query", reader.schema, iter(reader))
                table.notes += notes
                table.was_text = was_text
                yield table
    except duckdb.Error as error:
        cause = " ".join(str(error).partition("\n\nLINE")[0].split())
        raise InputError(f"the query failed: {cause}") from None


def _parsed(connection: duckdb.DuckDBPyConnection, query: str) -> tuple[str, list[str]]:
    """Return the query with each file's stem as its alias, as in DuckDB, and its tables."""
    tables = []

    def visit(node: dict[str, Any]) -> dict[str, Any]:
        if node.get("type") == "BASE_TABLE" and not node["schema_name"]:
            name = node["table_name"]
            tables.append(SOURCE if name.lower() == SOURCE else name)
            node["alias"] = node["alias"] or Path(name).name.partition(".")[0]
        return node

    ((text,),) = connection.execute("SELECT json_serialize_sql(?::VARCHAR)", [query]).fetchall()
    tree = json.loads(text, object_hook=visit)
    if tree["error"] or len(tree["statements"]) != 1:
        cause = (
            tree["error_message"] if tree.get("error_type") == "parser" else "it is not one SELECT"
        )
        raise InputError(f"the query failed: {' '.join(cause.split())}")
    rebuilt = connection.execute("SELECT json_deserialize_sql(?::JSON)", [json.dumps(tree)])
    return rebuilt.fetchall()[0][0], tables


def _matches(name: str) -> list[str]:
    path = Path(name).expanduser()
    found = [name] if path.exists() else sorted(glob(str(path), recursive=True))  # noqa: PTH207
    if not found:
        raise no_file(name)
    return found


def _check_used(
    paths: list[str], frame: object, tables: list[str], files: dict[str, list[str]]
) -> None:
    """A query that names last night's file must not pass for a reading of tonight's."""
    named = {Path(name).expanduser().resolve() for found in files.values() for name in found}
    unused = [path for path in paths if Path(path).expanduser().resolve() not in named]
    if SOURCE not in tables and (unused or frame):
        name = unused[0] if unused else "the data frame"
        raise InputError(f"the query does not read {name}; select FROM {SOURCE}")


def _duckdb_reader(paths: list[str], options: ReadOptions) -> str | None:
    """Return a query for the formats whose nested fields DuckDB reads by itself."""
    found = [Path(path).expanduser() for path in paths]
    formats = {File(str(path), options).format if path.is_file() else "" for path in found}
    if len(formats) > 1 or not formats & _READERS.keys():
        return None
    return "FROM " + _READERS[formats.pop()].format(f"[{', '.join(map(_literal, found))}]")


def _through_parquet(connection: duckdb.DuckDBPyConnection, table: Table, path: Path) -> str:
    """Copy a table to a Parquet file of text, and return a query that gives it types."""
    schema = pa.schema([(str(at), pa.string()) for at in range(table.width)])
    fitting = [list(_TYPES) for _ in table.names]
    filled = [False] * table.width
    with ParquetWriter(path, schema) as writer:
        for batch in table.batches(list(range(table.width))):
            columns = [pc.utf8_trim_whitespace(as_text(array)) for array in batch.columns]
            writer.write_batch(pa.record_batch(columns, schema=schema))
            for at, column in enumerate(columns):
                if fitting[at]:
                    cells = column.filter(~among(column, NO_ID)).unique()
                    fitting[at] = [
                        t for t in fitting[at] if matching(cells, f"^({_TYPES[t]})$").all()
                    ]
                    filled[at] |= len(cells) > 0
    missing = ", ".join(map(_literal, NO_ID))
    for at in (at for at, kinds in enumerate(fitting) if kinds[:1] == ["DOUBLE"]):
        merges = f"""SELECT count(DISTINCT "{at}") > count(DISTINCT "{at}"::DOUBLE)
        FROM read_parquet({_literal(path)}) WHERE "{at}" NOT IN ({missing})"""
        if connection.execute(merges).fetchall()[0][0]:  # `1.10` and `1.1` may be two ids
            fitting[at] = []
    casts = [
        f'CAST(CASE WHEN "{at}" NOT IN ({missing}) THEN "{at}" END AS {kinds[0]})'
        if kinds and filled[at]
        else f"""nullif("{at}", '')"""
        for at, kinds in enumerate(fitting)
    ]
    selected = (f"{cast} AS {identifier(n)}" for cast, n in zip(casts, table.names, strict=True))
    return f"SELECT {', '.join(selected)} FROM read_parquet({_literal(path)})"


def _literal(text: object) -> str:
    return "'{}'".format(str(text).replace("'", "''"))
