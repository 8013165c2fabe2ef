"""What a model in memory says of a user and an item: a predicted rating, or an explanation."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from graphcf.events.contexts import Context
from graphcf.model.backend import ExplainResult
from graphcf.model.explain.attribution import Attribution, ExplainedScore, scaled
from graphcf.model.lists import Asker, own_step, with_privacy
from graphcf.model.ranking import dense
from graphcf.model.request import Query, Request
from graphcf.model.results import Predictions
from graphcf.model.shapes.base import Estimates
from graphcf.model.snapshot import Snapshot
from graphcf.model.user_batch import UserBatch
from graphcf.types import Id, Ints, Task


def prediction(model: Snapshot, query: Query, item: Id, context: Context) -> Predictions:
    graph = model.graph.in_context(context).rated
    batch, items = UserBatch.of(graph, query), graph.items.indices([item])
    estimates = model.shape.estimates(batch, np.zeros(1, np.intp), items)
    return Predictions([batch.user], graph.items.at(items), *estimates)


def predictions(
    model: Snapshot, users: Sequence[Id], items: Sequence[Id], strict: bool, context: Context
) -> Predictions:
    from graphcf.parallel.blocks import map_blocks

    graph = model.graph.in_context(context).rated
    graph = graph if strict else graph.with_nodes(users, items)
    rows, columns = graph.users.indices(users), graph.items.indices(items)
    by_user = np.argsort(rows, kind="stable")
    values, support = np.empty(len(rows)), np.empty(len(rows), np.intp)

    def block(start: int, stop: int) -> tuple[Ints, Estimates]:
        pairs = by_user[start:stop]
        who, batch_rows = np.unique(rows[pairs], return_inverse=True)
        return pairs, model.shape.estimates(UserBatch.known(graph, who), batch_rows, columns[pairs])

    if len(rows):
        for pairs, estimates in map_blocks(block, len(rows), "Predicting"):
            values[pairs], support[pairs] = estimates
    return Predictions(graph.users.at(rows), graph.items.at(columns), values, support)


def scores(model: Snapshot, query: Query, items: Sequence[Id], request: Request) -> list[float]:
    batch, _, gains = Asker.of(model, query, request)
    indices = model.graph.items.indices(items)
    found = dense(model.shape.scores(batch), len(model.graph.items))[0, indices]
    if gains.are_shown:
        found *= [
            weighing.factor if weighing else 1 for weighing in map(gains.on, indices.tolist())
        ]
    return found.tolist()


def explanation(
    model: Snapshot, query: Query, item: Id, task: Task, request: Request
) -> ExplainResult:
    graph, shape, weighing = model.graph, model.shape, None
    index = graph.items.index(item)
    if task == "rating":
        batch = UserBatch.of(graph.in_context(request.context).rated, query)
        predicted = cache(partial(shape.explained_score, batch, index))

        def explain(limit: int | None) -> list[Attribution]:
            return [predicted(limit).attribution]

        (attribution,) = with_privacy(batch, explain, request.reasons, by_size=True)
        explained = predicted(request.reasons)._replace(attribution=attribution)
    else:
        batch, _, gains = Asker.of(model, query, request)
        score = dense(shape.scores(batch), len(graph.items)).item(0, index)
        paths = partial(shape.attributions, batch, np.array([index]))
        (attribution,) = with_privacy(batch, paths, request.reasons)
        if weighing := gains.on(index):
            score, attribution = score * weighing.factor, scaled(attribution, weighing.factor)
        explained = ExplainedScore(score, attribution)
    label, already = graph.items[index], own_step(batch, index)
    return ExplainResult(batch.user, label, graph.title(label), explained, weighing, already)
