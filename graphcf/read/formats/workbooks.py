"""The sheet of a workbook that holds the table."""

import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from functools import partial, reduce
from itertools import islice
from typing import IO
from xml.etree.ElementTree import ParseError, iterparse

from graphcf.errors import InputError, suggest
from graphcf.read import limits, names
from graphcf.read.arrays import cell_text
from graphcf.read.formats import header
from graphcf.read.options import ReadOptions, option_name
from graphcf.read.table import TOP_ROWS, Row, Table, part_of

_COLUMN = re.compile(rb' r="([A-Z]{1,3})\d')
_ROW = re.compile(rb' r="[A-Z]{1,3}(\d{1,9})"')
_SHARED_TEXT = re.compile(rb' t="s"[^>]*>\s*<(?:\w+:)?v>(\d{1,9})<')


def workbook_table(source: str, stream: IO[bytes], options: ReadOptions) -> Table:
    try:
        from python_calamine import CalamineError, CalamineWorkbook
    except ImportError:
        raise InputError(f"{source} is a workbook: pip install 'graphcf[excel]'") from None

    def rows_of(name: str) -> Iterator[Row]:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        for line, row in enumerate(sheet.iter_rows() if sheet.height else (), 1):
            # One stray cell far below the table adds up to a million empty rows.
            if row.count("") < len(row) and any(texts := list(map(cell_text, row))):
                yield line, texts

    try:
        _check_size(source, stream)
        stream.seek(0)
        book = CalamineWorkbook.from_filelike(stream)
        tops = {sheet: list(islice(rows_of(sheet), TOP_ROWS)) for sheet in book.sheet_names}
        rows = list(rows_of(_sheet(source, tops, options.get("sheet"))))
    except (CalamineError, ParseError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{source} is a damaged workbook, or too large: {cause}") from None
    columns = zip(*(cells for _, cells in rows), strict=True)
    margin = next((at for at, cells in enumerate(columns) if any(cells)), 0)
    rows = [(line, cells[margin:]) for line, cells in rows]
    labels, body, notes = header.split(source, rows[:TOP_ROWS], options, rows[0][0] if rows else 1)
    body += rows[TOP_ROWS:]
    place, width = f"{source}, row", len(body[0][1])
    return Table(source, labels, width, lambda chosen: [part_of(place, body, chosen)], notes=notes)


def _check_size(source: str, stream: IO[bytes]) -> None:
    """The library fills a sheet's whole area, and copies a shared text into each of its cells."""
    if not zipfile.is_zipfile(stream):
        return
    archive, lengths = zipfile.ZipFile(stream), []
    for name in archive.namelist():
        if name.lower().endswith("sharedstrings.xml"):
            size = archive.getinfo(name).file_size
            limits.check(source, size, limits.LONGEST_TEXT, "characters")
            for _, element in iterparse(archive.open(name)):
                if element.tag.endswith("}si"):
                    lengths.append(sum(map(len, element.itertext())))
                    element.clear()
    for name in filter(re.compile(r"worksheets/[^/]+\.xml$").search, archive.namelist()):
        cells = width = height = characters = 0
        for xml in iter(partial(archive.open(name).read, 1 << 22), b""):
            letters = Counter(_COLUMN.findall(xml))
            cells += letters.total()
            width = max(width, 0, *(reduce(lambda n, c: 26 * n + c - 64, k, 0) for k in letters))
            height = max(height, 0, *map(int, set(_ROW.findall(xml))))
            shared = map(int, _SHARED_TEXT.findall(xml))
            characters += sum(lengths[at] for at in shared if at < len(lengths))
            limits.check(source, characters, limits.LONGEST_TEXT, "characters in a sheet")
        place = f"{source}, with a cell in row {height:,} and one in column {width:,},"
        limits.check(place, width * height - cells, limits.MOST_EMPTY_CELLS, "empty cells")


def _sheet(source: str, tops: dict[str, list[Row]], given: str | int | None) -> str:
    """Choose the sheet that was asked for, else the only one with ratings or with a table."""
    if given is not None:
        numbered = {str(number): sheet for number, sheet in enumerate(tops, 1)}
        known = numbered | {sheet.casefold(): sheet for sheet in tops}
        if str(given).casefold() not in known:
            raise InputError(f"{source} has no sheet {given!r}{suggest(given, tops)}")
        return known[str(given).casefold()]
    tables = [sheet for sheet, rows in tops.items() if any(any(row[1:]) for _, row in rows)]
    ratings = [
        sheet
        for sheet in tables
        if any(names.usual("user", row) and names.usual("item", row) for _, row in tops[sheet])
    ]
    found = ratings or tables or list(tops)[:1]
    if len(found) > 1:
        raise InputError(
            f"{source} has sheets {', '.join(found)}; pick one by {option_name('sheet')}"
        )
    return found[0]
