"""The default's printed query: one text, which keeps working whatever the data becomes."""

import random
import re
import time

import neo4j.exceptions
import pandas as pd
import pytest

import graphcf
from graphcf.neo4j.query import rendering
from graphcf.neo4j.query.profile import Profile
from graphcf.refitting import republish
from tests.contract.test_random_parity import TIMED, random_graph
from tests.datasets import ROOT
from tests.graphs import SAMPLE
from tests.neo4j_home.database import listed, query_file, run
from tests.neo4j_home.test_queries import with_request

PRINTED = rendering.short("recommend", graphcf.Schema(), Profile())
DAY = 86_400


def assert_printed_agrees(store, served, *users):
    for user in users:
        rows, best = run(store, PRINTED, model="home", user=user), served.recommend(user)
        assert listed(rows) == listed(best) != []
        for row, result in zip(rows, best, strict=True):
            because = [(tuple(r["node"]), r["contribution"]) for r in row["because"]]
            assert because == [(r.node, pytest.approx(r.contribution)) for r in result.because]
            assert row["fallback"] == result.fallback


def test_the_query_is_for_a_reader():
    assert query_file("simple/recommend").endswith(PRINTED)
    assert set(re.findall(r"\$\w+", PRINTED)) == {"$model", "$user"}
    names = graphcf.Schema(
        pattern="(user:RegisteredCustomer)<-[:WAS_PLACED_BY]-(o:PurchaseOrder)-[event:CONTAINS]->"
        "(item:CatalogueProduct) WHERE o.status <> 'cancelled, or // never paid for'",
        item_id="stockKeepingUnit",
        time="o.placedOnTheDateOf",
    )
    texts = [file.read_text() for file in (ROOT / "cypher").rglob("*.cypher")]
    texts += [rendering.short("recommend", names, Profile()), names.cypher("recommend")]
    assert max(len(line) for text in texts for line in text.splitlines()) <= 100
    assert "'cancelled, or // never paid for'" in texts[-1]


def test_it_survives_sign_ups_new_types_updates_and_publishes(store):
    store.write(SAMPLE)
    served = store.publish(graphcf.fit(store.read()), "home")
    assert served.cypher() == PRINTED
    run(store, "CREATE (:User {userId: 'new', country: 'NO'})")
    served.record("u00", served.recommend("u00")[1].item, event="view")
    served.record("new", "A-1", event="purchase")  # text among whole numbers
    for user in ("u01", "u02", "u03", "new"):
        served.rate(user, "A-1", 5)
    for change in (lambda: None, served.update, lambda: republish(store, "home")):
        change()
        assert served.cypher() == PRINTED
        assert_printed_agrees(store, served, "u00", "u05", "new")
    memory = graphcf.fit(store.read())
    assert "A-1" in [
        alike.item for item in memory.graph.items for alike in memory.similar_items(item)
    ]
    for user in memory.graph.users[:8]:
        assert dict(listed(served.recommend(user, 30))) == dict(listed(memory.recommend(user, 30)))


@pytest.mark.parametrize("kind", ["amounts", "ratings"])
def test_the_same_text_serves_events_in_time(store, kind):
    model = TIMED.fit(random_graph(random.Random(1), kind))
    store.write(model.graph)
    assert store.publish(model, "home").cypher() == PRINTED
    assert_printed_agrees(store, model, *model.graph.users[:6])


def test_an_unknown_user_gets_the_fallback_and_an_unknown_model_is_an_error(store):
    store.write(SAMPLE)
    served = store.publish(graphcf.fit(SAMPLE), "home")
    served.hide(served.trending()[0].item)
    for query in (PRINTED, query_file("recommend")):
        rows = run(store, query, model="home", user="nobody", item=105, rating=5)
        assert [row["item"] for row in rows] == [top.item for top in served.trending()]
        assert all(row["fallback"] for row in rows)
        with pytest.raises(neo4j.exceptions.ClientError, match="hmoe"):
            run(store, query, model="hmoe", user="u00", item=105, rating=5)


def test_a_publish_that_would_break_a_printed_query_is_refused(store):
    store.write(SAMPLE)
    default, other = graphcf.fit(SAMPLE), graphcf.UserKNN().fit(SAMPLE)
    store.publish(default, "home")
    store.publish(other, "home")  # nothing was printed yet
    store.publish(default, "home").cypher()
    store.publish(graphcf.ItemKNN().fit(SAMPLE), "home").update()
    with pytest.raises(graphcf.InputError, match=r"would stop working.*--force"):
        store.publish(other, "home")
    renamed = graphcf.Neo4jStore(store.driver, schema=graphcf.Schema(title="name"))
    with pytest.raises(graphcf.InputError, match="the old schema"):
        renamed.publish(default, "home")
    assert_printed_agrees(store, store.open("home"), "u00")

    store.publish(other, "home", force=True)
    with pytest.raises(neo4j.exceptions.ClientError, match="print this query again"):
        run(store, PRINTED, model="home", user="u00")
    store.publish(graphcf.Popular().fit(SAMPLE), "home")  # the note went with the forced publish


