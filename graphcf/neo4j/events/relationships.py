"""Events as relationships: which type and properties each gets, and the way back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphcf.errors import InputError
from graphcf.events.columns import DictionaryColumn, Runs, Selection
from graphcf.events.counting import DAY, FIRST_DATE, moments_of
from graphcf.events.impressions import is_impression
from graphcf.events.table import IMPORTED, NO_EVENTS, EventTable, LabelledEvents, pair_keys
from graphcf.events.types import usual_type
from graphcf.graph import Feedback
from graphcf.ids import plain_id
from graphcf.neo4j import encoding
from graphcf.neo4j.batches import ends, spans
from graphcf.neo4j.database import Database, Transaction
from graphcf.neo4j.schema import OTHER_EVENTS
from graphcf.spill import taken
from graphcf.types import Bools, Floats, Ints

Actor = Literal["user", "guest"]  # a guest's basket takes the place of a user
Texts = NDArray[np.str_]

REPLACED = "GRAPHCF_REPLACED"
ORIGINS = ("imported", "recorded", "set", "unrated")  # in the order of a table's marks
CAUSE = "U10"  # the type of an array of causes. An empty one is that of an event that counts.


class Held(NamedTuple):
    """Stored events. Where a column has no value, it has an empty text."""

    table: EventTable = NO_EVENTS
    elements: NDArray[Any] = np.empty(0, object)
    origins: Texts = np.empty(0, CAUSE)  # the owner's have none
    causes: Texts = np.empty(0, CAUSE)

    def take(self, rows: Selection) -> "Held":
        return Held(self.table.take(rows), *(column[rows] for column in self[1:]))


@dataclass(frozen=True)
class Relationships:
    """How one graph stores its events."""

    database: Database
    feedback: Feedback
    contexts: Sequence[str]
    clock: str
    calendar: bool = True  # whether the imported times are dates, and not only an order
    is_strict: bool = True  # whether a type of the schema gets only the events that it names
    actor: Actor = "user"

    def storable(self, table: EventTable) -> EventTable:
        """Return events as they will be read back, to compare them with stored ones."""
        schema = self.database.schema
        absent = {"baskets": schema.basket, "ids": schema.event_id}
        table = table.without(*(column for column, name in absent.items() if name is None))
        untyped = schema.event_names[schema.untyped]
        if untyped is None or table.types.codes.min(initial=0) >= 0:
            return table
        named = DictionaryColumn.of([*table.types.labels, untyped])  # the last is for the code -1
        return replace(table, types=replace(named, codes=taken(named.codes, table.types.codes)))

    def read(self, tx: Transaction, events: LabelledEvents, pairs: Ints) -> Held:
        """Return all that is stored of some pairs, in the order of arrival.

        It is in the terms of `events`, whose contexts get those that they lack.
        """
        if not len(pairs := np.unique(pairs)):
            return Held()
        users = Runs.of(pairs >> 32)
        indices = (pairs >> 32)[users.firsts].tolist()
        items, places = np.unique(pairs & 0xFFFFFFFF, return_inverse=True)
        item_indices = {events.items[index]: index for index in items.tolist()}
        found = tx.run(
            self.database.template("store/held", side=self.actor),
            users=[events.users[index] for index in indices],
            items=list(item_indices),
            wanted=[theirs.tolist() for theirs in np.split(places, users.firsts[1:])],
            contexts=list(self.contexts),
        )
        if not (rows := [(indices[row["k"]], *held) for row in found for held in row["held"]]):
            return Held()
        user, item, element, origin, cause, key, arrived, *more = zip(*rows, strict=True)
        type, value, amount, time, basket, id, context = more
        values, amounts, times = (np.array(column, float) for column in (value, amount, time))
        if self.feedback.kind == "counts":
            amounts = np.where(np.isnan(amounts), values, amounts)
        marks = np.array([ORIGINS.index(o) if o in ORIGINS else IMPORTED for o in origin])
        arrivals = np.array(arrived, float)
        table = EventTable.of(
            np.array(user),
            np.array([item_indices[label] for label in item]),
            times=times,
            amounts=amounts,
            ratings=values if self.feedback.scale else None,
            types=DictionaryColumn.of([name or None for name in type]),
            baskets=_plain_ids(basket),
            ids=_plain_ids(id),
            situations=self._situations(context, events.contexts),
            marks=marks,
            arrived=np.where(np.isnan(arrivals) & (marks != IMPORTED), times, arrivals),
            keys=[number or 0 for number in key],
        )
        origins, causes = (np.array([t or "" for t in texts], CAUSE) for texts in (origin, cause))
        held = Held(table, np.array(element, object), origins, causes)
        return held.take(np.lexsort((table.ratings, table.keys, table.arrived)))

    def _situations(self, rows: Sequence[list[str | None]], known: list[dict[str, str]]) -> Ints:
        places = {tuple(map(context.get, self.contexts)): at for at, context in enumerate(known)}
        for values in dict.fromkeys(map(tuple, rows)).keys() - places.keys():
            places[values] = len(known)
            known.append({k: v for k, v in zip(self.contexts, values, strict=True) if v})
        return np.array([places[tuple(values)] for values in rows], np.int32)

    def mark(
        self, tx: Transaction, elements: Sequence[str], causes: Texts, since: Floats | None = None
    ) -> None:
        """Store why events do not count. `since` is when an owner's stopped counting."""
        times = [None] * len(causes) if since is None else _listed(since)
        rows = list(zip(elements, [cause or None for cause in causes.tolist()], times, strict=True))
        query = self.database.template("store/mark")
        for span in spans(len(rows)):
            tx.run(query, rows=rows[span], contexts=list(self.contexts))

    def set_arrival(self, tx: Transaction, elements: Sequence[str], table: EventTable) -> None:
        """Give stored events the arrival that they have in a table."""
        if len(table):
            rows = zip(elements, _listed(table.arrived), self._moments(table), strict=True)
            tx.run(_SET_ARRIVAL, rows=list(rows))

    def create(self, tx: Transaction, events: LabelledEvents, causes: Texts) -> None:
        """Add a relationship for each row. One that has a cause does not count."""
        table = events.table
        groups = pair_keys(table.types.codes, 4 * table.marks + 2 * ~np.isnan(table.ratings))
        groups += causes != ""
        for group in np.unique(groups).tolist():
            rows = groups == group
            alike = table.take(rows)
            code = alike.types.codes[0]
            spelling = None if code < 0 else str(alike.types.labels[code])
            kind = self._type_for(spelling, not np.isnan(alike.ratings[0]))
            properties = self._properties(events._replace(table=alike), kind, spelling)
            if causes[rows][0]:
                properties["graphcfReplaced"] = causes[rows].tolist()
                kind, properties["graphcfType"] = REPLACED, [kind] * len(alike)
            properties = {
                name: values
                for name, values in properties.items()
                if name and values.count(None) < len(values)
            }
            names = tuple(properties)
            tx.run(
                self.database.template("store/create", side=self.actor, type=kind, names=names),
                origin=ORIGINS[alike.marks[0]],
                values=list(properties.values()),
                **ends("users", events.users, alike.users),
                **ends("items", events.items, alike.items),
            )

    def _type_for(self, spelling: str | None, is_rating: bool) -> str:
        """Return the schema's type of that meaning, or the one whose events say what they are."""
        schema, meaning = self.database.schema, self.feedback.type_of(spelling)
        alike = (
            kind
            for kind in schema.types
            if (name := schema.event_names[kind]) and self.feedback.type_of(name) == meaning
        )
        is_untyped = is_rating or (spelling is None and schema.untyped != schema.neutral)
        kind = schema.untyped if is_untyped else next(alike, schema.neutral)
        is_own = is_rating or meaning == self.feedback.type_of(None)
        if kind == schema.neutral and schema.event is None and not is_own:
            raise InputError(f"the schema has no property for the type of event {spelling!r}")
        if kind == schema.neutral and is_impression(spelling or "", self.feedback):
            return OTHER_EVENTS  # so that the expired ones are found without reading the others
        is_named = is_rating or kind != schema.neutral or (is_own and not self.feedback.scale)
        return OTHER_EVENTS if self.is_strict and not is_named else kind

    def _properties(
        self, events: LabelledEvents, kind: str, spelling: str | None
    ) -> dict[Any, list[Any]]:
        """Return columns by their names in the graph, which are None where the schema has none."""
        schema, table = self.database.schema, events.table
        amounts, said = table.amounts, schema.event_names[kind]
        if said is None and spelling is None and self.feedback.kind != "unary":
            # A relationship with no type and no value is no event where others have values.
            amounts = np.where(np.isnan(amounts) & np.isnan(table.ratings), 1.0, amounts)
        counted = schema.rating if self.feedback.kind == "counts" else None
        is_said = spelling is None or (said and usual_type(said) == usual_type(spelling))
        properties = {
            schema.rating: _listed(table.ratings),  # which counts take the place of
            schema.amount or counted or "countsAs": _listed(amounts),
            schema.time: encoding.stored_times(self.clock, table.times.tolist()),
            schema.event: [] if is_said else [spelling] * len(table),
            schema.basket: table.baskets.tolist(),
            schema.event_id: table.ids.tolist(),
            "graphcfArrived": _listed(table.arrived),
            "graphcfMoment": self._moments(table),
            "graphcfTime": [] if self._is_exact else _listed(table.times),
            "graphcfWrite": table.keys.tolist() if table.marks[0] != IMPORTED else [],
        }
        for name in self.contexts:
            values = [context.get(name) for context in events.contexts]
            properties[name] = [values[code] for code in table.situations.tolist()]
        return properties

    @property
    def _is_exact(self) -> bool:
        """Whether the graph's own form of time loses nothing."""
        return self.clock == "seconds" and self.database.schema.time is not None

    def stores_moment(self, table: EventTable) -> Bools:
        """Mark the rows whose place in the order a query cannot tell from their time."""
        moments = moments_of(table, self.calendar)
        is_told = (moments == implied_moments(table.times)) & ~table.is_live & self._is_exact
        return ~is_told & np.isfinite(moments)

    def _moments(self, table: EventTable) -> list[Any]:
        return _listed(
            np.where(self.stores_moment(table), moments_of(table, self.calendar), np.nan)
        )


_SET_ARRIVAL = """
UNWIND $rows AS row MATCH ()-[r]->() WHERE elementId(r) = row[0]
SET r.graphcfArrived = row[1], r.graphcfMoment = row[2]
"""


def implied_moments(times: Floats) -> Floats:
    """Return when events count from if no moment is stored. A date stands for its noon."""
    return np.where((times % DAY == 0) & (times > FIRST_DATE), times + DAY / 2, times)


def _plain_ids(labels: Sequence[Any]) -> DictionaryColumn:
    plain = {label: None if label in (None, "") else plain_id(label) for label in set(labels)}
    return DictionaryColumn.of([plain[label] for label in labels])


def _listed(numbers: NDArray[Any]) -> list[Any]:
    return np.where(np.isnan(numbers), np.array(None), numbers).tolist()
