"""Which column is which, from the header and the first rows."""

import re

from graphcf.io import names
from graphcf.io.header import are_figures, filled
from graphcf.io.options import ROLES, ReadOptions, spelled
from graphcf.io.table import Table

_NO_COLUMN = (False, "none")
_WIDE = 5  # fewer columns than this may be user, item, rating and time
_INSTANT = re.compile(r"\d{9,}(\.\d*)?|.*\d[-/.: ]\w+[-/.:, ]+\d.*|\w+ \d+, \d+.*")


def is_wide(table: Table, options: ReadOptions) -> bool:
    """Whether the table is a matrix of users and items."""
    if (wide := options.get("wide")) is not None:
        return wide
    if any(options.get(role) is not None for role in ROLES[1:]) or options.get("context"):
        return False
    header, words = table.header, options.get("words") or ()
    columns = [table.cells(at) for at in range(1, len(table.names))]
    columns = [
        cells for at, cells in enumerate(columns, 1) if any(cells) or (header and header[at])
    ]
    if len(columns) < 2 or not all(are_figures(c, words) or not filled(c) for c in columns):
        return False
    if header:
        named = {at for role in ROLES for at in names.usual(role, header) if at}
        if len(named) > len(columns) / 10 or (not has_row_ids(table) and len(columns) + 1 < _WIDE):
            return False
        has_gaps = len(filled(columns[0])) < len(table.sample)
        if header[0] == "" or has_gaps or (len(columns) + 1 >= _WIDE and has_row_ids(table)):
            return True
        if len(columns) + 1 < _WIDE and not names.is_key(header[0]):
            return False
    elif len(columns) + 1 < _WIDE or any(map(_holds_times, columns)):
        return False
    levels = {cell for cells in columns for cell in filled(cells)}
    if len(columns) + 1 < _WIDE or len(levels) > 21:
        table.fail(
            f"may be a matrix of users and items or a list of ratings; give {spelled('wide')} "
            f"or {spelled('item')}"
        )
    return True


def has_row_ids(table: Table) -> bool:
    """Whether the first column of a matrix holds ids, not ratings."""
    first = [cell for cell in table.cells(0) if cell]
    if table.header and (table.header[0] == "" or names.is_key(table.header[0])):
        return len(set(first)) == len(first) or len(table.header) >= _WIDE
    if len(set(first)) < len(first):
        return False
    return not are_figures(first) or (len(first) > 10 and all(map(str.isdecimal, first)))


def assign(table: Table, options: ReadOptions) -> dict[str, int]:
    """The position of each role's column: as given, else by its name, else by its place."""
    given = {role: name for role in ROLES if (name := options.get(role)) is not None}
    roles = {role: table.find(str(name)) for role, name in given.items() if name not in _NO_COLUMN}
    context = [table.find(name) for name in options.get("context") or ()]
    if len({at for role, at in roles.items() if role != "title"}) < len(roles.keys() - {"title"}):
        table.fail(f"cannot use one column twice among {', '.join(roles)}")

    def free() -> list[int]:
        return [at for at in range(len(table.names)) if at not in (*roles.values(), *context)]

    for role in ROLES:
        found = [at for at in names.usual(role, table.names) if at in free()]
        if found and role not in given:
            if [table.names[at] for at in found].count(name := table.names[found[0]]) > 1:
                table.fail(f"has two columns {name!r}; give the number of one in {spelled(role)}")
            roles[role] = found[0]

    named = set(roles)
    for role in ("user", "item"):
        if role not in roles:
            left = [at for at in free() if not table.header or table.header[at]]
            if not left or (
                table.header and (len(table.header) >= _WIDE or len(left) > 1 < len(named))
            ):
                table.fail(
                    f"has no {role} column among {', '.join(table.names[:20])}; "
                    f"name it with {spelled(role)}"
                )
            roles[role] = left[0]
    for at in free():
        guess = _role_by_content(table, at, options)
        if guess and guess not in given:
            roles.setdefault(guess, at)
    if table.header and (guessed := [role for role in roles if role not in named]):
        taken = ", ".join(f"{table.names[roles[role]]!r} as the {role}" for role in guessed)
        table.notes.append(f"Took column {taken}.")
    unused = [table.names[at] for at in free() if _may_be_ratings(table, at, options)]
    if unused and "rating" not in roles and "rating" not in given:
        table.fail(
            f"may have ratings in column {unused[0]!r}; name their column in {spelled('rating')}, "
            "or give 'none'"
        )
    return roles


def _role_by_content(table: Table, at: int, options: ReadOptions) -> str | None:
    cells, width = table.cells(at), len(table.names)
    if table.header and width >= _WIDE:
        return None
    if _holds_times(cells):
        return (
            None if table.header and names.is_named(table.header[at], names.NO_RATING) else "time"
        )
    if table.header:
        return "rating" if at == 2 and _may_be_ratings(table, at, options) else None
    return "rating" if at == 2 and any(cells) else None


def _may_be_ratings(table: Table, at: int, options: ReadOptions) -> bool:
    cells = table.cells(at)
    if table.header and names.is_named(table.header[at], names.NO_RATING):
        return False
    return are_figures(cells, options.get("words") or ()) and not _holds_times(cells)


def _holds_times(cells: list[str]) -> bool:
    return bool(filled(cells)) and all(map(_INSTANT.fullmatch, filled(cells)))
