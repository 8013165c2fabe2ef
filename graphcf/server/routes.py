"""The calls of the HTTP interface. Their docstrings are its OpenAPI documentation."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response

from graphcf.errors import InputError
from graphcf.graph.contexts import checked_context
from graphcf.graph.edits import Change
from graphcf.model import Recommender
from graphcf.model.explain.picture import picture
from graphcf.model.results import FoundItem, RatedItem, ScoredItem, ScoredUser, as_json
from graphcf.server import messages as m
from graphcf.server.service import Service, predicts
from graphcf.types import Id


@dataclass(frozen=True)
class Site:
    """A service, and what its operator allows."""

    service: Service
    show_users: bool
    read_only: bool

    def require_users_shown(self) -> None:
        if not self.show_users:
            raise HTTPException(403, "this would name other users, which needs --show-users")

    def write(self, change: Change) -> m.Stored:
        if self.read_only:
            raise HTTPException(403, "this server takes no ratings")
        self.service.make(change)
        return m.Stored(user=change.user, item=change.item, rating=change.rating)

    def reasons(self, reasons: list[dict[str, Any]]) -> None:
        """Unless users are shown, make each but the asker ["someone", 1], ["someone", 2], …"""
        if self.show_users:
            return
        numbers: dict[Id, int] = {}

        def hidden(node: list[Any], asker: list[Any] | None) -> list[Any]:
            if node[0] != "user" or node == asker:
                return node
            return ["someone", numbers.setdefault(node[1], len(numbers) + 1)]

        for reason in reasons:
            reason["node"] = hidden(reason["node"], None)
            for path in reason["paths"]:
                path["nodes"] = [hidden(node, path["nodes"][0]) for node in path["nodes"]]


async def _site(request: Request) -> Site:
    return request.app.state.site


Here = Annotated[Site, Depends(_site)]

router = APIRouter(responses={"4XX": {"model": m.Problem}, 503: {"model": m.Problem}})


@router.post("/recommend")
def recommend(site: Here, question: m.ListQuestion) -> m.ListAnswer:
    """The best items for a user or a basket, each with its reasons."""
    results = site.service.model().recommend(**dict(question))
    items = as_json(results)
    for entry in items:
        site.reasons(entry["because"])
    return m.ListAnswer(items=items, skipped=results.skipped)


@router.get("/recommend")
def recommend_by_url(site: Here, query: Annotated[m.ListQuery, Query()]) -> m.ListAnswer:
    return recommend(site, m.ListQuestion(**dict(query)))


@router.post("/predict")
def predict(site: Here, question: m.PairQuestion) -> m.PredictionAnswer:
    """The rating that a user, or someone with this history, would give an item."""
    model = site.service.model("rating")
    prediction = as_json(model.predict(**dict(question)))
    return m.PredictionAnswer(**prediction, skipped=_skipped(model, question))


@router.get("/predict")
def predict_by_url(site: Here, query: Annotated[m.PairQuery, Query()]) -> m.PredictionAnswer:
    return predict(site, m.PairQuestion(**dict(query)))


@router.post("/explain")
def explain(site: Here, question: m.WhyQuestion) -> m.WhyAnswer:
    """An item's ranking score, or its predicted rating, taken apart into paths."""
    model = site.service.model(question.task)
    why = as_json(model.explain(**dict(question)))
    site.reasons(why["reasons"])
    return m.WhyAnswer(**why, skipped=_skipped(model, question))


@router.get("/explain")
def explain_by_url(site: Here, query: Annotated[m.WhyQuery, Query()]) -> m.WhyAnswer:
    return explain(site, m.WhyQuestion(**dict(query)))


@router.post(
    "/picture", response_class=Response, responses={200: {"content": {"image/svg+xml": {}}}}
)
def draw(site: Here, question: m.PictureQuestion) -> Response:
    """An explanation as an SVG graph."""
    why = site.service.model(question.task).explain(**dict(question))
    return Response(picture(why), media_type="image/svg+xml")


@router.get("/similar")
def similar(
    site: Here, item: m.Name | None = None, user: m.Name | None = None, n: m.Length = 10
) -> list[ScoredItem] | list[ScoredUser]:
    """The items that are like an item or, with --show-users, the users who are like a user."""
    if item is not None and user is None:
        return site.service.model().similar_items(item, n)
    if user is not None and item is None:
        site.require_users_shown()
        return site.service.model().similar_users(user, n)
    raise InputError("give either an item or a user")


@router.post("/rate")
def rate(site: Here, new: m.NewRating) -> m.Stored:
    """Set a rating or a count; the user and the item may be new. Once answered, it lasts."""
    model = site.service.model()
    context = checked_context(new.context, model.about.contexts)
    return site.write(Change(new.user, new.item, model.feedback.checked(new.rating), context))


@router.post("/unrate")
def unrate(site: Here, pair: m.Pair) -> m.Stored:
    """Remove a rating, if there is one, in every context."""
    return site.write(Change(pair.user, pair.item, None))


@router.get("/ratings")
def ratings(site: Here, user: m.Name) -> list[RatedItem]:
    """A user's ratings, highest first."""
    return site.service.model().ratings_of(user)


@router.get("/items")
def items(site: Here, search: m.Text = "", n: m.Length = 10) -> list[FoundItem]:
    """Find items by a part of their title, most popular first."""
    return site.service.model().search_items(search, n)


@router.get("/users")
def users(site: Here, search: m.Text = "", n: m.Length = 10) -> list[Id]:
    """With --show-users, find users by a part of their id."""
    site.require_users_shown()
    return site.service.model().search_users(search, n)


@router.get("/about")
def about(site: Here) -> m.Description:
    """The method, the kind of feedback, and what this server can answer."""
    model = site.service.model()
    model.refresh()
    return m.Description(
        method=model.about.method,
        parameters=model.about.parameters,
        takes_history=model.about.takes_history,
        predicts=predicts(site.service.model("rating")),
        takes_ratings=not site.read_only,
        shows_users=site.show_users,
        **as_json(model.feedback),
    )


def _skipped(model: Recommender, asker: m.Asker) -> list[Id]:
    given = list(asker.history or ())
    known = model.known_items(given) if given else []
    return [item for item, label in zip(given, known, strict=True) if label is None]
