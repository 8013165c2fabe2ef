"""An update writes only what has changed, and every answer meanwhile is whole."""

import numpy as np
import pandas as pd
import pytest

import graphcf
from graphcf import Neo4jStore, StoreError
from graphcf.neo4j.publish import generations
from tests.contract.checks import assert_same
from tests.neo4j_home.database import census, impatient, listed, query_file, run, snapshot
from tools.proxy import COMMIT, Proxy, nth

DAY = 86_400
START = 1_700_000_000
METHOD = graphcf.Ridge(time=True, recency=0.5, following=1, trend=0.5, popular=0.1, repeat=1)
USERS = ["u00", "u01", "u07", "u30"]


@pytest.fixture
def homes(store):
    """A published model and its twin in memory, with a day of events since their fit."""
    random = np.random.default_rng(0)
    users = random.integers(40, size=400)
    events = pd.DataFrame(
        {
            "user": [f"u{user:02}" for user in users],
            "item": [f"i{item:02}" for item in users % 3 * 8 + random.integers(10, size=400)],
            "time": START + np.sort(random.integers(100 * DAY, size=400)),
        }
    )
    store.write(events)
    model = METHOD.fit(store.read())
    homes = store.publish(model, "home"), model
    for home in homes:
        for number, user in enumerate(["u00", "u03", "u06", "u09", "newcomer"]):
            home.record(user, "a new one", time=START + 101 * DAY + number)
        home.unrate("u01", model.ratings_of("u01")[0].item)
    return homes


def answers(model):
    return [model.recommend(user, reasons=0) for user in USERS]


def links(store):
    return {key: row["data"] for key, row in snapshot(store).items() if row["kind"] == "SIMILAR"}


def assert_settled(store, model):
    stored = links(store).values()
    assert sorted(link["weight"] for link in stored) == pytest.approx(
        sorted(model.shape.links.matrix.data)
    )
    assert not any("only" in link for link in stored)
    assert (census(store)["GraphcfGeneration"], census(store)["GraphcfCheckpoint"]) == (1, 1)
    assert not run(store, "MATCH (model:GraphcfGeneration {updating: true}) RETURN model")
    assert_same(answers(store.open("home")), answers(model))


@pytest.mark.parametrize("publisher", [True, False], ids=["in the publisher", "elsewhere"])
def test_an_update_gives_the_links_of_one_in_memory_and_leaves_the_others(store, homes, publisher):
    served, model = homes
    served = served if publisher else Neo4jStore(store.driver).open("home")
    assert store.status().models[0].events_since == 6
    before, age = links(store), served.freshness().fitted
    for _ in range(2):
        for home in (served, model):
            home.update()
        assert_settled(store, model)
    after = links(store)
    kept = [key for key in before if before[key] == after.get(key)]
    assert 0.8 * len(before) < len(kept) < len(after)
    assert "a new one" in [result.item for result in served.recommend("u12", fill=False, n=30)]
    assert (served.freshness().events, served.freshness().fitted > age) == (0, True)


def test_at_each_step_of_an_update_an_answer_is_the_old_or_the_new(store, homes, neo4j_server):
    served, model = homes
    old = listed(model.recommend("u12", n=10))
    model.update()
    heard = []

    def ask(sent):
        if COMMIT in sent:
            heard.append(listed(served.recommend("u12")))
            heard.append(listed(run(store, query_file("recommend"), model="home", user="u12")))
        return False

    with Proxy(neo4j_server.uri) as proxy:
        proxy.cut = ask
        with impatient(neo4j_server, proxy.uri) as far:
            far.open("home").update()
    new = listed(model.recommend("u12"))
    assert old != new
    assert heard == [old] * heard.count(old) + [new] * heard.count(new)
    assert min(heard.count(old), heard.count(new)) > 4


@pytest.mark.parametrize("step", [b"SET served.generation", b"REMOVE found.only"])
def test_an_update_that_is_cut_off_is_cleared_up_by_the_next(store, homes, neo4j_server, step):
    served, model = homes
    with Proxy(neo4j_server.uri) as proxy:
        proxy.cut, proxy.outage = nth(1, step), 60
        far = impatient(neo4j_server, proxy.uri)
        with far, pytest.raises(StoreError, match="cannot reach"):
            far.open("home").update()
    assert store.status().models[0].leftovers == 1
    if b"REMOVE" in step:
        model.update()
    assert_same(answers(served), answers(model))
    for home in homes:
        home.update()
    assert_settled(store, model)


def test_an_update_gives_way_to_a_publish(store, homes):
    with generations.drafting(store._database, "home", {}):
        with pytest.raises(StoreError, match="is being published again"):
            homes[0].update()
        assert store.status().models[0].leftovers == 1


def test_another_method_is_fitted_again_and_keeps_what_was_decided(store, homes):
    served = store.publish(graphcf.ItemKNN(links=3).fit(store.read()), "peers")
    served.hide("i01")
    for user in USERS:
        served.record(user, "newer still")
    served.update()
    assert (served.about.settings, served.hidden) == ({"links": 3}, ["i01"])
    assert served.similar_items("newer still")
