"""The sheet of a workbook that holds the table."""

from typing import IO

from graphcf.errors import InputError, suggest
from graphcf.read import header, names
from graphcf.read.column import cell_text
from graphcf.read.options import ReadOptions, spelled
from graphcf.read.table import SAMPLE_ROWS, Row, Table, batch_of


def workbook_table(source: str, stream: IO[bytes], options: ReadOptions) -> Table:
    try:
        from python_calamine import CalamineError, CalamineWorkbook
    except ImportError:
        raise InputError(f"{source} is a workbook: pip install 'graphcf[excel]'") from None

    def rows_of(sheet: str, limit: int | None = None) -> list[Row]:
        grid = book.get_sheet_by_name(sheet, load_merged_cells=False).to_python(
            skip_empty_area=False, nrows=limit
        )
        # One stray cell far below the table adds up to a million empty rows.
        used = ((line, row) for line, row in enumerate(grid, 1) if row.count("") < len(row))
        rows = [(line, texts) for line, row in used if any(texts := list(map(cell_text, row)))]
        columns = zip(*(cells for _, cells in rows), strict=True)
        margin = next((at for at, cells in enumerate(columns) if any(cells)), 0)
        return [(line, cells[margin:]) for line, cells in rows]

    try:
        book = CalamineWorkbook.from_filelike(stream)
        tops = {sheet: rows_of(sheet, SAMPLE_ROWS) for sheet in book.sheet_names}
        rows = rows_of(_sheet(source, tops, options.get("sheet")))
    except CalamineError as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{source} is a damaged workbook, or too large: {cause}") from None
    labels, body, notes = header.split(
        source, rows[:SAMPLE_ROWS], options, rows[0][0] if rows else 1
    )
    rest = body + rows[SAMPLE_ROWS:]
    sample = [cells for _, cells in body]
    return Table(source, labels, sample, lambda chosen: [batch_of(rest, chosen)], notes=notes)


def _sheet(source: str, tops: dict[str, list[Row]], given: str | int | None) -> str:
    """The sheet that was asked for, else the only one with ratings or with a table."""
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
        raise InputError(f"{source} has sheets {', '.join(found)}; pick one by {spelled('sheet')}")
    return found[0]
