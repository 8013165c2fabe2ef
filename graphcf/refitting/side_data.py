"""An export of events says nothing of the catalogue or the users, so a refit carries them over."""

from dataclasses import replace

from graphcf.graph import RatingGraph
from graphcf.types import Attributes, Id


def has_catalogue(graph: RatingGraph) -> bool:
    """Whether the items have more than the titles that a column of the events gave them."""
    return graph.titles_given or any(own.keys() - {"title"} for own in _as_read(graph).values())


def with_catalogue(graph: RatingGraph, earlier: RatingGraph) -> RatingGraph:
    catalogue = {
        item: own
        for item, own in _as_read(earlier).items()
        if earlier.titles_given or own.keys() - {"title"} or item in graph.items
    }
    return replace(graph.with_items(catalogue), notes=graph.notes)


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


def _stays(user: Id, graph: RatingGraph, earlier: RatingGraph) -> bool:
    """Someone whose events were taken out of the export must not come back by another way."""
    return user in graph.users or not earlier.ratings_of(user)


def _as_read(graph: RatingGraph) -> Attributes:
    """The items' attributes without what `set_items` changed, which the journal carries over."""
    attributes = dict(graph.item_attributes)
    for item, replaced in graph.replaced_attributes.items():
        before = {**attributes.get(item, {}), **replaced}
        attributes[item] = {name: value for name, value in before.items() if value is not None}
    return {item: own for item, own in attributes.items() if own}
