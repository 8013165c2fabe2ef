"""Checking what a caller asks, once for both homes."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from graphcf.arguments import count, one_id
from graphcf.errors import GraphcfWarning, InputError, UnsupportedError, suggest
from graphcf.events.contexts import checked_context
from graphcf.model.backend import Backend
from graphcf.model.inputs import History, rated_items
from graphcf.model.request import Query, Request
from graphcf.options import ListOptions, ScoreOptions, checked_options, declared
from graphcf.types import Id, Task

if TYPE_CHECKING:
    pass


Call = TypeVar("Call", bound=Callable[..., Any])


def takes(options: type[ScoreOptions]) -> Callable[[Call], Call]:
    """Add the options to the `Args:` with which a call's docstring ends, for `help()`."""

    def document(call: Call) -> Call:
        lines = [f"\n{' ' * 12}{name}: {one.help}" for name, one in declared(options).items()]
        call.__doc__ = (call.__doc__ or "").rstrip() + "".join(lines)
        return call

    return document


class Questions(Backend):
    """Turns a call's arguments into a query and a request."""

    def _request(self, n: int, reasons: int | None, options: Mapping[str, Any]) -> Request:
        checked = checked_options(options, ListOptions)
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


def checked_task(task: Any) -> Task:
    if task not in get_args(Task):
        raise InputError(f"unknown task {task!r}{suggest(task, get_args(Task))}")
    return task
