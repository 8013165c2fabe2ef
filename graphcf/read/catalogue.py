"""Join a table of attributes to a graph, on the column whose values are the graph's ids."""

import re
from collections.abc import Mapping, Sequence

import pyarrow as pa

from graphcf.read import names
from graphcf.read.attributes import table_attributes
from graphcf.read.cells import are_figures, filled
from graphcf.read.options import CatalogueOptions, is_none
from graphcf.read.report import counted, listed_columns
from graphcf.read.table import Table
from graphcf.read.values import to_ids
from graphcf.types import Attributes, Id, Side

_MOST_KEYS = 20
_ENOUGH_IDS = 5  # a shorter table may well describe only new items
_YEAR = re.compile(r"\(((?:18|19|20)\d\d)\)\s*$")


def catalogue(
    table: Table, side: Side, known: Sequence[Id], options: CatalogueOptions
) -> tuple[Attributes, tuple[str, ...]]:
    ids = set(map(str, known))
    given, titled = options.get("id"), options.get("title")
    columns = table.load(range(table.width))
    key = _matching_key(table, columns, side, ids) if given is None else _given(table, given)
    title = _title_column(table, side, key) if titled is None else _given(table, titled)
    attributes = table_attributes(table, columns, side, key, title, options.get("decimal"))

    matched = len(ids.intersection(map(str, attributes)))
    on = "their rows' numbers" if key is None else repr(table.names[key])
    titles = "" if title is None else f", with {table.names[title]!r} as the title"
    note = f"Joined the {side}s' attributes on {on}{titles}: "
    note += f"{matched:,} of {counted(len(ids), side)} matched"
    if matched < len(ids):
        note += f", {len(ids) - matched:,} had no row"
    if matched < len(attributes):
        note += f", and {len(attributes) - matched:,} more came with no events"
    dated = ["Took 'year' from the titles."] if side == "item" and _add_years(attributes) else []
    return attributes, (f"{note}.", *dated, *table.notes)


def _add_years(attributes: Attributes) -> bool:
    """Take the year from titles such as "Up (2009)", if most have one and no column is a year."""
    found = ((given, _YEAR.search(str(given.get("title", "")))) for given in attributes.values())
    years = [(given, int(match[1])) for given, match in found if match]
    if 2 * len(years) <= len(attributes):
        return False
    if any(name.lower() == "year" for given in attributes.values() for name in given):
        return False
    for given, year in years:
        given["year"] = year
    return True


def _given(table: Table, column: str | int) -> int | None:
    return None if is_none(column) else table.find(column)


def _title_column(table: Table, side: Side, key: int | None) -> int | None:
    if table.header:
        found = names.usual("title", table.names)
        if side == "user":
            found = [at for at, name in enumerate(table.names) if names.is_named(name, "name")]
        # Among events a `name` may be the buyer's, but here it is a better title than a text.
        found.sort(key=lambda at: names.is_named(table.names[at], ".*desc(ription)?|<item>"))
        return next((at for at in found if at != key), None)
    has_codes = key == 0 and all(re.search(r"\d", cell) for cell in table.cells(0))
    if side == "item" and has_codes and table.width > 1:
        cells = filled(table.cells(1))
        if not are_figures(cells) and len(set(cells)) > 0.8 * len(cells):
            return 1
    return None


def _matching_key(
    table: Table, columns: Mapping[int, pa.DictionaryArray], side: Side, known: set[str]
) -> int | None:
    """The column that is named as the id, unless another one matches clearly more ids."""
    named = _named_key(table, side)
    if named is None or not known:
        return named
    keys = [at for at in range(len(table.names)) if _may_be_key(table, at)][:_MOST_KEYS]
    found = {at: set(map(str, to_ids([columns[at]]).labels)) for at in sorted({named, *keys})}
    matches = {at: len(ids & known) for at, ids in found.items()}
    best = max(matches, key=matches.__getitem__)
    possible = min(len(known), len(found[named]))
    if matches[best] >= len(known) / 2 and matches[named] < 0.8 * matches[best]:
        return best
    if possible >= _ENOUGH_IDS and matches[named] < possible / 5:
        example = min(known)
        table.fail(
            f"matches {matches[named]:,} of {counted(len(known), side)}, such as {example!r}, in "
            f"{table.names[named]!r}; name its ids with id= (--{side}s-id). "
            f"Its columns are {listed_columns(table)}"
        )
    return named


def _may_be_key(table: Table, at: int) -> bool:
    """Numbers such as prices and years match small ids by chance, so they need a key's name."""
    name, sample = table.names[at], table.cells(at)
    if len(set(sample)) < len(sample) / 2 or names.is_named(name, names.DESCRIPTIVE):
        return False
    is_named = names.is_key(name) or names.is_named(name, names.ANY_KEY)
    return is_named or not all(cell[:1].isdecimal() for cell in sample)


def _named_key(table: Table, side: Side) -> int | None:
    """The column that is named as an id, else the first. A bare 0/1 matrix has none."""
    if not table.header:
        is_bare = all({*table.cells(at)} <= {"0", "1"} for at in range(table.width))
        return None if is_bare and len(table.sample) > 2 else 0
    named, titles = names.usual(side, table.names), names.usual("title", table.names)
    plain = [at for at, name in enumerate(table.names) if names.is_named(name, "id|code|key")]
    first = next((at for at, name in enumerate(table.header) if name), 0)
    vague = [at for at in named if names.is_named(table.names[at], "email|.*session.*|material")]
    named = [at for at in named if at not in vague]
    if found := [at for at in named if at not in titles] or plain:
        return found[0]
    if not table.header[0] and table.cells(0)[:2] not in (["0", "1"], ["1", "2"]):
        return 0  # a frame's index, unless it only numbers the rows
    return named[0] if named and not names.is_named(table.names[first], names.ANY_KEY) else first
