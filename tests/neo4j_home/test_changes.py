"""Live changes, from Python and as pasted queries, in a graph that someone else built."""

from pathlib import Path

import pandas as pd
import pytest
from neo4j.exceptions import ClientError

import graphcf
from graphcf import InputError, Neo4jStore, Schema, UnknownIdError
from graphcf.events.changes import Event, Hide, Rate, Undo, Unrate
from tests.neo4j_home.database import assert_kept, edges_of, run, snapshot, values

SHOP = Schema(
    user_label="Customer",
    user_id="id",
    item_label="Product",
    item_id="sku",
    title="name",
    relationship=["BOUGHT", "VIEWED", "RATED", "PLACED/CONTAINS"],
)
SHOP_LOG = """user,item,event,rating
    ann,mug,bought, ann,lamp,viewed, ann,cup,,1 bob,mug,bought, bob,cup,bought, bob,mug,,5
    bob,cup,,4 cy,lamp,bought, cy,bulb,bought, cy,mug,viewed, di,lamp,viewed, di,bulb,viewed,
    di,mug,purchase,"""
ORDERS = """
CREATE (ada:User {userId: 'ada'}), (mug:Item {itemId: 'mug'}),
       (:User {userId: 'bo'})-[:BOUGHT]->(mug)
FOREACH (n IN [1, 2, 3] | CREATE (ada)-[:BOUGHT {orderId: n, paid: 4.5 * n}]->(mug))
"""


@pytest.fixture
def shop(store):
    run(store, Path(__file__).with_name("shop.cypher").read_text())
    return Neo4jStore(store.driver, schema=SHOP)


class Pasted:
    """The calls of a published model, made with the queries that other clients paste."""

    def __init__(self, store):
        self.store = store

    def run(self, name, request=None, **parameters):
        query = self.store.schema.cypher(name)
        if request:
            line = next(line for line in query.splitlines() if line.endswith("AS request"))
            query = query.replace(line, "WITH $request AS request")
        return run(self.store, query, model="home", request=request, **parameters)

    def record(self, user, item, event=None, **request):
        self.run("record", {"event": event, **request}, user=user, item=item)

    def rate(self, user, item, rating):
        self.run("rate", user=user, item=item, rating=rating)

    def unrate(self, user, item):
        self.run("unrate", user=user, item=item)

    def merge(self, user, into):
        self.run("merge", user=user, into=into)

    def forget(self, user, everything=None):
        self.run("forget", {"everything": everything}, user=user)

    def hide(self, items):
        self.run("hide", item=items, hidden=True)

    def ignore(self, items):
        self.run("ignore", item=items, ignored=True)

    def set_items(self, items):
        self.run("set_items", items=[{"item": k, "attributes": v} for k, v in items.items()])


@pytest.fixture(params=["python", "pasted"])
def serve(request):
    def publish(store):
        served = store.publish(graphcf.UserKNN().fit(store.read()), "home")
        return served if request.param == "python" else Pasted(store)

    return publish


def test_every_type_counts_and_so_does_a_path_through_an_order(shop, export):
    assert edges_of(shop.read()) == edges_of(export(SHOP_LOG))
    served = shop.publish(graphcf.fit(shop.read()), "home")
    assert {result.item for result in served.recommend("ann")} == {"lamp", "bulb"}
    assert "mug" not in {result.item for result in served.recommend("di")}


def test_a_type_has_the_worth_that_the_schema_gives_it(shop, export):
    worths = {"BOUGHT": 7, "VIEWED": 1, "PLACED/CONTAINS": None, "VEIWED": 1}
    graph = Neo4jStore(shop.driver, schema=SHOP, relationship=worths).read()
    assert edges_of(graph)["di", "mug"] == (1, 3)  # log2(1 + 7)
    assert edges_of(graph)["di", "lamp"] == (1, 1)
    assert "No relationship has the type VEIWED." in graph.notes


