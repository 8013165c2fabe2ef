"""Events as relationships: which type and properties each gets, and the way back."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from graphcf.errors import InputError
from graphcf.events.changes import Event
from graphcf.events.table import factorised
from graphcf.events.types import usual_type
from graphcf.graph import Feedback
from graphcf.neo4j import encoding
from graphcf.neo4j.database import Database, Row, Transaction
from graphcf.neo4j.events.pair_history import Entry, Origin, PairHistory
from graphcf.types import Id

Actor = Literal["user", "guest"]  # a guest's basket takes the place of a user
Pair: TypeAlias = tuple[Id, Id]
Table: TypeAlias = dict[str, NDArray[Any]]  # a column for each of `Event`'s fields

REPLACED = "GRAPHCF_REPLACED"


@dataclass(frozen=True)
class Relationships:
    """How one graph stores its events."""

    database: Database
    feedback: Feedback
    contexts: Sequence[str]
    clock: str
    actor: Actor = "user"
    _types: dict[tuple[str | None, bool], str] = field(default_factory=dict)

    def storable(self, event: Event) -> Event:
        """An event as it will be read back, so that it can be matched with stored ones."""
        schema = self.database.schema
        kind = self._type_for(event.event, event.rating is not None)
        return replace(
            event,
            event=event.event or schema.event_names[kind],
            basket=event.basket if schema.basket else None,
            id=event.id if schema.event_id else None,
        )

    def histories(self, tx: Transaction, pairs: Iterable[Pair]) -> dict[Pair, PairHistory]:
        """Of those of the pairs that have a relationship."""
        items: dict[Id, int] = {}
        wanted: defaultdict[Id, list[int]] = defaultdict(list)
        for user, item in pairs:
            wanted[user].append(items.setdefault(item, len(items)))
        rows = tx.run(
            self.database.template("store/held", side=self.actor),
            users=list(wanted),
            items=list(items),
            wanted=list(wanted.values()),
            contexts=list(self.contexts),
        )
        entries = defaultdict(list)
        for row in rows:
            for held in row["held"]:
                entries[row["user"], held["item"]].append(self._entry(row["user"], held))
        return {pair: PairHistory(found, self.feedback) for pair, found in entries.items()}

    def save(self, tx: Transaction, histories: Iterable[PairHistory]) -> None:
        entries = [entry for history in histories for entry in history.entries]
        changed = [entry for entry in entries if entry.element and entry.is_changed]
        if replaced := [[entry.element, entry.replaced] for entry in changed if entry.replaced]:
            query, counts = self.database.template("store/replace"), self.feedback.scale is None
            tx.run(query, rows=replaced, contexts=list(self.contexts), counts=counts)
        if restored := [entry.element for entry in changed if not entry.replaced]:
            tx.run(self.database.template("store/restore"), elements=restored)
        new: defaultdict[tuple[Origin, bool], list[Entry]] = defaultdict(list)
        for entry in entries:
            if entry.origin and not entry.element:
                new[entry.origin, entry.replaced is not None].append(entry)
        for (origin, _), group in new.items():
            marks = {
                "graphcfWrite": np.array([entry.write for entry in group], object),
                "graphcfReplaced": np.array([entry.replaced for entry in group], object),
            }
            self.create(tx, table_of([entry.event for entry in group]), origin, marks)

    def create(
        self, tx: Transaction, table: Table, origin: Origin, marks: Table | None = None
    ) -> None:
        """Add a relationship for each row. With the mark `graphcfReplaced`, none of them counts."""
        spellings, codes = factorised(table["event"])
        codes = 2 * codes + ~np.isnan(table["rating"])
        for code in np.unique(codes).tolist():
            spelling, rows = spellings[code // 2], codes == code
            kind = self._type_for(spelling, bool(code % 2))
            own = {name: column[rows] for name, column in table.items()}
            properties = self._properties(own, kind, spelling)
            properties |= {name: column[rows].tolist() for name, column in (marks or {}).items()}
            properties = {
                name: values
                for name, values in properties.items()
                if name and values.count(None) < len(values)
            }
            if "graphcfReplaced" in properties:
                kind, properties["graphcfType"] = REPLACED, [kind] * len(own["user"])
            names = tuple(properties)
            query = self.database.template("store/create", side=self.actor, type=kind, names=names)
            ends = _ends("users", own["user"]) | _ends("items", own["item"])
            tx.run(query, origin=origin, values=list(properties.values()), **ends)

    def _type_for(self, spelling: str | None, is_rating: bool) -> str:
        """The schema's type of that meaning, or else the one whose events say what they are."""
        if (spelling, is_rating) not in self._types:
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
            self._types[spelling, is_rating] = kind
        return self._types[spelling, is_rating]

    def _properties(self, table: Table, kind: str, spelling: str | None) -> dict[Any, list[Any]]:
        """By their names in the graph, which are None for those that the schema lacks."""
        schema, amounts, times = self.database.schema, table["amount"], table["time"]
        said = schema.event_names[kind]
        if said is None and spelling is None and self.feedback.kind != "unary":
            # A relationship with no type and no value is no event where others have values.
            amounts = np.where(np.isnan(amounts) & np.isnan(table["rating"]), 1.0, amounts)
        counted = schema.rating if self.feedback.kind == "counts" else None
        is_said = spelling is None or (said and usual_type(said) == usual_type(spelling))
        is_exact = self.clock == "seconds" and schema.time is not None
        properties = {
            schema.rating: _listed(table["rating"]),  # which counts take the place of
            schema.amount or counted or "countsAs": _listed(amounts),
            schema.time: encoding.stored_times(self.clock, times.tolist()),
            schema.event: [] if is_said else [spelling] * len(times),
            schema.basket: table["basket"].tolist(),
            schema.event_id: table["id"].tolist(),
            "graphcfTime": [] if is_exact else _listed(times),
        }
        for name in self.contexts:
            properties[name] = [context.get(name) for context in table["context"].tolist()]
        return properties

    def _entry(self, user: Id, row: Row) -> Entry:
        value = row["value"] if row["value"] == row["value"] else None
        counted = value if self.feedback.kind == "counts" else None
        situation = zip(self.contexts, row["situation"], strict=True)
        event = Event(
            user=user,
            item=encoding.whole(row["item"]),
            event=row["event"],
            amount=counted if row["amount"] is None else row["amount"],
            rating=value if self.feedback.scale else None,
            time=math.nan if row["time"] is None else row["time"],
            basket=encoding.whole(row["basket"]),
            id=encoding.whole(row["id"]),
            context={name: text for name, text in situation if text is not None},
        )
        return Entry(event, row["origin"], row["replaced"], row["write"], row["element"])


_NUMBERS = ("amount", "rating", "time")
_OTHERS = ("user", "item", "event", "basket", "id", "context")


def table_of(events: Sequence[Event]) -> Table:
    return {
        name: np.array(
            [getattr(one, name) for one in events], float if name in _NUMBERS else object
        )
        for name in _NUMBERS + _OTHERS
    }


def events_of(table: Table) -> list[Event]:
    columns: Mapping[str, list[Any]] = {
        name: _listed(column) if name in ("amount", "rating") else column.tolist()
        for name, column in table.items()
    }
    rows = zip(*columns.values(), strict=True)
    return [Event(**dict(zip(columns, row, strict=True))) for row in rows]


def _listed(numbers: NDArray[Any]) -> list[Any]:
    return np.where(np.isnan(numbers), np.array(None), numbers).tolist()


def _ends(name: str, ids: NDArray[Any]) -> Row:
    """One end of some relationships: the distinct ids, and each one's place among them."""
    distinct, places = factorised(ids)
    return {name: distinct, f"{name}At": places.tolist()}
