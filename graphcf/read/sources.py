"""Any source as a table: files, a frame, a database, or a query over them."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

from graphcf.errors import InputError, TooLargeError
from graphcf.read.formats.files import DAMAGE, files_table, unreadable
from graphcf.read.formats.frames import frame_table
from graphcf.read.options import ReadOptions, are_paths, option_name
from graphcf.read.table import Table
from graphcf.read.urls import database_url, without_password


@contextmanager
def opened(source: Any, options: ReadOptions) -> Iterator[Table]:
    """Open a source. Whatever goes wrong in reading it becomes one line."""
    given = [source] if isinstance(source, str | os.PathLike) else source
    paths = list(map(str, given)) if are_paths(given) else []
    name = "the query" if source is None else "the data frame"
    name = without_password(paths[0]) if paths else name
    try:
        with _table(name, source, paths, options) as table:
            yield _renamed(table, options)
    except TooLargeError:
        raise
    except MemoryError:
        raise TooLargeError(f"there is not enough memory to read {name}") from None
    except DAMAGE as error:
        raise unreadable(name, error) from None


def _table(
    name: str, source: Any, paths: list[str], options: ReadOptions
) -> AbstractContextManager[Table]:
    query = options.get("sql")
    if len(paths) == 1 and (url := database_url(paths[0])):
        from graphcf.read.formats.databases import database_table

        return database_table(url, query)
    if remote := next((path for path in paths if "://" in path or database_url(path)), None):
        raise InputError(
            f"cannot read {without_password(remote)}: a source is local files, or one database "
            "by sqlite:// or postgresql://"
        )
    frame = None if paths or source is None else partial(frame_table, name, source, options)
    if query:
        from graphcf.read.formats.sql import sql_table  # DuckDB is slow to import

        return sql_table(query, paths, frame, options)
    if source is None:
        raise InputError(
            f"there is nothing to read; give a file, a database or {option_name('sql')}"
        )
    return nullcontext(frame() if frame else files_table(paths, options))


def _renamed(table: Table, options: ReadOptions) -> Table:
    if not (given := list(options.get("columns") or ())):
        return table
    if len(given) > table.width:
        table.fail(f"has {table.width} columns, but {len(given)} names are given")
    return replace(table, header=given + (table.header or [""] * table.width)[len(given) :])
