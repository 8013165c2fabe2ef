"""Ratings go in and come out as they were, however often and by however many writers."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import graphcf
from graphcf import InputError, RatingGraph
from graphcf.neo4j.events import tiles
from tests.graphs import SAMPLE, edges
from tests.neo4j_home.database import census, run, snapshot

FILMS = {"x": {"title": "X", "genre": ["War", "Drama"], "year": 1957}, "unrated": {"year": 2001}}
GRAPHS = {
    "stars": lambda: RatingGraph.from_edges(edges("a{x=0,y=4.5} b{x=5}")).with_items(FILMS),
    "set scale": lambda: RatingGraph.from_edges(edges("a{x=4} b{x=5}"), scale=(0, 10)),
    "words": lambda: RatingGraph.from_edges([(1, 2, "good")], scale=["poor", "good"]),
    "counts": lambda: RatingGraph.from_edges(edges("a{x=2,x=1} b{x=1}"), kind="counts"),
    "events": lambda: RatingGraph.from_edges(edges("a{x,x,y} b{x}")),
    "times": lambda: RatingGraph.from_edges([("7", "a", 4, 1_700_000_000), ("x", "a", 2, 5.5)]),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_a_graph_comes_back_the_same_and_a_second_import_changes_nothing(store, name):
    graph = GRAPHS[name]()
    store.write(graph)
    once = snapshot(store)
    store.write(graph)
    assert snapshot(store) == once

    back, graph = store.read(), graph.in_id_order()
    assert back.to_frame().equals(graph.to_frame())
    assert (back.feedback, back.items) == (graph.feedback, graph.items)
    assert back.item_attributes == graph.item_attributes


def test_an_import_replaces_values_and_takes_the_graphs_type_of_id(store):
    store.write([("1", "x", 2), ("b", "x", 3.5)])
    store.write([(1, "x", 5), (1, "y", 0.5)])
    graph = store.read()
    assert graph.ratings_of(1) == {"x": 5, "y": 0.5}
    assert (list(graph.users), graph.scale) == (["1", "b"], (0.5, 5))


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([(1, "x" * 9000, 4)], "over 8,000 bytes"),
        ([(1, "y")], "holds interval feedback and this is unary"),
    ],
)
def test_an_import_that_does_not_fit_writes_nothing(store, rows, cause):
    store.write([(1, "x", 2)])
    before = snapshot(store)
    with pytest.raises(InputError, match=cause):
        store.write(rows)
    assert snapshot(store) == before


def test_imports_at_once_make_no_duplicates(store, monkeypatch):
    monkeypatch.setattr(tiles, "BATCH", 20)  # many tiles
    graph = RatingGraph.from_edges(SAMPLE)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(store.write, [graph] * 3))
    assert census(store) == {"User": 24, "Item": 24, "RATED": len(SAMPLE), "GraphcfRatings": 1}
    assert store.read().to_frame().equals(graph.to_frame())


def test_publishing_writes_no_ratings_and_needs_the_items(store):
    model = graphcf.ItemKNN().fit(SAMPLE)
    store.write([row for row in SAMPLE if row[1] != 105])
    before = snapshot(store)
    with pytest.raises(InputError, match=r"lacks 1 of the model's items .* 105"):
        store.publish(model, "home")
    assert snapshot(store) == before

    run(store, "CREATE (:Item {itemId: 105})")
    store.publish(model, "home")
    assert census(store)["RATED"] == sum(row[1] != 105 for row in SAMPLE)


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        ("(:Item)", "import some ratings first"),
        ("(:Person {name: 'a'})-[:SAW]->(:Film {key: 1})", r"has \(:Person\)-\[:SAW\]->\(:Film\)"),
        ("(:User {userId: 1}), (:User {userId: '1'})", "several nodes .* have the id"),
        ("(:User {userId: 1.5})", "1.5 of .* is no integer or string"),
        ("(:User {userId: 1})-[:RATED {rating: 'top'}]->(:Item {itemId: 2})", "'top' is not a"),
        ("(:User {userId: 1})-[:RATED {rating: true}]->(:Item {itemId: 2})", "True is not a"),
    ],
)
def test_a_graph_that_cannot_be_read_says_why(store, graph, cause):
    run(store, f"CREATE {graph}")
    with pytest.raises(InputError, match=cause):
        store.read()
