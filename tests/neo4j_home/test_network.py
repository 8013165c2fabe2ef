"""Each write is made once, whatever the network does. A proxy of our own stands for it."""

import multiprocessing
import time

import pytest

import graphcf
from graphcf import Neo4jStore, StoreError
from graphcf.neo4j import connection
from tests.graphs import SAMPLE
from tests.neo4j_home.database import census, impatient, listed, values
from tools.neo4j_server import USERNAME
from tools.proxy import COMMIT, RESET, Proxy, every, never, nth

ORDERS = """user,item,quantity,date ada,mug,6,2024-01-01 ada,mug,6,2024-01-01
            ada,tea,1,2024-01-02 bo,tea,3,2024-01-01 bo,cup,1,2024-01-01"""


@pytest.fixture
def proxy(neo4j_server):
    with Proxy(neo4j_server.uri) as proxy:
        yield proxy


@pytest.fixture
def far(store, proxy, neo4j_server):
    """The same database as `store`, on the other side of the proxy."""
    with Neo4jStore.connect(proxy.uri, USERNAME, neo4j_server.password) as far:
        yield far


def test_every_write_is_made_once_when_each_commit_loses_its_first_reply(store, far, proxy, export):
    lose = every(2, COMMIT)
    lose(COMMIT)
    proxy.lose_reply = lose
    far.write(export(ORDERS))
    model = graphcf.ItemKNN().fit(far.read())
    served = far.publish(model, "home")
    for home in (served, model):
        home.record("ada", "mug")
        home.rate("bo", "tea", 5)
        home.record("bo", "tea", amount=2)
        home.record("cy", "mug")
        home.forget("cy")
        home.record("di", "jug")
        home.record("di", "tea")
        home.update()
    assert proxy.faults > 20
    assert [values(store, user) for user in ("ada", "bo")] == [
        {"mug": 13, "tea": 1},
        {"tea": 7, "cup": 1},
    ]
    assert listed(served.recommend("ada")) == listed(model.recommend("ada"))
    counts = census(store)
    assert (counts["GraphcfGeneration"], counts["RANKS"]) == (1, 4)
    assert counts["SIMILAR"] == model.shape.links.matrix.nnz
    assert store.status().unfinished_imports == 0


def test_an_import_a_publish_and_a_question_outlast_a_cut_and_an_outage(store, far, proxy):
    model = graphcf.ItemKNN().fit(SAMPLE)
    proxy.cut, proxy.outage = nth(1, b"graphcf: $origin"), 1.5
    far.write(SAMPLE)
    proxy.cut, proxy.outage = nth(1, b"CREATE (source)-[:SIMILAR"), 0
    served = far.publish(model, "home")
    proxy.cut = nth(1, b"GraphcfModel")
    assert listed(served.recommend("u00")) == listed(model.recommend("u00"))
    assert proxy.faults == 3
    assert census(store)["RATED"] == len(SAMPLE)


def test_a_connection_that_was_dropped_while_idle_is_replaced(store, far, proxy):
    store.write(SAMPLE)
    served = far.publish(graphcf.Popular().fit(SAMPLE), "home")
    time.sleep(connection.CHECK_AFTER_IDLE_SECONDS)
    proxy.drop_idle_connections()
    served.rate("new", 100, 4)
    assert values(store, "new") == {100: 4}
    assert proxy.unanswered == [RESET]  # only the check met the dead connection, and no query


def test_an_import_that_was_cut_off_shows_until_it_is_run_again(store, proxy, neo4j_server, export):
    proxy.cut, proxy.outage = nth(1, b"graphcf: $origin"), 60
    with impatient(neo4j_server, proxy.uri) as far, pytest.raises(StoreError):
        far.write(export(ORDERS))
    store.write(export("user,item,quantity,date cy,mug,1,2024-01-03"))
    assert store.status().unfinished_imports == 1
    store.write(export(ORDERS))
    assert store.status().unfinished_imports == 0


def test_a_frozen_server_gives_an_error_in_seconds_and_takes_no_late_write(
    store, proxy, neo4j_server, monkeypatch
):
    store.write(SAMPLE)
    store.publish(graphcf.Popular().fit(SAMPLE), "home")
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 1)
    monkeypatch.setattr(connection, "PROBE_SECONDS", 0.1)

    def freeze(sent):
        proxy.frozen |= b"graphcf: $origin" in sent
        return False

    with impatient(neo4j_server, proxy.uri) as far:
        served, proxy.cut, start = far.open("home"), freeze, time.monotonic()
        for call in (lambda: served.rate("late", 100, 4), lambda: served.recommend("u00")):
            with pytest.raises(StoreError, match="no answer for 1 s"):
                call()
        assert time.monotonic() - start < 10
        proxy.cut, proxy.frozen = never, False
        served.rate("late", 101, 4)  # which waits for the lock of the write that was given up
    assert values(store, "late") == {101: 4}


def test_a_slow_call_goes_on_while_the_server_answers(proxy, neo4j_server, monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 1)
    monkeypatch.setattr(connection, "PROBE_SECONDS", 0.1)
    with impatient(neo4j_server, proxy.uri) as far:
        proxy.cut = lambda sent: b"GraphcfModel" in sent and time.sleep(1.5)
        assert isinstance(far.names(), list)


@pytest.mark.parametrize("follower_reads", [False, True])
def test_reads_are_routed_to_the_leader_who_has_every_workers_writes(
    store, proxy, neo4j_server, follower_reads
):
    heard, login = [], (USERNAME, neo4j_server.password)
    proxy.cut = heard.append
    with Neo4jStore.connect(proxy.uri, *login, follower_reads=follower_reads) as far:
        far.status()
    assert (b"\x84mode\x81r" in b"".join(heard)) == follower_reads  # Bolt's mark for any reader


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_forked_processes_get_their_own_answers(store):
    store.write(SAMPLE)
    served = store.publish(graphcf.Popular().fit(SAMPLE), "home")
    expected = {user: served.ratings_of(user) for user in ("u00", "u01")}
    borrowed = Neo4jStore(store.driver)

    def ask(user):
        assert all(served.ratings_of(user) == expected[user] for _ in range(40))
        with pytest.raises(StoreError, match="forked"):
            borrowed.names()
        store.close()

    fork = multiprocessing.get_context("fork")
    children = [fork.Process(target=ask, args=(user,), daemon=True) for user in expected]
    for child in children:
        child.start()
    for child in children:
        child.join(60)
    assert [child.exitcode for child in children] == [0, 0]
    assert served.ratings_of("u00") == expected["u00"]
