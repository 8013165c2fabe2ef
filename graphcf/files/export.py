"""Tables out: CSV that is safe to open in a spreadsheet, JSON and Parquet."""

from __future__ import annotations

import csv
import gzip
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any, TextIO

from graphcf.errors import InputError
from graphcf.files.atomic import replacing
from graphcf.files.outputs import check_replaceable

Columns = dict[str, Any]  # lists or arrays, all of one length

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    r"""The text with its control characters spelled out, so that no terminal obeys them.

    >>> print(printable("\x1b[2Jcafé"))
    \x1b[2Jcafé
    """
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def write_csv(blocks: Iterable[Columns], file: TextIO, separator: str = ",") -> None:
    writer = csv.writer(file, delimiter=separator, lineterminator="\n")
    first, blocks = _peek(blocks)
    writer.writerow(map(_inert, first))
    for block in blocks:
        writer.writerows(map(_inert, row) for row in _rows(block))


def write_json(blocks: Iterable[Columns], file: TextIO) -> None:
    """A list with an object for each row."""
    rows = (dict(zip(block, row, strict=True)) for block in blocks for row in _rows(block))
    file.write("[")
    for number, row in enumerate(rows):
        file.write(f"{',' if number else ''}\n  {json.dumps(row)}")
    file.write("\n]\n")


def write_table(blocks: Iterable[Columns], path: str | PathLike[str]) -> None:
    """Stream blocks of rows into a file, whose name says which format it has."""
    name = Path(path).name.lower()
    if not name.endswith((".csv", ".csv.gz", ".parquet")):
        raise InputError(f"cannot write {path}: the name must end in .csv, .csv.gz or .parquet")
    check_replaceable(path, "table")
    with replacing(path) as draft:
        if name.endswith(".parquet"):
            _write_parquet(blocks, draft)
        else:
            opener = gzip.open if name.endswith(".gz") else open
            with opener(draft, "wt", encoding="utf-8", newline="") as file:
                write_csv(blocks, file)


def _write_parquet(blocks: Iterable[Columns], path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    first, blocks = _peek(blocks)
    schema = pa.table(first).schema
    with pq.ParquetWriter(path, schema) as writer:
        for block in blocks:
            writer.write_table(pa.table(block, schema=schema))


def _rows(block: Columns) -> Iterator[tuple[Any, ...]]:
    return zip(*(c if isinstance(c, list) else c.tolist() for c in block.values()), strict=True)


def _peek(blocks: Iterable[Columns]) -> tuple[Columns, Iterator[Columns]]:
    """The first block that has rows (else the last), which shows the columns' types."""
    rest = iter(blocks)
    first: Columns = {}
    for first in rest:
        if any(map(len, first.values())):
            break
    return first, chain([first], rest)


def _inert(value: Any) -> Any:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    if not isinstance(value, str):
        return value
    return printable(f"'{value}" if value.startswith(FORMULA_STARTS) else value)
