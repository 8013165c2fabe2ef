"""The calls that every model answers, wherever it lives."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any, Unpack, cast, get_args

import numpy as np

from graphcf.errors import GraphcfWarning, InputError, UnsupportedError, suggest
from graphcf.graph.contexts import checked_context
from graphcf.io.export import Columns, write_table
from graphcf.memory import require_memory
from graphcf.model.backend import Backend
from graphcf.model.explain.attribution import Attribution
from graphcf.model.inputs import History, as_ids, one_id, rated_items, users_and_items
from graphcf.model.request import (
    Circumstances,
    Filters,
    Query,
    Request,
    count,
    refuse_unknown,
)
from graphcf.model.results import (
    Explanation,
    FoundItem,
    Prediction,
    Predictions,
    Recommendations,
    ScoredItem,
    ScoredUser,
)
from graphcf.types import Id, Task

if TYPE_CHECKING:
    import pandas as pd


class Recommender(Backend):
    """Checks a question and words the answer."""

    def recommend(
        self,
        user: Id | None = None,
        n: int = 10,
        *,
        history: History | None = None,
        reasons: int | None = 5,
        **filters: Unpack[Filters],
    ) -> Recommendations:
        """The n best items for a user, or for a `history`: {item: rating}, or just items.

        Each comes with its leading `reasons`. The filters `exclude`, `among` and `where` apply
        before the cut. `repeats=True` allows items that the user has; `fill=False` leaves a list
        short when the evidence runs out. See `Filters` for the rest.
        """
        request = self._request(n, reasons, filters)
        if user is None and history is None and (request.where or request.place):
            history = ()
        query, skipped = self._subject(user, history)
        return Recommendations(self._recommend(query, request), skipped)

    def recommend_all(
        self,
        n: int = 10,
        *,
        users: Iterable[Id] | None = None,
        to: str | PathLike[str] | None = None,
        **filters: Unpack[Filters],
    ) -> pd.DataFrame | None:
        """Every user's list, as a frame or streamed `to` a .csv, .csv.gz or .parquet file."""
        blocks = self.recommend_blocks(n, users=users, **filters)
        if to is not None:
            write_table(blocks, to)
            return None
        import pandas as pd

        frames = [pd.DataFrame(block) for block in blocks]
        return pd.concat([f for f in frames if len(f)] or frames[:1], ignore_index=True)

    def recommend_blocks(
        self, n: int = 10, *, users: Iterable[Id] | None = None, **filters: Unpack[Filters]
    ) -> Iterator[Columns]:
        """`recommend_all` a block at a time, as columns: user, rank, item, score, fallback."""
        chosen = None if users is None else as_ids(users)
        return self._recommend_blocks(chosen, self._request(n, 0, filters))

    def predict(
        self,
        user: Id | None = None,
        item: Id | None = None,
        *,
        history: History | None = None,
        context: Mapping[str, Any] | None = None,
    ) -> Prediction:
        """The rating that a user, or someone with this `history`, would give an item."""
        self._require_predictions()
        query, _ = self._subject(user, history)
        return self._clipped(self._predict_for(query, _required(item), self._context(context)))[0]

    def predict_many(
        self, pairs: Any, *, strict: bool = True, context: Mapping[str, Any] | None = None
    ) -> Predictions:
        """Predict (user, item) pairs, or a frame's columns of users and of items, in their order.

        Unless `strict`, an unknown user or item gets the fallback instead of an error.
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
            predictions = self._predict_pairs(users, graph.items.labels * len(block), True, {})
            values[start : start + step] = self._clipped(predictions).values.reshape(-1, width)
        values[graph.rows.owners(), graph.rows.indices] = graph.rows.data
        return pd.DataFrame(values, graph.users.labels, graph.items.labels, copy=False)

    def explain(
        self,
        user: Id | None = None,
        item: Id | None = None,
        limit: int | None = None,
        *,
        task: Task = "ranking",
        history: History | None = None,
        **circumstances: Unpack[Circumstances],
    ) -> Explanation:
        """An item's ranking score, or with `task="rating"` its prediction, term by term."""
        if checked_task(task) == "rating":
            self._require_predictions()
        query, _ = self._subject(user, history)
        limit = None if limit is None else count("limit", limit)
        refuse_unknown(circumstances, Circumstances)
        request = self._request(1, limit, cast(Filters, circumstances))
        if task == "rating" and (request.utility or request.place):
            raise InputError("a utility or a place changes a ranking, not a predicted rating")
        found = self._explain(query, _required(item), task, request)
        exact, attribution, level = found.explained_score
        clipped = task == "rating" and level is None and self.about.clips
        score = float(self.feedback.clip(exact)) if clipped else exact
        terms = (attribution.baseline, attribution.reasons, attribution.remainder, score - exact)
        weighing = found.weighing if attribution != Attribution() else None
        rest = (level, found.title, self.feedback, weighing)
        return Explanation(found.user, found.item, task, score, *terms, *rest)

    def similar_items(
        self, item: Id, n: int = 10, *, where: Mapping[str, Any] | None = None
    ) -> list[ScoredItem]:
        """An item's links, strongest first; the cosine of its raters if the model has none."""
        return self._similar("item", item, self._request(n, 0, {"where": where}))

    def similar_users(self, user: Id, n: int = 10) -> list[ScoredUser]:
        """A user's links, strongest first; the cosine of their ratings if the model has none."""
        return self._similar("user", user, self._request(n, 0, {}))

    def audience(self, item: Id, n: int = 10) -> list[ScoredUser]:
        """The users for whom an item scores highest, of those who have not rated it."""
        return self._audience(item, count("n", n))

    def search_items(self, text: str, n: int = 10) -> list[FoundItem]:
        """Items by id or by a part of their title: those that begin so first, then the popular."""
        return self._search("item", str(text).strip().lower(), count("n", n))

    def search_users(self, text: str, n: int = 10) -> list[Id]:
        """The users with `text` in their id, in any case; by id."""
        return self._search("user", str(text).strip().lower(), count("n", n))

    def rate(
        self,
        user: Id,
        item: Id,
        rating: float | str | None = None,
        *,
        context: Mapping[str, Any] | None = None,
    ) -> None:
        """Set a rating (by default the top one), or a count. The next answer takes it in."""
        situation = checked_context(context, self.about.contexts)
        self._rate(one_id(user), one_id(item), self.feedback.checked(rating), situation)

    def hide(self, items: Id | Iterable[Id]) -> None:
        """Keep items out of every list from now on. Their ratings still count as evidence."""
        self._set_hidden(as_ids(items), True)

    def unhide(self, items: Id | Iterable[Id]) -> None:
        self._set_hidden(as_ids(items), False)

    def _request(self, n: int, reasons: int | None, filters: Filters) -> Request:
        refuse_unknown(filters, Filters)
        return Request.of(n, reasons, filters, self._context(filters.get("context")))

    def _context(self, given: Mapping[str, Any] | None) -> dict[str, str]:
        context = checked_context(given, self.about.contexts)
        for name, value in context.items():
            if value not in (known := self.about.contexts[name]):
                message = f"No rating had {name} {value!r} at the fit{suggest(value, known)}"
                warnings.warn(message, GraphcfWarning, 4)
        return context

    def _subject(self, user: Id | None, history: History | None) -> tuple[Query, list[Id]]:
        if (user is None) == (history is None):
            raise InputError("give either a user or a history")
        if history is None:
            return Query(one_id(user)), []
        rated = rated_items(history)
        if rated and not self.about.takes_history:
            raise UnsupportedError(
                f"{self.about.method} links known users, so it cannot take a history; "
                "ridge and item-knn can"
            )
        ratings = [(item, self.feedback.checked(rating)) for item, rating in rated]
        known = self.known_items([item for item, _ in ratings])
        skipped = [item for (item, _), label in zip(ratings, known, strict=True) if label is None]
        if skipped:
            names = ", ".join(map(repr, skipped[:10])) + ", …" * (len(skipped) > 10)
            warnings.warn(f"Skipped unknown items of the history: {names}.", GraphcfWarning, 3)
        merged: dict[Id, float] = {}
        for label, (_, rating) in zip(known, ratings, strict=True):
            if label is not None:  # as in a file: the latest rating wins, and counts add up
                merged[label] = rating + (0 if self.feedback.scale else merged.get(label, 0))
        return Query(None, merged), skipped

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


def checked_task(task: Any) -> Task:
    if task not in get_args(Task):
        raise InputError(f"unknown task {task!r}{suggest(task, get_args(Task))}")
    return task


def _required(item: Id | None) -> Id:
    if item is None:
        raise InputError("give an item")
    return one_id(item)
