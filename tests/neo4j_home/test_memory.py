"""The memory that a query takes in Neo4j, and that a read takes in Python."""

import mmap

import numpy as np
import pandas as pd
import pytest

import graphcf
from graphcf.neo4j.database import Database
from tests.graphs import as_edges, random_ratings
from tests.neo4j_home.database import edges_of, events_of
from tests.neo4j_home.test_queries import with_request

MEGABYTE = 10**6


@pytest.mark.parametrize(
    ("method", "query"), [(graphcf.ItemKNN(links=60), "recommend"), (graphcf.PageRank(), "walk")]
)
def test_a_long_history_and_a_long_filter_take_little_memory(store, method, query):
    """Neo4j charges a query for a list again with each row or group that holds it."""
    ratings = as_edges(random_ratings(100, 1500, density=0.1))
    graph = graphcf.RatingGraph.from_edges(ratings + [(0, item, 5) for item in range(1000)])
    store.write(graph)
    store.publish(method.fit(graph), "home")
    request = {"edges": True} if query == "walk" else {"reasons": 5, "among": list(range(1500))}
    rows, summary, _ = store.driver.execute_query(
        "PROFILE " + with_request(query), model="home", user=0, request=request | {"n": 10}
    )
    assert len(rows) == 10
    assert summary.profile["args"]["GlobalMemory"] < 30 * MEGABYTE


def shop_lines():
    """Order lines with returns, repeats, two channels, and baskets that have no user."""
    rng, size = np.random.default_rng(0), 1500
    orders = rng.integers(400, size=size)
    return pd.DataFrame(
        {
            "user": [f"c{order % 90}" if order % 7 else None for order in orders],
            "item": rng.integers(40, size=size),
            "event": rng.choice(["purchase", "purchase", "view", "refund"], size),
            "amount": rng.integers(1, 4, size),
            "time": 1_700_000_000 + orders * 3600,
            "basket": [f"C{order}" if order > 390 else str(order) for order in orders],
            "id": [f"line {line}" for line in range(size)],
            "channel": rng.choice(["web", "app"], size),
        }
    )


def test_a_read_in_many_batches_equals_one_in_a_single_batch(store, monkeypatch):
    graph = graphcf.RatingGraph.from_frame(shop_lines(), context=["channel"])
    store.write(graph)
    sizes, ask = [], Database.ask

    def measured(database, query, parameters):
        rows = ask(database, query, parameters)
        sizes.extend([len(rows[0]["item"])] if "Events as columns" in query else [])
        return rows

    monkeypatch.setattr(Database, "ask", measured)
    whole = store.read(memory="1G")
    assert len(sizes) == 2  # the guests and the users
    parted = store.read(memory="200K")
    assert sum(sizes[2:]) == len(graph.history) and max(sizes[2:]) < 150
    assert isinstance(parted.history.times.base.obj, mmap.mmap)
    pd.testing.assert_frame_equal(parted.events, whole.events)
    assert (parted.users, parted.items, parted.notes) == (whole.users, whole.items, whole.notes)
    assert (events_of(parted), edges_of(parted)) == (events_of(graph), edges_of(graph))
