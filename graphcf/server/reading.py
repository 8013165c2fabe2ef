"""The calls that ask a model."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from starlette.exceptions import HTTPException
from starlette.responses import Response

from graphcf.errors import InputError, UnknownIdError
from graphcf.events.types import RATING, USUAL
from graphcf.model import Recommender
from graphcf.model.explain.picture import picture
from graphcf.model.inputs import History, rated_items
from graphcf.model.results import FoundItem, RatedItem, Recommendations, ScoredItem, ScoredUser
from graphcf.model.writing import is_known_user
from graphcf.server import questions as ask
from graphcf.server import replies
from graphcf.server.calls import Calls
from graphcf.server.replies import anonymise, json_reply, public
from graphcf.server.served import predicts
from graphcf.server.service import Service
from graphcf.types import Id

Result = TypeVar("Result")

_EVENT_TYPES = {kind.verb: kind.name for kind in USUAL.values() if kind.verb and kind != RATING}

calls = Calls()


@calls.add("/recommend", "GET", "POST", reply=replies.Recommended)
def recommend(service: Service, question: ask.RecommendQuestion) -> Response:
    """The best items for a user, a cart or a visitor's session, each with its reasons."""
    results, is_unknown = _for_anyone(service.model().recommend, question.given())
    return _recommended(service, "recommend", results, is_unknown)


@calls.add("/rerank", "GET", "POST", reply=replies.Recommended)
def rerank(service: Service, question: ask.RerankQuestion) -> Response:
    """The given items, known or not, in the order that suits a user or a visitor."""
    model, user = service.model(), question.user
    results = model.rerank(**question.given())
    # A score that no session explains shows that the user is known, which saves asking.
    is_known = not (question.history or question.session) and any(item.score for item in results)
    is_unknown = user is not None and not is_known and not is_known_user(model, user)
    return _recommended(service, "rerank", results, is_unknown)


@calls.add("/score", "POST")
def score(service: Service, question: ask.ScoreQuestion) -> replies.Scores:
    """The ranking score of each pair of a user and an item."""
    return {"scores": service.model().score(**question.given()).tolist()}


def _recommended(
    service: Service, kind: str, results: Recommendations, is_unknown: bool
) -> Response:
    if not service.show_users:
        for result in results:
            anonymise(result.because)
    is_fallback = bool(results) and results[0].fallback
    return _listed(
        service,
        service.new_list(kind, is_fallback),
        items=list(map(public, results)),
        skipped=results.skipped,
        unknown_user=is_unknown,
    )


@calls.add("/similar", "GET", "POST", reply=list[ScoredItem] | list[ScoredUser])
def similar(service: Service, question: ask.SimilarQuestion) -> Response:
    """The items that are like an item or, with --show-users and no item, the users like a user."""
    if question.item is not None:
        items = _shown_to_anyone(service.model().similar_items, question.given())
        return json_reply(items, headers={replies.LIST_HEADER: service.new_list("similar")})
    if question.user is None:
        raise InputError("give either an item or a user")
    _require_users_shown(service)
    if options := question.given("user", "n"):
        raise InputError(f"{min(options)} is an option for lists of items, so give an item")
    return json_reply(service.model().similar_users(question.user, question.n))


@calls.add("/together", "GET", "POST", reply=replies.Together)
def together(service: Service, question: ask.TogetherQuestion) -> Response:
    """The items that share baskets with an item or a cart, each with the number of baskets."""
    ask_model = partial(service.model().bought_together, question.item)
    items = _shown_to_anyone(ask_model, question.given("item"))
    return _listed(service, service.new_list("together"), items=items)


@calls.add("/trending", "GET", "POST", reply=replies.Trending)
def trending(service: Service, question: ask.ListQuestion) -> Response:
    """The items that were most popular lately."""
    items = _shown_to_anyone(service.model().trending, question.given())
    return _listed(service, service.new_list("trending"), items=items)


@calls.add("/predict", "GET", "POST", reply=replies.Predicted)
def predict(service: Service, question: ask.PairQuestion) -> dict[str, Any]:
    """The rating that a user, or someone with this history, would give an item."""
    model = service.model("rating")
    prediction = model.predict(**question.given())
    return {**public(prediction), "skipped": _skipped(model, question.history)}


@calls.add("/explain", "GET", "POST", reply=replies.Explained)
def explain(service: Service, question: ask.WhyQuestion) -> dict[str, Any]:
    """An item's ranking score, or its predicted rating, taken apart into paths."""
    model = service.model(question.task)
    why = model.explain(limit=question.limit, **question.given("limit"))
    if not service.show_users:
        anonymise(why.reasons)
    return {**public(why), "skipped": _skipped(model, question.history or question.session)}


@calls.add("/picture", "GET", "POST", reply=None)
def draw(service: Service, question: ask.WhyQuestion) -> Response:
    """An explanation as an SVG graph."""
    why = service.model(question.task).explain(limit=question.limit, **question.given("limit"))
    return Response(picture(why), media_type="image/svg+xml")


@calls.add("/link", "GET", reply=replies.Link)
def link(service: Service, question: ask.LinkQuestion) -> dict[str, Any]:
    """The evidence for the link between two items: shared users, order and attributes."""
    return public(service.model().explain_link(question.source, question.target))


@calls.add("/links", "GET", reply=replies.Links)
def links(service: Service, question: ask.LinksQuestion) -> dict[str, Any]:
    """An item's strongest links, each with its evidence."""
    model = service.model()
    nearest = model.similar_items(question.item, question.n)
    found = [
        public(model.explain_link(question.item, to.item)) | {"score": to.score} for to in nearest
    ]
    (item,), title = (
        model.known_items([question.item]),
        model.attributes_of(question.item).get("title"),
    )
    return {"item": item, "title": None if title is None else str(title), "links": found}


