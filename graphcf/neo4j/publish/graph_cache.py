"""A graph that was read before is brought up to date by reading the users who have changed."""

import json
from dataclasses import replace

import numpy as np

from graphcf.graph import Ids, RatingGraph
from graphcf.graph.edits import folded
from graphcf.neo4j.database import Database
from graphcf.neo4j.events.read_nodes import read_nodes
from graphcf.neo4j.events.reading import read_graph, with_listed
from graphcf.neo4j.publish.generations import served_properties
from graphcf.neo4j.query.served import Generation
from graphcf.spill import counts_of

_REWRITTEN = """
RETURN EXISTS { MATCH (known:GraphcfRatings) WHERE known.dropped >= $since }
    OR EXISTS { MATCH (tombstone:GraphcfTombstone) WHERE tombstone.time >= $since } AS rewritten
"""


def remember(database: Database, name: str, generation: int, graph: RatingGraph) -> None:
    """Hold on to the graph that a generation was fitted to, for this process's next update.

    Only dated events will do: they grow in number, where a total changes in its place.
    """
    database.graphs.pop(name, None)
    if graph.calendar and not graph.contexts and not len(graph.live):
        database.graphs[name] = generation, graph


def current_graph(database: Database, name: str, served: Generation) -> RatingGraph:
    """A published model's graph as it is now."""
    held = database.graphs.get(name)
    if held and held[0] == served.id and not _was_rewritten(database, held[1]):
        graph = _reread(database, held[1])
    else:
        graph = read_graph(database, context=list(served.about.contexts), feedback=served.feedback)
    model = served_properties(database, name)
    graph = replace(graph, reading=json.loads(model.get("reading", "{}")))
    return with_listed(graph, model["hidden"], model["ignored"])


def _was_rewritten(database: Database, graph: RatingGraph) -> bool:
    """Whether events went since a graph was read, so that their number no longer tells a change."""
    read = float(np.fmax.reduce(graph.history.arrived, initial=0.0))
    return database.read(_REWRITTEN, since=read)[0]["rewritten"]


def _reread(database: Database, old: RatingGraph) -> RatingGraph:
    """A user has changed if their number of relationships is not that of their events."""
    users, log = read_nodes(database, "user"), old.history
    places = Ids.of_sorted("user", users.ids).places_of(old.users)
    before = np.zeros(len(users.ids) + 1, np.int64)  # the last is for those who have gone
    before[places] = counts_of(log.split_guests()[1].users, len(old.users))
    is_changed = before[:-1] != users.degrees
    if not len(unchanged := np.flatnonzero(~is_changed & (users.degrees > 0))):
        return read_graph(database, feedback=old.feedback, users=users)
    is_changed[unchanged[users.degrees[unchanged].argmin()]] = True  # a graph needs an event

    new = read_graph(database, feedback=old.feedback, users=users, only=np.flatnonzero(is_changed))
    kept = log.renumbered(np.where(is_changed[places], -1, places), new.items.places_of(old.items))
    history = (kept + new.history).by_pair()
    return folded(replace(new, history=history, edges=old.edges, calendar=True))