def test_after_an_undo_the_owners_relationships_are_as_they_were(store):
    run(store, ORDERS)
    shop = Neo4jStore(store.driver, relationship="BOUGHT")
    served = shop.publish(graphcf.UserKNN().fit(shop.read()), "home")
    served.record("zoe", "mug")  # the day's first event is noted on the model
    before = snapshot(store)
    for change in (Rate("ada", "mug", 7), Unrate("ada", "mug"), Event(user="ada", item="mug")):
        (made,) = served.apply([change])
        assert values(shop, "ada") != {"mug": 3}
        assert served.apply([Undo("ada", "mug", made.time)])
        assert snapshot(store) == before


@pytest.mark.filterwarnings("ignore:Events of an unknown type")
def test_changes_count_as_in_memory_and_leave_the_owners_data(shop, serve, export):
    before, model = snapshot(shop), graphcf.Popular().fit(export(SHOP_LOG))
    for home in (serve(shop), model):
        home.rate("bob", "mug", 2)
        home.rate("bob", "mug", 3)
        home.unrate("di", "mug")
        home.unrate("cy", "lamp")
        home.record("cy", "lamp", "view")
        home.record("eve", "cup", "cart", amount=2, id="once")
        home.record("eve", "cup", "cart", amount=2, id="once")
        home.record("ann", "bulb", "view")
        home.record("ann", "mug", "return")
        home.record("ann", "cup", "Dislikes")
        home.record("bob", "lamp", "Add To-Cart")
        home.record("bob", "bulb", "veiw")
        home.set_items({"jug": {"stock": 3}, "cup": {"stock": 0}})
        home.hide(["bulb", "not yet"])
        home.ignore(["cup"])
    back = shop.read()
    assert edges_of(back) == edges_of(model.graph)
    assert (back.hidden, back.ignored) == (("bulb", "not yet"), ("cup",))
    assert [back.item_attributes[item]["stock"] for item in ("jug", "cup")] == [3, 0]
    assert_kept(shop, before)


def test_orders_outlast_an_import_a_set_count_and_a_removal(store, serve, export):
    run(store, ORDERS)
    before, shop = snapshot(store), Neo4jStore(store.driver, relationship="BOUGHT")
    shop.write([("ada", "mug")] * 3)
    assert values(shop, "ada") == {"mug": 3}
    shop.write(export("user,item,date ada,mug,2024-01-01"))
    assert values(shop, "ada") == {"mug": 4}
    served = serve(shop)
    served.rate("ada", "mug", 2)
    served.record("ada", "mug")
    assert values(shop, "ada") == {"mug": 3}
    served.unrate("ada", "mug")
    assert values(shop, "ada") == {}
    assert_kept(store, before)


def test_the_owners_nodes_are_deleted_only_when_asked(shop, serve):
    run(shop, "MATCH (a {id: 'ann'}), (d {id: 'di'}) CREATE (a)-[:TRUSTS]->(d)")
    served = serve(shop)
    served.unrate("di", "lamp")
    assert run(shop, "MATCH ()-[link:SIMILAR {source: 'di'}]->() RETURN link")
    before = snapshot(shop)
    with pytest.raises((InputError, ClientError), match="everything"):
        served.forget("di")
    assert snapshot(shop) == before
    served.forget("di", everything=True)
    left = snapshot(shop).values()
    assert [row for row in left if "'di'" in str(row) or row["kind"] == ["Order"]] == []
    served.record("ann", "bulb")
    assert shop.status().models[0].events_since == 2


def test_a_forgotten_users_own_nodes_may_stay_unread(shop, serve):
    run(shop, "MATCH (a {id: 'ann'}), (d {id: 'di'}) CREATE (a)-[:TRUSTS]->(d)")
    before = snapshot(shop)
    shop.write(shop.read().with_users({"di": {"town": "Hyrule"}}))
    served = serve(shop)
    served.record("di", "cup", "view")
    stale = graphcf.UserKNN().fit(shop.read())
    served.forget("di", everything=False)
    with pytest.raises(InputError, match="lacks 1 of the model's users"):
        shop.publish(stale, "home")
    assert_kept(shop, before)
    theirs = "MATCH ({id: 'di'})-[r]-() RETURN DISTINCT type(r) AS type ORDER BY type"
    assert [row["type"] for row in run(shop, theirs)] == ["PLACED", "TRUSTS", "VIEWED"]
    assert "Hyrule" not in str(snapshot(shop))
    graph, model = shop.read(), shop.open("home")
    assert ("di" in graph.users, graph.friends) == (False, {})
    assert model.search_users("di") == model.ratings_of("di") == []
    served.record("di", "cup")
    assert values(shop, "di") == {"cup": 5}