def test_a_request_follows_the_links_of_the_latest_items_alone(store):
    rows = [(user, (7 * user + k) % 300, k + 1) for user in range(40) for k in range(12)]
    rows += [(user, k, k + 1) for user, size in ((100, 120), (101, 240)) for k in range(size)]
    model = TIMED.fit(pd.DataFrame(rows, columns=["user", "item", "position"]))
    store.write(model.graph)
    store.publish(model, "home")

    def most_rows(plan):
        return max([plan["rows"], *map(most_rows, plan.get("children", ()))])

    shape = model.shape
    for user in (100, 101):
        latest = list(model.graph.items.indices(range(user % 100 * 120, user % 100 * 120 + 120)))
        links = int(shape.links.rows.lengths[latest[-shape.decay.window :]].sum())
        summary = store.driver.execute_query(f"PROFILE {PRINTED}", model="home", user=user).summary
        assert most_rows(summary.profile) <= max(links, 300)
    assert_printed_agrees(store, model, 100, 101)


def test_explain_goes_through_the_owners_related_node(store):
    films = {"Alien": "Ridley Scott", "Gladiator": "Ridley Scott", "Up": "Pete Docter"}
    store.write([("ada", "Alien", 5), ("bo", "Up", 4), ("bo", "Alien", 3), ("cy", "Up", 5)])
    directed = """UNWIND keys($films) AS id MERGE (film:Item {itemId: id})
        MERGE (person:Person {name: $films[id]}) CREATE (person)-[:DIRECTED]->(film)"""
    run(store, directed, films=films)
    served = store.publish(graphcf.fit(store.read()), "home")
    why = served.explain("ada", "Gladiator")
    assert "Ridley Scott" in why.sentence
    (row,) = run(store, query_file("simple/explain"), model="home", user="ada", item="Gladiator")
    nodes = [(*node.labels, node.get("name") or node.get("itemId")) for node in row["path"].nodes]
    assert nodes[1:] == [("Item", "Alien"), ("Person", "Ridley Scott"), ("Item", "Gladiator")]
    assert row["contribution"] == pytest.approx(why.score - why.baseline)

    served.set_items({"Alien": {"private": True}})
    rows = run(store, query_file("simple/explain"), model="home", user="ada", item="Gladiator")
    assert rows == [{"path": None, "contribution": row["contribution"]}]


@pytest.fixture
def homes(store):
    model = TIMED.fit(random_graph(random.Random(0), "amounts"))
    store.write(model.graph)
    homes = model, store.publish(model, "home")
    first, second, *_ = (result.item for result in model.recommend("u1"))
    own = model.recommend("u1", reasons=1)[0].because[0].node[1]
    kinds = {item: {"aisle": f"aisle {item % 9}"} for item in model.graph.items}
    for home in homes:
        home.set_items(kinds)
        home.set_items({own: {"private": True}})
        for item in (first, first, second):
            home.record("u1", item, event="impression", time=time.time() - 60)
    return homes


def test_the_files_steer_a_list_as_python_does(store, homes):
    model, _ = homes
    assert_printed_agrees(store, model, "u1")
    best = [result.item for result in model.recommend("u1", 40)]
    had = model.ratings_of("u1")[0].item
    boost = [
        {"item": best[4], "factor": 50},
        {"property": "aisle", "anyOf": ["aisle 1"], "factor": 2},
    ]
    pins = {best[-1]: 1, had: 2, best[0]: 4}
    for in_cypher, in_python in [
        ({"boost": boost}, {"boost": {best[4]: 50, ("aisle", "aisle 1"): 2}}),
        (
            {"pin": [{"item": k, "rank": pins[k]} for k in pins], "offset": 1},
            {"pin": pins, "offset": 1},
        ),
        ({"new_in": "aisle", "without": [had]}, None),
        ({"repeats": "only", "now": 1e10}, None),
    ]:
        rows = run(store, with_request("recommend"), model="home", user="u1", request=in_cypher)
        assert listed(rows) == listed(model.recommend("u1", **in_python or in_cypher))
    with pytest.raises(neo4j.exceptions.ClientError, match="a factor above 0"):
        mistake = {"boost": [{"item": had, "factor": 0}]}
        run(store, with_request("recommend"), model="home", user="u1", request=mistake)


def test_rerank_returns_every_item_in_pythons_order(store, homes):
    model, served = homes
    items = [999, *list(model.graph.items)[:12][::-1], 999, 998]
    query = served.cypher("rerank", ["weight", "pin"])
    for user, weight, pins in [("u1", 0, {}), ("u1", 0.4, {items[3]: 2}), ("nobody", 0, {})]:
        pin = [{"item": item, "rank": rank} for item, rank in pins.items()]
        rows = run(
            store, query, model="home", user=user, items=items, weight=float(weight), pin=pin
        )
        assert listed(rows) == listed(model.rerank(user, items, weight=weight, pin=pins))
    rows = run(store, query_file("rerank"), model="home", user="u1", items=items)
    assert listed(rows) == listed(model.rerank("u1", items))


def test_old_impressions_are_deleted(store, homes):
    _, served = homes
    count = "RETURN COUNT { ()-[{event: 'impression'}]->() } AS n"
    age = "MATCH ()-[r {event: 'impression'}]->() SET r.timestamp = r.timestamp - $seconds"
    for days, change, left in [
        (27, served.update, 3),
        (2, lambda: served.record("u2", 100, event="impression"), 4),
        (0, lambda: served.record("u1", 100, event="impression"), 2),
        (29, served.update, 0),
    ]:
        run(store, age, seconds=days * DAY)
        change()
        assert run(store, count) == [{"n": left}]
