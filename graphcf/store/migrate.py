"""Model files and journals of formats 1 and 2, as format 3. No other module knows of them.

Their rows have no time of arrival, so they count as they did until the next import.
"""

import hashlib
import json
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from graphcf.errors import GraphcfWarning
from graphcf.events.changes import Event, PairChange, Rate, Unrate, checked
from graphcf.events.columns import DictionaryColumn
from graphcf.events.contexts import Contexts
from graphcf.events.feedback import Feedback
from graphcf.events.table import RECORDED, UNDO, EventRow, EventTable
from graphcf.graph import RatingGraph
from graphcf.graph.edges import Edges
from graphcf.graph.entries import Entries
from graphcf.graph.overlay import Overlay
from graphcf.graph.rules import Rule, Rules
from graphcf.ids import checked_id
from graphcf.model.state import Position
from graphcf.read import is_calendar
from graphcf.sparse import Rows
from graphcf.store.journal import Journal

_COVERED = 3  # format 2's mark of an event that was kept only to know a retry by
_PAIR_CHANGES = {"event": Event, "rate": Rate, "unrate": Unrate}
_KEPT = ("time_decay", "titles_given", "user_attributes", "friends", "notes", "reading")


def _contexts(names: tuple[str, ...], situations: list[Any], **ratings: Any) -> Any:
    """Format 1 kept each pair's rating in each situation here."""
    contexts = Contexts(names, situations)
    return (contexts, ratings) if ratings else contexts


# How to read the parts that format 3 lacks. `model_parts` then makes the graph.
READERS: dict[str, Any] = {
    "RatingGraph": dict,
    "EventLog": dict,
    "JournalPosition": lambda journal, row, **_: (journal, row),
    "Contexts": _contexts,
}


def model_parts(parts: dict[str, Any], checksum: int) -> dict[str, Any]:
    """Return a file's parts as format 3 has them. The edges stay as they were stored."""
    old = parts["graph"] | {"time_decay": parts["graph"].get("fading")}
    edges = Edges.of_rows(Rows.of(old["matrix"]), old.get("times"), old.get("types"))
    contexts, history = _history(old, edges)
    catalogue, rules = _catalogue_and_rules(old)
    graph = RatingGraph(
        old["users"],
        old["items"],
        edges,
        old["feedback"],
        history,
        rules=Rules().updated(rules),
        calendar=old.get("calendar", edges.times is not None and is_calendar(edges.times)),
        contexts=contexts,
        catalogue=catalogue,
        history_id=f"{checksum:08x}",
        **{name: old[name] for name in _KEPT if name in old},
    )
    if "live" in old and len(old["live"]["marks"]):
        graph = replace(graph, live=_live(_table(old["live"]), graph))
    unknown = filter(graph.feedback.is_unknown, map(str, graph.log.without("ids").types.labels))
    worth = {graph.feedback.type_of(name).name: 1.0 for name in unknown} | graph.feedback.worth
    graph = replace(graph, feedback=replace(graph.feedback, worth=worth))
    return parts | {"graph": graph, "position": old.get("position")}


def _history(old: dict[str, Any], edges: Edges) -> tuple[Contexts | None, EventTable]:
    contexts, users = old.get("contexts"), edges.rows.owners()
    values = "ratings" if old["feedback"].scale else "amounts"
    if old.get("source") is not None:
        return contexts, _table(_with_given_baskets(old["source"], list(old["users"])))
    if not isinstance(contexts, tuple):
        return contexts, EventTable.of(
            users, edges.items, times=edges.times, **{values: edges.values}
        )
    contexts, rated = contexts
    columns = {"times": rated["times"], "situations": rated["codes"], values: rated["values"]}
    table = EventTable.of(users[rated["pairs"]], edges.items[rated["pairs"]], **columns)
    return contexts, table.by_pair()


def _with_given_baskets(log: dict[str, Any], users: list[Any]) -> dict[str, Any]:
    """Orders that were numbered for each user were stored as "user/number", unlike an export's."""
    baskets, prefixes = log["baskets"].tolist(), [*(f"{user}/" for user in users), "/"]
    for at, user in enumerate(log["users"].tolist()):
        if baskets[at] is not None:
            if not str(baskets[at]).startswith(prefixes[user]):
                return log
            baskets[at] = baskets[at].removeprefix(prefixes[user])
    return log | {"baskets": np.array(baskets, object)}


def _table(log: dict[str, Any]) -> EventTable:
    labelled = {
        name: DictionaryColumn.of(log[name].tolist()) for name in ("types", "baskets", "ids")
    }
    return EventTable.of(log.pop("users"), log.pop("items"), **log | labelled)


def _live(table: EventTable, graph: RatingGraph) -> EventTable:
    """A covered event becomes one that was undone: it counts for nothing, and knows its retry."""
    is_covered = table.marks == _COVERED
    table = replace(table, marks=np.where(is_covered, RECORDED, table.marks + 1).astype(np.int8))
    rows = _with_keys(table.rows(graph.users, graph.items, graph.contexts), Counter())
    table = replace(table, keys=np.array([row.key for row in rows], np.int64))
    covered = table.take(is_covered)
    undos = EventTable.of(
        covered.users, covered.items, times=covered.times, marks=UNDO, keys=~covered.keys
    )
    return (table + undos).by_user()


