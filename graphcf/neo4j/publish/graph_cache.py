"""A graph that was read before is brought up to date by reading the users who have changed."""

import json
from dataclasses import replace

import numpy as np

from graphcf.events.table import GUEST
from graphcf.graph import RatingGraph
from graphcf.graph.edits import folded
from graphcf.neo4j.database import Database
from graphcf.neo4j.encoding import whole
from graphcf.neo4j.events.reading import read_graph, with_listed
from graphcf.neo4j.publish.generations import served_properties
from graphcf.neo4j.query.served import Generation
from graphcf.types import Ints

MOST_EVENTS = 5_000_000  # of a graph that is held in memory for this

_REWRITTEN = """
RETURN EXISTS { MATCH (known:GraphcfRatings) WHERE known.dropped >= $since }
    OR EXISTS { MATCH (tombstone:GraphcfTombstone) WHERE tombstone.time >= $since } AS rewritten
"""


def remember(database: Database, name: str, generation: int, graph: RatingGraph) -> None:
    """Hold on to the graph that a generation was fitted to, for this process's next update.

    Only dated events will do: they grow in number, where a total changes in its place.
    """
    database.graphs.pop(name, None)
    is_plain = graph.calendar and not graph.contexts and not len(graph.live)
    if is_plain and graph.matrix.nnz <= MOST_EVENTS and len(graph.history) <= MOST_EVENTS:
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
    log = old.history
    counts = np.bincount(log.users[log.users != GUEST], minlength=len(old.users))
    before = dict(zip(old.users, counts.tolist(), strict=True))
    (found,) = database.read(database.template("store/degrees"))
    now = dict(zip(map(whole, found["users"]), found["degrees"], strict=True))
    changed = {user for user, degree in now.items() if before.get(user, 0) != degree}
    unchanged = [user for user in now.keys() - changed if now[user]]
    if not unchanged:
        return read_graph(database, feedback=old.feedback)
    changed.add(min(unchanged, key=now.__getitem__))  # a graph needs at least one event

    new = read_graph(database, feedback=old.feedback, only=changed)
    users = _places([None if user in changed else new.users.find(user) for user in old.users])
    kept = log.renumbered(users, _places([new.items.find(item) for item in old.items]))
    history = (kept + new.history).by_pair()
    return folded(replace(new, history=history, edges=old.edges, calendar=True))


def _places(found: list[int | None]) -> Ints:
    return np.array([-1 if place is None else place for place in found], np.intp)
