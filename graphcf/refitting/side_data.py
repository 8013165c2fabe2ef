"""An export of events says nothing of the catalogue or the users, so a refit carries them over."""

from dataclasses import replace

from graphcf.graph import RatingGraph
from graphcf.types import AttributeMap, Id


def missing_catalogue(graph: RatingGraph, earlier: RatingGraph) -> AttributeMap:
    """For a graph with no catalogue: the earlier one, or at least the titles that it lacks."""
    if _has_catalogue(graph):
        return {}
    attributes = {item: own for item, own in earlier.catalogue.items() if own}
    if _has_catalogue(earlier):
        return attributes
    return {
        item: own
        for item, own in attributes.items()
        if item in graph.items and graph.title(graph.items.label(item)) is None
    }


def with_user_attributes(graph: RatingGraph, earlier: RatingGraph) -> RatingGraph:
    attributes = earlier.user_attributes
    kept = {user: attributes[user] for user in attributes if _stays(user, graph, earlier)}
    return replace(graph.with_users(kept), notes=graph.notes)


def with_friends(graph: RatingGraph, earlier: RatingGraph) -> RatingGraph:
    staying = {user for user in earlier.befriended if _stays(user, graph, earlier)}
    edges = [
        (user, friend, strength)
        for user, theirs in earlier.friends.items()
        for friend, strength in theirs.items()
        if user in staying and friend in staying
    ]
    return graph.with_friends(edges) if edges else graph


def _has_catalogue(graph: RatingGraph) -> bool:
    """Whether a file gave the items more than the titles that a column of the events has."""
    return graph.titles_given or any(own.keys() - {"title"} for own in graph.catalogue.values())


def _stays(user: Id, graph: RatingGraph, earlier: RatingGraph) -> bool:
    """Someone whose events were taken out of the export must not come back by another way."""
    return user in graph.users or not earlier.ratings_of(user)