@calls.add("/item-graph", "GET", is_costly=True)
def item_graph(service: Service, question: ask.GraphQuestion) -> replies.NodesAndEdges:
    """Every item, with an edge to each of its most similar."""
    model = service.model()
    _require_small(model.overview().items, question.k)
    return _nodes_and_edges(model.item_graph(question.k))


@calls.add("/user-graph", "GET", is_costly=True)
def user_graph(service: Service, question: ask.GraphQuestion) -> replies.NodesAndEdges:
    """With --show-users, every user, with an edge to each of their most similar."""
    _require_users_shown(service)
    model = service.model()
    _require_small(model.overview().users, question.k)
    return _nodes_and_edges(model.user_graph(question.k))


def _require_small(nodes: int, k: int) -> None:
    if nodes > ask.MOST_NODES or nodes * k > ask.MOST_EDGES:
        raise InputError(
            f"a reply holds at most {ask.MOST_NODES:,} nodes and {ask.MOST_EDGES:,} edges, and "
            f"this graph has {nodes:,} nodes; lower k, or use `graphcf graph`"
        )


def _nodes_and_edges(graph: Any) -> replies.NodesAndEdges:
    edges = graph.edges(data="weight")
    return {
        "nodes": [{"id": node, "title": title} for node, title in graph.nodes(data="title")],
        "edges": [
            {"source": start, "target": end, "weight": weight} for start, end, weight in edges
        ],
    }


@calls.add("/ratings", "GET")
def ratings(service: Service, question: ask.UserQuestion) -> list[RatedItem]:
    """A user's ratings or counts, highest first, each with the time of its latest event."""
    return service.model().ratings_of(question.user)


@calls.add("/items", "GET")
def search_items(service: Service, question: ask.Search) -> list[FoundItem]:
    """Find items by id, or by words of their title in any order, even with a typing mistake."""
    return service.model().search_items(question.search, question.n)


@calls.add("/item", "GET")
def item_details(service: Service, question: ask.ItemQuestion) -> replies.ItemDetails:
    """An item's attributes, and whether it is hidden or ignored."""
    model = service.model()
    attributes = dict(model.attributes_of(question.item))
    title = attributes.pop("title", None)
    (item,) = model.known_items([question.item])
    return {
        "item": question.item if item is None else item,
        "title": None if title is None else str(title),
        "attributes": attributes,
        "hidden": item in model.hidden,
        "ignored": item in model.ignored,
    }


@calls.add("/users", "GET", is_costly=True)
def search_users(service: Service, question: ask.Search) -> list[Id]:
    """With --show-users, find users by a part of their id."""
    _require_users_shown(service)
    return service.model().search_users(question.search, question.n)


@calls.add("/about", "GET")
def about(service: Service, _: ask.Question) -> replies.About:
    """The method, the model's age, the kind of feedback, and what this server can answer."""
    model = service.model()
    model.refresh()
    freshness, feedback = model.freshness(), model.feedback
    return {
        "model": service.name,
        "models": list(service.models),
        "method": model.about.method,
        "parameters": model.about.parameters,
        "evidence": model.about.evidence,
        "now": time.time(),
        "shares_data": bool(service.shares_data),
        "age": freshness.age,
        "events_since": freshness.events,
        "reload_failed": service.served.reload_failed,
        "kind": feedback.kind,
        "scale": feedback.scale,
        "words": feedback.words,
        "verb": feedback.verb(feedback.top),
        "event_types": _EVENT_TYPES,
        "takes_history": model.about.takes_history,
        "predicts": predicts(service.model("rating")),
        "takes_ratings": service.takes_changes,
        "shows_users": service.show_users,
    }


@calls.add("/overview", "GET", reply=replies.Described, is_costly=True)
def overview(service: Service, _: ask.Question) -> dict[str, Any]:
    """The size of the data, how it was read, the items' attributes, and what is kept out."""
    model = service.model()
    return {**public(model.overview()), "hidden": model.hidden, "ignored": model.ignored}


def unknown_items(model: Recommender, items: list[Id]) -> list[Id]:
    known = model.known_items(items) if items else []
    return [item for item, label in zip(items, known, strict=True) if label is None]


def _skipped(model: Recommender, history: History | None) -> list[Id]:
    return unknown_items(model, [item for item, _ in rated_items(history or ())])


def _for_anyone(recommend: Callable[..., Result], given: dict[str, Any]) -> tuple[Result, bool]:
    """The list, and whether its user is unknown, and so was taken for a visitor."""
    try:
        return recommend(**given), False
    except UnknownIdError as error:
        if error.side != "user":
            raise
    if given.get("history") is None and given.get("session") is None:
        given["history"] = ()
    return recommend(**given | {"user": None}), True


def _shown_to_anyone(items: Callable[..., list[Result]], given: dict[str, Any]) -> list[Result]:
    """An unknown user has nothing to leave out, and nothing to buy again."""
    try:
        return items(**given)
    except UnknownIdError as error:
        if error.side != "user":
            raise
    return [] if given.get("repeats") == "only" else items(**given | {"user": None})


def _listed(service: Service, list_id: str, **content: Any) -> Response:
    named = {"model": service.name, "list_id": list_id}
    return json_reply(content | named, headers={replies.LIST_HEADER: list_id})


def _require_users_shown(service: Service) -> None:
    if not service.show_users:
        raise HTTPException(403, "this would name other users, which needs --show-users")
