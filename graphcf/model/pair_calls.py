"""The calls about a user and an item: predicted ratings and explanations."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from graphcf.arguments import count, one_id
from graphcf.errors import InputError, UnknownIdError, UnsupportedError
from graphcf.memory import require_memory
from graphcf.model.backend import ExplainResult
from graphcf.model.explain.attribution import ATTRIBUTE, Attribution
from graphcf.model.inputs import History, users_and_items
from graphcf.model.keywords import RecommendKeywords, ScoreKeywords
from graphcf.model.questions import Questions, checked_task, takes
from graphcf.model.request import Query, Request
from graphcf.model.results import (
    Explanation,
    LinkExplanation,
    Prediction,
    Predictions,
)
from graphcf.model.why_not import rank_or_rule
from graphcf.options import RecommendOptions, ScoreOptions
from graphcf.types import Floats, Id, Task

if TYPE_CHECKING:
    import pandas as pd


class PairCalls(Questions):
    def predict(
        self,
        user: Id | None = None,
        item: Id | None = None,
        *,
        history: History | None = None,
        context: Mapping[str, Any] | None = None,
    ) -> Prediction:
        """The rating that a user, or a visitor, would give an item.

        Args:
            user: Whose rating it would be.
            item: What they would rate.
            history: A visitor's {item: rating}, or further ratings of the user.
            context: Leave out the ratings that were given in another context.
        """
        self._require_predictions()
        query, _ = self._query(user, history)
        return self._clipped(self._predict_for(query, _required(item), self._context(context)))[0]

    def predict_many(
        self, pairs: Any, *, strict: bool = True, context: Mapping[str, Any] | None = None
    ) -> Predictions:
        """Predict many ratings, in the order of their pairs.

        Args:
            pairs: (user, item) pairs, or a frame with a column of each.
            strict: Whether an unknown user or item is an error. If not, it gets the fallback.
            context: Leave out the ratings that were given in another context.
        """
        self._require_predictions()
        users, items = users_and_items(pairs)
        return self._clipped(self._predict_pairs(users, items, strict, self._context(context)))

    def complete(self) -> pd.DataFrame:
        """The users × items matrix: ratings where there are some, predictions elsewhere."""
        import pandas as pd

        self._require_predictions()
        graph = self.graph
        height, width = graph.matrix.shape
        work = f"Completing {height:,} users × {width:,} items"
        require_memory(8 * height * width, work, "use predict_many on the pairs that you need")
        values = np.empty((height, width))
        step = max(1_000_000 // width, 1)
        for start in range(0, height, step):
            block = graph.users[start : start + step]
            users = [user for user in block for _ in range(width)]
            predictions = self._predict_pairs(users, list(graph.items) * len(block), True, {})
            values[start : start + step] = self._clipped(predictions).values.reshape(-1, width)
        values[graph.rows.owners(), graph.rows.indices] = graph.rows.data
        return pd.DataFrame(values, list(graph.users), list(graph.items), copy=False)

    @takes(ScoreOptions)
    def score(self, pairs: Any, *, strict: bool = True, **options: Unpack[ScoreKeywords]) -> Floats:
        """The ranking score of each pair, in their order, as `explain` gives it.

        Args:
            pairs: (user, item) pairs, or a frame with a column of each.
            strict: Whether an unknown user or item is an error. If not, it scores 0.
        """
        request = self._request(1, 0, options, ScoreOptions)
        users, items = users_and_items(pairs)
        places: dict[Id, list[int]] = defaultdict(list)
        for place, item in enumerate(items if strict else self.known_items(items)):
            if item is not None:
                places[users[place]].append(place)
        scores = np.zeros(len(users))
        for user, theirs in places.items():
            try:
                scores[theirs] = self._scores(Query(user), [items[at] for at in theirs], request)
            except UnknownIdError as error:
                if strict or error.side != "user":
                    raise
        return scores

    @takes(RecommendOptions)
    def explain(
        self,
        user: Id | None = None,
        item: Id | None = None,
        limit: int | None = None,
        *,
        task: Task = "ranking",
        history: History | None = None,
        session: History | None = None,
        **options: Unpack[RecommendKeywords],
    ) -> Explanation:
        """An item's score, or its predicted rating, term by term.

        With the options of a list, it gives the item's `rank` there, or the `rule` against it.

        Args:
            user: Whose score it is.
            item: The item to explain.
            limit: How many reasons to list; the others are added up as the remainder.
            task: "ranking" for the score in a list, "rating" for the prediction.
            history: As for `recommend`.
            session: As for `recommend`.
        """
        if checked_task(task) == "rating":
            self._require_predictions()
        limit = None if limit is None else count("limit", limit)
        request = self._request(1, limit, options, RecommendOptions)
        query, _ = self._query(user, history, session, request.without)
        given = sorted(name for name, value in options.items() if value is not None)
        if task == "rating" and (others := [name for name in given if name != "context"]):
            raise InputError(f"{others[0]} changes a ranking, not a predicted rating")
        explanation, found = self._explanation(query, _required(item), task, request.unfiltered())
        if task == "ranking":
            rank, rule = explanation.rank, explanation.rule = rank_or_rule(
                self, query, found, request
            )
            explanation.hidden = rule in ("hidden", "ignored")
            explanation.pinned = bool(rank and request.pin) and found.item in self._pins(request)
        return explanation

    def _explanation(
        self, query: Query, item: Id, task: Task, request: Request
    ) -> tuple[Explanation, ExplainResult]:
        found, limit = self._explain(query, item, task, request), request.reasons
        is_against = task == "ranking" and found.explained_score.score < 0
        if is_against and limit is not None:  # the reasons that matter then come last
            found = self._explain(query, found.item, task, replace(request, reasons=None))
        exact, attribution, level = found.explained_score
        clipped = task == "rating" and level is None and self.about.clips
        score = float(self.feedback.clip(exact)) if clipped else exact
        explanation = Explanation.of(
            found.user,
            found.item,
            task,
            found.explained_score,
            score=score,
            title=found.title,
            feedback=self.feedback,
            weighing=found.weighing if attribution != Attribution() else None,
            already=found.already,
        )
        is_cut = is_against and limit is not None
        return explanation.limited(limit or 0) if is_cut else explanation, found

    def explain_link(self, source: Id, target: Id) -> LinkExplanation:
        """The evidence for the link between two items: shared users, order and attributes."""
        self._require_histories()
        request = Request(n=1, reasons=None)
        start, _ = self._explanation(Query(None, {}), _required(source), "ranking", request)
        query = Query(None, {start.item: self.feedback.top})
        why, _ = self._explanation(query, _required(target), "ranking", request)
        reasons = [reason for reason in why.reasons if start.item != why.item]
        paths = [path for reason in reasons for path in reason.paths]
        # The remainder is all that is told of a link from a private item.
        weight = sum(reason.contribution for reason in reasons) + why.remainder
        links = [path.steps[-1] for path in paths if path.nodes[1] == ("item", start.item)]
        return LinkExplanation(
            source=start.item,
            target=why.item,
            weight=float(weight),
            shared_users=next((link.support for link in links if link.support is not None), None),
            follows=any(link.kind == "follows" for link in links),
            attributes={
                str(path.nodes[-2][1]): path.contribution / weight
                for path in paths
                if path.nodes[-2][0] == ATTRIBUTE
            },
            title=why.title,
        )

    def _require_predictions(self) -> None:
        if self.feedback.kind == "unary":
            raise UnsupportedError("these are events with no rating to predict; use recommend")
        if not self.about.predicts:
            raise UnsupportedError(
                f"{self.about.method} ranks items and cannot predict a rating; "
                "item-knn can, and so can the default for the task 'rating'"
            )

    def _clipped(self, predictions: Predictions) -> Predictions:
        if self.about.clips:
            predictions.values[:] = self.feedback.clip(predictions.values)
        return predictions


def _required(item: Id | None) -> Id:
    if item is None:
        raise InputError("give an item")
    return one_id(item)
