"""What an owner's graph holds that a schema does not name, and the flags that would name it."""

import shlex
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from graphcf.errors import InputError, suggest
from graphcf.events.types import usual_type
from graphcf.neo4j.database import Database
from graphcf.neo4j.schema import OURS, Schema
from graphcf.neo4j.templating import quoted
from graphcf.read.names import rank, usual

SAMPLE = 500  # relationships of each type
MOST_HOPS = 3
MEANINGFUL = ("time", "rating", "amount")  # without one of these, events would count wrongly

_HOPS = """
MATCH (a)-[r:<<type | quoted>>]->(b) WITH a, r, b LIMIT $sample
WITH labels(a)[0] AS start, labels(b)[0] AS end, count(*) AS size,
     collect(DISTINCT keys(a)) AS a, collect(DISTINCT keys(r)) AS r, collect(DISTINCT keys(b)) AS b
WHERE start IS NOT NULL AND end IS NOT NULL
RETURN start, end, a, r, b ORDER BY size DESC
"""
_KEYS = """
% import "macros/events.cypher.j2" as events with context
CALL () {
  MATCH (:<<User>>)-[r:<<events.types>>]->(:<<Item>>) WHERE r.graphcf IS NULL
  RETURN keys(r) AS names LIMIT $sample
% if schema.path
UNION ALL
  <<events.on_path("user", "item")>>
  RETURN []
% for at in range(1, schema.path.steps | length - 1)
    + keys(<<schema.path.name(at)>>)
% endfor
  AS names LIMIT $sample
% endif
}
WITH collect(DISTINCT names) AS events
RETURN events,
       COLLECT { MATCH (n:<<Item>>) WITH n LIMIT $sample RETURN DISTINCT keys(n) } AS items,
       COLLECT {
         MATCH (n:<<Item>>) WITH n LIMIT $sample MATCH (n)-->(other)
         WHERE NOT other:<<Item>> AND NOT other:<<User>> AND other.name IS NULL
         UNWIND keys(other) AS key WITH labels(other)[0] AS label, key
         WHERE toLower(key) IN [toLower(label) + 'name', 'title'] RETURN DISTINCT label + '.' + key
       } AS unnamed
"""
_WITH_VALUE = """
% import "macros/events.cypher.j2" as events with context
MATCH (user:<<User>>) <<events.match("user", "item", "item")>>
WHERE <<events.field(name)>> IS NOT NULL RETURN 1 LIMIT 1
"""
_SHARED = """
% import "macros/events.cypher.j2" as events with context
<<events.on_path("user", "item")>>
WITH r, <<schema.path.name(2)>> AS first LIMIT 100000
WITH r, count(DISTINCT first) AS ways WHERE ways > 1 RETURN type(r) AS type LIMIT 1
"""


class Hop(NamedTuple):
    """One type of relationship between two labels, followed in either direction."""

    start: str
    type: str
    end: str
    is_forward: bool


def checked_names(database: Database, contexts: Collection[str]) -> tuple[str, ...]:
    """Refuse a property that no event has, and return notes on those that are not read."""
    schema = database.schema
    (found,) = database.read(database.cypher(_KEYS), sample=SAMPLE)
    keys, item_keys = _names(found["events"]), _names(found["items"])
    unused = [key for key in keys if key not in {*schema.event_properties, *contexts}]
    lacking = [role for role in MEANINGFUL if getattr(schema, role) not in keys]
    if found["events"]:  # that the owner wrote
        _refuse_missing(database, lacking, unused)
        _refuse_shared_events(database)

    flags = {role: key for role in lacking if (key := _best(role, unused))}
    titles = [key for key in item_keys if key != schema.item_id]
    if schema.title not in item_keys and (title := _best("title", titles)):
        flags["title"] = title
    notes = [f"Did not use {', '.join(map(repr, unused))} of the events."] if unused else []
    if flags:
        notes.append(f"To read {', '.join(map(repr, flags.values()))}, give {_flags(flags)}.")
    if unnamed := ", ".join(found["unnamed"]):
        notes.append(f"Did not use {unnamed}: a related node gives only its `name`.")
    return tuple(notes)


def _refuse_missing(database: Database, roles: list[str], unused: list[str]) -> None:
    for role in roles:
        key = getattr(database.schema, role)
        is_given = key not in (None, getattr(Schema(), role))
        if is_given and not database.read(database.cypher(_WITH_VALUE, name=key)):
            raise InputError(f"no event in Neo4j has the {role} {key!r}{suggest(key, unused)}")


def _refuse_shared_events(database: Database) -> None:
    """One user's removal would otherwise mark an event of everyone's."""
    if (path := database.schema.path) and path.event > 3:
        for row in database.read(database.cypher(_SHARED)):
            raise InputError(
                f"one {row['type']} is part of several events; in the pattern, give the name "
                "`event` to the relationship that each event has to itself"
            )


