"""Whatever happens to a publisher or to the server, an answer comes whole from one model."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count
from threading import Event

import pytest

import graphcf
from graphcf import Neo4jStore, StoreError
from graphcf.neo4j.batches import spans
from graphcf.neo4j.publish import drafts, generations
from tests.graphs import SAMPLE
from tests.neo4j_home.database import census, impatient, listed, query_file, run
from tools.proxy import Proxy, nth


@pytest.fixture
def old(store):
    model = graphcf.ItemKNN(links=8).fit(SAMPLE)
    store.write(SAMPLE)
    store.publish(model, "home")
    return model


@pytest.fixture
def new():
    return graphcf.UserKNN().fit(SAMPLE)


def answer(model):
    return listed(model.recommend("u00"))


@contextmanager
def readers(store, query, *models):
    """Python and plain Cypher ask all along, and must hear only what one of the models says."""
    done, served, answers = Event(), store.open("home"), ([], [])

    def keep_asking(ask, heard):
        while not done.wait(0.05):
            with suppress(StoreError):
                heard.append(ask())
        return heard

    def pasted():
        return listed(served._database.read(query_file(query), model="home", user="u00"))

    with ThreadPoolExecutor(2) as pool:
        asking = pool.map(keep_asking, (lambda: answer(served), pasted), answers)
        try:
            yield answers
        finally:
            done.set()
    whole = [answer(model) for model in models]
    for heard in asking:
        assert heard
        assert [said for said in heard if said not in whole] == []


def assert_only(store, model):
    counts = census(store)
    assert answer(store.open("home")) == answer(model)
    assert (counts["GraphcfGeneration"], counts["GraphcfPart"], counts["RANKS"]) == (1, 1, 24)
    assert counts["SIMILAR"] == model.shape.links.matrix.nnz
    assert store.status().models[0].leftovers == 0


def test_a_publisher_that_dies_leaves_a_whole_model(store, old, new, neo4j_server, monkeypatch):
    monkeypatch.setattr(drafts, "spans", lambda size, *_: spans(size, 150))
    monkeypatch.setattr(generations, "BATCH", 150)
    deaths = [  # the query to die in, its number, and the model that is served afterwards
        (b"CREATE (source)-[:SIMILAR", 3, old),
        (b"DELETE found", 2, old),  # while clearing up after the first
        (b"SET served.generation", 1, old),
        (b"SHOW TRANSACTIONS", 1, new),
        (b"DETACH DELETE part", 1, new),
    ]
    with readers(store, "recommend", old, new):
        for text, number, survivor in deaths:
            with Proxy(neo4j_server.uri) as proxy, impatient(neo4j_server, proxy.uri) as publisher:
                proxy.cut, proxy.outage = nth(number, text), 60
                with pytest.raises(StoreError, match="cannot reach Neo4j"):
                    publisher.publish(new, "home")
            assert answer(store.open("home")) == answer(survivor)
            assert store.status().models[0].leftovers
        store.publish(new, "home")
    assert_only(store, new)


def test_a_slow_reader_keeps_its_generation_until_it_is_done(store, old, new, monkeypatch):
    monkeypatch.setattr(generations, "WAIT_FOR_READERS", 0.2)
    slow = """
        MATCH (served:GraphcfModel {name: 'home'})
        MATCH (:GraphcfGeneration {id: served.generation})-[:HAS_PART]->(part)
        UNWIND range(1, 20) AS again RETURN COUNT { ()-[:SIMILAR {graphcfPart: part.id}]->() }
    """
    with store.driver.session(fetch_size=1) as session:
        rows = session.run(slow)
        first = next(rows)[0]
        assert answer(store.publish(new, "home")) == answer(new)
        assert {first, *rows.value()} == {old.shape.links.matrix.nnz}
    assert store.status().models[0].leftovers == 1
    store.publish(new, "home")
    assert_only(store, new)


def test_of_two_publishers_the_later_one_wins(store, old, new, monkeypatch):
    serve = generations.Draft.serve

    def overtaken(draft, *lists, **options):
        monkeypatch.setattr(generations.Draft, "serve", serve)
        store.publish(new, "home")
        serve(draft, *lists, **options)

    monkeypatch.setattr(generations.Draft, "serve", overtaken)
    with pytest.raises(StoreError, match="another publish"):
        store.publish(old, "home")
    assert_only(store, new)


def test_publishing_again_keeps_the_schema_the_options_and_the_lists(store, export):
    shop = Neo4jStore(store.driver, user_label="Customer", relationship="BOUGHT")
    shop.write(export("user,item,quantity ada,mug,2 bo,mug,1 bo,tea,9 bo,post,1"))
    served = shop.publish(graphcf.Popular().fit(shop.read(kind="unary")), "home")
    served.hide(["tea", "not yet"])
    served.ignore("post")

    assert store.status().ratings == 4  # though `store` was given no schema
    assert graphcf.Popular().fit(store.read()).recommend("ada") == []
    served = store.publish(graphcf.Popular().fit(store.read(model="home")), "home")
    assert (served.schema, served.feedback.kind) == (shop.schema, "unary")
    assert (served.hidden, served.ignored) == (["not yet", "tea"], ["post"])

    served = shop.publish(graphcf.Popular().fit(shop.read(fresh=True)), "home", fresh=True)
    assert (served.feedback.kind, served.hidden, served.ignored) == ("counts", [], [])


@pytest.mark.changes_indexes
def test_an_open_model_follows_its_name(store, old):
    served = store.open("home")
    store.publish(graphcf.Popular().fit(SAMPLE), "home")
    assert served.recommend("u00")[0].baseline > 0
    assert served.about.method == "popular"
    store.drop("home")
    with pytest.raises(graphcf.InputError, match="no model 'home'"):
        served.recommend("u00")


def test_a_model_from_a_later_release_is_refused(store, old):
    run(
        store,
        "MATCH (generation:GraphcfGeneration) SET generation.version = generation.version + 1",
    )
    with pytest.raises(StoreError, match="later graphcf"):
        store.open("home")


def test_a_killed_server_loses_no_acknowledged_rating(old, neo4j_server, monkeypatch, request):
    new = graphcf.ItemKNN(links=3).fit(SAMPLE)  # a restarted server is slow to plan for each shape
    assert answer(new) != answer(old)
    store = impatient(neo4j_server, neo4j_server.uri)
    request.addfinalizer(store.close)
    served, acknowledged = store.open("home"), []

    def keep_rating():
        with suppress(StoreError):
            for number in count():
                served.rate(f"late {number}", 100, 4)
                acknowledged.append(f"late {number}")

    def write_links_and_crash(*arguments):
        write_links(*arguments)
        deadline = time.monotonic() + 120
        while not (len(acknowledged) >= 5 and all(heard)) and time.monotonic() < deadline:
            time.sleep(0.01)
        neo4j_server.kill()

    write_links = drafts.write_links
    with ThreadPoolExecutor(1) as pool, monkeypatch.context() as patch:
        patch.setattr(drafts, "write_links", write_links_and_crash)
        rating = pool.submit(keep_rating)
        try:
            with (
                readers(store, "simple/recommend", old) as heard,
                pytest.raises(StoreError, match="cannot reach Neo4j"),
            ):
                store.publish(new, "home")
        finally:
            neo4j_server.kill()
            rating.result()
            neo4j_server.start()
    assert answer(served) == answer(old)
    store.publish(new, "home")
    assert_only(store, new)
    graph = store.read()
    assert len(acknowledged) >= 5
    assert all(graph.ratings_of(user) == {100: 4} for user in acknowledged)
