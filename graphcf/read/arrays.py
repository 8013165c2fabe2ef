"""Arrow arrays in the few types that the reader works with."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphcf.errors import InputError
from graphcf.ids import id_text
from graphcf.types import Bools, Ints

# "Na", "Nan" and "None" are somebody's name, so for an id only these spellings mean none.
NO_ID = ("", "na", "NA", "n/a", "N/A", "#N/A", "nan", "NaN", "<NA>", "null", "NULL", "\\N")
INTEGER = r"0|-?[1-9]\d{0,17}"


class BadValueError(InputError):
    """Some values cannot be read. Its arguments are the complaint and a flag for each value."""


def refuse(wrong: Bools, complaint: str) -> None:
    if wrong.any():
        raise BadValueError(complaint, wrong)


@contextmanager
def located(column: pa.DictionaryArray, locate: Callable[[int], str], name: str) -> Iterator[None]:
    """Turn a complaint about the column's dictionary into one about its first such row."""
    try:
        yield
    except BadValueError as error:
        complaint, wrong = error.args
        row = int(wrong[codes_of(column)].argmax())
        value, within = str(column[row].as_py())[:60], f" in column {name!r}" if name else ""
        raise InputError(f"{locate(row)}: {value!r}{within} {complaint}") from None


def flags(array: pa.Array) -> Bools:
    return np.asarray(array.fill_null(False), dtype=bool)


def matching(text: pa.Array, pattern: str) -> Bools:
    return flags(pc.match_substring_regex(text, pattern))


def codes_of(column: pa.DictionaryArray) -> Ints:
    return np.asarray(column.indices)


def among(values: pa.Array, spellings: Iterable[str]) -> Bools:
    """Tell for each value whether it is null or one of these."""
    if values.type != pa.string():
        return flags(values.is_null(nan_is_null=True))
    return flags(pc.is_in(values, pa.array([None, *spellings], pa.string())))


def select(column: pa.DictionaryArray, rows: Bools) -> pa.DictionaryArray:
    """Keep these rows, and drop the values that only the others held."""
    if rows.all():
        return column
    codes, used = codes_of(column)[rows], np.zeros(len(column.dictionary), bool)
    used[codes] = True
    codes = (np.cumsum(used, dtype=codes.dtype) - 1)[codes]
    return pa.DictionaryArray.from_arrays(codes, column.dictionary.filter(used), safe=False)


def cell_text(value: object) -> str:
    """Spell any value as a CSV file would."""
    if type(value) in (str, int):
        return id_text(value) if isinstance(value, str) else str(value)
    if isinstance(value, list | tuple | set | np.ndarray):
        return "|".join(map(cell_text, value))
    if isinstance(value, bool | np.bool_):
        return str(int(value))
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    is_missing = not isinstance(value, str) and str(value) in ("None", "nan", "<NA>", "NaT")
    return "" if is_missing else id_text(value)


def to_arrow(values: Any) -> pa.Array:
    """Convert Python values. Those of one type keep it, and a mixture becomes text."""
    try:
        array = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        array = None
    if array is None or isinstance(array.type, pa.BaseExtensionType):  # a period holds a count
        return pa.array(map(cell_text, values), pa.string())
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def as_text(array: pa.Array) -> pa.Array:
    """Spell each value. A list becomes `a|b`."""
    if pa.types.is_dictionary(array.type):
        return as_text(array.dictionary).take(array.indices)
    if getattr(array.type, "type_name", "") == "uuid":  # as PostgreSQL's driver gives them
        return pa.array([raw and str(UUID(bytes=raw)) for raw in array.to_pylist()], pa.string())
    if pa.types.is_nested(array.type) or isinstance(array.type, pa.BaseExtensionType):
        return pa.array(map(cell_text, array.to_pylist()), pa.string())
    return array.cast(pa.string())


def is_numeric(values: pa.Array) -> bool:
    return pa.types.is_integer(values.type) or pa.types.is_floating(values.type)


def encoded(array: pa.Array) -> pa.DictionaryArray:
    """Dictionary-encode a column, so that a value is parsed once for all its rows."""
    if pa.types.is_dictionary(array.type) and not pa.types.is_string_view(array.dictionary.type):
        array = array.dictionary_decode()
    if array.type in (pa.bool_(), pa.float16()):
        array = array.cast(pa.float64())
    if is_numeric(array) or pa.types.is_timestamp(array.type):
        return array.dictionary_encode(null_encoding="encode")
    coded = as_text(array).dictionary_encode(null_encoding="encode")
    values = pc.utf8_trim_whitespace(coded.dictionary)
    if pc.all(pc.match_substring_regex(values, f"^({INTEGER})$")).as_py():
        values = values.cast(pa.int64())  # half the size, and it spells the same text again
    return pa.DictionaryArray.from_arrays(coded.indices, values, safe=False)


def numbered(array: pa.Array) -> pa.DictionaryArray:
    """Like `encoded`, but integers and instants, which need no parsing, are not hashed."""
    if pa.types.is_integer(array.type) or pa.types.is_timestamp(array.type):
        rows = np.arange(len(array), dtype=np.int32)
        return pa.DictionaryArray.from_arrays(rows, array, safe=False)
    return encoded(array)


def concatenated(pieces: list[pa.DictionaryArray]) -> pa.DictionaryArray:
    """Join the pieces and free them. A value may recur in the dictionary, which saves hashing."""
    if len(pieces) == 1 and pieces[0].dictionary.null_count < len(pieces[0].dictionary):
        return pieces.pop()
    values, start, offset = [], 0, 0
    codes = np.empty(sum(map(len, pieces)), np.int32)
    while pieces:
        piece = pieces.pop(0)
        codes[start : start + len(piece)] = codes_of(piece) + offset
        start, offset = start + len(piece), offset + len(piece.dictionary)
        values.append(piece.dictionary)
    return pa.DictionaryArray.from_arrays(codes, stacked(values), safe=False)


def stacked(arrays: list[pa.Array]) -> pa.Array:
    """Put arrays end to end, as text if their types differ."""
    kind = common_type(arrays)
    return pa.concat_arrays([as_type(array, kind) for array in arrays])


def common_type(arrays: list[pa.Array]) -> pa.DataType:
    kinds = {array.type for array in arrays if array.null_count < len(array)}
    return kinds.pop() if len(kinds) == 1 else pa.string()


def as_type(array: pa.Array, kind: pa.DataType) -> pa.Array:
    if array.type == kind:
        return array
    return as_text(array) if array.null_count < len(array) else pa.nulls(len(array), kind)
