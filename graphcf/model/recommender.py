"""The calls that every model answers, wherever it lives."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeVar, get_args

import numpy as np

from graphcf.arguments import as_ids, count, one_id
from graphcf.errors import GraphcfWarning, InputError, UnsupportedError, suggest
from graphcf.graph.contexts import checked_context
from graphcf.io.export import Columns, write_table
from graphcf.memory import require_memory
from graphcf.model.explain.attribution import Attribution
from graphcf.model.inputs import History, rated_items, users_and_items
from graphcf.model.request import Query, Request
from graphcf.model.results import (
    BoughtTogether,
    Explanation,
    FoundItem,
    Prediction,
    Predictions,
    Recommendations,
    ScoredItem,
    ScoredUser,
)
from graphcf.model.writing import Writer
from graphcf.options import ListOptions, ScoreOptions, checked_options, declared
from graphcf.types import Id, Task

if TYPE_CHECKING:
    import pandas as pd

SENTENCE_REASONS = 5  # as many as `recommend` gives, so that the sentences are the same

Call = TypeVar("Call", bound=Callable[..., Any])


def _takes(options: type[ScoreOptions]) -> Callable[[Call], Call]:
    """Add the options to the `Args:` with which a call's docstring ends, for `help()`."""

    def document(call: Call) -> Call:
        lines = [f"\n{' ' * 12}{name}: {one.help}" for name, one in declared(options).items()]
        call.__doc__ = (call.__doc__ or "").rstrip() + "".join(lines)
        return call

    return document


