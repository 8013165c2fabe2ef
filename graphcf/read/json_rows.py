"""JSON as a table: an object on each line, or an array of objects."""

import json
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import IO, Any, NoReturn

import numpy as np
import pyarrow as pa

from graphcf.errors import InputError
from graphcf.read import limits
from graphcf.read.column import cell_text, encoded
from graphcf.read.table import Batch, Entries, Table, sample_rows
from graphcf.read.text import blocks
from graphcf.types import Ints

COMMENT = re.compile(r"(?m)^[ \t]*(```|//|#).*")

_BATCH_ROWS = 1 << 14
_BLOCK = 1 << 20
_SPACE = re.compile(r"\s*")


@dataclass
class _Cells:
    """One key's values and the rows that have them, so that a rare key takes little room."""

    rows: "array[int]" = field(default_factory=lambda: array("i"))
    pieces: list[pa.Array] = field(default_factory=list)

    def texts(self) -> pa.Array:
        return pa.concat_arrays(self.pieces)

    def dense(self, height: int) -> pa.Array:
        """The first rows, with a null where the key is absent."""
        rows: Ints = np.asarray(self.rows)
        places, count = np.full(height, -1), int(rows.searchsorted(height))
        places[rows[:count]] = np.arange(count)
        return (
            pa.chunked_array(self.pieces).take(pa.array(places, mask=places < 0)).combine_chunks()
        )


@dataclass
class _JsonTable(Table):
    keys: list[_Cells] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)

    def entries(self, positions: list[int]) -> Entries:
        chosen = [self.keys[at] for at in positions]
        rows = np.concatenate([cells.rows for cells in chosen])
        columns = np.repeat(positions, [len(cells.rows) for cells in chosen])
        texts = pa.concat_arrays([cells.texts() for cells in chosen])
        return self.entries_of(rows, columns, [encoded(texts)], [self.lines])


def json_table(source: str, text: IO[str], is_array: bool) -> Table:
    unit = "row" if is_array else "line"
    objects = _elements(source, text) if is_array else _lines(source, text)
    lines: list[int] = []
    keys: dict[str, _Cells] = {}
    while block := list(islice(objects, _BATCH_ROWS)):
        texts: dict[str, list[str]] = defaultdict(list)
        for line, row in block:
            if not isinstance(row, dict):
                raise InputError(f"{source}, {unit} {line}: expected a JSON object")
            for key, value in row.items():
                if isinstance(value, list | dict) and _is_too_deep(value):
                    _refuse_depth(f"{source}, {unit} {line}")
                if key not in keys:
                    keys[key] = _Cells()
                    limits.check_width(source, len(keys))
                keys[key].rows.append(len(lines))
                texts[key].append(str(value) if type(value) is int else cell_text(value))
            lines.append(line)
        for key, cells in texts.items():
            try:
                keys[key].pieces.append(pa.array(cells, pa.string()))
            except UnicodeEncodeError:
                mended = [cell.encode(errors="backslashreplace") for cell in cells]  # half an emoji
                keys[key].pieces.append(pa.array(mended, pa.string()))
    if not keys:
        raise InputError(f"{source} has no rows")
    if len(lines) == 1 and all(isinstance(value, dict | list) for value in row.values()):
        raise InputError(
            f'{source} is one nested object; write one for each row (orient="records")'
        )
    columns = list(keys.values())

    def batches(positions: list[int]) -> list[Batch]:
        return [(lines, [columns[at].dense(len(lines)) for at in positions])]

    sample = [[""] * len(keys) for _ in lines[: sample_rows(len(keys))]]
    for at, column in enumerate(columns):
        for place, cell in zip(column.rows, column.pieces[0][: len(sample)], strict=False):
            if place < len(sample):
                sample[place][at] = cell.as_py()
    names = [key.strip() for key in keys]
    return _JsonTable(source, names, sample, batches, unit, keys=columns, lines=lines)


def _lines(source: str, text: IO[str]) -> Iterator[tuple[int, Any]]:
    lines = chain.from_iterable(
        block.split("\n")[:-1] for block in blocks(source, text, size=_BLOCK)
    )
    for number, line in enumerate(lines, 1):
        if line.strip() and not COMMENT.match(line):
            try:
                yield number, json.loads(line)
            except ValueError as error:
                _refuse_syntax(source, number, error)
            except RecursionError:
                _refuse_depth(f"{source}, line {number}")


def _elements(source: str, text: IO[str]) -> Iterator[tuple[int, Any]]:
    """An array's elements one by one, since all of it may stand on one line."""
    text.seek(0)
    decoder, held, at, done = json.JSONDecoder(), "", 0, 0

    def next_mark() -> str:
        """The next character that is no space, with as much text held as an element may take."""
        nonlocal held, at, done
        at = _SPACE.match(held, at).end()  # type: ignore[union-attr]
        if len(held) - at <= limits.LONGEST_LINE and (more := text.read(2 * limits.LONGEST_LINE)):
            held, at, done = held[at:] + more, 0, done + held.count("\n", 0, at)
            return next_mark()
        return held[at : at + 1]

    number, mark = 0, next_mark()
    try:
        while mark == ("," if number else "["):
            at, number = at + 1, number + 1
            next_mark()
            element, at = decoder.raw_decode(held, at)
            yield number, element
            mark = next_mark()
        at += mark == "]"
        if mark != "]" or next_mark():
            raise json.JSONDecodeError("Expecting ',' or the end of the array", held, at)
    except ValueError as error:
        line = done + held.count("\n", 0, getattr(error, "pos", at)) + 1
        if "Unterminated" in str(error):
            limits.check_length(source, line, len(held) - at)
        _refuse_syntax(source, line, error)
    except RecursionError:
        _refuse_depth(f"{source}, row {number}")


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(limits.DEEPEST_JSON - 1):
        parts = (part.values() if isinstance(part, dict) else part for part in level)
        level = [part for part in chain.from_iterable(parts) if isinstance(part, list | dict)]
        if not level:
            return False
    return True


def _refuse_depth(place: str) -> NoReturn:
    raise InputError(f"{place}: nested deeper than the limit of {limits.DEEPEST_JSON}") from None


def _refuse_syntax(source: str, line: int, error: ValueError) -> NoReturn:
    cause = getattr(error, "msg", "a number is too long")
    raise InputError(f"{source}, line {line}: not valid JSON ({cause})") from None
