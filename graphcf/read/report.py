"""The words for how a table was read, or for why it could not be."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from graphcf.read.table import Table

_MOST_LISTED = 40
_MOST_UNUSED = 200
_ROLE_WORDS = {"event": "event type", "id": "event id", "clock": "time of day"}
_EXAMPLE = re.compile(r""" \(such as ('(\\.|[^'\\])*'|"(\\.|[^"\\])*")\)""")


def sql_name(name: str) -> str:
    """Quote a column's name for SQL. That of a nested field has several parts."""
    parts = name.split(".") if re.fullmatch(r"\w+(\.\w+)+", name) else [name]
    return ".".join('"{}"'.format(part.replace('"', '""')) for part in parts)


def sql_option(table: "Table", query: str) -> str:
    """Spell the option for a query over this table, unless the table comes from a query."""
    query = query.replace("FROM source", f"FROM {table.in_sql}")
    return "in the query" if table.once else f"with --sql {shlex.quote(query)}"


def sql_advice(table: "Table", name: str) -> str:
    """Spell the option that leaves out the rows in which a column is empty."""
    return sql_option(table, f"SELECT * FROM source WHERE {sql_name(name)} IS NOT NULL")


def listed_columns(table: "Table") -> str:
    shown = enumerate(table.names[:_MOST_LISTED])
    listed = ", ".join(f"{name[:40]!r} ({_example(table, at)})" for at, name in shown)
    more = len(table.names) - _MOST_LISTED
    return f"{listed} and {more:,} more" if more > 0 else listed


def layout_sentence(
    table: "Table",
    roles: Mapping[str, int],
    context: Sequence[int],
    by_position: Sequence[str],
    objections: Mapping[int, str],
) -> str:
    """Name every column. One that was taken by place gets an example, since it may be swapped."""

    def named(at: int) -> str:
        return repr(table.names[at]) if table.header and table.header[at] else f"column {at + 1}"

    def part(at: int) -> str:
        first, *others = [
            f"the {_ROLE_WORDS.get(role, role.split()[0])}" for role in roles if roles[role] == at
        ]
        also = f" (and {' and '.join(others)})" if others else ""
        example = f" (such as {_example(table, at)})" if at in places else ""
        return f"{named(at)} as {first}{also}{example}"

    places = {roles[role] for role in by_position}
    placed = [part(at) for at in sorted(places)]
    others = [part(at) for at in sorted(set(roles.values()) - places)]
    sentences = [f"Read {joined(others)}."] if others else []
    if placed:
        sentences.append(f"{'Took' if others else 'Read'} by place {joined(placed)}.")
    used = {*roles.values(), *context}
    unused = {at: objections.get(at) for at in range(table.width) if at not in used}
    # A spreadsheet adds columns that have neither a name nor a value.
    unused = {
        at: why
        for at, why in unused.items()
        if (table.header and table.header[at]) or any(table.cells(at))
    }
    if unused:
        left = [named(at) + (f" (it {why})" if why else "") for at, why in unused.items()]
        more = [f"{len(left) - _MOST_UNUSED:,} more"] if len(left) > _MOST_UNUSED else []
        sentences.append(f"Did not use {joined(left[:_MOST_UNUSED] + more)}.")
    return " ".join(sentences)


def without_examples(notes: Iterable[str]) -> tuple[str, ...]:
    """The notes without the sample values in them, one of which may be a user's id."""
    return tuple(_EXAMPLE.sub("", note) for note in notes)


def joined(parts: Sequence[str], word: str = "and") -> str:
    return f" {word} ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _example(table: "Table", at: int) -> str:
    cell = next(filter(None, table.cells(at)), "")
    return repr(cell if len(cell) <= 30 else f"{cell[:29]}…")
