"""What a graph holds, and the arrays that follow from it."""

from __future__ import annotations

import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
from scipy.sparse import csr_array

from graphcf.events.contexts import Contexts
from graphcf.events.feedback import Feedback, Kind
from graphcf.events.fold import EdgeTypes, plain_type
from graphcf.events.table import NO_EVENTS, EventTable
from graphcf.events.types import EventType
from graphcf.graph.basket_ranges import basket_index_of
from graphcf.graph.baskets import BasketIndex
from graphcf.graph.edges import Edges
from graphcf.graph.rules import OverriddenAttributes, Rules
from graphcf.graph.time_decay import TimeDecay
from graphcf.id_index import Ids
from graphcf.sparse import Rows, transposed, with_data, without_zeros
from graphcf.spill import blocks, collected
from graphcf.types import AttributeMap, Bools, Floats, Friends, Id, Ints, Side


def new_history_id() -> str:
    return secrets.token_hex(16)


@dataclass(frozen=True, eq=False)
class GraphCore:
    """Events, the edges that they fold into, and side data. `RatingGraph` reads and edits it."""

    users: Ids
    items: Ids
    edges: Edges
    feedback: Feedback
    history: EventTable = NO_EVENTS  # the imported rows, by pair
    live: EventTable = NO_EVENTS  # by user, and for each in the order of arrival
    rules: Rules = field(default_factory=Rules)
    calendar: bool = False  # whether the times are dates, and not only an order
    contexts: Contexts | None = None
    time_decay: TimeDecay | None = None  # set by a fit with a half-life

    catalogue: AttributeMap = field(default_factory=dict)  # the items' attributes as they were read
    titles_given: bool = False  # by a catalogue, and not only by a column of the events
    user_attributes: AttributeMap = field(default_factory=dict)
    friends: Friends = field(default_factory=dict)  # whom each user trusts, and how much

    notes: tuple[str, ...] = ()  # what was merged or left out on the way in
    reading: dict[str, Any] = field(default_factory=dict)  # the options that it was read with
    history_id: str = field(default_factory=new_history_id)  # a new one for each import
    retention: float | None = None  # the days for which a refit keeps events
    permissions: int = 0o666  # no new file of this data is open to more people than its sources

    @property
    def kind(self) -> Kind:
        return self.feedback.kind

    @property
    def scale(self) -> tuple[float, float] | None:
        return self.feedback.scale

    @property
    def rows(self) -> Rows:
        return self.edges.rows

    @property
    def times(self) -> Floats | None:
        return self.edges.times

    @property
    def types(self) -> EdgeTypes | None:
        return self.edges.types

    @property
    def hidden(self) -> tuple[Id, ...]:
        """The items that no list may hold."""
        return self.rules.hidden

    @property
    def ignored(self) -> tuple[Id, ...]:
        """The items that no list may hold, and whose edges weigh nothing."""
        return self.rules.ignored

    @cached_property
    def item_attributes(self) -> AttributeMap:
        overrides = self.rules.attributes
        return OverriddenAttributes(self.catalogue, overrides) if overrides else self.catalogue

    @cached_property
    def log(self) -> EventTable:
        """Every event: the history, and then the live ones."""
        return self.history + self.live

    @cached_property
    def basket_index(self) -> BasketIndex:
        return basket_index_of(
            self.history, self.live, len(self.users), self.feedback, self.calendar
        )

    @cached_property
    def matrix(self) -> csr_array:
        """The edges as users × items."""
        return self.rows.matrix(len(self.items))

    @cached_property
    def by_item(self) -> csr_array:
        """The edges as items × users."""
        return transposed(self.matrix)

    @cached_property
    def weights(self) -> csr_array:
        """Each rating's weight in a ranking, stored like `matrix`: a dislike is a stored zero."""
        return with_data(self.matrix, collected(map(self.weights_at, blocks(len(self.rows.data)))))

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
        is_ignored = np.zeros(len(self.items), bool)
        is_ignored[self.indices_of(self.ignored)] = True
        return is_ignored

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
        if self.types is None or all(meaning.has for meaning in self.types.table):
            return self.rows
        return self.edges.where(collected(map(self.has_at, blocks(len(self.rows.data))))).rows

    @cached_property
    def befriended(self) -> set[Id]:
        """The users at either end of a friendship."""
        return {*self.friends}.union(*self.friends.values())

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
        edges = self.edges.grown(len(all_users))
        return replace(self, users=all_users, items=all_items, edges=edges)


Graph = TypeVar("Graph", bound=GraphCore)
