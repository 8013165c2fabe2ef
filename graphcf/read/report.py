"""The words for how a table was read, or for why it could not be."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from graphcf.read.options import spelled

if TYPE_CHECKING:
    from graphcf.read.table import Table

_MOST_LISTED = 40
_MOST_UNUSED = 8
_ROLE_WORDS = {"event": "event type", "id": "event id", "clock": "time of day"}
_EXAMPLE = re.compile(r""" \(such as ('(\\.|[^'\\])*'|"(\\.|[^"\\])*")\)""")


class Question(NamedTuple):
    """A role that only the user can settle."""

    role: str
    complaint: str  # follows the name of the file
    suggestion: int | None = None


def refuse(table: "Table", questions: Sequence[Question]) -> NoReturn:
    """One message with all that is open, the options that settle it and the columns to pick."""
    options = [
        spelled(one.role) + (" as a column or 'none'" if one.role in ("rating", "amount") else "")
        for one in questions
    ]
    message = f"{' and '.join(one.complaint for one in questions)}; give {joined(options)}"
    pasted = [
        f"--{one.role}-column {shlex.quote(table.names[one.suggestion])}"
        for one in questions
        if one.suggestion is not None and table.names[one.suggestion].isprintable()
    ]
    if pasted:
        message += f", for example {' '.join(pasted)}"
    if "item" in {one.role for one in questions} or not table.header:
        message += f"; a matrix needs {spelled('wide')}, and lists of items {spelled('lines')}"
    table.fail(f"{message}. Its columns are {listed_columns(table)}")


def listed_columns(table: "Table") -> str:
    shown = enumerate(table.names[:_MOST_LISTED])
    listed = ", ".join(f"{name[:40]!r} ({_example(table, at)})" for at, name in shown)
    more = len(table.names) - _MOST_LISTED
    return f"{listed} and {more:,} more" if more > 0 else listed


def layout_sentence(
    table: "Table", roles: Mapping[str, int], by_place: Sequence[str], unused: Mapping[int, str]
) -> str:
    """Only a column that was taken by place gets an example, since only it may be swapped."""

    def named(at: int) -> str:
        return repr(table.names[at]) if table.header and table.header[at] else f"column {at + 1}"

    def part(at: int) -> str:
        first, *others = [
            f"the {_ROLE_WORDS.get(role, role)}" for role in roles if roles[role] == at
        ]
        also = f" (and {' and '.join(others)})" if others else ""
        example = f" (such as {_example(table, at)})" if at in places else ""
        return f"{named(at)} as {first}{also}{example}"

    places = {roles[role] for role in by_place}
    placed = [part(at) for at in sorted(places)]
    others = [part(at) for at in sorted(set(roles.values()) - places)]
    sentences = [f"Read {joined(others)}."] if others else []
    if placed:
        sentences.append(f"{'Took' if others else 'Read'} by place {joined(placed)}.")
    if unused:
        left = [named(at) + (f" (it {why})" if why else "") for at, why in unused.items()]
        more = [f"{len(left) - _MOST_UNUSED:,} more"] if len(left) > _MOST_UNUSED else []
        sentences.append(f"Did not use {joined(left[:_MOST_UNUSED] + more)}.")
    return " ".join(sentences)


def without_examples(notes: Iterable[str]) -> tuple[str, ...]:
    """The notes without the sample values in them, one of which may be a user's id."""
    return tuple(_EXAMPLE.sub("", note) for note in notes)


def joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _example(table: "Table", at: int) -> str:
    cell = next(filter(None, table.cells(at)), "")
    return repr(cell if len(cell) <= 30 else f"{cell[:29]}…")
