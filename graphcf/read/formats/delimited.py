"""Delimited text into cells: by Arrow where each line is a row, else by the `csv` module."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import IO

import pyarrow as pa
import pyarrow.csv

from graphcf.errors import InputError
from graphcf.read import limits
from graphcf.read.table import Part, Row, part_of

BLOCK = 1 << 22
UNIT = "\x1f"  # stands in for `::`, since the parsers split on one character

_COMMENT = re.compile(r"#+\s|%+\s|%%|```")  # `#1001` is an id
_MOST_COMMENTS = 100  # that are kept, as one of them may be the header


def lines_of(source: str, text: IO[str], done: int = 0) -> Iterator[str]:
    """Yield the lines that are left, of which the first is number `done + 1`."""
    while line := text.readline(limits.LONGEST_LINE + 2):
        done += 1
        if len(line) > limits.LONGEST_LINE:
            limits.check_length(f"{source}, line {done}", len(line) - 1, limits.LONGEST_LINE)
        yield line


def next_block(source: str, text: IO[str], done: int, size: int) -> str:
    """Read about `size` characters below line `done`, up to the end of a line."""
    block = text.read(size)
    rest = text.readline(limits.LONGEST_LINE + 2)
    if len(rest) > limits.LONGEST_LINE:
        line = done + block.count("\n") + 1
        limits.check_length(f"{source}, line {line}", len(rest) - 1, limits.LONGEST_LINE)
    block += rest
    return block if not block or block.endswith("\n") else f"{block}\n"


@dataclass
class Parser:
    source: str
    separator: str
    width: int | None = None
    comments: list[tuple[int, str]] = field(default_factory=list)
    done: int = 0  # the number of the last line that was read
    _last_row: int = 0

    def parts(self, text: IO[str], positions: list[int]) -> Iterator[Part]:
        """Yield the chosen columns of the text that follows line `done`, a block at a time."""
        place, size = f"{self.source}, line", BLOCK // 8  # a sample needs only the first block
        for _ in islice(text, self.done):
            pass
        while block := next_block(self.source, text, self.done, max(size, 1)):
            size = BLOCK
            start, end = self.done, self.done + block.count("\n")
            if (batch := self._regular(block, positions)) and len(batch) == end - start:
                self.done = self._last_row = end
                yield Part(place, range(start + 1, end + 1), batch)
                continue
            lines = (f"{line}\n" for line in block.split("\n")[:-1])
            below = lines_of(self.source, text, end)  # a quoted cell may go on there
            rows = self.of_full_width(self.rows(chain(lines, below), end))
            while some := list(islice(rows, 1 << 15)):
                yield part_of(place, some, positions)

    def rows(self, lines: Iterator[str], end: float = float("inf")) -> Iterator[Row]:
        """Yield the rows, of any widths, that start up to line `end`."""
        while self.done < end and (line := next(lines, "")):
            self.done = number = self.done + 1
            if line.isspace():
                gap = number - self._last_row
                limits.check(self.source, gap, limits.MOST_EMPTY_LINES, "empty lines in a row")
            elif not self._is_comment(line):
                yield number, self.cells(line, lines)
                self._last_row = self.done
            elif len(self.comments) < _MOST_COMMENTS:
                self.comments.append((number, line))

    def cells(self, line: str, following: Iterable[str] = ()) -> list[str]:
        """Split the row that starts on this line. A quoted cell may take following lines."""
        if self.separator == " ":
            line = line.replace("\t", " ").lstrip()
        if '"' in line and self.separator != "::":
            cells = self._quoted(line, following)
            cells = cells[:-1] if self.separator == " " and not cells[-1] else cells
        elif self.separator == " ":
            cells = list(filter(None, line.rstrip().split(" ")))
        else:
            cells = line.split(self.separator, limits.MOST_COLUMNS)
        return list(map(str.strip, cells))

    def of_full_width(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Drop spare separators. A ragged row is an error."""
        width = self.width or 0
        for line, cells in rows:
            if len(cells) >= width and not any(cells[width:]):
                yield line, cells
            elif any(cells):
                hint = "; quote a cell that holds the separator" if len(cells) > width else ""
                raise InputError(
                    f"{self.source}, line {line}: expected {width} cells, found {len(cells)}{hint}"
                )

    def _is_comment(self, line: str) -> bool:
        """Only some programs start comments with %, so `% off` may start a row."""
        if not _COMMENT.match(line):
            return False
        first, *others = line.split(self.separator)
        return not (first.startswith("% ") and len(others) + 1 == self.width)

    def _quoted(self, line: str, following: Iterable[str]) -> list[str]:
        """A quotation may span lines only if it ends its cell, so a stray mark swallows no rows."""
        csv.field_size_limit(max(csv.field_size_limit(), limits.LONGEST_LINE))
        lines, mark = chain([line], following), self.separator
        reader = csv.reader(lines, delimiter=mark, skipinitialspace=True, strict=True)
        try:
            cells = next(reader)
        except csv.Error as error:
            if reader.line_num > 1 or "expected after" not in str(error):
                message = f"{self.source}, line {self.done}: a quotation mark is not closed"
                raise InputError(message) from None
            cells = next(csv.reader([line], delimiter=mark, skipinitialspace=True))
        self.done += reader.line_num - 1
        return cells

    def _regular(self, block: str, positions: list[int]) -> pa.RecordBatch | None:
        """Parse a block with Arrow, unless it has comments, padding or ragged rows."""
        mark, quoted = self.separator, self.separator != "::" and '"' in block
        block = f"\n{block}"  # Arrow would drop a byte-order mark that starts a cell
        if any(c in block for c in "#%`") and re.search(f"\n(?:{_COMMENT.pattern})", block):
            return None
        if mark == " " and any(padding in block for padding in ("  ", "\t", "\n ", " \n")):
            return None
        padded_quote = f' (?<![^{re.escape(mark)}\n] ) *"'
        if quoted and (block.count('"') % 2 or (' "' in block and re.search(padded_quote, block))):
            return None
        data = (block.replace(mark, UNIT) if mark == "::" else block).encode()
        names, chosen = list(map(str, range(self.width or 0))), list(map(str, positions))
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(data),
                pyarrow.csv.ReadOptions(
                    column_names=names, block_size=len(data), use_threads=False
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=mark.replace("::", UNIT),
                    quote_char=quoted and '"',
                    newlines_in_values=True,
                ),
                pyarrow.csv.ConvertOptions(
                    include_columns=chosen,
                    column_types=dict.fromkeys(chosen, pa.string()),
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
        return next(iter(table.combine_chunks().to_batches()), None)
