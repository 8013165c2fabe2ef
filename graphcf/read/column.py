"""A column as its distinct values and each row's place among them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphcf.errors import InputError
from graphcf.ids import id_text
from graphcf.types import Bools, Ints

# "Na", "Nan" and "None" are somebody's name, so for an id only these spellings mean none.
NO_ID = ("", "na", "NA", "n/a", "N/A", "#N/A", "nan", "NaN", "<NA>", "null", "NULL", "\\N")


@dataclass(frozen=True)
class Column:
    """Row r holds `values[codes[r]]`, so that a value is parsed once for all its rows."""

    name: str
    values: pa.ChunkedArray
    codes: Ints
    locate: Callable[[int], str]
    no_id: Sequence[str] = NO_ID

    def text(self) -> pa.ChunkedArray:
        return self.values.cast(pa.string()).fill_null("")

    def among(self, spellings: Iterable[str]) -> Bools:
        """For each value, whether it is absent or one of these."""
        if self.values.type != pa.string():
            return flags(self.values.is_null(nan_is_null=True))
        return flags(pc.is_in(self.values, pa.array([None, *spellings], pa.string())))

    def absent(self) -> Bools:
        """For each row, whether it has no id."""
        return self.among(self.no_id)[self.codes]

    def keys(self, count: int | None = None) -> Ints:
        """For the first rows, numbers that are equal where the values are, and -1 for no value."""
        codes = self.codes[:count]
        first = replace(self, values=self.values[: codes.max(initial=0) + 1])
        keys = np.asarray(pc.index_in(first.values, first.values.unique()))
        return np.where(first.among(self.no_id), -1, keys)[codes]

    def select(self, rows: Bools) -> "Column":
        """These rows alone, without the values that only the others held."""
        if rows.all():
            return self
        codes, used = self.codes[rows], np.zeros(len(self.values), bool)
        used[codes] = True
        locate = self.locate
        return replace(
            self,
            values=self.values.filter(used),
            codes=(np.cumsum(used, dtype=codes.dtype) - 1)[codes],
            locate=lambda row: locate(int(np.flatnonzero(rows)[row])),
        )

    def refuse(self, wrong: Bools, complaint: str) -> None:
        """Stop at the first row that holds one of the wrong values."""
        if wrong.any():
            row = int(wrong[self.codes].argmax())
            value = str(self.values[int(self.codes[row])].as_py())[:60]
            within = f" in column {self.name!r}" if self.name else ""
            raise InputError(f"{self.locate(row)}: {value!r}{within} {complaint}")


def flags(array: pa.ChunkedArray) -> Bools:
    return np.asarray(array.fill_null(False), dtype=bool)


def cell_text(value: object) -> str:
    """Any value as a CSV file would spell it."""
    if isinstance(value, list | tuple | set | np.ndarray):
        return "|".join(map(cell_text, value))
    if isinstance(value, bool | np.bool_):
        return str(int(value))
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    is_missing = not isinstance(value, str) and str(value) in ("None", "nan", "<NA>", "NaT")
    return "" if is_missing else id_text(value)


def to_arrow(values: Any) -> pa.Array:
    """Values of one type keep it; a mixture becomes text."""
    try:
        array = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        array = None
    if array is None or isinstance(array.type, pa.BaseExtensionType):  # a period holds a count
        return pa.array(map(cell_text, values), pa.string())
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def stacked(arrays: list[pa.Array]) -> pa.Array:
    """The arrays end to end: as numbers if all are of one such type, else as text."""
    kinds = {array.type for array in arrays}
    if len(kinds) == 1 and pa.types.is_floating(*kinds):
        return pa.concat_arrays(arrays)
    return pa.concat_arrays([_flat(array).cast(pa.string()) for array in arrays])


def _flat(array: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(array.type):
        array = array.dictionary.cast(_plain(array.type.value_type)).take(array.indices)
    if pa.types.is_nested(array.type) or isinstance(array.type, pa.BaseExtensionType):
        array = pa.array(map(cell_text, array.to_pylist()), pa.string())
    return array


def encoded(array: pa.Array) -> pa.DictionaryArray:
    array = _flat(array)
    coded = array.cast(_plain(array.type)).dictionary_encode(null_encoding="encode")
    if coded.dictionary.type != pa.string():
        return coded
    values = pc.utf8_trim_whitespace(coded.dictionary)
    if pc.all(pc.match_substring_regex(values, r"^(0|[1-9]\d{0,17})$")).as_py():
        values = values.cast(pa.int64())  # half the size, and it spells the same text again
    return pa.DictionaryArray.from_arrays(coded.indices, values, safe=False)


def _plain(kind: pa.DataType) -> pa.DataType:
    """The type to hold a column in: numbers and instants as they are, all else as text."""
    if pa.types.is_floating(kind):
        return pa.float64() if kind == pa.float16() else kind
    if pa.types.is_boolean(kind):
        return pa.int8()
    return kind if pa.types.is_integer(kind) or pa.types.is_timestamp(kind) else pa.string()


def joined(pieces: list[pa.DictionaryArray]) -> tuple[pa.ChunkedArray, Ints]:
    values, start, offset = [], 0, 0
    codes = np.empty(sum(map(len, pieces)), np.int32)
    while pieces:
        piece = pieces.pop(0)
        codes[start : start + len(piece)] = np.asarray(piece.indices) + offset
        start, offset = start + len(piece), offset + len(piece.dictionary)
        values.append(piece.dictionary)
    if len({array.type for array in values}) > 1:
        values = [array.cast(pa.string()) for array in values]
    return pa.chunked_array(values), codes
