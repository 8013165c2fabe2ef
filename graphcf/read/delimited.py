"""Delimited text into cells. Arrow parses them; this module tells on which line each row is."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, groupby
from typing import NoReturn, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.csv

from graphcf.errors import InputError
from graphcf.read import limits
from graphcf.read.table import Batch, Row

UNIT = "\x1f"  # stands in for `::`, since Arrow splits on one character

RawRow: TypeAlias = tuple[int, str]  # the number of its first line, and its text with the line end

_COMMENT = re.compile(r"#+\s|%+\s|%%|```")  # `#1001` is an id
_QUOTED = r'"(?:[^"]++|"")*+"'


@dataclass(frozen=True)
class Parser:
    source: str
    separator: str

    def batches(
        self, blocks: Iterable[str], done: int, width: int, positions: list[int], notes: list[str]
    ) -> Iterator[Batch]:
        """The chosen columns of the text that follows line `done`, a block of lines at a time."""
        unfinished = ""
        for block in blocks:
            block = unfinished + block
            if batch := self._regular(block, done, width, positions):
                unfinished = ""
            else:
                rows, unfinished = self.raw_rows(block, done)
                batch = self._irregular(self.data_rows(rows, width, notes), width, positions)
            done += block.count("\n") - unfinished.count("\n")
            if len(unfinished) > limits.LONGEST_LINE:
                break
            yield batch
        if unfinished:
            self.refuse_quote(done + 1)

    def raw_rows(self, block: str, done: int) -> tuple[list[RawRow], str]:
        """The rows that are not blank, and what is left from an unclosed quotation mark on."""
        if self._has_quotes(block):
            # The extra line end is a row of its own, unless an open quotation swallows it.
            *texts, rest = self._row.findall(block + "\n")
        else:
            texts, rest = [f"{line}\n" for line in block.split("\n")[:-1]], ""
        lines = accumulate((text.count("\n") for text in texts), initial=done + 1)
        return [row for row in zip(lines, texts, strict=False) if row[1].strip()], rest[:-1]

    def cells(self, rows: list[RawRow]) -> list[Row]:
        """Rows of any widths."""
        texts = [self._tidy(text) for _, text in rows]
        if self._has_quotes("".join(texts)):
            found = self._quoted_cells(texts)
        else:
            found = [text.split(self._mark, limits.MOST_COLUMNS) for text in texts]
        limits.check_width(self.source, max(map(len, found), default=0))
        return [
            (line, [cell.strip() for cell in cells])
            for (line, _), cells in zip(rows, found, strict=True)
        ]

    def is_comment(self, text: str, width: int | None) -> bool:
        """Only some programs start comments with %, so `% off` may start a row of this width."""
        if not _COMMENT.match(text):
            return False
        first, *others = text.split(self.separator)
        return not (first.startswith("% ") and len(others) + 1 == width)

    def data_rows(self, rows: list[RawRow], width: int | None, notes: list[str]) -> list[RawRow]:
        kept = [row for row in rows if not self.is_comment(row[1], width)]
        note = "Left out the comment lines inside the table."
        if len(kept) < len(rows) and note not in notes:
            notes.append(note)
        return kept

    def fitted(self, rows: Iterable[Row], width: int) -> Iterator[Row]:
        """The rows without spare separators. A ragged row is an error."""
        for line, cells in rows:
            if len(cells) >= width and not any(cells[width:]):
                yield line, cells[:width]
            elif any(cells):
                hint = "; quote a cell that holds the separator" if len(cells) > width else ""
                raise InputError(
                    f"{self.source}, line {line}: expected {width} cells, found {len(cells)}{hint}"
                )

    def refuse_quote(self, line: int) -> NoReturn:
        raise InputError(f"{self.source}, line {line}: a quotation mark is not closed")

    def _regular(self, block: str, done: int, width: int, positions: list[int]) -> Batch | None:
        """The block's columns, if each of its lines is one row of this width."""
        has_comments = any(mark in block and f"\n{mark}" in f"\n{block}" for mark in "#%`")
        if has_comments and re.search(f"\n(?:{_COMMENT.pattern})", f"\n{block}"):
            return None
        if self._has_quotes(block) and block.count('"') % 2:
            return None
        table, ragged = self._parse(self._tidy(block), width, positions)
        if ragged or len(table) != block.count("\n"):
            return None
        return range(done + 1, done + 1 + len(table)), _arrays(table)

    def _irregular(self, rows: list[RawRow], width: int, positions: list[int]) -> Batch:
        table, ragged = self._parse(self._tidy("".join(text for _, text in rows)), width, positions)
        if ragged:
            mended = dict(self.fitted(self.cells([rows[at] for at in ragged]), width))
            for at in reversed(ragged):
                line = rows[at][0]
                rows[at] = line, self._written(mended[line]) if line in mended else ""
            return self._irregular([row for row in rows if row[1]], width, positions)
        return np.array([line for line, _ in rows], np.int64).data, _arrays(table)

    def _quoted_cells(self, texts: list[str]) -> list[list[str]]:
        _, ragged = self._parse("".join(texts), 1, [0])
        limits.check_width(self.source, max(ragged.values(), default=1))
        found: dict[int, list[str]] = {}
        by_width = sorted((ragged.get(at, 1), at) for at in range(len(texts)))
        for width, group in groupby(by_width, lambda pair: pair[0]):
            chosen = [at for _, at in group]
            table, _ = self._parse("".join(texts[at] for at in chosen), width, range(width))
            rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
            found.update(zip(chosen, map(list, rows), strict=True))
        return [found[at] for at in range(len(texts))]

    def _parse(
        self, text: str, width: int, positions: Iterable[int]
    ) -> tuple[pa.Table, dict[int, int]]:
        """The rows of this width, and the widths of the others by their index."""
        ragged: dict[int, int] = {}

        def skip(row: pyarrow.csv.InvalidRow) -> str:
            ragged[row.number - 1] = row.actual_columns
            return "skip"

        # Arrow refuses an empty text, and drops a byte-order mark that starts a cell.
        data, chosen = f"\n{text}".encode(), list(map(str, positions))
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(
                column_names=list(map(str, range(width))), block_size=len(data), use_threads=False
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self._mark,
                quote_char=self.separator != "::" and '"',
                newlines_in_values=True,
                invalid_row_handler=skip,
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=chosen,
                column_types=dict.fromkeys(chosen, pa.string()),
                check_utf8=False,
            ),
        )
        return table, ragged

    def _tidy(self, text: str) -> str:
        """The text as Arrow needs it: one character between cells, and none before a quote."""
        if self.separator == "::":
            return text.replace("::", UNIT)
        at_start = rf"(?<![^{re.escape(self.separator)}\n])"
        if self.separator == " ":
            text = text.replace("\t", " ")
            if "  " in f" {text}".replace("\n", " "):
                return re.sub(rf"{at_start}(?:({_QUOTED})| +)| +(?=\n)", r"\1", text)
        elif '"' in text and re.search(f' (?<![^{re.escape(self.separator)}\n] ) *"', text):
            return re.sub(f"{at_start} *({_QUOTED})", r"\1", text)
        return text

    def _written(self, cells: list[str]) -> str:
        if self.separator != "::":
            cells = ['"{}"'.format(cell.replace('"', '""')) for cell in cells]
        return self.separator.join(cells) + "\n"

    def _has_quotes(self, text: str) -> bool:
        return self.separator != "::" and '"' in text

    @property
    def _mark(self) -> str:
        return UNIT if self.separator == "::" else self.separator

    @cached_property
    def _row(self) -> re.Pattern[str]:
        """A quotation may span lines only if it ends its cell, so a stray mark swallows no rows."""
        marks = r" \t" if self.separator == " " else re.escape(self.separator)
        padding = "" if self.separator == " " else " *+"
        quotation = rf'{_QUOTED}(?= *[{marks}\n])|"(?:[^"\n]++|"")*+"|".*'
        cell = rf"{padding}(?:{quotation})?+[^{marks}\n]*+"
        return re.compile(rf"(?=.){cell}(?:[{marks}]{cell})*+\n?", re.DOTALL)


def _arrays(table: pa.Table) -> list[pa.Array]:
    return [column.combine_chunks() for column in table.columns]
