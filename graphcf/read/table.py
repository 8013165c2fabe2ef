"""An open source: the names of its columns, a sample, and its rows as Arrow record batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple, NoReturn, TypeAlias

import pyarrow as pa

from graphcf.errors import InputError, suggest
from graphcf.ids import id_text
from graphcf.parallel.blocks import map_ahead
from graphcf.read import limits
from graphcf.read.arrays import (
    NO_ID,
    as_text,
    as_type,
    cell_text,
    common_type,
    concatenated,
    encoded,
    numbered,
    stacked,
)
from graphcf.read.columns import ArrowAppender, Column, spilled
from graphcf.read.names import untyped
from graphcf.read.options import Lines

TOP_ROWS = 200  # whose cells are looked at one by one
SAMPLE_ROWS = 20_000
PIECE_ROWS = 1 << 18  # whatever the memory, since a piece is what values are judged by
_SAMPLE_CELLS = 1_000_000
Row: TypeAlias = tuple[int, list[str]]  # with its line number


class Part(NamedTuple):
    """Some rows of the chosen columns, and where they stand in the source."""

    place: str  # such as "orders.csv, line"
    numbers: Sequence[int]
    batch: pa.RecordBatch


@dataclass
class Table:
    source: str
    header: list[str] | None
    width: int
    read: Callable[[list[int]], Iterable[Part]]  # takes the positions of the columns
    once: bool = False  # the rows can be read only once, as those of a query
    was_text: bool = False  # a query has made numbers of the text in some files
    separator: str = ""
    lines: Lines | None = None  # what each line listed, if the text was no table
    layout: str = ""  # how it was read, where the format and not a guess decides that
    in_sql: str = "source"  # how a query over the same file finds these rows
    no_id: Sequence[str] = NO_ID
    notes: list[str] = field(default_factory=list)
    _places: list[tuple[str, Sequence[int]]] = field(default_factory=list, init=False)
    _cells: dict[int, list[str]] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        limits.check(self.source, self.width, limits.MOST_COLUMNS, "columns")

    @cached_property
    def names(self) -> list[str]:
        header = self.header or [""] * self.width
        return [untyped(name) or f"column{number}" for number, name in enumerate(header, 1)]

    @cached_property
    def sample(self) -> pa.RecordBatch:
        """The first rows, with all the columns."""
        columns = zip(*(part.batch.columns for part in self._start[0]), strict=True)
        return batch_of([stacked(list(arrays)) for arrays in columns])[: self._sample_rows]

    @property
    def is_sampled_whole(self) -> bool:
        return len(self.sample) < self._sample_rows

    def cells(self, at: int) -> list[str]:
        """Return the top of a column as text."""
        if at not in self._cells:
            top = self.sample[at][: max(12, min(TOP_ROWS, 100_000 // self.width))]
            is_plain = pa.types.is_floating(top.type) or pa.types.is_timestamp(top.type)
            values = (top if is_plain else as_text(top)).to_pylist()
            self._cells[at] = ["" if value is None else cell_text(value) for value in values]
        return self._cells[at]

    def batches(self, positions: list[int]) -> Iterator[pa.RecordBatch]:
        """Stream these columns. `locator` then knows the rows that have passed."""
        parts: Iterable[Part]
        if self.once or self.is_sampled_whole:
            parts = (p._replace(batch=p.batch.select(positions)) for p in chain(*self._start))
        else:
            parts = self.read(positions)
        self._places.clear()
        for part in parts:
            self._places.append((part.place, part.numbers))
            yield part.batch

    def load(self, positions: Iterable[int]) -> dict[int, pa.DictionaryArray]:
        """Read these columns whole."""
        columns = self.columns(positions, encoded)
        return {at: concatenated(list(column)) for at, column in columns.items()}

    def columns(
        self, positions: Iterable[int], encode: Callable[[pa.Array], pa.DictionaryArray] = numbered
    ) -> dict[int, Column]:
        """Read these columns in one pass, holding the raw cells of only a few batches."""
        columns = {at: ArrowAppender() for at in sorted(set(positions))}
        waiting: list[list[pa.DictionaryArray]] = []

        def store() -> None:
            for column, arrays in zip(columns.values(), zip(*waiting, strict=True), strict=False):
                column.append(concatenated(list(arrays)))
            waiting.clear()

        batches, rows = self.batches(list(columns)), 0
        for arrays in map_ahead(
            lambda batch: list(map(encode, batch.columns)), batches, "Reading batches"
        ):
            waiting.append(arrays)
            if (rows := rows + len(arrays[0])) >= PIECE_ROWS:
                store()
                rows = 0
        store()
        return {at: _of_one_type(column.finish()) for at, column in columns.items()}

    def locator(self) -> Callable[[int], str]:
        """Return a function that tells a row's place, and keeps none of the rows alive."""
        places = self._places

        def locate(row: int) -> str:
            for place, numbers in places:
                if row < len(numbers):
                    return f"{place} {numbers[row]}"
                row -= len(numbers)
            raise IndexError(row)

        return locate

    def fail(self, complaint: str) -> NoReturn:
        raise InputError(f"{self.source} {complaint}")

    def find(self, column: str | int) -> int:
        """Return the position of a column that was given by name or by number."""
        names, wanted = self.names, untyped(id_text(column))
        for fold in (str, str.casefold):
            if fold(wanted) in (folded := [fold(name) for name in names]):
                return folded.index(fold(wanted))
        if not wanted.isdecimal():
            self.fail(f"has no column {column!r}{suggest(column, names)}")
        if not 1 <= int(wanted) <= len(names):
            self.fail(f"has no column {column}; its columns are numbered 1 to {len(names)}")
        return int(wanted) - 1

    @property
    def _sample_rows(self) -> int:
        return max(12, min(SAMPLE_ROWS, _SAMPLE_CELLS // self.width))

    @cached_property
    def _start(self) -> tuple[list[Part], Iterable[Part]]:
        """The parts that hold the sample, and the others if they cannot be read again."""
        parts, taken, height = iter(self.read(list(range(self.width)))), [], 0
        while height < self._sample_rows and (part := next(parts, None)):
            taken.append(part)
            height += len(part.batch)
        if not height:
            self.fail("has no rows")
        return taken, parts if self.once else ()


def _of_one_type(column: Column) -> Column:
    column = [piece for piece in column if len(piece)]
    if len({piece.type for piece in column}) == 1:
        return column
    kind = common_type([piece.dictionary for piece in column])
    return spilled(
        pa.DictionaryArray.from_arrays(piece.indices, as_type(piece.dictionary, kind), safe=False)
        for piece in column
    )


def batch_of(arrays: Sequence[pa.Array]) -> pa.RecordBatch:
    return pa.record_batch(list(arrays), names=list(map(str, range(len(arrays)))))


def part_of(place: str, rows: Sequence[Row], positions: list[int]) -> Part:
    columns = [pa.array([cells[at] for _, cells in rows], pa.string()) for at in positions]
    numbers = memoryview(pa.array([line for line, _ in rows], pa.int64()).to_numpy())
    return Part(place, numbers, batch_of(columns))


def union(source: str, tables: list[Table], constants: list[dict[str, str | None]]) -> Table:
    """Put tables one below the other. Columns meet by name.

    A column that a table lacks holds its text among that table's `constants`, or is empty.
    """
    first = tables[0]
    if len(tables) == 1 and not constants[0]:
        return first
    is_alike = all(table.names == first.names for table in tables)
    names = first.names if is_alike else list(dict.fromkeys(chain(*(t.names for t in tables))))
    added = [name for name in dict.fromkeys(chain(*constants)) if name not in names]
    names = [*names, *added]
    notes = list(dict.fromkeys(chain(*(table.notes for table in tables))))

    def read(positions: list[int]) -> Iterator[Part]:
        for table, texts in zip(tables, constants, strict=True):
            own = {name: at for at, name in enumerate(table.names)}
            found = {at: at if is_alike else own[names[at]] for at in positions if names[at] in own}
            for part in table.read(list(found.values()) or [0]):
                arrays = dict(zip(found, part.batch.columns, strict=False))
                for at in set(positions) - arrays.keys():
                    text = pa.scalar(texts.get(names[at]), pa.string())
                    arrays[at] = pa.repeat(text, len(part.batch))
                yield part._replace(batch=batch_of([arrays[at] for at in positions]))
            notes.extend(note for note in table.notes if note not in notes)

    header = first.header if is_alike and not added else names
    return replace(first, source=source, header=header, width=len(names), read=read, notes=notes)
