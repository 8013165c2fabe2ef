"""All that a model in memory knows at one moment: what was fitted, and the changes since."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from graphcf.events.changes import Change
from graphcf.graph import RatingGraph
from graphcf.graph.edits import items_only
from graphcf.graph.entries import Entries
from graphcf.graph.overlay import Overlay
from graphcf.graph.validation import accept
from graphcf.model.backend import Freshness, ModelInfo
from graphcf.model.snapshot import Snapshot
from graphcf.types import Id


class Position(NamedTuple):
    """How much of a journal a model has taken in."""

    journal: str  # its id
    row: int


@dataclass(frozen=True, eq=False)
class ModelState:
    """It never changes. A request takes from it the smallest snapshot that can answer."""

    about: ModelInfo
    fitted: Snapshot
    overlay: Overlay[RatingGraph]
    freshness: Freshness
    position: Position | None = None

    @property
    def history_id(self) -> str:
        return self.overlay.base.history_id

    @cached_property
    def whole(self) -> Snapshot:
        """Every user's edges as they are now. After a change, this copies them all."""
        shape = self.fitted.shape
        for index in self.overlay.removed:
            shape = shape.without_user(index)
        return self.fitted._replace(graph=self.overlay.graph, shape=shape)

    @cached_property
    def items(self) -> Snapshot:
        """The items and their rules as they are now. The edges may be older."""
        return self.fitted.over(self.overlay.base)

    def for_user(self, user: Id | None, alone: bool = False) -> Snapshot:
        """Return what scores one user or a visitor. With `alone`, it has no needless edges."""
        if self.fitted.shape.reads_other_users:
            return self.whole
        if user is None:
            return self.fitted.over(items_only(self.overlay.base)) if alone else self.items
        return self.fitted.over(self.overlay.graph_of(user, alone))

    def accepting(self, changes: Iterable[Change]) -> tuple[ModelState, list[Change], Entries]:
        """Return the state after some changes, those that were no retries, and what to store."""
        start = self._compacted()
        overlay, accepted, entries = accept(start.overlay, changes)
        return start._with(overlay, len(entries.events)), accepted, entries

    def with_entries(self, entries: Entries) -> ModelState:
        start = self._compacted()
        return start._with(start.overlay.with_entries(entries), len(entries.events))

    def with_graph(self, graph: RatingGraph) -> ModelState:
        """Return the state over an edited version of its whole graph."""
        return replace(self, fitted=self.whole.over(graph), overlay=Overlay.over(graph))

    def _compacted(self) -> ModelState:
        """A whole graph that every request needs is the better base for the next one."""
        is_made = self.fitted.shape.reads_other_users and "whole" in vars(self)
        return self.with_graph(self.whole.graph) if is_made else self

    def _with(self, overlay: Overlay[RatingGraph], events: int) -> ModelState:
        freshness = Freshness(self.freshness.fitted, self.freshness.events + events)
        return ModelState(self.about, self.fitted, overlay, freshness, self.position)
