"""The lists of a model in memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from graphcf.events.impressions import impression_rows, may_hold_impressions
from graphcf.files.export import Columns
from graphcf.filters.where import is_true
from graphcf.graph import RatingGraph
from graphcf.graph.baskets import BasketIndex
from graphcf.model.caps import Caps
from graphcf.model.explain.attribution import Attribution, Step, scaled
from graphcf.model.explain.private import PRIVATE, concealed
from graphcf.model.gains import Gains
from graphcf.model.ranking import NO_FILL, Product, Ranked, Scores, by_strength, dense, rank
from graphcf.model.request import Query, Request
from graphcf.model.results import BoughtTogether, Recommendation, ScoredItem
from graphcf.model.snapshot import Snapshot
from graphcf.model.together import companions
from graphcf.model.user_batch import UserBatch
from graphcf.sparse import Rows, from_lengths
from graphcf.types import Floats, Id, Ints


class Asker(NamedTuple):
    """One user or visitor, as a request sees them."""

    batch: UserBatch  # their edges in the request's context
    seen: Rows  # what they have, in any context
    gains: Gains

    @classmethod
    def of(cls, model: Snapshot, query: Query, request: Request) -> "Asker":
        graph = model.graph
        batch = whole = UserBatch.of(graph, query, request.without)
        if request.context:
            batch = UserBatch.of(graph.in_context(request.context), query, request.without)
        return cls(
            batch, whole.seen, Gains.of(graph, request).for_user(whole, request, model.latest)
        )


def ranking(model: Snapshot, query: Query, request: Request) -> list[Id]:
    items, _ = _ranked(model, *Asker.of(model, query, request), request).first()
    return model.graph.items.at(items)


def recommendations(model: Snapshot, query: Query, request: Request) -> Iterator[Recommendation]:
    graph = model.graph
    batch, seen, gains = Asker.of(model, query, request)
    items, scores = _ranked(model, batch, seen, gains, request).first()
    explained = items[: len(scores) - scores.count(0) if request.reasons != 0 else 0]
    explain = partial(model.shape.attributions, batch, explained)
    found = with_privacy(batch, explain, request.reasons) if len(explained) else []
    weighs, own = gains.are_shown, set(batch.seen.indices.tolist()) if request.repeats else ()
    for at, (index, score) in enumerate(zip(items.tolist(), scores, strict=True)):
        item, weighing = graph.items[index], gains.on(index) if weighs else None
        if at >= len(found):
            attribution = Attribution(remainder=score)
        else:
            attribution = scaled(found[at], weighing.factor) if weighing else found[at]
        yield Recommendation.of(
            item,
            score,
            attribution,
            title=graph.title(item),
            feedback=graph.feedback,
            fallback=not score,
            weighing=weighing,
            already=own_step(batch, index) if index in own else None,
        )


def with_privacy(
    batch: UserBatch,
    explain: Callable[[int | None], list[Attribution]],
    limit: int | None,
    by_size: bool = False,
) -> list[Attribution]:
    """Return what `explain` gives for a limit, with no private item named."""
    graph, found = batch.graph, explain(limit)
    if not (attributes := graph.item_attributes):
        return found

    def is_private(item: Id) -> bool:
        return is_true(attributes.get(item, {}).get(PRIVATE))

    reasons = [reason for terms in found for reason in terms.reasons]
    walks = (path for reason in reasons if reason.path_count for path in reason.paths)
    passed = {reason.node for reason in reasons}.union(*(path.nodes[1:-1] for path in walks))
    if not any(is_private(label) for side, label in passed if side == "item"):
        return found
    if limit is not None:  # other reasons move up
        found = explain(limit + sum(map(is_private, graph.items.at(batch.ratings.indices))))
    return [concealed(attribution, is_private, limit, by_size) for attribution in found]


def own_step(batch: UserBatch, item: int) -> Step | None:
    """A single user's edge to an item, if they have that item."""
    place = batch.ratings.find(0, item)
    return None if place is None or batch.seen.find(0, item) is None else batch.step(place)


