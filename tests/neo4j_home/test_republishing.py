"""Whatever happens to a publisher or to the server, an answer comes whole from one model."""

import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count
from threading import Event

import pytest

import graphcf
from graphcf import StoreError
from graphcf.neo4j import generations, publishing
from tests.datasets import ROOT
from tests.graphs import SAMPLE
from tests.neo4j_home.database import census, listed, query_file, run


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
def readers(store, *models):
    """Python and plain Cypher ask all along, and must hear only what one of the models says."""
    done, served = Event(), store.open("home")

    def keep_asking(ask):
        heard = []
        while not done.wait(0.01):
            with suppress(StoreError):
                heard.append(ask())
        return heard

    def pasted():
        return listed(served._database.read(query_file("recommend"), model="home", user="u00"))

    with ThreadPoolExecutor(2) as pool:
        futures = [pool.submit(keep_asking, ask) for ask in (lambda: answer(served), pasted)]
        try:
            yield
        finally:
            done.set()
    whole = [answer(model) for model in models]
    for heard in (future.result() for future in futures):
        assert heard
        assert [said for said in heard if said not in whole] == []


def assert_only(store, model):
    counts = census(store)
    assert answer(store.open("home")) == answer(model)
    assert (counts["GraphcfGeneration"], counts["GraphcfPart"], counts["RANKS"]) == (1, 1, 24)
    assert counts["SIMILAR"] == model.shape.links.matrix.nnz
    assert store.status().models[0].leftovers == 0


def test_a_killed_publisher_leaves_a_whole_model(store, old, new, neo4j_environment, tmp_path):
    new.save(tmp_path / "new")
    deaths = [  # the query to die in, its number, and the model that is served afterwards
        ("CREATE (source)-[:SIMILAR", 3, old),
        ("DELETE doomed", 2, old),  # while clearing up after the first
        ("SET served.generation", 1, old),
        ("SHOW TRANSACTIONS", 1, new),
        ("DETACH DELETE part", 1, new),
    ]
    with readers(store, old, new):
        for text, number, survivor in deaths:
            command = ["-m", "tests.neo4j_home.publisher", tmp_path / "new", text, str(number)]
            died = subprocess.run([sys.executable, *command], cwd=ROOT)
            assert died.returncode == -signal.SIGKILL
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

    def overtaken(draft, hidden):
        monkeypatch.setattr(generations.Draft, "serve", serve)
        store.publish(new, "home")
        serve(draft, hidden)

    monkeypatch.setattr(generations.Draft, "serve", overtaken)
    with pytest.raises(StoreError, match="another publish"):
        store.publish(old, "home")
    assert_only(store, new)


def test_a_batch_that_is_sent_twice_is_written_once(store, old, new, monkeypatch):
    transact = type(store._database).transact

    def twice(database, work, **options):  # as when the reply to a commit is lost
        transact(database, work, **options)
        return transact(database, work, **options)

    with monkeypatch.context() as patch:
        patch.setattr(type(store._database), "transact", twice)
        store.publish(new, "home")
    assert_only(store, new)


def test_an_open_model_follows_its_name(store, old):
    served = store.open("home")
    store.publish(graphcf.Popular().fit(SAMPLE), "home")
    assert served.recommend("u00")[0].baseline > 0
    assert served.about.method == "popular"
    store.drop("home")
    with pytest.raises(graphcf.InputError, match="no model 'home'"):
        served.recommend("u00")


def test_a_model_from_a_later_release_is_refused(store, old):
    run(store, "MATCH (generation:GraphcfGeneration) SET generation.version = 2")
    with pytest.raises(StoreError, match="later graphcf"):
        store.open("home")


def test_a_killed_server_loses_no_acknowledged_rating(store, old, new, neo4j_server, monkeypatch):
    served, acknowledged = store.open("home"), []

    def keep_rating():
        with suppress(StoreError):
            for number in count():
                served.rate(f"late {number}", 100, 4)
                acknowledged.append(f"late {number}")

    def write_links_and_crash(*arguments):
        write_links(*arguments)
        while len(acknowledged) < 5 and not rating.done():
            time.sleep(0.01)
        neo4j_server.kill()

    write_links = publishing._write_links
    with readers(store, old, new):
        with ThreadPoolExecutor(1) as pool, monkeypatch.context() as patch:
            patch.setattr(publishing, "_write_links", write_links_and_crash)
            rating = pool.submit(keep_rating)
            try:
                with pytest.raises(StoreError, match="cannot reach Neo4j"):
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
