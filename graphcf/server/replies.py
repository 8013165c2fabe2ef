"""What a reply holds. Results go to the JSON encoder as they are, with no copy in between."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any, NotRequired, get_type_hints

import orjson
from pydantic import Field, create_model
from starlette.responses import Response
from typing_extensions import TypedDict

from graphcf.events.feedback import Kind
from graphcf.model.explain.attribution import Reason
from graphcf.model.overview import Overview
from graphcf.model.results import (
    BoughtTogether,
    Explanation,
    LinkExplanation,
    Prediction,
    Recommendation,
    ScoredItem,
)
from graphcf.model.serialisation import json_names
from graphcf.types import Id, Node

LIST_HEADER = "graphcf-list-id"
CHANGE_HEADER = "Graphcf-Change-Time"

Skipped = Annotated[list[Id], Field(description="The items of the history that the model lacks.")]
ListId = Annotated[str, Field(description="For the `list_id` of an event that this list led to.")]


def json_reply(content: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    body = orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY)
    return Response(body, status, headers, "application/json")


def problem(status: int, detail: str, headers: dict[str, str] | None = None) -> Response:
    return json_reply({"detail": detail.encode(errors="replace").decode()}, status, headers)


def public(result: Any) -> dict[str, Any]:
    """A result's fields and its sentence, without what it keeps only to word that."""
    return {name: getattr(result, name) for name in json_names(result.__class__)}


def anonymise(reasons: Iterable[Reason]) -> None:
    """Turn each user but the one who asks into ("someone", 1), ("someone", 2) and so on."""
    numbers: dict[Id, int] = {}

    def hidden(node: Node) -> Node:
        return ("someone", numbers.setdefault(node[1], len(numbers) + 1))

    for reason in reasons:
        if reason.node[0] == "user":
            reason.node = hidden(reason.node)
        for path in reason.paths:
            for at, node in enumerate(path.nodes):
                if node[0] == "user" and node != path.nodes[0]:
                    path.nodes[at] = hidden(node)


def _schema(result: type, **added: Any) -> Any:
    """The type of `public(result)`, for the API's documentation."""
    hints = get_type_hints(result)
    for name in set(json_names(result)) - hints.keys():
        hints[name] = get_type_hints(getattr(result, name).fget)["return"]
    kinds = {name: hints[name] for name in json_names(result)} | added
    fields: dict[str, Any] = {name: (kind, ...) for name, kind in kinds.items()}
    return create_model(result.__name__, __doc__=result.__doc__, **fields)


Listed: Any = _schema(Recommendation)
Predicted: Any = _schema(Prediction, skipped=Skipped)
Described: Any = _schema(Overview, hidden=list[Id], ignored=list[Id])
Explained: Any = _schema(Explanation, skipped=Skipped)
Link: Any = _schema(LinkExplanation)
ScoredLink: Any = _schema(LinkExplanation, score=float)


class Links(TypedDict):
    item: Id
    title: str | None
    links: list[ScoredLink]


class GraphNode(TypedDict):
    id: Id
    title: str


class GraphEdge(TypedDict):
    source: Id
    target: Id
    weight: float


class NodesAndEdges(TypedDict):
    nodes: list[GraphNode]
    edges: list[GraphEdge]


class Scores(TypedDict):
    scores: list[float]


class Recommended(TypedDict):
    items: list[Listed]
    skipped: Skipped
    unknown_user: bool
    model: str
    list_id: ListId


class Together(TypedDict):
    items: list[BoughtTogether]
    model: str
    list_id: ListId


class Trending(TypedDict):
    items: list[ScoredItem]
    model: str
    list_id: ListId


class ItemDetails(TypedDict):
    item: Id
    title: str | None
    attributes: dict[str, Any]
    hidden: bool
    ignored: bool


class About(TypedDict):
    model: str
    models: list[str]
    method: str
    parameters: dict[str, Any]
    evidence: Annotated[dict[str, float], Field(description="Each kind's share of the links.")]
    now: Annotated[float, Field(description="The server's clock, in seconds since 1970.")]
    shares_data: Annotated[bool, Field(description="Whether a change reaches all served models.")]
    age: Annotated[float | None, Field(description="Seconds since the last fit or update.")]
    events_since: Annotated[int, Field(description="The events that the links have not seen.")]
    reload_failed: bool
    kind: Kind
    scale: Sequence[float] | None
    words: tuple[str, ...]
    verb: Annotated[str, Field(description="What users do with items, such as bought.")]
    event_types: Annotated[dict[str, str], Field(description="The usual ones, by their verbs.")]
    takes_history: bool
    predicts: bool
    takes_ratings: bool
    shows_users: bool


class Stored(TypedDict):
    user: Id
    item: Id
    rating: Annotated[float | None, Field(description="The pair's rating, or its whole count.")]
    new_item: Annotated[bool, Field(description="Whether this call made the item.")]


class Undone(TypedDict):
    undone: Annotated[bool, Field(description="False if there is no such live change.")]


class Changed(TypedDict):
    new_items: Annotated[list[Id], Field(description="The items that this call made.")]


class Recorded(Changed):
    recorded: Annotated[int, Field(description="How many events were new, and not sent before.")]
    note: NotRequired[Annotated[str, Field(description="Names the types that have no weight.")]]


class Marked(TypedDict):
    items: list[Id]
    unknown: Annotated[list[Id], Field(description="Those that are kept for when they arrive.")]


class Forgotten(TypedDict):
    forgotten: Annotated[bool, Field(description="False if nothing was known of the user.")]


class Merged(TypedDict):
    merged: Annotated[bool, Field(description="False if the two were one user already.")]


class Problem(TypedDict):
    detail: str