def likely_schema(database: Database) -> str:
    """Return the end of a message that says what the graph holds, with flags to paste."""
    hops, keys = _sample(database)
    if not hops:
        return "import some ratings first"
    labels = sorted({hop.start for hop in hops})
    user, item = (_best(side, labels) for side in ("user", "item"))
    first = hops[0]
    user, item = user or first.start, item or first.end
    paths = list(_paths(hops, user, item)) if user != item else []
    events = [path for path in paths if len(path) > 1 or usual_type(path[0].type).verb] or paths
    direct = [path[0] for path in events if len(path) == 1 and path[0].is_forward]
    longer = next((path for path in events if path[0] not in direct), None)
    ids = {side: _id(side, keys[label]) for side, label in (("user", user), ("item", item))}
    if not events or None in ids.values():
        found = f"(:{first.start})-[:{first.type}]->(:{first.end})"
        return f"it has {found}, and the schema can name any path with pattern= (--pattern)"

    words = [word for hop in direct for word in ("--relationship", hop.type)]
    holders = {"": [key for hop in direct for key in keys[hop.type]]}
    if longer:
        pattern, variables = _pattern(longer)
        words += ["--pattern", pattern]
        holders |= {f"{variable}.": keys[name] for variable, name in variables.items()}
    else:
        words += ["--user-label", user, "--item-label", item]
    properties = {f"{side}_id": key for side, key in ids.items()}
    properties["title"] = _best("title", [key for key in keys[item] if key != ids["item"]])
    qualified = {key: holder + key for holder, theirs in holders.items() for key in theirs}
    properties |= {role: qualified.get(_best(role, list(qualified)) or "") for role in MEANINGFUL}
    flags = _flags({role: key for role, key in properties.items() if key})
    return f"this may be its schema: {shlex.join(words)} {flags}"


def _sample(database: Database) -> tuple[list[Hop], dict[str, list[str]]]:
    """Every hop, and the properties of each label and type."""
    hops, keys = list[Hop](), dict[str, list[str]]()
    for row in database.read("CALL db.relationshipTypes()"):
        if OURS.fullmatch(kind := row["relationshipType"]):
            continue
        for found in database.read(database.cypher(_HOPS, type=kind), sample=SAMPLE):
            start, end = found["start"], found["end"]
            hops += [Hop(start, kind, end, True), Hop(end, kind, start, False)]
            for name, lists in ((start, found["a"]), (kind, found["r"]), (end, found["b"])):
                keys[name] = _names([keys.get(name, []), *lists])
    return hops, keys


def _paths(hops: list[Hop], user: str, item: str) -> Iterator[tuple[Hop, ...]]:
    """The ways from users to items that pass no label twice, shortest first."""
    paths: list[tuple[Hop, ...]] = [(hop,) for hop in hops if hop.start == user != hop.end]
    for _ in range(MOST_HOPS):
        yield from (path for path in paths if path[-1].end == item)
        paths = [
            (*path, hop)
            for path in paths
            for hop in hops
            if item != hop.start == path[-1].end and hop.end not in (user, *(h.end for h in path))
        ]


def _pattern(path: Sequence[Hop]) -> tuple[str, dict[str, str]]:
    """The path in Cypher, and the label or type of each variable between its ends."""
    text, variables = f"(user:{quoted(path[0].start)})", dict[str, str]()
    for at, hop in enumerate(path, 1):
        node = "item" if at == len(path) else f"n{at}"
        variables |= {f"r{at}": hop.type} | ({} if node == "item" else {node: hop.end})
        step = f"-[r{at}:{quoted(hop.type)}]-"
        text += (f"{step}>" if hop.is_forward else f"<{step}") + f"({node}:{quoted(hop.end)})"
    return text, variables


def _id(side: str, keys: list[str]) -> str | None:
    named = [key for key in keys if rank("title", key) is None]
    plain = (key for name in ("id", "uuid", "name", "title") for key in keys if key.lower() == name)
    return _best(side, named) or next(plain, None)


def _best(role: str, names: Sequence[str]) -> str | None:
    loosely = sorted((found, name) for name in names if (found := rank(role, name)) is not None)
    return next((names[at] for at in usual(role, names)), loosely[0][1] if loosely else None)


def _names(lists: Iterable[list[str]]) -> list[str]:
    return sorted({name for names in lists for name in names if not name.startswith("graphcf")})


def _flags(properties: dict[str, str]) -> str:
    flags = {f"--{role.replace('_', '-')}-property": key for role, key in properties.items()}
    return shlex.join(chain.from_iterable(flags.items()))
