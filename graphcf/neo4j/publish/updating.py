"""A published model takes in the events since its fit. Only the links that change are written."""

from collections.abc import Sequence

import numpy as np

from graphcf.events.table import pair_keys
from graphcf.graph import RatingGraph
from graphcf.graph.edits import reindexed
from graphcf.methods.settings import method_of
from graphcf.methods.updating import updated
from graphcf.model import Model
from graphcf.model.recommender import Recommender
from graphcf.model.shapes.links import Links
from graphcf.neo4j.batches import spans
from graphcf.neo4j.connection import StoreError
from graphcf.neo4j.database import Database
from graphcf.neo4j.events.impressions import prune_impressions
from graphcf.neo4j.publish import drafts, generations, graph_cache, publishing
from graphcf.neo4j.publish.checkpoints import Checkpoint, read_checkpoint
from graphcf.neo4j.publish.generations import Draft
from graphcf.neo4j.publish.stored_shapes import stored_parts
from graphcf.neo4j.query.served import Generation
from graphcf.types import Bools, Id, Ints

_SHARE = "MATCH (old:GraphcfGeneration {id: $old}) SET old.updating = true"


def update(database: Database, name: str, published: Recommender) -> None:
    """`published` is the model that is served under the name."""
    served = Generation.served(database, name)
    database = database.using(served.schema)
    prune_impressions(database, served.feedback)
    graph = graph_cache.current_graph(database, name, served)
    checkpoint = read_checkpoint(database, served.id)
    if checkpoint is None:
        method, task = method_of(published)
        publishing.publish(database, method.fit(graph, task), name, updating=served.id)
        return
    graph = _in_order_of(graph, checkpoint.items)
    model = updated(Model(served.about, graph, checkpoint.shape, checkpoint.popularity))
    if model.graph.items is graph.items and model.about is served.about:
        _write_difference(database, name, served, checkpoint, model)
    else:  # so much had changed that it was fitted again
        publishing.publish(database, model, name, updating=served.id)


def _in_order_of(graph: RatingGraph, fitted: list[Id]) -> RatingGraph:
    """With the fitted items first, as the links have them."""
    graph = graph.with_nodes(items=fitted)
    first = graph.items.indices(fitted)
    order = np.concatenate([first, np.setdiff1d(np.arange(len(graph.items)), first)])
    if np.array_equal(order, np.arange(len(order))):
        return graph
    return reindexed(graph, np.arange(len(graph.users)), order)


def _write_difference(
    database: Database, name: str, served: Generation, old: Checkpoint, model: Model
) -> None:
    parts = stored_parts(model.shape)
    ids: publishing.StoredIds = {"user": model.graph.users.labels, "item": model.graph.items.labels}
    clock = served.properties.get("clock")
    properties = publishing.description(database, name, model, parts, ids, clock)
    with generations.drafting(database, name, properties | {"updating": True}, served.id) as draft:
        if not generations.sweep(database, name):
            raise StoreError(f"an earlier generation of {name!r} is still being read; try again")
        # Queries look at a link's `only` just while their generation is `updating`.
        draft.write(_SHARE, old=served.id)
        if not generations.readers_finish(database):
            raise StoreError(f"a query of {name!r} is taking long; try again")
        drafts.write_ranks(draft, ids["item"], model)
        for part in parts:
            if checkpoint := publishing.checkpoint_of(model, part, old.part, ids["item"]):
                drafts.write_part(draft, old.part, part, ids)
                _replace_links(draft, served.id, old, checkpoint)
                checkpoint.write(draft)
            else:
                drafts.write_whole_part(draft, generations.new_id(), part, ids)
        draft.serve()
    graph_cache.remember(database, name, draft.id, model.graph)


def _replace_links(draft: Draft, served: int, old: Checkpoint, new: Checkpoint) -> None:
    stays, is_there = _equal_links(old.shape.links, new.shape.links)
    rows = old.shape.links.rows
    sources, targets = rows.owners()[~stays], rows.indices[~stays]
    query = draft.database.template("store/outdate_links")
    for span in spans(len(sources)):
        distinct, starts = np.unique(sources[span], return_index=True)
        draft.write(
            query,
            old=served,
            part=old.part,
            sources=_at(old.items, distinct),
            targets=[_at(old.items, theirs) for theirs in np.split(targets[span], starts[1:])],
        )
    added = np.flatnonzero(~is_there)
    drafts.write_links(draft, new.part, "item", new.shape.links, new.items, only=added)


def _equal_links(old: Links, new: Links) -> tuple[Bools, Bools]:
    """Of each, the links that the other has too. A `support` that has grown is no change."""
    keys = [pair_keys(links.rows.owners(), links.rows.indices) for links in (old, new)]
    _, before, after = np.intersect1d(keys[0], keys[1], assume_unique=True, return_indices=True)
    is_equal = old.rows.data[before] == new.rows.data[after]
    for name, column in new.columns.items():
        is_equal &= old.columns[name][before] == column[after]
    in_old, in_new = np.zeros(old.matrix.nnz, bool), np.zeros(new.matrix.nnz, bool)
    in_old[before[is_equal]] = in_new[after[is_equal]] = True
    return in_old, in_new


def _at(items: Sequence[Id], indices: Ints) -> list[Id]:
    return [items[index] for index in indices.tolist()]
