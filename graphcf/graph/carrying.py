"""What passes from a model's graph to the graph of the next export."""

import warnings
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

from graphcf.errors import GraphcfWarning, InputError
from graphcf.events.changes import (
    Change,
    Covered,
    Event,
    Hide,
    Ignore,
    PairChange,
    Rate,
    SetItems,
    checked,
)
from graphcf.graph.applying import by_pair, source_by_pair, spelled
from graphcf.graph.rating_graph import RatingGraph
from graphcf.graph.settling import Export, settled
from graphcf.id_index import Ids
from graphcf.ids import typed_id
from graphcf.types import AttributeValue, Id


def with_live_of(graph: RatingGraph, old: RatingGraph) -> RatingGraph:
    """With those of the old graph's live events that this one's source does not account for."""
    changes = old.live.changes(old)
    live = by_pair(changes[at] for at in lacking(changes, graph.live.changes(graph)))
    before = source_by_pair(old, live)
    pairs = {pair: (graph.users.spelled(pair[0]), graph.items.spelled(pair[1])) for pair in live}
    after = source_by_pair(graph, pairs.values())
    export = Export.of(graph, ((live[pair], after[pairs[pair]]) for pair in live))
    left: list[PairChange] = []
    for pair, changes in live.items():
        found = settled(changes, before[pair], after[pairs[pair]], export)
        left += [found[at] for at in sorted(found)]
    carried = graph.with_accepted(list(conformed(graph, left).values()))
    total, kept = (
        sum(not isinstance(change, Covered) for change in changes)
        for changes in ((one for theirs in live.values() for one in theirs), left)
    )
    note = f"Kept {kept:,} of {total:,} live events; the data accounts for any others."
    return replace(carried, notes=(*graph.notes, note)) if total else carried


def with_rules_of(graph: RatingGraph, old: RatingGraph) -> RatingGraph:
    """With the old graph's hidden and ignored items, and the attributes that were set in it."""
    attributes = {}
    for item, replaced in old.replaced_attributes.items():
        names = [name for name, value in replaced.items() if outlasts(value, graph, item, name)]
        attributes[item] = {name: old.item_attributes[item].get(name) for name in names}
    changed = {
        item: given for item, given in attributes.items() if given or item not in graph.items
    }
    return graph.with_accepted([SetItems(changed), Hide(old.hidden), Ignore(old.ignored)])


def catalogue_value(graph: RatingGraph, item: Id, name: str) -> AttributeValue | None:
    """What the source says of an attribute, whatever has been set since."""
    item = graph.items.spelled(item)
    value = graph.item_attributes.get(item, {}).get(name)
    return graph.replaced_attributes.get(item, {}).get(name, value)


def outlasts(replaced: AttributeValue | None, graph: RatingGraph, item: Id, name: str) -> bool:
    """An attribute that was set holds until the source says something new about it."""
    return catalogue_value(graph, item, name) in (None, replaced)


def with_id_types_of(graph: RatingGraph, old: RatingGraph) -> RatingGraph:
    """With whole numbers as integers where they were, and as text where they were text."""
    users, items = _respelled(graph.users, old.users), _respelled(graph.items, old.items)
    if not users and not items:
        return graph
    return replace(
        graph,
        users=Ids("user", [users.get(user, user) for user in graph.users]),
        items=Ids("item", [items.get(item, item) for item in graph.items]),
        user_attributes={users.get(user, user): a for user, a in graph.user_attributes.items()},
        item_attributes={items.get(item, item): a for item, a in graph.item_attributes.items()},
        friends={
            users.get(user, user): {users.get(one, one): trust for one, trust in theirs.items()}
            for user, theirs in graph.friends.items()
        },
    )


def conformed(graph: RatingGraph, changes: Iterable[Change]) -> dict[int, Change]:
    """Changes that another graph accepted, by place, made fit for this one. None stops the rest."""
    names = graph.contexts.names if graph.contexts else ()
    fit: dict[int, Change] = {}
    problems: list[InputError] = []
    for place, change in enumerate(changes):
        try:
            near = _nearest(change, graph, names) if isinstance(change, Event | Rate) else change
            fit[place] = spelled(graph, checked(near, graph.feedback, names))
        except InputError as error:
            problems.append(error)
    if problems:
        message = f"Left out {len(problems):,} of the stored changes. The first: {problems[0]}."
        warnings.warn(message, GraphcfWarning, stacklevel=2)
    return fit


def lacking(changes: Sequence[PairChange], own: Sequence[PairChange]) -> list[int]:
    """The places of the changes that are not among a graph's own, from the same journal or file."""
    if not own:
        return list(range(len(changes)))
    had, places = Counter(map(_identity, own)), []
    for place, identity in enumerate(map(_identity, changes)):
        had[identity] -= 1
        if had[identity] < 0:
            places.append(place)
    return places


def _identity(change: PairChange) -> Hashable:
    """Without the rating and the context, which an export may have adjusted."""
    if isinstance(change, Event):
        what: object = (change.event, change.amount, change.basket, change.id)
    else:
        what = type(change)
    return str(change.user), str(change.item), change.time, what


def _nearest(change: Event | Rate, graph: RatingGraph, names: tuple[str, ...]) -> Event | Rate:
    """Without the contexts that the graph lacks, and with the nearest rating that it allows."""
    if change.rating is None and not change.context:
        return change
    context = {name: value for name, value in change.context.items() if name in names}
    if not isinstance(change.rating, float | int) or graph.scale is None:
        return replace(change, context=context)
    low, high = graph.scale
    rating = min(max(change.rating, low), high)
    if graph.kind == "binary":
        rating = low if rating - low < high - rating else high
    return replace(change, rating=rating, context=context)


def _respelled(ids: Ids, old: Ids) -> dict[Id, Id]:
    if ids.integers == old.integers or not len(old):
        return {}
    labels = {label: typed_id(label, old.integers) for label in ids}
    return labels if len(set(labels.values())) == len(labels) else {}
