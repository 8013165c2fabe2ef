"""What a graph holds, and the arrays that follow from it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
from scipy.sparse import csr_array

from graphcf.events.contexts import Contexts
from graphcf.events.feedback import Feedback, Kind
from graphcf.events.fold import EdgeTypes, plain_type
from graphcf.events.table import NO_EVENTS, EventLog
from graphcf.events.types import EventType
from graphcf.graph.time_decay import TimeDecay
from graphcf.id_index import Ids
from graphcf.sparse import Rows, from_lengths, grown, transposed, with_data, without_zeros
from graphcf.types import Attributes, AttributeValue, Bools, Floats, Friends, Id, Ints, Side


@dataclass(frozen=True)
class JournalPosition:
    """How much of a journal a graph has taken in."""

    journal: str  # its id
    row: int
    # What the latest refit found, so that the journal can drop what its export accounts for.
    refitted: int = 0  # the last row that it took in
    revision: int = -1  # of the journal then
    forgotten: tuple[int, ...] = ()  # the rows of forgotten users whom the export still held


@dataclass(frozen=True, eq=False)
class GraphCore:
    """The edges, the events behind them and the side data. `RatingGraph` reads and edits."""

    users: Ids
    items: Ids
    matrix: csr_array  # users × items, columns sorted; a stored zero is a rating
    feedback: Feedback
    times: Floats | None = None  # of each stored rating, in seconds; NaN where unknown
    item_attributes: Attributes = field(default_factory=dict)
    user_attributes: Attributes = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # what was merged or left out on the way in
    friends: Friends = field(default_factory=dict)  # whom each user trusts, and how much
    contexts: Contexts | None = None
    time_decay: TimeDecay | None = None  # set by a fit with a half-life
    hidden: tuple[Id, ...] = ()  # items that no list may hold, by id; they need not be in the graph
    ignored: tuple[Id, ...] = ()  # likewise, and their edges weigh nothing
    titles_given: bool = False  # by a catalogue, and not only by a column of the events
    calendar: bool = False  # whether the times are dates, and not only an order
    types: EdgeTypes | None = None  # None where the values say it all
    source: EventLog | None = None  # the events that were read, by pair; None if each is an edge
    live: EventLog = NO_EVENTS  # the events that have come since, in their order
    # What the source said of the attributes that were set since.
    replaced_attributes: dict[Id, dict[str, AttributeValue | None]] = field(default_factory=dict)
    reading: dict[str, Any] = field(default_factory=dict)  # the options that it was read with
    position: JournalPosition | None = None

    @property
    def kind(self) -> Kind:
        return self.feedback.kind

    @property
    def scale(self) -> tuple[float, float] | None:
        return self.feedback.scale

    @cached_property
    def rows(self) -> Rows:
        return Rows.of(self.matrix)

    @cached_property
    def by_item(self) -> csr_array:
        """The ratings as items × users."""
        return transposed(self.matrix)

    @cached_property
    def weights(self) -> csr_array:
        """Each rating's weight in a ranking, stored like `matrix`: a dislike is a stored zero."""
        return with_data(self.matrix, self.weights_at(slice(None)))

    def weights_at(self, places: Ints | slice) -> Floats:
        values = self.types.strengths if self.types and not self.scale else self.rows.data
        weights = self.feedback.weights(values[places])
        if self.ignored:
            weights[self._is_ignored[self.rows.indices[places]]] = 0
        if self.time_decay and self.times is not None:
            weights *= self.time_decay.factors(self.times[places])
        return weights

    @cached_property
    def evidence(self) -> csr_array:
        """`weights` without the edges that weigh nothing."""
        return without_zeros(self.weights)

    @cached_property
    def _is_ignored(self) -> Bools:
        return np.bincount(self.indices_of(self.ignored), minlength=len(self.items)) > 0

    def indices_of(self, items: Iterable[Id]) -> Ints:
        """The indices of those of these items that are in the graph."""
        return np.array([at for at in map(self.items.find, items) if at is not None], np.intp)

    def has_at(self, places: Ints | slice) -> Bools:
        """Whether the user has each edge's item, and did not only view it or put it in a cart."""
        if self.types is None:
            return np.ones(len(self.rows.data[places]), bool)
        return self.types.has_at(places)

    def types_at(self, places: Ints | slice) -> list[EventType]:
        """The type of event that leads each edge."""
        if self.types is None:
            return [plain_type(self.feedback)] * len(self.rows.data[places])
        return [self.types.table[code] for code in self.types.codes[places].tolist()]

    def occasions_at(self, places: Ints | slice) -> Ints:
        """At how many different times an event of each edge's leading type took place."""
        if self.types is None:
            return np.ones(len(self.rows.data[places]), np.int32)
        return self.types.occasions[places]

    @cached_property
    def owned(self) -> Rows:
        """The edges to the items that users have."""
        if self.types is None or all(one.has for one in self.types.table):
            return self.rows
        has = self.has_at(slice(None))
        lengths = np.diff(np.flatnonzero(has).searchsorted(self.rows.indptr))
        return from_lengths(lengths, self.rows.indices[has], self.rows.data[has])

    @cached_property
    def source_events(self) -> EventLog:
        """The events that were read, by pair."""
        if self.source is not None:
            return self.source
        values = {"ratings" if self.scale else "amounts": self.rows.data}
        items = self.rows.indices.view(np.int32)
        return EventLog.of(self.rows.owners(), items, times=self.times, **values)

    @cached_property
    def log(self) -> EventLog:
        """Every event: the source's, and then the live ones."""
        return self.source_events + self.live

    def ids(self, side: Side) -> Ids:
        return self.users if side == "user" else self.items

    def title(self, item: Id) -> str | None:
        """An item's title, if it has one."""
        title = self.item_attributes.get(item, {}).get("title")
        return None if title is None else str(title)

    def with_nodes(self, users: Iterable[Id] = (), items: Iterable[Id] = ()) -> Self:
        """This graph with the given users and items in it, rated or not."""
        all_users, all_items = self.users.including(users), self.items.including(items)
        if all_users is self.users and all_items is self.items:
            return self
        matrix = grown(self.matrix, len(all_users), len(all_items))
        return replace(self, users=all_users, items=all_items, matrix=matrix)


Graph = TypeVar("Graph", bound=GraphCore)
