"""A text file as a table: its separator and the row on which the table starts."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from itertools import islice
from statistics import mode
from typing import IO, TypeAlias

from graphcf.errors import InputError
from graphcf.read import limits
from graphcf.read.formats import header, lists
from graphcf.read.formats.delimited import UNIT, Parser, lines_of, next_block
from graphcf.read.options import ReadOptions, option_name
from graphcf.read.table import TOP_ROWS, Part, Row, Table

Opener: TypeAlias = Callable[[], AbstractContextManager[IO[str]]]  # gives the text from its start

_MARKS = f"{UNIT},;\t|"
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}
_HEAD_CHARACTERS = 1 << 18
_SNIFFED_CHARACTERS = 5000


def text_table(source: str, open_text: Opener, options: ReadOptions) -> Table:
    with open_text() as text:
        head = next_block(source, text, 0, _HEAD_CHARACTERS)
    if head.count("\0") > 2 * head.count("\n"):
        raise InputError(f"{source} is binary, or UTF-16 with no byte-order mark")
    top = list(islice(filter(str.strip, head.split("\n")), TOP_ROWS))
    given = options.get("separator")
    separator = _checked(given) if given else _sniffed(top)
    rows = _top_rows(Parser(source, separator), open_text, len(top), options)
    if separator == " " and not given and lists.are_ragged(rows):
        # No mark splits lists evenly, so the sniffer goes by the spaces in their items' names.
        commas = (mark for mark in ",;" if sum(mark in line for line in top) > len(top) / 2)
        separator = next(commas, " ")
        rows = _top_rows(Parser(source, separator), open_text, len(top), options)

    def all_rows() -> Iterator[Row]:
        with open_text() as text:
            yield from Parser(source, separator).rows(lines_of(source, text))

    if layout := lists.layout_of(source, rows, options):
        return lists.table(source, layout, rows, all_rows, options)

    first_line = head[: len(head) - len(head.lstrip())].count("\n") + 1
    names, rows, notes = header.split(source, rows, options, first_line)
    width = len(names) if names else mode(len(cells) for _, cells in rows)
    if names and all(len(cells) == width + 1 and cells[-1] for _, cells in rows):
        names, width = ["", *names], width + 1  # R writes no name above its row labels
    while names and not names[-1] and all(len(cells) < width for _, cells in rows):
        names, width = names[:-1], width - 1

    def read(positions: list[int]) -> Iterator[Part]:
        parser = Parser(source, separator, width, done=rows[0][0] - 1)
        with open_text() as text:
            yield from parser.parts(text, positions)
        if (
            parser.comments
            and (note := "Left out the comment lines inside the table.") not in notes
        ):
            notes.append(note)

    return Table(source, names, width, read, separator=separator, notes=notes)


def _checked(separator: str) -> str:
    separator = _SEPARATORS.get(separator, separator)
    if separator != "::" and (
        len(separator) > 1 or not separator.isascii() or separator in '"\r\n'
    ):
        raise InputError(f"{option_name('separator')} is one character, tab, space or ::")
    return separator


def _sniffed(lines: list[str]) -> str:
    """Find the separator. The sniffer chooses among the marks that most lines have."""
    lines = [line for line in lines if not line.startswith(("# ", "% ", "%%", "```"))]
    enough = max(6, _SNIFFED_CHARACTERS // max(map(len, lines), default=1))
    sample = "".join(f"{line[:_SNIFFED_CHARACTERS]}\n" for line in lines[:enough])
    sample = sample.replace("::", UNIT).replace("\0", "")
    spread = Counter(mark for line in sample.split("\n") for mark in f"{_MARKS} " if mark in line)
    most = max(spread[mark] for mark in _MARKS)
    marks = [mark for mark in _MARKS if spread[mark] > most / 2]
    if spread[" "] > most or not marks:  # names and dates hold spaces too
        marks.append(" ")
    if len(marks) > 1:
        from clevercsv import Detector  # slow to import, so only when there is a choice

        dialect = Detector().detect(sample, delimiters=marks)
        marks = [dialect.delimiter] if dialect and dialect.delimiter else marks
    return marks[0].replace(UNIT, "::")


def _top_rows(parser: Parser, open_text: Opener, count: int, options: ReadOptions) -> list[Row]:
    """Return the first rows that have a cell. A header may be written as a comment."""
    with open_text() as text:
        rows = list(islice(parser.rows(lines_of(parser.source, text)), max(count, 3)))
    widths = [len(cells) for _, cells in rows]
    limits.check(parser.source, max(widths, default=0), limits.MOST_COLUMNS, "columns")
    if rows and parser.comments and parser.width is None:
        again = Parser(parser.source, parser.separator, widths[-1])
        return _top_rows(again, open_text, count, options)
    for line, comment in parser.comments:
        cells = parser.cells(comment.replace('"', ""))
        names = cells if cells[0].strip("#%") else cells[1:]
        is_above = len(names) == parser.width and line < rows[0][0]
        if is_above and header.known_roles(names, options) > 1:
            rows.insert(0, (line, names))
    return [row for row in rows if any(row[1])]