def blocks(model: Snapshot, users: Sequence[Id] | None, request: Request) -> Iterator[Columns]:
    """Yield many users' lists without reasons, for options that weigh the same for all."""
    from graphcf.parallel.blocks import map_blocks

    graph = model.graph
    chosen = graph.users.order if users is None else graph.users.indices(users)
    gains, in_context = Gains.of(graph, request), graph.in_context(request.context)
    with_impressions = _users_with_impressions(graph)

    def block(start: int, stop: int) -> Columns:
        batch = UserBatch.known(in_context, chosen[start:stop])
        in_any_context = UserBatch.known(graph, batch.users) if request.context else batch
        ranked = _ranked(model, batch, in_any_context.seen, gains, request)
        for row in np.flatnonzero(np.isin(batch.users, with_impressions)).tolist():
            asker = Asker.of(model, Query(graph.users[batch.users.item(row)]), request)
            ranked = ranked.with_row(row, _ranked(model, *asker, request))
        rows, places, items = ranked.entries()
        scores = ranked.scores[rows, places]
        return {
            "user": graph.users.array_at(batch.users[rows]),
            "rank": places + request.offset + 1,
            "item": graph.items.array[items],
            "score": scores,
            "fallback": scores == 0,
        }

    width = len(graph.items)
    width = width if model.shape.scores_densely else min(request.offset + request.n, width)
    return map_blocks(block, len(chosen), "Recommending", width, portable=True)


def _users_with_impressions(graph: RatingGraph) -> Ints:
    tables = [t for t in (graph.history, graph.live) if may_hold_impressions(t, graph.feedback)]
    users = [table.users[impression_rows(table, graph.feedback)] for table in tables]
    return np.unique(np.concatenate([NO_FILL, *users]))


def scored_items(
    model: Snapshot, items: Ints, scores: Floats, request: Request
) -> list[ScoredItem]:
    """The page that a request asks for, of items with any scores."""
    graph = model.graph
    if len(factors := Gains.of(graph, request).factors):
        allowed = factors[items] > 0
        items, scores = items[allowed], (scores * factors[items])[allowed]
    length = request.offset + request.n
    if not (request.variety or request.at_most) and 0 < length < len(items):  # sort only the best
        lowest = np.partition(scores, -length)[-length]
        best = scores >= lowest - 1e-6 * abs(lowest)  # what rounds to a tie stays in
        items, scores = items[best], scores[best]
    order = by_strength(items, scores, graph.items)
    shown = order[Caps(request, graph, model.families).page(items[order].tolist())]
    found = zip(graph.items.at(items[shown]), scores[shown].tolist(), strict=True)
    return [ScoredItem(item, score, graph.title(item)) for item, score in found]


def bought_together(
    model: Snapshot,
    indexes: Iterable[tuple[int, BasketIndex]],
    items: Sequence[Id],
    request: Request,
) -> list[BoughtTogether]:
    graph = model.graph
    given = np.setdiff1d(graph.items.indices(items), graph.indices_of(graph.ignored))
    found = companions(indexes, given, len(graph.items))
    page = scored_items(model, found.items, found.scores, request)
    places = found.items.searchsorted(graph.items.indices(result.item for result in page))
    return [
        BoughtTogether(result.item, result.score, result.title, baskets)
        for result, baskets in zip(page, found.baskets[places].tolist(), strict=True)
    ]


def _ranked(
    model: Snapshot, batch: UserBatch, seen: Rows, gains: Gains, request: Request
) -> Ranked:
    ids, only_seen = model.graph.items, request.repeats == "only"
    barred = seen._replace(indptr=np.zeros_like(seen.indptr)) if request.repeats else seen
    seen_elsewhere = int(seen.lengths.max(initial=0)) if request.context else 0
    fills = request.fill and not only_seen
    is_plain = request.among is None and not gains.are_shown

    def best(n: int) -> Ranked:
        if only_seen:
            scores: Scores = _only(seen, dense(model.shape.scores(batch), len(ids)))
        else:
            scores = model.shape.candidates(batch, gains.factors, n + seen_elsewhere)
        fill = model.most_popular if fills and is_plain else NO_FILL
        ranked = rank(scores, barred, gains.factors, ids, fill, n)
        if fills and not is_plain and (ranked.columns[:, -1:] < 0).any():  # sorting is dear
            return rank(scores, barred, gains.factors, ids, _fill(model, gains, request), n)
        return ranked

    return Caps(request, model.graph, model.families).pages(best)


def _fill(model: Snapshot, gains: Gains, request: Request) -> Ints:
    """Return the popular items, followed by those of `among` that are newer than the fit."""
    ids, fill = model.graph.items, model.most_popular
    if gains.are_shown:
        fill = fill[by_strength(fill, model.popularity[fill] * gains.factors[fill], ids)]
    named = np.unique(ids.indices(request.among or ()))
    newer = named[named >= len(fill)]
    return np.append(fill, newer[ids.ranks[newer].argsort()])


def _only(entries: Rows, scores: Floats) -> Product:
    """The scores at these entries, and no others."""
    size = entries.height
    identity = from_lengths(np.ones(size, np.intp), np.arange(size), np.ones(size))
    return Product(identity, entries.with_data(scores[entries.owners(), entries.indices]))
