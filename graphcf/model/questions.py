"""Checking what a caller asks, once for both homes."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar, get_args

from graphcf.arguments import count, one_id
from graphcf.errors import GraphcfWarning, InputError, UnsupportedError, suggest
from graphcf.events.contexts import checked_context
from graphcf.graph.time_decay import in_seconds
from graphcf.model.backend import Backend
from graphcf.model.inputs import History, rated_items
from graphcf.model.request import Query, Request
from graphcf.options import ListOptions, ScoreOptions, checked_options, declared
from graphcf.types import Id, Task

Call = TypeVar("Call", bound=Callable[..., Any])


def takes(options: type[ScoreOptions]) -> Callable[[Call], Call]:
    """Add the options to the `Args:` with which a call's docstring ends, for `help()`."""

    def document(call: Call) -> Call:
        lines = [f"\n{' ' * 12}{name}: {it.help}" for name, it in declared(options).items()]
        call.__doc__ = (call.__doc__ or "").rstrip() + "".join(lines)
        return call

    return document


class Questions(Backend):
    """Turns a call's arguments into a query and a request."""

    def _request(
        self,
        n: int,
        reasons: int | None,
        options: Mapping[str, Any],
        declaration: type[ScoreOptions] = ListOptions,
    ) -> Request:
        checked = checked_options(options, declaration)
        if "now" in checked:
            checked["now"] = in_seconds("now", checked["now"])
        if checked.get("without"):
            self._require_histories("leave items out of one")
        checked["context"] = self._context(checked.get("context"))
        reasons = None if reasons is None else count("reasons", reasons)
        return Request(n=count("n", n), reasons=reasons, **checked)

    def _context(self, given: Mapping[str, Any] | None) -> dict[str, str]:
        context = checked_context(given, self.about.contexts)
        for name, value in context.items():
            if value not in (known := self.about.contexts[name]):
                message = f"No rating had {name} {value!r} at the fit{suggest(value, known)}"
                warnings.warn(message, GraphcfWarning, 4)
        return context

    def _require_histories(self, or_else: str = "") -> None:
        if not self.about.takes_history:
            raise UnsupportedError(
                f"{self.about.method} links known users, so it cannot take a history"
                f"{or_else and ' or '}{or_else}; ridge and item-knn can"
            )

    def _query(
        self,
        user: Id | None,
        history: History | None,
        session: History | None = None,
        without: Sequence[Id] = (),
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
        named = rated_items(given)
        rated = [(item, self.feedback.checked(rating)) for item, rating in named]
        if rated:
            self._require_histories()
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
        for label in self.known_items(without) if without else ():
            merged.pop(label, None)  # type: ignore[arg-type]
        if user is not None and not merged:
            return Query(user), skipped
        has_ratings = all(rating is not None for _, rating in named)
        return Query(user, merged, ordered=session is not None, rated=has_ratings), skipped


def checked_task(task: Any) -> Task:
    if task not in get_args(Task):
        raise InputError(f"unknown task {task!r}{suggest(task, get_args(Task))}")
    return task
