"""A model's numbers go into a draft, a batch at a time."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from graphcf import progress
from graphcf.model import Model
from graphcf.model.shapes import ItemLinks
from graphcf.model.shapes.links import Links
from graphcf.neo4j.batches import BATCH, ends, spans
from graphcf.neo4j.publish.generations import Draft
from graphcf.neo4j.publish.stored_shapes import (
    Columns,
    StoredPart,
    as_lists,
    packed_links,
    rank_columns,
)
from graphcf.types import Id, Ints, Side

_PART = """
MATCH (owner:GraphcfGeneration {id: $id})
CREATE (owner)-[:HAS_PART]->(part:GraphcfPart) SET part = $properties
"""


def write_ranks(draft: Draft, items: Sequence[Id], model: Model) -> None:
    """Each item's numbers. A list is far quicker to read than as many relationships."""
    columns, shape = rank_columns(model), model.shape
    if not isinstance(shape, ItemLinks):
        _write_constants(draft, "RANKS", "item", items, columns, part=None)
        return
    size, names = len(model.popularity), ("targets", "moreTargets", "weights")
    query = draft.database.template(
        "store/constants", relationship="RANKS", side="item", names=(*columns, *names)
    )
    longest = int(shape.links.rows.lengths.max(initial=0))
    with progress.step("Writing items", size) as advance:
        for span in spans(size, max(10 * BATCH // (longest + 10), 1)):
            rows = packed_links(shape, np.arange(span.start, span.stop))
            targets, weights = rows.indices.tolist(), rows.data.tolist()
            lists = [
                as_lists(items, targets[start:stop], weights[start:stop])
                for start, stop in pairwise(rows.indptr.tolist())
            ]
            values = [column[span].tolist() for column in columns.values()]
            values += [[row[name] for row in lists] for name in names]
            draft.write(query, ids=items[span], values=values)
            advance(span.stop - span.start)


def write_part(draft: Draft, key: int, part: StoredPart, ids: dict[Side, Sequence[Id]]) -> None:
    """A part's node and its constants, without its links."""
    draft.write(_PART, properties={**part.properties, "id": key})
    for side, columns in part.fitted.items():
        nodes = (
            ids[side] if part.fitted_nodes is None else [ids[side][n] for n in part.fitted_nodes]
        )
        _write_constants(draft, "FITTED", side, nodes, columns, part=key)


def write_whole_part(
    draft: Draft, key: int, part: StoredPart, ids: dict[Side, Sequence[Id]]
) -> None:
    write_part(draft, key, part, ids)
    if part.links:
        write_links(draft, key, *part.links, ids[part.links[0]])


def write_links(
    draft: Draft, key: int, side: Side, links: Links, ids: Sequence[Id], only: Ints | None = None
) -> None:
    """A part's links. Those at the places in `only` are for the draft alone, as in an update."""
    size = links.matrix.nnz if only is None else len(only)
    with progress.step("Writing links", size) as advance:
        for span in spans(size):
            places = np.arange(span.start, span.stop) if only is None else only[span]
            columns = _link_columns(links, places)
            draft.write(
                draft.database.template("store/links", side=side, names=tuple(columns)),
                name=draft.name,
                part=key,
                only=None if only is None else draft.id,
                values=list(columns.values()),
                **ends("sources", ids, links.rows.indptr.searchsorted(places, "right") - 1),
                **ends("targets", ids, links.rows.indices[places]),
            )
            advance(span.stop - span.start)


def _link_columns(links: Links, places: Ints) -> dict[str, list[Any]]:
    arrays = {"weight": links.rows.data, "support": links.support, **links.columns}
    columns = {name: array[places].tolist() for name, array in arrays.items()}
    for name, array in arrays.items():
        if array.dtype == bool:  # a flag is stored only where it is set
            columns[name] = [flag or None for flag in columns[name]]
    if links.attribute_vectors:
        shares = links.shares(places)
        columns["attributes"] = [[*shared] or None for shared in shares]
        columns["shares"] = [[*shared.values()] or None for shared in shares]
    return columns


def _write_constants(
    draft: Draft,
    relationship: str,
    side: Side,
    ids: Sequence[Id],
    columns: Columns,
    part: int | None,
) -> None:
    query = draft.database.template(
        "store/constants", relationship=relationship, side=side, names=tuple(columns)
    )
    size = min(map(len, columns.values()))
    width = sum(np.size(column[0]) for column in columns.values())
    for span in spans(size, max(min(BATCH, 10 * BATCH // width), 1)):
        values = [column[span].tolist() for column in columns.values()]
        draft.write(query, part=part, ids=ids[span], values=values)
