"""Delimited text. Arrow parses the blocks that hold one row a line, and `csv` the others."""

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from statistics import fmean, mode
from typing import IO

import pyarrow as pa
import pyarrow.csv
from charset_normalizer import from_bytes

from graphcf.errors import InputError
from graphcf.io import header
from graphcf.io.options import ReadOptions, spelled
from graphcf.io.table import SAMPLE_ROWS, Batch, Row, Table, batch_of

BLOCK = 1 << 23
_ENCODINGS = {"utf_8": "utf-8-sig", "utf_16": "utf-16", "cp1252": "cp1252"}
_MARKS = ",;\t|"
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}
_UNIT = "\x1f"  # stands in for `::`, since Arrow splits on one character


def decoded(source: str, stream: IO[bytes]) -> IO[str]:
    """The stream as text. The first block that is not plain ASCII tells its encoding."""
    blocks = iter(lambda: stream.read(1 << 16) + stream.readline(BLOCK), b"")
    telling = next((block for block in blocks if not block.isascii()), b"")
    telling += b"\n" * (len(telling) % 2)  # UTF-16 comes in pairs
    fits = [fit.encoding for fit in from_bytes(telling, cp_isolation=[*_ENCODINGS], threshold=99)]
    if not fits:
        raise InputError(f"{source} is not text in UTF-8, UTF-16 or Windows-1252")
    stream.seek(0)
    return io.TextIOWrapper(stream, next(_ENCODINGS[name] for name in _ENCODINGS if name in fits))


def text_table(source: str, text: IO[str], options: ReadOptions) -> Table:
    head = list(islice(text, SAMPLE_ROWS))
    if "".join(head).count("\0") > 2 * len(head):
        raise InputError(f"{source} is binary, or UTF-16 with no byte-order mark")
    parser = _Parser(source, _separator(head, options.get("separator")))
    rows = [row for row in parser.rows(head, text, 0) if any(row[1])]
    names, rows, notes = header.split(source, rows, options)
    width = len(names) if names else mode(len(cells) for _, cells in rows)
    if names and all(len(cells) == width + 1 and cells[-1] for _, cells in rows):
        names, width = ["", *names], width + 1  # R writes no name above its row labels
    while names and not names[-1] and all(len(cells) < width for _, cells in rows):
        names, width = names[:-1], width - 1

    def batches(positions: list[int]) -> Iterator[Batch]:
        text.seek(0)
        done = sum(1 for _ in islice(text, rows[0][0] - 1))
        while block := text.read(BLOCK) + text.readline():
            if batch := parser.regular(block, done, width, positions):
                done += block.count("\n")
            else:
                found = parser.rows(io.StringIO(block).readlines(), text, done)
                batch = batch_of(list(parser.fitted(found, width, notes)), positions)
                done = parser.line
            yield batch

    sample = [cells for _, cells in parser.fitted(rows, width, [])]
    if not sample:
        raise InputError(f"{source} has no rows")
    return Table(source, names, sample, batches, "line", parser.separator, notes)


def _separator(head: list[str], given: str | None) -> str:
    if given:
        given = _SEPARATORS.get(given, given)
        if given != "::" and (len(given) > 1 or not given.isascii() or given in '"\r\n'):
            raise InputError(f"{spelled('separator')} is one character, tab, space or ::")
        return given
    lines = [line for line in head if line.strip() and not header.is_remark([line])]
    if sum("::" in line for line in lines) > 0.8 * len(lines):
        return "::"
    lines = lines[: max(6, 5000 // max(map(len, lines), default=1))]

    def share(mark: str, start: int = 0) -> float:
        return fmean([mark in line for line in lines[start:]] or [0])

    # A title at the top or a broken row lower down must not rule a mark out.
    marks = [m for m in _MARKS if max(share(m), share(m, len(lines) // 2)) > 0.5]
    marks = marks or [mark for mark in _MARKS if lines and mark in lines[0] and share(" ") < 1]
    if share(" ") == 1 and all(share(mark) < 1 for mark in marks):
        marks.append(" ")
    if len(marks) < 2:
        return marks[0] if marks else " "

    from clevercsv import Detector  # slow to import, so only when there is a choice

    dialect = Detector().detect("".join(lines).replace("\0", ""), delimiters=marks)
    return dialect.delimiter if dialect and dialect.delimiter else marks[0]


@dataclass
class _Parser:
    source: str
    separator: str
    line: int = 0  # the last that `rows` has read

    def regular(self, block: str, done: int, width: int, positions: list[int]) -> Batch | None:
        """The block's columns, unless it has a blank, ragged, padded or multi-line row."""
        separator, quoted = self.separator, self.separator != "::"
        if not quoted:
            block, separator = block.replace("::", _UNIT), _UNIT
        block = block.rstrip("\n") + "\n"
        if quoted and '"' in block and (block.count('"') % 2 or f'{separator} "' in block):
            return None
        if any(mark in block and f"\n{mark} " in f"\n{block}" for mark in "#%"):
            return None
        if separator == " " and "  " in block.replace("\n", " "):
            return None
        names = [str(position) for position in range(width)]
        chosen = [names[position] for position in positions]
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(block.encode()),
                pyarrow.csv.ReadOptions(column_names=names, block_size=8 * BLOCK),
                pyarrow.csv.ParseOptions(delimiter=separator, quote_char=quoted and '"'),
                pyarrow.csv.ConvertOptions(
                    include_columns=chosen, column_types=dict.fromkeys(chosen, pa.string())
                ),
            )
        except pa.ArrowInvalid:
            return None
        if len(table) != block.count("\n"):
            return None
        lines = range(done + 1, done + 1 + len(table))
        return lines, [column.combine_chunks() for column in table.columns]

    def rows(self, lines: list[str], more: Iterable[str], done: int) -> Iterator[Row]:
        """The rows that start in these lines. The last may run on into `more`."""
        taken: list[str] = []

        def recorded() -> Iterator[str]:
            for line in chain(lines, more):
                taken.append(line)
                yield line

        reader = self._reader(recorded())
        self.line = done
        while self.line < done + len(lines):
            start = self.line + 1
            try:
                cells = next(reader)
                if len(taken) > 1:  # a stray quotation mark must not swallow the rows below it
                    next(self._reader(taken, strict=True))
            except csv.Error:
                raise InputError(
                    f"{self.source}, line {start}: a quotation mark is not closed, or a huge cell"
                ) from None
            self.line += len(taken)
            taken.clear()
            yield start, [cell.strip() for cell in cells]

    def _reader(self, lines: Iterable[str], strict: bool = False) -> Iterator[list[str]]:
        if self.separator == "::":
            return (line.split("::") for line in lines)
        if self.separator == " ":
            lines = (line.strip().replace("\t", " ") + "\n" for line in lines)
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=strict)

    def fitted(self, rows: Iterable[Row], width: int, notes: list[str]) -> Iterator[Row]:
        """The rows without blanks, comments and spare separators. A ragged row is an error."""
        for line, cells in rows:
            if not any(cells) and len(cells) < width:
                continue
            if header.is_remark(cells):
                if (note := "Left out the comment lines inside the table.") not in notes:
                    notes.append(note)
            elif len(cells) < width or any(cells[width:]):
                hint = "; quote a cell that holds the separator" if len(cells) > width else ""
                raise InputError(
                    f"{self.source}, line {line}: expected {width} cells, found {len(cells)}{hint}"
                )
            else:
                yield line, cells[:width]
