"""A question is answered from one generation, and an id that the graph lacks is an error."""

from typing import get_args

from graphcf.arguments import as_tuple
from graphcf.model.request import Request
from graphcf.neo4j.database import Database, Row
from graphcf.neo4j.query import look_ups, walks
from graphcf.neo4j.query.attributes import checked_attributes
from graphcf.neo4j.query.chains import add_chains
from graphcf.neo4j.query.question import Question
from graphcf.neo4j.query.served import Generation, unknown
from graphcf.types import Id, Side


def ask(
    database: Database,
    name: str,
    served: Generation,
    query: str,
    asked: Row,
    request: Request | None,
) -> list[Row] | None:
    """Return a query's rows, or None if the name has come to stand for another generation."""
    related = checked_attributes(database, request) if request else ()
    parameters = {**(served.options(request) if request else {}), **asked}
    walking = walks.walks_for(query, served)
    with walks.time_limit(walking) as seconds:
        question = Question(database, name, served, related, seconds)
        if walking:
            rows = walks.answer(question, query, parameters)
        else:
            rows = question.rows(query, parameters)
            add_chains(question, rows, parameters.get("user"))
    named, explained = _named_items(parameters), as_tuple(asked.get("explain"))
    if rows and len(rows) >= len(set(explained)) and question.statements == 1 and not named:
        return rows  # it has found the generation, and the user or the item
    single = () if isinstance(asked.get("item"), list) else as_tuple(asked.get("item"))
    users, items = as_tuple(parameters.get("user")), [*named, *explained, *single]
    found = look_ups.check(database, name, users, items)
    if found["generation"] != served.id:
        return None
    for side in get_args(Side):
        if found[side]:
            raise unknown(side, found[side][0])
    return rows


def _named_items(parameters: Row) -> list[Id]:
    """The items of a question that must exist, though an answer would come without them."""
    several = parameters.get("item") if parameters.get("strict", True) else None
    named = several if isinstance(several, list) else []
    named = named + [rule["item"] for rule in parameters.get("boost", ()) if "item" in rule]
    return named + [
        item for key in ("exclude", "among", "without") for item in parameters.get(key, ())
    ]
