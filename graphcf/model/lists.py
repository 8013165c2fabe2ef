"""The lists of a model in memory."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from graphcf.files.export import Columns
from graphcf.graph.baskets import BasketIndex
from graphcf.model.caps import Caps
from graphcf.model.explain.attribution import Attribution, Step, scaled
from graphcf.model.gains import Gains
from graphcf.model.ranking import NO_FILL, Product, Ranked, Scores, by_strength, dense, rank
from graphcf.model.request import Query, Request
from graphcf.model.results import BoughtTogether, Recommendation, ScoredItem
from graphcf.model.snapshot import Snapshot
from graphcf.model.together import companions
from graphcf.model.user_batch import UserBatch
from graphcf.sparse import Rows, from_lengths
from graphcf.types import Floats, Id, Ints


def recommendations(model: Snapshot, query: Query, request: Request) -> Iterator[Recommendation]:
    graph = model.graph
    batch, gains = UserBatch.of(graph.in_context(request.context), query), Gains.of(graph, request)
    in_any_context = UserBatch.of(graph, query) if request.context else batch
    items, scores = _ranked(model, batch, in_any_context.seen, request, gains).first()
    explained = items[: len(scores) - scores.count(0) if request.reasons != 0 else 0]
    found = model.shape.attributions(batch, explained, request.reasons) if len(explained) else []
    for at, (index, score) in enumerate(zip(items.tolist(), scores, strict=True)):
        item, weighing = graph.items[index], gains.on(index)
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
            already=own_step(batch, index) if request.repeats else None,
        )


def own_step(batch: UserBatch, item: int) -> Step | None:
    """A single user's edge to an item, if they have that item."""
    place = batch.ratings.find(0, item)
    return None if place is None or batch.seen.find(0, item) is None else batch.step(place)


def blocks(model: Snapshot, users: Sequence[Id] | None, request: Request) -> Iterator[Columns]:
    """Many users' lists, without reasons."""
    from graphcf.parallel.blocks import map_blocks

    graph = model.graph
    chosen = graph.users.order if users is None else graph.users.indices(users)
    gains, in_context = Gains.of(graph, request), graph.in_context(request.context)

    def block(start: int, stop: int) -> Columns:
        batch = UserBatch.known(in_context, chosen[start:stop])
        in_any_context = UserBatch.known(graph, batch.users) if request.context else batch
        ranked = _ranked(model, batch, in_any_context.seen, request, gains)
        rows, places, items = ranked.entries()
        scores = ranked.scores[rows, places]
        return {
            "user": graph.users.array[batch.users[rows]],
            "rank": places + request.offset + 1,
            "item": graph.items.array[items],
            "score": scores,
            "fallback": scores == 0,
        }

    is_dense = model.shape.scores_densely or request.repeats == "only"
    width = len(graph.items) if is_dense else min(request.offset + request.n, len(graph.items))
    return map_blocks(block, len(chosen), "Recommending", width, portable=True)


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
    scores, baskets = companions(indexes, given, len(graph.items))
    candidates = np.flatnonzero(baskets)
    found = scored_items(model, candidates, scores[candidates], request)
    return [
        BoughtTogether(one.item, one.score, one.title, baskets.item(graph.items.index(one.item)))
        for one in found
    ]


def _ranked(
    model: Snapshot, batch: UserBatch, seen: Rows, request: Request, gains: Gains
) -> Ranked:
    ids, only_seen = model.graph.items, request.repeats == "only"
    barred = seen._replace(indptr=np.zeros_like(seen.indptr)) if request.repeats else seen
    fill = model.most_popular if request.fill and not only_seen else NO_FILL
    if gains.named:
        fill = fill[by_strength(fill, model.popularity[fill] * gains.factors[fill], ids)]
    seen_elsewhere = int(seen.lengths.max(initial=0)) if request.context else 0

    def best(n: int) -> Ranked:
        if only_seen:
            scores: Scores = _only(seen, dense(model.shape.scores(batch), len(ids)))
        else:
            scores = model.shape.candidates(batch, gains.factors, n + seen_elsewhere)
        return rank(scores, barred, gains.factors, ids, fill, n)

    return Caps(request, model.graph, model.families).pages(best)


def _only(entries: Rows, scores: Floats) -> Product:
    """The scores at these entries, and no others."""
    size = entries.height
    identity = from_lengths(np.ones(size, np.intp), np.arange(size), np.ones(size))
    return Product(identity, entries.with_data(scores[entries.owners(), entries.indices]))