def _catalogue_and_rules(old: dict[str, Any]) -> tuple[dict[Any, Any], list[Rule]]:
    """These rules are older than any in a journal."""
    catalogue = dict(old.get("item_attributes", {}))
    rules = [Rule("hide", item, "", True, 0) for item in old.get("hidden", ())]
    rules += [Rule("ignore", item, "", True, 0) for item in old.get("ignored", ())]
    for item, replaced in old.get("replaced_attributes", {}).items():
        own = catalogue.get(item, {})
        for name, before in (replaced or {"": None}).items():
            rules.append(Rule("attribute", item, name, own.get(name), 0, before))
        catalogue[item] = {name: v for name, v in (own | replaced).items() if v is not None}
    return catalogue, rules


def _with_keys(rows: Iterable[EventRow], seen: Counter[str]) -> Iterator[EventRow]:
    """Keys that follow from the rows, so that a file's copy of a journal's row has the same."""
    for row in rows:
        seen[identity := _identity(row)] += 1
        digest = hashlib.blake2b(f"{identity} {seen[identity]}".encode(), digest_size=7).digest()
        yield row._replace(key=int.from_bytes(digest))


def _identity(row: EventRow) -> str:
    what = (row.type, row.amount, row.basket, row.id) if row.mark == RECORDED else row.mark
    return repr((str(row.user), str(row.item), row.time, what))


def journal(journal: Journal, graph: RatingGraph, position: Position | None) -> None:
    """Make a journal, or convert one in a single transaction. `graph` is its model file's."""
    with journal.reading() as head:
        if head.id is not None:
            return
    with journal.writing() as head:
        if head.id is not None:
            return
        if journal.version() == 1:
            id, last, entries = None, 0, _format_1(journal, graph)
        else:
            id, last = journal.execute("SELECT id, last FROM journal").fetchone()
            entries = _format_2(
                journal, graph, position if position and position[0] == id else None
            )
            journal.execute("DROP TABLE journal")
        journal.execute("DROP TABLE changes")
        journal.append(journal.start(id, last), entries)


def _format_1(journal: Journal, graph: RatingGraph) -> Entries:
    """The journal won over the source, so no change is dated before the rows of its pair."""
    overlay, rows = Overlay.over(graph), []
    latest: dict[tuple[str, str], float] = {}
    for user, item, rating, context, time in journal.execute(
        "SELECT * FROM changes ORDER BY rowid"
    ):
        if (user, item) not in latest and user in graph.users and item in graph.items:
            theirs = overlay.events_of(graph.users.indices([user]))[0]
            times = theirs.times[theirs.items == graph.items.index(item)]
            latest[user, item] = np.fmax.reduce(times, initial=time).item()
        time = latest[user, item] = max(time, latest.get((user, item), time))
        change = (
            Unrate(user, item, time)
            if rating is None
            else Rate(user, item, rating, json.loads(context), time)
        )
        rows.append(EventRow.of(change, 0, None, graph.scale is not None))
    return Entries(list(_with_keys(rows, Counter())))


def _format_2(journal: Journal, graph: RatingGraph, position: Position | None) -> Entries:
    """A file that has met the journal holds what is left of its rows up to the file's position."""
    own = Entries.of(graph) if position else Entries()
    events, rules = [EventRow(*row) for row in own.events], list(own.rules)
    seen, damaged = Counter(map(_identity, events)), 0
    (salt,) = journal.execute("SELECT id FROM journal").fetchone()
    stored = journal.execute("SELECT number, kind, change, source FROM changes ORDER BY number")
    for number, kind, text, source in stored.fetchall():
        try:
            fields = json.loads(text)
            if kind == "forgotten":
                rules.append(Rule("forget", fields["digest"], salt, None, fields["time"]))
            elif position and number <= position.row:
                continue
            elif kind in _PAIR_CHANGES:
                change = _checked(_PAIR_CHANGES[kind](**fields))
                events += _with_keys([EventRow.of(change, 0, None, graph.scale is not None)], seen)
            elif kind == "undo":
                events += _undo(fields, [*map(EventRow._make, Entries.of(graph).events), *events])
            else:
                rules += _rules(kind, fields, dict(json.loads(source)), number)
        except (AttributeError, KeyError, TypeError, ValueError):
            damaged += 1
    if damaged:
        warnings.warn(f"Left out {damaged:,} damaged rows of {journal.path}.", GraphcfWarning, 2)
    return Entries(events, rules)


def _checked(change: PairChange) -> Any:
    any_rating = Feedback("continuous", (-np.inf, np.inf))
    return checked(change, any_rating, getattr(change, "context", ()))


def _undo(fields: dict[str, Any], earlier: list[EventRow]) -> list[EventRow]:
    keys = {row.key for row in earlier}
    wanted = (str(fields["user"]), str(fields["item"]), fields["time"])
    for row in reversed(earlier):
        if (str(row.user), str(row.item), row.time) == wanted and ~row.key not in keys:
            return [EventRow(~row.key, UNDO, row.user, row.item, time=row.time)]
    return []


def _rules(kind: Any, fields: dict[str, Any], replaced: dict[Any, Any], number: int) -> list[Rule]:
    """Their numbers order them, as times would."""
    if kind == "items":
        return [
            Rule(
                "attribute",
                checked_id(item, "item"),
                name,
                value,
                number,
                replaced.get(item, {}).get(name),
            )
            for item, given in fields["attributes"]
            for name, value in (given or {"": None}).items()
        ]
    value = fields[{"hide": "hidden", "ignore": "ignored"}[kind]]
    return [Rule(kind, checked_id(item, "item"), "", value, number) for item in fields["items"]]