def test_a_visitors_orders_count_for_the_account_and_stay_the_owners(shop, serve, export):
    before, model = snapshot(shop), graphcf.Popular().fit(export(SHOP_LOG))
    for home in (serve(shop), model):
        home.record("di", "bulb", "cart")
        for _ in range(2):
            home.merge("di", into="ann")
        home.record("di", "mug")
    back = shop.read()
    assert (edges_of(back), "di" in back.users) == (edges_of(model.graph), False)
    assert_kept(shop, before)


def test_a_tombstone_knows_any_id_by_every_route(shop, serve):
    served = serve(shop)
    served.forget("张伟 🙂")
    late = {"time": 1704448800}
    for user in ("张伟 🙂", "张伟 🙃"):
        served.record(user, "mug", **late)
        shop.open("home").record(user, "cup", **late)
        Pasted(shop).record(user, "lamp", **late)
        shop.write(pd.DataFrame([{"user": user, "item": "bulb", "event": "bought", **late}]))
    assert "🙂" not in str(snapshot(shop))
    assert set(values(shop, "张伟 🙃")) == {"mug", "cup", "lamp", "bulb"}


def test_a_removed_rating_counts_again_when_its_owner_writes_it_anew(shop, serve):
    served = serve(shop)
    served.unrate("ann", "cup")
    assert "cup" not in values(shop, "ann")
    run(shop, "MATCH ({id: 'ann'})-[r:RATED]->() SET r.rating = 4, r.timestamp = timestamp() / 1e3")
    served.record("ann", "cup", "view")
    assert values(shop, "ann")["cup"] == 4
    assert {rated.item: rated.rating for rated in shop.open("home").ratings_of("ann")}["cup"] == 4
    served.unrate("ann", "cup")
    assert "cup" not in values(shop, "ann")


def test_a_batch_with_one_wrong_change_changes_nothing(shop):
    served = shop.publish(graphcf.Popular().fit(shop.read()), "home")
    before, fine = snapshot(shop), [Event(user="new", item="mug"), Hide(("mug",))]
    for wrong in (Event(user="ann", item="\0"), Event(user="ann", item="mug", rating=44)):
        with pytest.raises(InputError):
            served.apply([*fine, wrong])
    with pytest.raises(UnknownIdError, match="unknown user 'nobody'"):
        served.apply([*fine, Unrate("nobody", "mug")])
    assert snapshot(shop) == before


@pytest.mark.parametrize(
    "stored",
    [
        "'1704448800'",
        "1704448800000",
        "'2024-01-05 10:00:00'",
        "'2024-01-05T11:00:00+01:00[Europe/Paris]'",
        "localdatetime('2024-01-05T10:00')",
    ],
)
def test_a_time_is_read_in_each_form_and_written_in_the_same(store, stored):
    rating = f"[:RATED {{rating: 5, timestamp: {stored}}}]"
    run(store, f"CREATE (:User {{userId: 'ada'}})-{rating}->(:Item {{itemId: 'Up'}})")
    served = store.publish(graphcf.ItemKNN(half_life=30).fit(store.read()), "home")
    served.record("ada", "Dune", rating=4, time=1704450000)
    Pasted(store).record("ada", "Heat", rating=4, time=1704460000)
    assert sorted(store.read().times) == [1704448800, 1704450000, 1704460000]
    assert len(run(store, "MATCH ()-[r:RATED]->() RETURN DISTINCT valueType(r.timestamp)")) == 1
    assert served.explain("ada", "Up").score == 0


def test_a_time_that_cannot_be_read_is_refused_before_the_switch(store):
    store.write([("ada", "Up", 5, 1704448800), ("bo", "Up", 2, 1704448800)])
    model = graphcf.ItemKNN(half_life=30).fit(store.read())
    run(store, "MATCH ()-[r:RATED]->() SET r.timestamp = '05/01/2024'")
    for call in (store.read, lambda: store.publish(model, "home")):
        with pytest.raises(InputError, match=r"'timestamp' holds a time .*05/01/2024"):
            call()
    assert store.names() == []
