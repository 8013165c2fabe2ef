"""A model's numbers go into a draft, a batch at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from graphcf import progress
from graphcf.model.shapes.links import Links
from graphcf.neo4j.batches import BATCH, ends, spans
from graphcf.neo4j.publish.generations import Draft
from graphcf.neo4j.publish.stored_shapes import Columns, StoredPart
from graphcf.types import Id, Ints, Side

_PART = """
MATCH (owner:GraphcfGeneration {id: $id})
CREATE (owner)-[:HAS_PART]->(part:GraphcfPart) SET part = $properties
"""


def write_ranks(draft: Draft, items: Sequence[Id], columns: Columns) -> None:
    _write_constants(draft, "RANKS", "item", items, columns, part=None)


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
    places = np.arange(links.matrix.nnz) if only is None else only
    sources, targets = links.rows.owners()[places], links.rows.indices[places]
    with progress.step("Writing links", len(places)) as advance:
        for span in spans(len(places)):
            columns = _link_columns(links, places[span])
            draft.write(
                draft.database.template("store/links", side=side, names=tuple(columns)),
                name=draft.name,
                part=key,
                only=None if only is None else draft.id,
                values=list(columns.values()),
                **ends("sources", ids, sources[span]),
                **ends("targets", ids, targets[span]),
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
        columns["attributes"] = [[*one] or None for one in shares]
        columns["shares"] = [[*one.values()] or None for one in shares]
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
