"""A table from any source, whose columns are loaded only when they are asked for."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from typing import NoReturn, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphcf.errors import InputError, suggest
from graphcf.ids import id_text
from graphcf.read.column import NO_ID, Column, encoded, flags, joined, stacked
from graphcf.read.names import untyped
from graphcf.types import Ints

SAMPLE_ROWS = 200
Row: TypeAlias = tuple[int, list[str]]  # with its line number
Batch: TypeAlias = tuple[Sequence[int], list[pa.Array]]  # line numbers, and the chosen columns


@dataclass(frozen=True)
class Entries:
    """A table's cells that are not empty, all in one column, so that width costs nothing."""

    rows: Ints
    columns: Ints
    cells: Column
    height: int


@dataclass
class Table:
    source: str
    header: list[str] | None
    sample: list[list[str]]  # the first rows, as text
    batches: Callable[[list[int]], Iterable[Batch]]
    unit: str = "row"
    separator: str = ""
    notes: list[str] = field(default_factory=list)
    no_id: Sequence[str] = NO_ID
    layout: str = ""  # how it was read, where the format and not a guess decides that

    @cached_property
    def names(self) -> list[str]:
        header = self.header or [""] * len(self.sample[0])
        return [untyped(name) or f"column{number}" for number, name in enumerate(header, 1)]

    def cells(self, position: int) -> list[str]:
        return [row[position] for row in self.sample]

    def fail(self, complaint: str) -> NoReturn:
        raise InputError(f"{self.source} {complaint}")

    def find(self, column: str | int) -> int:
        """The position of a column that was given by name or by number."""
        names, wanted = self.names, untyped(id_text(column))
        for fold in (str, str.casefold):
            if fold(wanted) in (folded := [fold(name) for name in names]):
                return folded.index(fold(wanted))
        if not wanted.isdecimal():
            self.fail(f"has no column {column!r}{suggest(column, names)}")
        if not 1 <= int(wanted) <= len(names):
            self.fail(f"has no column {column}; its columns are numbered 1 to {len(names)}")
        return int(wanted) - 1

    def load(self, positions: Iterable[int]) -> dict[int, Column]:
        """Read these columns in one pass, holding one batch of raw cells at a time."""
        chosen = sorted(set(positions))
        lines: list[Sequence[int]] = []
        pieces: dict[int, list[pa.DictionaryArray]] = {position: [] for position in chosen}
        for numbers, arrays in self.batches(chosen):
            lines.append(numbers)
            for position, array in zip(chosen, arrays, strict=True):
                pieces[position].append(encoded(array))
        locate = _locator(f"{self.source}, {self.unit}", lines)
        return {
            at: Column(self.names[at], *joined(pieces.pop(at)), locate, self.no_id) for at in chosen
        }

    def entries(self, positions: list[int]) -> Entries:
        """The filled cells of these columns."""
        lines: list[Sequence[int]] = []
        rows, columns, pieces, height = [], [], [], 0
        for numbers, arrays in self.batches(positions):
            cells = stacked(arrays)
            is_text = cells.type == pa.string()
            found = np.flatnonzero(flags(pc.not_equal(cells, "") if is_text else cells.is_valid()))
            across, down = np.divmod(found, max(len(numbers), 1))
            rows.append((down + height).astype(np.int32))
            columns.append(np.array(positions, np.int32)[across])
            pieces.append(encoded(cells.take(found)))
            lines.append(numbers)
            height += len(numbers)
        return self.entries_of(np.concatenate(rows), np.concatenate(columns), pieces, lines)

    def entries_of(
        self,
        rows: Ints,
        columns: Ints,
        pieces: list[pa.DictionaryArray],
        lines: list[Sequence[int]],
    ) -> Entries:
        locate_row, names = _locator(f"{self.source}, {self.unit}", lines), self.names

        def locate(entry: int) -> str:
            return f"{locate_row(rows[entry])}, column {names[columns[entry]]!r}"

        cells = Column("", *joined(pieces), locate, self.no_id)
        return Entries(rows, columns, cells, sum(map(len, lines)))


def _locator(prefix: str, lines: list[Sequence[int]]) -> Callable[[int], str]:
    return lambda row: f"{prefix} {next(islice(chain.from_iterable(lines), row, None))}"


def sample_rows(width: int) -> int:
    """How many rows to look at: fewer of a wide table."""
    return max(12, min(SAMPLE_ROWS, 100_000 // max(width, 1)))


def batch_of(rows: Sequence[Row], positions: list[int]) -> Batch:
    columns = [pa.array([cells[at] for _, cells in rows], pa.string()) for at in positions]
    return np.array([line for line, _ in rows]).data, columns
