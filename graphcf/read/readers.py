"""The ways in. Each loads its libraries when it is called, so a saved model needs none of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any, Unpack, cast

from graphcf.read import names
from graphcf.read.options import ROLES, CatalogueOptions, ReadOptions, check
from graphcf.read.records import Records
from graphcf.read.report import layout_sentence
from graphcf.read.spec import Spec
from graphcf.types import Attributes, Id, Side

if TYPE_CHECKING:
    from graphcf.read.table import Table


def read_events(source: Any, **options: Unpack[ReadOptions]) -> tuple[Records, Spec]:
    """Open a source, guess its spec from a sample unless one is given, and convert its rows."""
    from graphcf.read.convert import convert, id_notes
    from graphcf.read.guess.roles import find_layout
    from graphcf.read.matrices import is_wide, matrix_records
    from graphcf.read.sources import opened

    check(options, ReadOptions.__annotations__)
    if isinstance(context := options.get("context"), str | int):
        options["context"] = [context]
    spec = Spec.from_dict(plain) if (plain := options.get("spec")) else None
    if spec and not options.get("sql"):
        options["lines"] = spec.lines or False
        if spec.header and not spec.lines:
            options["header"] = True
    with opened(source, options) as table:
        has_header = table.header is not None
        if spec.wide if spec else is_wide(table, options):
            return matrix_records(table, options), Spec(header=has_header, wide=True)
        layout = None
        if spec:
            spec = spec.applied_to(table)
        else:
            layout = find_layout(table, options)
            spec = Spec(table.names, layout.roles, has_header, lines=table.lines)
        dates, decimal = options.get("dates") or spec.dates, options.get("decimal") or spec.decimal
        records, spec = convert(table, replace(spec, dates=dates, decimal=decimal), options)
        used = [table.find(name) for name in options.get("context") or ()]
        by_position, unused = (layout.by_position, layout.unused) if layout else ([], {})
        sentence = table.layout or layout_sentence(table, spec.roles, used, by_position, unused)
    return replace(records, layout=sentence, notes=records.notes + id_notes(records)), spec


def read_friends(source: Any) -> tuple[Iterable[tuple[Id, Id, float]], tuple[str, ...]]:
    """(user, friend, strength) from a file, a frame, edges or a NetworkX graph, and notes."""
    from graphcf.read.convert import convert
    from graphcf.read.objects import from_edges
    from graphcf.read.sources import opened

    if hasattr(source, "adj"):
        source = source.to_directed(as_view=True).edges(data="weight", default=1)
    if isinstance(source, str | PathLike) or hasattr(source, "columns"):
        with opened(source, {"user": 1, "item": 2}) as table:
            rows = convert(table, Spec(table.names, _friend_roles(table)), {})[0]
    else:
        rows = from_edges(source, ())
    users, friends = ([side.labels[at] for at in side.codes] for side in (rows.users, rows.items))
    strengths = [1.0] * len(users) if rows.values is None else rows.values.tolist()
    return zip(users, friends, strengths, strict=True), rows.notes


def _friend_roles(table: "Table") -> dict[str, int]:
    """The friend is read as the item, and the strength as the rating."""
    free = {at: name for at, name in enumerate(table.names) if any(table.cells(at))}
    roles = {}
    for role, pattern in names.BETWEEN_USERS.items():
        named = next((at for at in free if names.is_named(free[at], pattern)), None)
        if named is not None:
            roles[role] = named
            del free[named]
    unnamed = [role for role in ROLES[: 2 if table.header else 3] if role not in roles]
    roles |= dict(zip(unnamed, free, strict=False))
    if not {"user", "item"} <= roles.keys():
        table.fail("needs a column of users and a column of their friends")
    return roles


def read_catalogue(
    source: Any, side: Side, known: Sequence[Id], **options: Unpack[CatalogueOptions]
) -> tuple[Attributes, tuple[str, ...]]:
    """Titles and attributes by id, from a file, a frame or a dict, and how they met `known`."""
    from graphcf.read.attributes import plain_attributes
    from graphcf.read.catalogue import catalogue
    from graphcf.read.sources import opened

    check(options, CatalogueOptions.__annotations__)
    if isinstance(source, Mapping):
        return {label: plain_attributes(given) for label, given in source.items()}, ()
    with opened(source, cast(ReadOptions, {**options, "lines": False})) as table:
        return catalogue(table, side, known, options)


def read_attributes(source: Any, side: Side, **options: Unpack[CatalogueOptions]) -> Attributes:
    """Titles and attributes by id, with no graph to hold the ids against."""
    return read_catalogue(source, side, (), **options)[0]
