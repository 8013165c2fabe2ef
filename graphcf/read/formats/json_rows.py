"""JSON as a table: an object on each line, or an array of objects."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from shlex import quote
from typing import IO, Any, NoReturn

import pyarrow as pa

from graphcf.errors import InputError
from graphcf.read import limits, names
from graphcf.read.arrays import cell_text
from graphcf.read.formats.delimited import lines_of
from graphcf.read.report import joined, sql_name
from graphcf.read.table import Part, Table, batch_of

COMMENT = re.compile(r"(?m)^[ \t]*(```|//|#).*")

_BATCH_ROWS = 2000  # few, since a rare key takes a cell in each row of its batch


def json_table(source: str, text: IO[str]) -> Table:
    """The keys of nested objects become columns such as `properties.product_id`."""
    unit, objects = _objects(source, text)
    place, notes, in_sql = f"{source}, {unit}", [], "source"
    first = list(islice(objects, 2))
    if len(first) == 1 and (found := _wrapped(source, first[0][1])):
        key, place, first = found[0], f"{source}, row", list(enumerate(found[1], 1))
        notes.append(f"Read the list under {key!r}, and nothing beside it.")
        in_sql = f"(SELECT unnest({sql_name(key)}, max_depth := 2) FROM source)"

    objects, keys = chain(first, objects), dict[str, Any]()
    chunks: list[tuple[Sequence[int], dict[str, pa.Array]]] = []
    while rows := list(islice(objects, _BATCH_ROWS)):
        chunks.append(([number for number, _ in rows], _columns(source, place, rows)))
        keys |= chunks[-1][1]
        limits.check(source, len(keys), limits.MOST_COLUMNS, "columns")
    if not (labels := list(keys)):
        raise InputError(f"{source} has no rows")

    def read(positions: list[int]) -> Iterator[Part]:
        for numbers, arrays in chunks:
            empty = pa.nulls(len(numbers), pa.string())
            yield Part(
                place, numbers, batch_of([arrays.get(labels[at], empty) for at in positions])
            )

    header = [label.strip() for label in labels]
    return Table(source, header, len(header), read, in_sql=in_sql, notes=notes)


def _wrapped(source: str, only: Any) -> tuple[str, list[Any]] | None:
    """Find the rows inside a file's only object. With a user's id at its top, it is a row."""
    if not isinstance(only, dict) or not only or _is_too_deep(only):
        return None
    fields = dict(_flattened(only))
    if any(names.is_key(key) and not isinstance(value, list) for key, value in fields.items()):
        return None
    lists = [(k, v) for k, v in fields.items() if v and isinstance(v, list) and type(v[0]) is dict]
    if len(lists) == 1:
        return lists[0]
    if lists:
        events = (
            key for key, rows in lists if all(names.usual(s, [*rows[0]]) for s in ("user", "item"))
        )
        query = f"SELECT unnest({sql_name(next(events, lists[0][0]))}, max_depth := 2) FROM source"
        keys = joined([repr(key) for key, _ in lists[:10]])
        raise InputError(f"{source} has the lists {keys}; pick one, as with --sql {quote(query)}")
    if all(isinstance(value, dict | list) for value in only.values()):
        raise InputError(
            f'{source} is one nested object; write one for each row (orient="records")'
        )
    return None


def _objects(source: str, text: IO[str]) -> tuple[str, Iterator[tuple[int, Any]]]:
    """Return what the objects are counted in, and each with its number."""
    above, line = 0, ""
    while (line := text.readline(limits.LONGEST_LINE)).isspace() or COMMENT.match(line):
        above += 1
    if line.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            first = above + 1, json.loads(line)
            return "line", chain([first], _lines(source, text, above + 1))
    pieces, size = ["\n" * above, line], len(line)
    while piece := text.read(limits.LONGEST_LINE):
        pieces.append(piece)
        size += len(piece)
        limits.check_length(f"{source}, the JSON from line {above + 1}", size, limits.LONGEST_TEXT)
    document = _parsed(source, 1, "".join(pieces).rstrip().removesuffix("```"))
    return "row", enumerate(document if isinstance(document, list) else [document], 1)


def _lines(source: str, text: IO[str], done: int) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines_of(source, text, done), done + 1):
        if line.isspace():
            limits.check(source, number - done, limits.MOST_EMPTY_LINES, "empty lines in a row")
        elif not COMMENT.match(line):
            yield (done := number), _parsed(source, number, line.rstrip())


def _parsed(source: str, line: int, text: str) -> Any:
    try:
        return json.loads(text)
    except RecursionError:
        _refuse_depth(f"{source}, line {line}")
    except ValueError as error:
        line += getattr(error, "lineno", 1) - 1
        cause = getattr(error, "msg", "a number is too long")
        raise InputError(f"{source}, line {line}: not valid JSON ({cause})") from None


def _columns(source: str, place: str, rows: list[tuple[int, Any]]) -> dict[str, pa.Array]:
    columns: dict[str, list[Any]] = {}
    for at, (number, row) in enumerate(rows):
        if not isinstance(row, dict):
            raise InputError(f"{place} {number}: expected a JSON object")
        is_flat = {dict, list}.isdisjoint(map(type, row.values()))
        if not is_flat and _is_too_deep(row):
            _refuse_depth(f"{place} {number}")
        for key, value in row.items() if is_flat else _flattened(row):
            if key not in columns:
                limits.check(source, len(columns) + 1, limits.MOST_COLUMNS, "columns")
                columns[key] = [None] * len(rows)
            columns[key][at] = value
    return {_encodable(key): _array(values) for key, values in columns.items()}


def _flattened(row: dict[str, Any], prefix: str = "") -> Iterable[tuple[str, Any]]:
    for key, value in row.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _array(values: list[Any]) -> pa.Array:
    """Make a column of text, or of lists of text if any value is a list."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds in ({str}, {int}):
        with suppress(UnicodeEncodeError, OverflowError):
            return pa.array(values).cast(pa.string())
    if list not in kinds:
        return pa.array([_encodable(cell_text(value)) for value in values], pa.string())
    lists = [value if isinstance(value, list | None) else [value] for value in values]
    texts = [parts and [_encodable(cell_text(part)) for part in parts] for parts in lists]
    return pa.array(texts, pa.list_(pa.string()))


def _encodable(text: str) -> str:
    """JSON can spell half an emoji, which UTF-8 cannot."""
    return text.encode(errors="backslashreplace").decode()


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(limits.DEEPEST_JSON):
        parts = (part.values() if isinstance(part, dict) else part for part in level)
        level = [part for part in chain.from_iterable(parts) if isinstance(part, list | dict)]
        if not level:
            return False
    return True


def _refuse_depth(place: str) -> NoReturn:
    raise InputError(f"{place}: nested deeper than the limit of {limits.DEEPEST_JSON}") from None
