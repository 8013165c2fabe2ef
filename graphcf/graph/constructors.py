"""The ways to make a graph: from a file, a frame, tuples, a matrix or NetworkX."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from graphcf.errors import InputError
from graphcf.events.feedback import Feedback, Kind, Scale
from graphcf.files.permissions import OWNER, permissions_of
from graphcf.graph import building
from graphcf.graph.core import GraphCore
from graphcf.memory import limited
from graphcf.packed import constant
from graphcf.read import ReadOptions, read_events
from graphcf.read.inference import feedback_of, reading_notes, words_of
from graphcf.read.options import are_paths
from graphcf.read.records import Records
from graphcf.read.urls import database_url, without_password
from graphcf.types import Id


class GraphConstructors(GraphCore):
    """The class methods of `RatingGraph`."""

    @classmethod
    def read(
        cls,
        path: str | PathLike[str] | Sequence[str | PathLike[str]] | None = None,
        *,
        kind: Kind | None = None,
        scale: Scale | None = None,
        worth: Mapping[str, float] | None = None,
        memory: int | str | None = None,
        **options: Unpack[ReadOptions],
    ) -> Self:
        """Read ratings or events from files or a database.

        Args:
            path: A file, a folder, a list of them, or a URL such as `sqlite:///shop.db` or
                `postgresql://host/shop`. A query over files needs none.
            kind: The kind of feedback, if the values do not tell it.
            scale: The lowest and the highest rating, or the ordered words of the scale.
            worth: What each type of event counts as, such as `{"view": 1, "purchase": 5}`.
            memory: The most memory to take, such as "4G". The rest goes to temporary files.
            **options: `user=`, `item=`, `rating=`, `amount=`, `event=`, `time=`, `basket=`,
                `id=` and `context=` name columns, and `sql=` is a query.
                `graphcf.read.ReadOptions` has the rest.
        """
        given = _given(**options)
        options["words"] = words_of(scale)
        with limited(memory):
            records, spec = read_events(path, **options)
            graph = cls.from_records(records, kind, scale, worth=worth)
        if url := database_url(path):
            given["database"] = without_password(url)
            if given["database"] != url:
                note = "The password is not stored; a refit takes it from PGPASSWORD or ~/.pgpass."
                graph = replace(graph, notes=(*graph.notes, note))
        reading = graph.reading | given | {"spec": spec.to_dict()}
        # A query may read files that nothing else names.
        permissions = OWNER if url or options.get("sql") else permissions_of(path)
        return replace(graph, reading=reading, permissions=permissions)

    @classmethod
    def from_frame(
        cls,
        frame: Any,
        *,
        kind: Kind | None = None,
        scale: Scale | None = None,
        worth: Mapping[str, float] | None = None,
        **options: Unpack[ReadOptions],
    ) -> Self:
        """From a table of ratings or events.

        Args:
            frame: A pandas, Polars or Arrow table.
            kind: The kind of feedback, if the values do not tell it.
            scale: The lowest and the highest rating, or the ordered words of the scale.
            worth: What each type of event counts as, such as `{"view": 1, "purchase": 5}`.
            **options: Which column is which, as for `read`.
        """
        return cls.read(frame, kind=kind, scale=scale, worth=worth, **options)

    @classmethod
    def from_edges(
        cls, edges: Iterable[Sequence[Any]], *, kind: Kind | None = None, scale: Scale | None = None
    ) -> Self:
        """From tuples.

        Args:
            edges: Each is (user, item), (user, item, rating) or (user, item, rating, time).
            kind: The kind of feedback, if the values do not tell it.
            scale: The lowest and the highest rating, or the ordered words of the scale.
        """
        from graphcf.read.objects import from_edges

        return cls.from_records(from_edges(edges, words_of(scale)), kind, scale)

    @classmethod
    def from_sparse(
        cls,
        matrix: Any,
        users: Sequence[Id] | None = None,
        items: Sequence[Id] | None = None,
        *,
        kind: Kind | None = None,
        scale: Scale | None = None,
    ) -> Self:
        """From a users × items matrix. Every stored entry is a rating, a zero too.

        Args:
            matrix: A SciPy sparse matrix or a NumPy array.
            users: The id of each row; by default its number.
            items: The id of each column; by default its number.
            kind: The kind of feedback, if the values do not tell it.
            scale: The lowest and the highest rating, or the ordered words of the scale.
        """
        from graphcf.read.objects import from_matrix

        return cls.from_records(from_matrix(matrix, users, items), kind, scale)

    @classmethod
    def from_networkx(
        cls, graph: Any, *, kind: Kind | None = None, scale: Scale | None = None, **options: Any
    ) -> Self:
        """From a bipartite graph.

        Args:
            graph: A NetworkX graph.
            kind: The kind of feedback, if the values do not tell it.
            scale: The lowest and the highest rating, or the ordered words of the scale.
            **options: `rating=` and `time=` name edge attributes, and `users=` the users' side.
        """
        from graphcf.graph.networkx_view import feedback_of_view
        from graphcf.read.objects import from_networkx

        records = from_networkx(graph, words=words_of(scale), **options)
        if kind is None and scale is None and (known := feedback_of_view(graph)):
            return cls.from_records(records, feedback=known)
        return cls.from_records(records, kind, scale)

    @classmethod
    def from_records(
        cls,
        records: Records,
        kind: Kind | None = None,
        scale: Scale | None = None,
        *,
        feedback: Feedback | None = None,
        worth: Mapping[str, float] | None = None,
    ) -> Self:
        if not len(records.users.codes):
            raise InputError(" ".join(["There are no ratings in the input.", *records.notes]))
        if kind == "unary":  # each row is one event, whatever number it holds
            records = replace(records, values=None)
        feedback = feedback or feedback_of(records, kind, scale)
        if feedback.scale and records.lacks_ratings:  # else amounts would be read as stars
            no_ratings = constant(np.array(np.nan), len(records.users.codes))
            records = replace(records, values=no_ratings, amounts=records.values)
        graph = building.built(cls, records, feedback, worth)
        notes = reading_notes(records, feedback) + graph.notes
        return replace(graph, notes=notes, reading=_given(kind=kind, scale=scale, worth=worth))

    @classmethod
    def of(cls, source: Any, **options: Any) -> Self:
        """A graph from any of the forms above, with that form's options. A graph stays as it is."""
        if isinstance(source, cls):
            return source
        if isinstance(source, str | PathLike | None) or are_paths(source):
            return cls.read(source, **options)
        if issparse(source) or (isinstance(source, np.ndarray) and _is_matrix(source)):
            return cls.from_sparse(source, **options)
        if hasattr(source, "columns") or hasattr(source, "iloc"):
            return cls.from_frame(source, **options)
        if hasattr(source, "adj"):
            return cls.from_networkx(source, **options)
        return cls.from_edges(source, **options)


def _given(**options: Any) -> dict[str, Any]:
    """The options that were given, as plain data that a model file can hold."""
    given = {name: value for name, value in options.items() if value is not None}
    return dict(json.loads(json.dumps(given, default=_plain, skipkeys=True)))


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, np.generic):
        return value.item()
    return list(value) if isinstance(value, Iterable) else str(value)


def _is_matrix(array: NDArray[Any]) -> bool:
    """Whether an array is users × items, and not a row for each edge."""
    if array.dtype.kind not in "biuf":
        return False
    if array.ndim == 2 and 2 <= array.shape[1] <= 4 and (array[:, :2] % 1 == 0).all():
        raise InputError(
            "this array may be a matrix or a row for each rating; "
            "use RatingGraph.from_sparse or RatingGraph.from_edges"
        )
    return True
