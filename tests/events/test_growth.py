"""Work does not grow with the history. These tests count bytes and calls, and read no clock."""

import sys
import tracemalloc
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import graphcf
from graphcf.events.changes import Event
from graphcf.server.served import Journaled, warm
from graphcf.server.service import Service
from graphcf.store import LiveModel
from tests.events.customer import LONG_AGO
from tests.server.hosts import client_of

SMALL, LARGE, ITEMS = 10_000, 200_000, 200
fit = graphcf.ItemKNN().fit


def orders(events):
    """Twenty events a user, in baskets of four. Item 0 is in ten baskets at every size."""
    rng, line = np.random.default_rng(0), np.arange(events)
    columns = {
        "user": line // 20,
        "item": np.where((line < 40) & (line % 4 == 0), 0, rng.integers(1, ITEMS, events)),
        "basket": line // 4,
        "time": pd.to_datetime(LONG_AGO + line // 4, unit="s"),
        "day": np.where(line // 4 % 2, "weekend", "weekday"),
    }
    return graphcf.RatingGraph.from_frame(pd.DataFrame(columns), basket="basket", context="day")


def peak_bytes(work):
    """Return the most memory that Python and NumPy held at once for this work."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def calls(work):
    """Return how many functions this work calls, in Python and in C."""
    count = 0

    def note(frame, event, argument):
        nonlocal count
        count += event in ("call", "c_call")

    sys.setprofile(note)
    try:
        work()
    finally:
        sys.setprofile(None)
    return count


def assert_alike(small, large):
    """One byte for each further event would be too much."""
    assert large - small < (LARGE - SMALL) / 2


@pytest.fixture(scope="module")
def models():
    return [fit(orders(events)) for events in (SMALL, LARGE)]


@pytest.fixture
def paths(models, tmp_path):
    """A file of each size, whose store has had an event."""
    paths = [tmp_path / name for name in ("small", "large")]
    for model, path in zip(models, paths, strict=True):
        model.save(path)
        with closing(LiveModel(path)) as live:
            live.apply([Event(user=9, item=9)])
            warm(live.current())
    return paths


def write_and_ask(apply, current, user):
    apply([Event(user=user, item=0, basket="live"), Event(user=f"new {user}", item=f"new {user}")])
    current().recommend(user)
    current().bought_together(0)


def test_an_event_and_the_next_lists_in_a_script(paths):
    def cost(model):
        write_and_ask(model.apply, lambda: model, 1)
        return peak_bytes(lambda: write_and_ask(model.apply, lambda: model, 2))

    assert_alike(*(cost(graphcf.load(path)) for path in paths))


def test_an_event_and_the_next_lists_of_another_worker(paths):
    def cost(path):
        with closing(LiveModel(path)) as writer, closing(LiveModel(path)) as reader:
            write_and_ask(writer.apply, reader.current, 1)
            return peak_bytes(lambda: write_and_ask(writer.apply, reader.current, 2))

    assert_alike(*map(cost, paths))


def test_an_event_and_the_next_calls_of_the_service(paths):
    def cost(path):
        with closing(Journaled(path)) as served, client_of(Service({"shop": served})) as http:

            def visit(user):
                event = {"user": user, "item": 0, "basket": "live"}
                http.post("/events", json=[event]).raise_for_status()
                for asked in (
                    f"recommend?user={user}",
                    "together?item=0",
                    "ready",
                    "metrics",
                    "about",
                ):
                    http.get(asked).raise_for_status()

            visit(1)
            return peak_bytes(lambda: visit(2))

    assert_alike(*map(cost, paths))


def test_a_request_with_a_context_folds_one_user(models):
    def cost(model, day):
        return peak_bytes(lambda: model.recommend(1, context={"day": day}))

    for model in models:
        cost(model, "weekday")
    assert_alike(*(cost(model, "weekend") for model in models))


def test_a_workers_start(paths):
    def start(path):
        with closing(Journaled(path)) as served:
            warm(served.model())

    assert_alike(*(peak_bytes(lambda path=path: start(path)) for path in paths))


def test_a_reload(paths):
    def cost(path):
        with closing(Journaled(path)) as served, closing(LiveModel(path)) as updater:
            updater.update()
            return peak_bytes(lambda: served.reload() or pytest.fail("the file is not new"))

    assert_alike(*map(cost, paths))


@pytest.mark.parametrize("users", [500, 1], ids=["many pairs", "one pair"])
def test_live_events_cost_a_load_and_a_refit_few_calls_each(models, tmp_path, users):
    def cost(count):
        models[0].save(path := tmp_path / f"{count}")
        with closing(LiveModel(path)) as live:
            live.apply([Event(user=at % users, item=5, event="view", id=at) for at in range(count)])
        graph = orders(SMALL)
        return calls(lambda: (graphcf.load(path).recommend(0), graphcf.refit(graph, path)))

    cost(1)
    assert cost(4000) - cost(1000) < 3000 * 20


def test_a_change_of_stock_rebuilds_no_index_of_titles():
    def cost(items):
        graph = graphcf.RatingGraph.from_edges([(item % 10, item) for item in range(items)])
        model = graphcf.Popular().fit(
            graph.with_items({item: {"title": "Mug"} for item in range(items)})
        )
        model.set_items({0: {"title": "Teapot"}})
        model.search_items("teapot")
        return calls(lambda: (model.set_items({0: {"stock": 3}}), model.search_items("teapot")))

    assert cost(4000) - cost(1000) < 1000
