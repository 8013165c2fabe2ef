"""A text file as a table: its encoding, its separator and the row on which the table starts."""

import io
from collections.abc import Iterator
from itertools import islice
from statistics import mode
from typing import IO

from charset_normalizer import from_bytes

from graphcf.errors import InputError
from graphcf.read import header, limits, lists
from graphcf.read.delimited import UNIT, Parser, RawRow
from graphcf.read.options import ReadOptions, spelled
from graphcf.read.table import SAMPLE_ROWS, Batch, Row, Table

BLOCK = 1 << 23
_ENCODINGS = {"utf_8": "utf-8-sig", "utf_16": "utf-16", "cp1252": "cp1252"}
_MARKS = f"{UNIT},;\t|"
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}
_SAMPLE_CHARACTERS = 1 << 20
_FEWEST_ROWS = 12
_SNIFFED_CHARACTERS = 5000


def decoded(source: str, stream: IO[bytes]) -> IO[str]:
    """The stream as text. The first block that is not plain ASCII tells its encoding."""
    telling = b""
    while telling.isascii() and (start := stream.read(1 << 16)):
        telling = start + stream.readline(limits.LONGEST_LINE)
        if len(telling) > limits.LONGEST_LINE:  # only JSON may go on, and that is UTF-8
            telling = b""
            break
    telling += b"\n" * (len(telling) % 2)  # UTF-16 comes in pairs
    fits = {fit.encoding for fit in from_bytes(telling, cp_isolation=[*_ENCODINGS], threshold=99)}
    if not fits:
        raise InputError(f"{source} is not text in UTF-8, UTF-16 or Windows-1252")
    stream.seek(0)
    return io.TextIOWrapper(stream, next(_ENCODINGS[name] for name in _ENCODINGS if name in fits))


def blocks(source: str, text: IO[str], done: int = 0, size: int | None = None) -> Iterator[str]:
    """The text below line `done`, in blocks of whole lines."""
    text.seek(0)
    for _ in islice(text, done):
        pass
    while block := text.read(size or BLOCK):
        last_line = block.rfind("\n") + 1
        block += text.readline(limits.LONGEST_LINE + 1)
        done += block.count("\n", 0, last_line) + 1
        limits.check_length(source, done, len(block) - last_line - 1)
        yield block if block.endswith("\n") else f"{block}\n"


def text_table(source: str, text: IO[str], options: ReadOptions) -> Table:
    parser, top = _top(source, text, options.get("separator"))
    rows = _without_comments(parser, top, options)
    if parser.separator == " " and not options.get("separator") and lists.are_ragged(rows):
        # No mark splits lists evenly, so the sniffer goes by the spaces in their items' names.
        commas = (mark for mark in ",;" if sum(mark in line for _, line in top) > len(top) / 2)
        parser = Parser(source, next(commas, " "))
        rows = _without_comments(parser, top, options)
    if layout := lists.layout_of(source, rows, options):
        return lists.table(parser, layout, rows, lambda done: blocks(source, text, done), options)

    names, rows, notes = header.split(source, rows, options, top[0][0] if top else 1)
    width = len(names) if names else mode(len(cells) for _, cells in rows)
    if names and all(len(cells) == width + 1 and cells[-1] for _, cells in rows):
        names, width = ["", *names], width + 1  # R writes no name above its row labels
    while names and not names[-1] and all(len(cells) < width for _, cells in rows):
        names, width = names[:-1], width - 1

    def batches(positions: list[int]) -> Iterator[Batch]:
        done = rows[0][0] - 1
        return parser.batches(blocks(source, text, done), done, width, positions, notes)

    sample = [cells for _, cells in parser.fitted(rows, width)]
    return Table(source, names, sample, batches, "line", parser.separator, notes)


def _top(source: str, text: IO[str], separator: str | None) -> tuple[Parser, list[RawRow]]:
    """A parser for this text, and its first rows."""
    head, pieces = "", blocks(source, text, size=1 << 14)
    for piece in pieces:
        head += piece
        lines = head.count("\n")
        if lines > SAMPLE_ROWS or (len(head) > _SAMPLE_CHARACTERS and lines > 2):
            break
    if head.count("\0") > 2 * head.count("\n"):
        raise InputError(f"{source} is binary, or UTF-16 with no byte-order mark")
    parser = Parser(source, _checked(separator) if separator else _sniffed(head))
    rows, unfinished = parser.raw_rows(head, 0)
    if unfinished and len(rows) < _FEWEST_ROWS:
        head += "".join(islice(pieces, limits.LONGEST_LINE >> 14))
        rows, unfinished = parser.raw_rows(head, 0)
    if unfinished and len(rows) < 2:
        parser.refuse_quote(head.count("\n") - unfinished.count("\n") + 1)
    return parser, rows[:SAMPLE_ROWS]


def _checked(separator: str) -> str:
    separator = _SEPARATORS.get(separator, separator)
    if separator != "::" and (
        len(separator) > 1 or not separator.isascii() or separator in '"\r\n'
    ):
        raise InputError(f"{spelled('separator')} is one character, tab, space or ::")
    return separator


def _sniffed(head: str) -> str:
    """The separator. The sniffer chooses among the marks that most lines have."""
    lines = [line for line in head.split("\n")[:SAMPLE_ROWS] if line.strip()]
    lines = [line for line in lines if not line.startswith(("# ", "% ", "%%", "```"))]
    enough = max(6, _SNIFFED_CHARACTERS // max(map(len, lines), default=1))
    sample = "".join(f"{line[:_SNIFFED_CHARACTERS]}\n" for line in lines[:enough])
    sample = sample.replace("::", UNIT).replace("\0", "")
    spread = {mark: sum(mark in line for line in sample.split("\n")) for mark in f"{_MARKS} "}
    most = max(spread[mark] for mark in _MARKS)
    marks = [mark for mark in _MARKS if spread[mark] > most / 2]
    if spread[" "] > most or not marks:  # names and dates hold spaces too
        marks.append(" ")
    if len(marks) > 1:
        from clevercsv import Detector  # slow to import, so only when there is a choice

        dialect = Detector().detect(sample, delimiters=marks)
        marks = [dialect.delimiter] if dialect and dialect.delimiter else marks
    return marks[0].replace(UNIT, "::")


def _without_comments(parser: Parser, top: list[RawRow], options: ReadOptions) -> list[Row]:
    """The rows that have a cell. A header may be written as a comment."""
    rows = parser.cells(top)
    width = len(rows[-1][1]) if rows else 0
    kept: list[Row] = []
    for (line, cells), (_, text) in zip(rows, top, strict=True):
        if not parser.is_comment(text, width):
            kept.append((line, cells))
        elif not kept:
            names = cells if cells[0].strip("#%") else cells[1:]
            if len(names) == width and header.known_roles(names, options) > 1:
                kept.append((line, names))
    return [row for row in kept if any(row[1])]
