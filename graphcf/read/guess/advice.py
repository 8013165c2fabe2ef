"""The refusals of a guess, with options that work when they are pasted."""

import re
import shlex
from collections.abc import Mapping, Sequence
from typing import NoReturn

from graphcf.read import cells, names
from graphcf.read.guess.layout import Layout, Question
from graphcf.read.options import spelled
from graphcf.read.report import joined, listed_columns, sql_name, sql_option
from graphcf.read.table import Table

_SEVERAL = re.compile(r"\S ?([,;|]) ?\S|^\d+( )\d+( \d+)*$")


def refuse(table: Table, questions: Sequence[Question], example: Mapping[str, int]) -> NoReturn:
    """Raise one message with all that is open, the options that settle it and the columns."""
    roles = [question.role for question in questions]
    options = [
        spelled(role) + (" as a column or 'none'" if role in ("rating", "amount") else "")
        for role in roles
    ]
    message = f"{' and '.join(q.complaint for q in questions)}; give {joined(options)}"
    if example:
        pasted = (f"--{role}-column {_word(table, at)}" for role, at in example.items())
        message += f", for example {' '.join(pasted)}"
    if "item" in roles or not table.header:
        message += f"; a matrix needs {spelled('wide')}, and lists of items {spelled('lines')}"
    table.fail(f"{message}. Its columns are {listed_columns(table)}")


def refuse_lists(layout: Layout) -> None:
    """A list or an object is never an id, so show the query that gives its entries a row each."""
    table, item = layout.table, layout.roles.get("item")
    lists = [at for at in range(table.width) if layout.evidence.is_list(at)]
    if item in lists:
        lists = [item]
    elif item is None or (lists and "item" in layout.by_place):
        lists.sort(key=lambda at: not layout.is_named(at, f"{names.ITEM_LIST}|events|lines"))
    elif layout.options.get("item") is None and layout.is_named(item, names.ITEM_LIST):
        found = list(map(_SEVERAL.search, set(cells.filled(table.cells(item)))))
        marks = [match[1] or match[2] for match in found if match]
        if len(marks) > len(found) / 4:  # under a name in the plural, `tea|jam` is no item
            column = sql_name(table.names[item])
            entry = f"unnest(string_split({column}, $${marks[0]}$$))"
            is_bracketed = any(cell.startswith("[") for cell in table.cells(item))
            quotes = ", $$ []$$ || chr(34) || chr(39)" if is_bracketed else ""
            entry = f"trim({entry}{quotes})"
            _refuse_list(table, item, f"{entry} AS item", f"; if it is one, give {spelled('item')}")
        lists = []
    else:
        lists = []
    for at in lists[:1]:
        column, has_objects = sql_name(table.names[at]), "{" in "".join(table.cells(at))
        entry = (
            f"unnest({column}, recursive := true)" if has_objects else f"unnest({column}) AS item"
        )
        _refuse_list(table, at, entry)
    for role, at in layout.roles.items():
        if role != "title" and layout.evidence.is_list(at):
            table.fail(f"has a list in column {table.names[at]!r}, which cannot be the {role}")


def _refuse_list(table: Table, at: int, entry: str, more: str = "") -> NoReturn:
    name = table.names[at]
    others = "*, " if "." in name else f"* EXCLUDE ({sql_name(name)}), "
    how = sql_option(table, f"SELECT {others if table.width > 1 else ''}{entry} FROM source")
    table.fail(f"seems to list several items in column {name!r}; give each a row {how}{more}")


def _word(table: Table, at: int) -> str:
    name = table.names[at]
    is_plain = name.isprintable() and name.lower() != "none" and table.find(name) == at
    return shlex.quote(name) if is_plain else str(at + 1)
