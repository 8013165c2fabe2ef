"""Comparisons that the contract's tests share."""

from pytest import approx

from graphcf.model.serialisation import as_json

USERS = ["u00", "u07", "u18"]
ITEMS = [100, 105, 122]


def items_of(results):
    return [result.item for result in results]


def assert_same(actual, expected, where="answer"):
    """Results are equal in every field, numbers to six significant digits."""
    actual, expected = as_json(actual), as_json(expected)
    if isinstance(expected, dict):
        assert isinstance(actual, dict), where
        assert actual.keys() == expected.keys(), where
        for key in expected:
            assert_same(actual[key], expected[key], f"{where}.{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), where
        for at, pair in enumerate(zip(actual, expected, strict=True)):
            assert_same(*pair, f"{where}[{at}]")
    elif isinstance(expected, float):
        assert actual == approx(expected, rel=1e-6, abs=1e-12), where
    else:
        assert actual == expected, where


def answers(model, users=USERS, items=ITEMS):
    """What a model says to one call of every kind."""
    pairs = list(zip(users, items, strict=True))
    said = {
        "recommend": [model.recommend(user, 30) for user in users],
        "filtered": model.recommend(users[0], 3, among=range(100, 118), exclude=[101, 102]),
        "explain": [model.explain(*pair) for pair in pairs],
        "limited": model.explain(*pairs[-1], limit=1),
        "similar_items": model.similar_items(items[0], 5),
        "similar_users": model.similar_users(users[0], 5),
        "audience": model.audience(items[-1], 5),
    }
    if model.about.takes_history:
        said["history"] = model.recommend(history={100: 5, 102: 3.5, 103: 1})
        said["link"] = model.explain_link(items[0], items[1])
    if model.about.predicts:
        said["predict"] = model.predict_many([(user, item) for user in users for item in items])
        said["why"] = [model.explain(*pair, task="rating") for pair in pairs]
    return said


def rate_live(model):
    """A change, a removal, a newcomer and a new item."""
    model.rate("u00", 105, 5)
    model.rate("u00", 100, 1)
    model.unrate("u07", 107)
    model.rate("a newcomer", 102, 4.5)
    model.rate("u18", 7, 4)
    model.rate("u02", 7, 5)
