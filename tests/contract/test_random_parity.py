"""Neo4j answers as memory does, on random events, requests and changes, in any schema's names."""

import random

import pandas as pd
import pytest

import graphcf
from graphcf.events.changes import Event, Hide, Ignore, Rate, Unrate
from tests.contract.checks import assert_same
from tests.graphs import with_side_data

DAY, START = 86_400, 1_700_000_000
USERS = [f"u{number}" for number in range(14)]
ITEMS = list(range(100, 122))
TYPES = ["view", "Viewed", "addtocart", "remove_from_cart", "purchase", "purchase", "refund"]
GENRES = ["tea", "mugs", "bags"]

RENAMED = graphcf.Schema(
    user_label="Shop customer",
    item_label="Product",
    relationship=["SAW`IT", "BOUGHT", "VIEWED"],
    user_id="customer no",
    item_id="sku",
    rating="stars",
    time="at",
    title="name",
    event="what",
    amount="quantity",
    basket="order",
)
EVERY_TERM = {"recency": 0.6, "popular": 0.3, "trend": 0.75, "repeat": 1, "repeat_recency": 0.4}
TIMED = graphcf.Ridge(time=True, hybrid=False, **EVERY_TERM)

# A model of each shape: its method, its kind of events and its schema.
CASES = {
    "timed links": (TIMED, "amounts", graphcf.Schema()),
    "timed links beside ratings": (TIMED, "ratings", RENAMED),
    "item links": (graphcf.ItemKNN(links=6, half_life=20), "ratings", RENAMED),
    "user links": (graphcf.UserKNN(), "ratings", RENAMED),
    "walk": (graphcf.PageRank(depth=5), "bare", RENAMED),
    "blend": (
        graphcf.Blend(["factors", "popular", TIMED], weights=[2, 0.01, 1]),
        "amounts",
        RENAMED,
    ),
    "hybrid": (graphcf.Hybrid(TIMED, warm_item=5, warm_user=9), "undated", graphcf.Schema()),
}


def random_event(rng, kind):
    """Few days, so that moments are shared. Only purchases have baskets."""
    user, day, event = rng.choice(USERS), rng.randrange(40), rng.choice(TYPES)
    row = {"user": user, "item": ITEMS[int(len(ITEMS) * rng.random() ** 1.5)], "event": event}
    row["basket"] = f"{user} {day // 10}" if event == "purchase" else None
    if kind != "undated":
        row["time"] = START + day * DAY
    if kind == "ratings" and rng.random() < 0.6:
        return row | {"event": "rating", "rating": rng.randint(1, 5), "basket": None}
    return row if kind in ("bare", "ratings") else row | {"amount": rng.randint(1, 4)}


def random_graph(rng, kind):
    frame = pd.DataFrame([random_event(rng, kind) for _ in range(330)])
    graph = graphcf.RatingGraph.from_frame(frame, scale=(1, 5) if kind == "ratings" else None)
    catalogue = {
        item: {
            "title": f"{rng.choice(['Jumbo bag', 'Tea tin', 'Cake stand'])} {item}",
            "genre": rng.sample(GENRES, rng.randint(1, 2)),
            "price": rng.randint(0, 9),
        }
        for item in graph.items
    }
    return with_side_data(graph).with_items(catalogue)


def random_options(rng, items):
    """A filter and a cap, and perhaps a gain."""
    filters = [
        {"exclude": rng.sample(items, 4), "offset": rng.randrange(3)},
        {"among": rng.sample(items, 12)},
        {"where": {"genre": {"not": rng.choice(GENRES)}, "price": {"max": 8}}},
        {"where": {"genre": rng.sample(GENRES, 2)}},
    ]
    caps = [{"variety": 1}, {"at_most": {"genre": 3}}, {"variety": 2, "at_most": {"price": 1}}]
    return {**rng.choice(filters), **rng.choice(caps), "utility": rng.choice([None, "price"])}


def random_changes(rng, kind, users, items):
    later = START + 50 * DAY
    events = [random_event(rng, kind) | {"time": later + at // 3} for at in range(25)]
    return [
        *(Event(**event) for event in events),
        Event(user=users[0], item=999, event="Add-To-Basket", time=later + 10),
        *(Rate(rng.choice(users), rng.choice(items), 4, time=later + 20 + at) for at in range(4)),
        *(Unrate(rng.choice(users), rng.choice(items), time=later + 30) for _ in range(4)),
        Hide((rng.choice(items),)),
        Ignore((rng.choice(items[:5]),)),
    ]


def random_calls(rng, about, users, items):
    """Each is a method's name, its arguments and its options."""
    for user in rng.sample(users, 4):
        item, n, options = rng.choice(items), rng.choice([3, 30]), random_options(rng, items)
        repeats = {"repeats": rng.choice([False, True, "only"])}
        yield "recommend", (user, n), {**options, **repeats, "reasons": rng.choice([2, None])}
        yield "recommend", (user, n), {}
        yield "explain", (user, item), {}
        yield "ratings_of", (user,), {}
        yield "similar_items", (item, n), options
        yield "bought_together", (rng.sample(items, 2), n), options
        yield "trending", (n,), options
        yield "audience", (item, n), {}
        if about.takes_history:
            named = {rng.choice(["history", "session"]): rng.sample(items, 3)}
            yield "recommend", (rng.choice([user, None]), n), named
        if about.predicts:
            yield "explain", (user, item), {"task": "rating"}


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(case, marks=[pytest.mark.changes_indexes] * (schema is RENAMED))
        for case, (_, _, schema) in CASES.items()
    ],
)
def test_neo4j_answers_as_memory_does(store, case):
    method, kind, schema = CASES[case]
    rng, shop = random.Random(case), graphcf.Neo4jStore(store.driver, schema=schema)
    model = method.fit(random_graph(rng, kind))
    shop.write(model.graph)
    served = shop.publish(model, "shop")
    users, items = list(model.graph.users), list(model.graph.items)
    for changes in ([], random_changes(rng, kind, users, items)):
        model.apply(changes)
        served.apply(changes)
        for name, arguments, options in random_calls(rng, model.about, users, items):
            answers = (getattr(home, name)(*arguments, **options) for home in (served, model))
            assert_same(*answers, f"{name}{arguments} with {options}")
