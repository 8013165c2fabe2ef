"""The ways in. Each loads its libraries when it is called, so a saved model needs none of them."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, Unpack, cast

from graphcf.read.options import CatalogueOptions, ReadOptions, check
from graphcf.read.records import Records
from graphcf.types import Attributes, Id, Side


def read_ratings(path: str | PathLike[str], **options: Unpack[ReadOptions]) -> Records:
    """The rows of a file: delimited text, JSON Lines, Parquet or a workbook, packed or not."""
    return frame_records(path, **options)


def frame_records(frame: Any, **options: Unpack[ReadOptions]) -> Records:
    """The rows of a pandas, Polars or Arrow table."""
    from graphcf.read.matrices import is_wide, matrix_records
    from graphcf.read.ratings import table_records
    from graphcf.read.sources import opened

    check(options, ReadOptions.__annotations__)
    if isinstance(context := options.get("context"), str | int):
        options["context"] = [context]
    with opened(frame, options) as table:
        return (matrix_records if is_wide(table, options) else table_records)(table, options)


def edge_records(edges: Iterable[Any], words: Sequence[str] = ()) -> Records:
    """Edges as (user, item), (user, item, rating) or (user, item, rating, time)."""
    from graphcf.read.objects import from_edges

    return from_edges(edges, words)


def sparse_records(
    matrix: Any, users: Iterable[Any] | None = None, items: Iterable[Any] | None = None
) -> Records:
    """The stored entries of a users × items matrix, zeros too. In a dense one, NaN is missing."""
    from graphcf.read.objects import from_matrix

    return from_matrix(matrix, users, items)


def networkx_records(
    graph: Any,
    rating: str | bool | None = None,
    time: str | bool | None = None,
    users: Iterable[Hashable] | None = None,
    words: Sequence[str] = (),
) -> Records:
    """The edges between users and items, told apart by `users`, by tag or by `bipartite`."""
    from graphcf.read.objects import from_networkx

    return from_networkx(graph, rating, time, users, words)


def read_friends(source: Any) -> tuple[Iterable[tuple[Id, Id, float]], tuple[str, ...]]:
    """(user, friend, strength) from a file, a frame, edges or a NetworkX graph, and notes."""
    from graphcf.read.friends import friend_records
    from graphcf.read.sources import opened

    if hasattr(source, "adj"):
        source = source.to_directed(as_view=True).edges(data="weight", default=1)
    if isinstance(source, str | PathLike) or hasattr(source, "columns"):
        with opened(source, {"user": 1, "item": 2}) as table:
            rows = friend_records(table)
    else:
        rows = edge_records(source)
    users, friends = ([side.labels[at] for at in side.codes] for side in (rows.users, rows.items))
    strengths = [1.0] * len(users) if rows.values is None else rows.values.tolist()
    return zip(users, friends, strengths, strict=True), rows.notes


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