class Recommender(Writer):
    """The calls of a model, in memory or in Neo4j. It checks each question and words the answer."""

    @_takes(ListOptions)
    def recommend(
        self,
        user: Id | None = None,
        n: int = 10,
        *,
        history: History | None = None,
        session: History | None = None,
        reasons: int | None = 5,
        **options: Any,
    ) -> Recommendations:
        """The best items for a user or a visitor, each with the reasons that make up its score.

        Args:
            user: Whom the list is for. A visitor has only a history or a session.
            n: The length of the list.
            history: Items in no order, or {item: rating}. Beside a user it is their cart, and
                counts as their latest events.
            session: Like a history, but in order, oldest first.
            reasons: How many reasons each item gets; None for all.
        """
        request = self._request(n, reasons, options)
        if (
            user is None
            and history is None
            and session is None
            and (request.where or request.place)
        ):
            history = ()
        query, skipped = self._query(user, history, session)
        return Recommendations(self._recommend(query, request), skipped)

    @_takes(ListOptions)
    def recommend_all(
        self,
        n: int = 10,
        *,
        users: Iterable[Id] | None = None,
        to: str | PathLike[str] | None = None,
        sentences: bool = False,
        **options: Any,
    ) -> pd.DataFrame | None:
        """Every user's list, as a frame with the columns user, rank, item, score and fallback.

        Args:
            n: The length of each list.
            users: Only these users.
            to: A .csv, .csv.gz or .parquet file to stream the rows to, in place of the frame.
            sentences: Add the columns title and sentence, as for an e-mail. This is slower.
        """
        blocks = self.recommend_blocks(n, users=users, sentences=sentences, **options)
        if to is not None:
            write_table(blocks, to)
            return None
        import pandas as pd

        frames = [pd.DataFrame(block) for block in blocks]
        return pd.concat([f for f in frames if len(f)] or frames[:1], ignore_index=True)

    def recommend_blocks(
        self,
        n: int = 10,
        *,
        users: Iterable[Id] | None = None,
        sentences: bool = False,
        **options: Any,
    ) -> Iterator[Columns]:
        """The rows of `recommend_all`, a block at a time, as columns."""
        chosen = None if users is None else as_ids(users)
        request = self._request(n, SENTENCE_REASONS if sentences else 0, options)
        return self._recommend_blocks(chosen, request)

    @_takes(ListOptions)
    def similar_items(
        self, item: Id, n: int = 10, *, user: Id | None = None, **options: Any
    ) -> list[ScoredItem]:
        """An item's links, strongest first; the cosine of its raters if the model has none.

        Args:
            item: The item that the others should be like.
            n: The length of the list.
            user: Leave out what this user already has.
        """
        return self._similar("item", one_id(item), self._shown_to(user, n, options))

    @_takes(ListOptions)
    def bought_together(
        self, items: Id | Iterable[Id], n: int = 10, *, user: Id | None = None, **options: Any
    ) -> list[BoughtTogether]:
        """The items that share baskets with the given ones, each with the number of baskets.

        Args:
            items: One item, or the items of a cart.
            n: The length of the list.
            user: Leave out what this user already has.
        """
        return self._together(as_ids(items), self._shown_to(user, n, options))

    @_takes(ListOptions)
    def trending(self, n: int = 10, *, user: Id | None = None, **options: Any) -> list[ScoredItem]:
        """The items that were most popular lately, as of the last fit or update.

        Args:
            n: The length of the list.
            user: Leave out what this user already has.
        """
        return self._trending(self._shown_to(user, n, options))

    def similar_users(self, user: Id, n: int = 10) -> list[ScoredUser]:
        """A user's `n` strongest links; the cosine of their ratings if the model has none."""
        return self._similar("user", user, self._request(n, 0, {}))

    def audience(self, item: Id, n: int = 10) -> list[ScoredUser]:
        """The `n` users for whom an item scores highest, of those who do not have it."""
        return self._audience(item, count("n", n))

    def search_items(self, text: str, n: int = 10) -> list[FoundItem]:
        """Find items by id, or by words of their title in any order, even with a typing mistake."""
        return self._search("item", str(text).strip().lower(), count("n", n))

    def search_users(self, text: str, n: int = 10) -> list[Id]:
        """The users with `text` in their id, in any case; by id."""
        return self._search("user", str(text).strip().lower(), count("n", n))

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
            predictions = self._predict_pairs(users, graph.items.labels * len(block), True, {})
            values[start : start + step] = self._clipped(predictions).values.reshape(-1, width)
        values[graph.rows.owners(), graph.rows.indices] = graph.rows.data
        return pd.DataFrame(values, graph.users.labels, graph.items.labels, copy=False)

    @_takes(ScoreOptions)
    def explain(
        self,
        user: Id | None = None,
        item: Id | None = None,
        limit: int | None = None,
        *,
        task: Task = "ranking",
        history: History | None = None,
        session: History | None = None,
        **options: Any,
    ) -> Explanation:
        """An item's score, or its predicted rating, term by term.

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
        query, _ = self._query(user, history, session)
        limit = None if limit is None else count("limit", limit)
        request = self._request(1, limit, checked_options(options, ScoreOptions))
        if task == "rating" and (request.utility or request.place):
            raise InputError("a utility or a place changes a ranking, not a predicted rating")
        found = self._explain(query, _required(item), task, request)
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
        return explanation.limited(limit) if is_against and limit is not None else explanation

    def _request(self, n: int, reasons: int | None, options: Mapping[str, Any]) -> Request:
        checked = checked_options(options, ListOptions)
        checked["context"] = self._context(checked.get("context"))
        reasons = None if reasons is None else count("reasons", reasons)
        return Request(n=count("n", n), reasons=reasons, **checked)

    def _shown_to(self, user: Id | None, n: int, options: Mapping[str, Any]) -> Request:
        """The request for a list that is the same for all, except for what its `user` has."""
        request = self._request(n, 0, options)
        if user is None and request.repeats == "only":
            raise InputError("repeats='only' needs a user")
        if user is None or request.repeats is True:
            return request
        owned = tuple(rated.item for rated in self.ratings_of(one_id(user)))
        if not request.repeats:
            return replace(request, exclude=request.exclude + owned)
        allowed = owned if request.among is None else self.known_items(request.among)
        return replace(request, among=tuple(set(owned).intersection(allowed)))

    def _context(self, given: Mapping[str, Any] | None) -> dict[str, str]:
        context = checked_context(given, self.about.contexts)
        for name, value in context.items():
            if value not in (known := self.about.contexts[name]):
                message = f"No rating had {name} {value!r} at the fit{suggest(value, known)}"
                warnings.warn(message, GraphcfWarning, 4)
        return context

    def _query(
        self, user: Id | None, history: History | None, session: History | None = None
    ) -> tuple[Query, list[Id]]:
        """Who asks, and which of the items that they name are unknown."""
        if history is not None and session is not None:
            raise InputError("give a history or a session, not both")
        given = history if session is None else session
        if user is None and given is None:
            raise InputError("give either a user or a history")
        user = None if user is None else one_id(user)
        if given is None:
            return Query(user), []
        rated = [(item, self.feedback.checked(rating)) for item, rating in rated_items(given)]
        if rated and not self.about.takes_history:
            raise UnsupportedError(
                f"{self.about.method} links known users, so it cannot take a history; "
                "ridge and item-knn can"
            )
        merged: dict[Id, float] = {}
        skipped = []
        labels = self.known_items([item for item, _ in rated])
        for label, (item, rating) in zip(labels, rated, strict=True):
            if label is None:
                skipped.append(item)
            else:  # as in a file, the latest rating wins and counts add up
                earlier = merged.pop(label, 0)
                merged[label] = rating if self.feedback.scale else rating + earlier
        if skipped:
            names = ", ".join(map(repr, skipped[:10])) + (", …" if len(skipped) > 10 else "")
            warnings.warn(f"Skipped unknown items of the history: {names}.", GraphcfWarning, 3)
        if user is not None and not merged:
            return Query(user), skipped
        return Query(user, merged, ordered=session is not None), skipped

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
