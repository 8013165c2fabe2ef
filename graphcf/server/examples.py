"""The examples in the API's documentation, which come from the data that is served.

Trying one harms nothing: it writes for a user of its own, or leaves things as they are.
"""

from contextlib import suppress
from typing import Any

from graphcf.errors import UnsupportedError
from graphcf.model import Recommender
from graphcf.model.results import FoundItem
from graphcf.server.served import predicts
from graphcf.server.service import Service
from graphcf.types import Id

Examples = dict[tuple[str, str], Any]  # by method and path


def examples(service: Service) -> Examples:
    """One for each call that takes a question, unless the model cannot answer that call."""
    model = service.model()
    users, found = model.search_users("", 1), model.search_items("", 1)
    if not users or not found:
        return {}
    user, popular = users[0], found[0]
    had = {rated.item for rated in model.ratings_of(user)}
    unseen = [result.item for result in model.recommend(user, reasons=0) if result.item not in had]
    item = unseen[0] if unseen else popular.item

    asked = _questions(model, user, item, popular)
    if predicts(service.model("rating")):
        asked["/predict"] = {"user": user, "item": item}
    changes = _changes(model, user, item, popular) | {"/score": {"pairs": [[user, item]]}}
    return {
        **{("GET", path): _in_a_url(question) for path, question in asked.items()},
        **{("POST", path): body for path, body in (asked | changes).items()},
    }


def _questions(model: Recommender, user: Id, item: Id, popular: FoundItem) -> dict[str, Any]:
    choices = [summary for summary in model.overview().attributes if summary.values]
    filters: dict[str, Any] = {"n": 5}
    if choices:
        filters["where"] = {choices[0].name: choices[0].values[:2]}
    questions = {
        "/recommend": {"user": user, **filters},
        "/rerank": {"user": user, "items": list(dict.fromkeys([popular.item, item]))},
        "/link": {"source": popular.item, "target": item},
        "/links": {"item": popular.item, "n": 5},
        "/item-graph": {"k": 1},
        "/similar": {"item": popular.item, **filters},
        "/trending": filters,
        "/explain": {"user": user, "item": item},
        "/picture": {"user": user, "item": item},
        "/ratings": {"user": user},
        "/item": {"item": item},
        "/items": {"search": str(popular.title or popular.item)[:20]},
    }
    with suppress(UnsupportedError):  # the data names no baskets
        model.bought_together(popular.item, 1)
        questions["/together"] = {"item": [popular.item], "n": 5}
    return questions


def _changes(model: Recommender, user: Id, item: Id, popular: FoundItem) -> dict[str, Any]:
    nobody = -1 if isinstance(user, int) else "example-user"
    rating = {"rating": model.feedback.top} if model.feedback.scale else {}
    return {
        "/events": [{"user": nobody, "item": item, "event": "view", "id": "example-1"}],
        "/rate": {"user": nobody, "item": item, **rating},
        "/unrate": {"user": nobody, "item": item},
        "/undo": {"user": nobody, "item": item, "time": 0},
        "/merge": {"user": nobody, "into": nobody},
        "/forget": {"user": nobody},
        "/hide": {"items": [item], "hidden": item in model.hidden},
        "/ignore": {"items": [item], "ignored": item in model.ignored},
        "/items": {str(popular.item): {"title": popular.title}},
    }


def _in_a_url(question: dict[str, Any]) -> dict[str, Any]:
    tests = [f"{name}={'|'.join(values)}" for name, values in question.get("where", {}).items()]
    return question | {"where": tests} if tests else question
