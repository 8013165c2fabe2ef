"""The refusals of a guess, with options that work when they are pasted."""

import re
import shlex
from collections.abc import Mapping, Sequence
from typing import NoReturn

from graphcf.read import cells, names
from graphcf.read.guess.layout import Layout, Question
from graphcf.read.options import option_name
from graphcf.read.report import joined, listed_columns, sql_name, sql_option
from graphcf.read.table import Table

_SEVERAL = re.compile(r"\S ?([,;|]) ?\S|^\S*\d\S*( )\S*\d\S*( \S*\d\S*)*$")
_JSON = re.compile(r"\[.*\]|\{.*:.*\}", re.DOTALL)


def refuse(table: Table, questions: Sequence[Question], example: Mapping[str, int]) -> NoReturn:
    """Raise one message with all that is open, the options that settle it and the columns."""
    roles = [question.role for question in questions]
    options = [
        option_name(role) + (" as a column or 'none'" if role in ("rating", "amount") else "")
        for role in roles
    ]
    message = f"{' and '.join(q.complaint for q in questions)}; give {joined(options)}"
    if example:
        pasted = (f"--{role}-column {_word(table, at)}" for role, at in example.items())
        message += f", for example {' '.join(pasted)}"
    if "item" in roles or not table.header:
        message += (
            f"; a matrix needs {option_name('wide')}, and lists of items {option_name('lines')}"
        )
    table.fail(f"{message}. Its columns are {listed_columns(table)}")


def refuse_lists(layout: Layout) -> None:
    """A list or an object is never an id, so show the query that gives its entries a row each."""
    table, item = layout.table, layout.roles.get("item")
    lists = [at for at in range(table.width) if layout.evidence.is_list(at)]
    if item in lists:
        _refuse_nested(table, item)
    if lists and (item is None or "item" in layout.by_position):
        named = [at for at in lists if layout.is_named(at, f"{names.ITEM_LIST}|events|lines")]
        _refuse_nested(table, (named or lists)[0])
    if item is not None and layout.options.get("item") is None:
        _refuse_text_lists(layout, item)
    for role, at in layout.roles.items():
        is_guessed_id = role in ("user", "item") and layout.options.get(role) is None
        if role != "title" and at in lists:
            table.fail(f"has a list in column {table.names[at]!r}, which cannot be the {role}")
        if is_guessed_id and _are_json(table.cells(at)):
            table.fail(
                f"has JSON in column {table.names[at]!r}, which cannot be the {role}; take the id "
                f"out of it with {option_name('sql')}, or if it is one, give {option_name(role)}"
            )


def _are_json(top: list[str]) -> bool:
    return cells.mostly(top, _JSON.fullmatch)


def _refuse_nested(table: Table, at: int) -> NoReturn:
    column = sql_name(table.names[at])
    if "{" in "".join(table.cells(at)):
        _refuse_list(table, at, f"unnest({column}, recursive := true)")
    _refuse_list(table, at, f"unnest({column}) AS item")


def _refuse_text_lists(layout: Layout, at: int) -> None:
    """`tea|jam` is no item under a plural name, or under none if its parts change places."""
    table, top = layout.table, set(cells.filled(layout.table.cells(at)))
    marks = [match[1] or match[2] for match in map(_SEVERAL.search, top) if match]
    mark = max(marks, key=marks.count, default=",")
    lists = [[part.strip() for part in cell.split(mark)] for cell in top]
    firsts, others = {parts[0] for parts in lists}, {part for parts in lists for part in parts[1:]}
    recur = len(marks) > len(top) / 2 and len(firsts & others) > len(firsts) / 3
    is_plural = layout.is_named(at, names.ITEM_LIST) and len(marks) > len(top) / 4
    is_array = _are_json(list(top)) and "{" not in "".join(top)
    if is_array or is_plural or (recur and "item" in layout.by_position):
        quotes = ", $$ []$$ || chr(34) || chr(39)" if is_array else ""
        entry = f"trim(unnest(string_split({sql_name(table.names[at])}, $${mark}$$)){quotes})"
        _refuse_list(table, at, f"{entry} AS item", f"; if it is one, give {option_name('item')}")


def _refuse_list(table: Table, at: int, entry: str, more: str = "") -> NoReturn:
    name = table.names[at]
    others = "*, " if "." in name else f"* EXCLUDE ({sql_name(name)}), "
    how = sql_option(table, f"SELECT {others if table.width > 1 else ''}{entry} FROM source")
    table.fail(f"seems to list several items in column {name!r}; give each a row {how}{more}")


def _word(table: Table, at: int) -> str:
    name = table.names[at]
    is_plain = name.isprintable() and name.lower() != "none" and table.find(name) == at
    return shlex.quote(name) if is_plain else str(at + 1)
