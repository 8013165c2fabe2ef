"""Which column is which, from the header and the first rows."""

import re

from graphcf.io import names
from graphcf.io.header import are_figures, filled
from graphcf.io.options import ROLES, ReadOptions, spelled
from graphcf.io.table import Table

_LIST_WIDTH = 4  # user, item, rating and time
_LEVELS = 21  # a usual scale has no more, while a column of ids soon has
_CLOCK = re.compile(r"\d\d?:\d\d[:.\d]*( ?[AaPp][Mm])?")
_INSTANT = re.compile(r"\d{9,}(\.\d*)?|\w+[-/. ]\w+[-/., ]+\d\d.*")


def is_wide(table: Table, options: ReadOptions) -> bool:
    """Whether the table is a matrix of users and items."""
    if (wide := options.get("wide")) is not None:
        return wide
    if any(options.get(role) is not None for role in ROLES[1:]) or options.get("context"):
        return False
    header, words = table.header, options.get("words") or ()
    columns = [table.cells(at) for at in range(1, len(table.names))]
    if columns and not any(columns[-1]) and not (header and header[-1]):
        columns.pop()
    named = {at for role in ROLES for at in names.usual(role, table.names) if at}
    if len(columns) < 2 or len(named) > len(columns) / 10:
        return False
    if any(_holds_times(c) or (filled(c) and not are_figures(c, words)) for c in columns):
        return False

    is_narrow = len(columns) < _LIST_WIDTH
    has_levels = len(filled(list({cell for cells in columns for cell in cells}))) <= _LEVELS
    if header and has_row_ids(table):
        holds_no_ids = not all(map(str.isdecimal, columns[0]))
        is_framed = len(columns) > 2 or (not header[0] and not header[1].isdecimal())
        if holds_no_ids or not is_narrow or (has_levels and is_framed):
            return True
        if header[0] and not names.is_key(header[0]):
            return False
    elif is_narrow or has_levels:
        return not is_narrow
    return table.fail(
        "may be a matrix of users and items or a list of ratings; "
        f"give {spelled('wide')} or {spelled('item')}"
    )


def has_corner(table: Table) -> bool:
    """Whether the header says that the first column holds ids."""
    return table.header is not None and (not table.header[0] or names.is_key(table.header[0]))


def has_row_ids(table: Table) -> bool:
    """Whether the first column holds a different id in each row."""
    first = filled(table.cells(0))
    if not first or len(set(first)) < len(first):
        return False
    if has_corner(table) or not any(cell[0].isdigit() for cell in first):
        return True
    return not are_figures(first) or (len(first) > 10 and all(map(str.isdecimal, first)))


def assign(table: Table, options: ReadOptions) -> dict[str, int]:
    """The position of each role's column: as given, else by its name, else by its place."""
    given = {role: str(name) for role in ROLES if (name := options.get(role)) is not None}
    roles = {role: table.find(n) for role, n in given.items() if n not in ("False", "none")}
    context = [table.find(name) for name in options.get("context") or ()]
    if len({at for role, at in roles.items() if role != "title"}) < len(roles.keys() - {"title"}):
        table.fail(f"cannot use one column twice among {', '.join(roles)}")

    def free() -> dict[int, str]:
        taken = {*roles.values(), *context}
        return {at: name for at, name in enumerate(table.names) if at not in taken}

    for role in ROLES:
        if role == "amount" and "rating" in given:
            continue
        if role not in given and (found := names.surest(role, free())):
            if len(found) > 1 and role in ("user", "item", "rating"):
                choices = " or ".join(f"{at + 1} ({table.names[at]})" for at in found)
                table.fail(f"may have its {role}s in column {choices}; give {spelled(role)}")
            roles[role] = found[0]

    if "time" in roles:
        for at in names.surest("time", free())[:1]:
            if filled(table.cells(at)) and all(map(_CLOCK.fullmatch, filled(table.cells(at)))):
                roles["clock"] = at  # the time of day, beside the date

    named = set(roles)
    for role in ("user", "item"):
        if role not in roles:
            roles[role] = _by_place(table, role, list(free()), len(named))
    for at in free():
        guess = _by_content(table, at, options)
        if guess and guess not in given and (guess == "time" or not {"amount", "event"} & {*roles}):
            roles.setdefault(guess, at)

    if not {"rating", "amount", "event"} & {*roles, *given}:
        for at, name in free().items():
            if _may_be_ratings(table, at, options):
                table.fail(
                    f"may have ratings in column {name!r}; "
                    f"set {spelled('rating')} to their column, or to 'none'"
                )
    guesses = [f"{table.names[at]!r} as the {r}" for r, at in roles.items() if r not in named]
    if guesses and (table.header or any(any(table.cells(at)) for at in free())):
        table.notes.append(f"Took {', '.join(guesses)}.")
    return roles


def assign_friends(table: Table) -> dict[str, int]:
    """For edges between users: the friend is the item, and the strength the rating."""
    free = {at: name for at, name in enumerate(table.names) if any(table.cells(at))}
    roles = {}
    for role, pattern in names.BETWEEN_USERS.items():
        for at in [at for at in free if names.is_named(free[at], pattern)][:1]:
            roles[role] = at
            del free[at]
    unnamed = [role for role in ROLES[: 2 if table.header else 3] if role not in roles]
    roles |= dict(zip(unnamed, free, strict=False))
    if not {"user", "item"} <= roles.keys():
        table.fail("needs a column of users and a column of their friends")
    return roles


def _by_place(table: Table, role: str, free: list[int], named: int) -> int:
    """The first free column, unless the header gives reason to doubt it."""
    if header := table.header:
        free = [at for at in free if header[at]]
        if len(header) > _LIST_WIDTH or (named > 1 and len(free) > 1):
            free = []
    if not free:
        table.fail(
            f"has no {role} column among {', '.join(table.names[:20])}; name it with "
            f"{spelled(role)}" + (f", or give {spelled('wide')}" if named < 2 else "")
        )
    return free[0]


def _by_content(table: Table, at: int, options: ReadOptions) -> str | None:
    cells = table.cells(at)
    if table.header is None:
        if _holds_times(cells) or (at == 3 == len(table.names) - 1 and are_figures(cells)):
            return "time"
        return "rating" if at == 2 and any(cells) else None
    if len(table.header) > _LIST_WIDTH or names.is_named(table.header[at], names.NO_RATING):
        return None
    if _holds_times(cells):
        return "time"
    return "rating" if at == 2 and _may_be_ratings(table, at, options) else None


def _may_be_ratings(table: Table, at: int, options: ReadOptions) -> bool:
    cells = table.cells(at)
    if table.header and names.is_named(table.header[at], names.NO_RATING):
        return False
    return are_figures(cells, options.get("words") or ()) and not _holds_times(cells)


def _holds_times(cells: list[str]) -> bool:
    present = filled(cells)
    return bool(present) and all(map(_INSTANT.fullmatch, present))
