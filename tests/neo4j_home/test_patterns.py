"""Any path from a user to an item, with a condition, answers as a file of its rows does."""

import shlex

import pandas as pd
import pytest

import graphcf
from graphcf import InputError, Neo4jStore, RatingGraph, Schema
from graphcf.cli import main
from tests.contract.checks import assert_same
from tests.neo4j_home.database import census, edges_of, listed, run, snapshot

# Order, customer, day in May, status, and its lines.
ORDERS = [
    (1, "ann", 1, "paid", {"mug": 2, "tea": 1}),
    (2, "ann", 2, "cancelled", {"lamp": 1, "dune": 1}),
    (3, "ann", 3, "paid", {"mug": -1}),
    (4, "bob", 2, "paid", {"mug": 1, "dune": 1, "jug": 3}),
    (5, "bob", 4, "paid", {"tea": 2}),
    (6, "cy", 3, "paid", {"tea": 1, "jug": 1, "lamp": 1}),
    (7, None, 5, "paid", {"mug": 1, "lamp": 1}),
    (8, None, 5, "cancelled", {"mug": 1, "dune": 1}),
]
SHOP = """
UNWIND $orders AS row
CREATE (o:Order {orderId: row[0], orderDate: date('2024-05-0' + row[2]), status: row[3]})
FOREACH (id IN CASE WHEN row[1] IS NOT NULL THEN [row[1]] END |
  MERGE (customer:Customer {id: id}) CREATE (o)-[:PLACED_BY]->(customer))
WITH o, row[4] AS lines UNWIND keys(lines) AS sku
MERGE (item:Product {sku: sku, productName: toUpper(sku)})
CREATE (o)-[:HAS_LINE]->(:Line {quantity: lines[sku]})-[:OF]->(item)
"""
PATH = "(user:Customer)<-[:PLACED_BY]-(o:Order)-[:HAS_LINE]->(line:Line)-[:OF]->(item:Product|Book)"
NAMES = {
    "pattern": f"{PATH} WHERE o.status <> 'cancelled'",
    "user_id": "id",
    "item_id": "sku",
    "title": "productName",
    "time": "o.orderDate",
    "amount": "line.quantity",
}


def as_a_file(statuses=("paid",)):
    rows = [
        (user, item, amount, f"2024-05-0{day}", order, "purchase")
        for order, user, day, status, lines in ORDERS
        for item, amount in lines.items()
        if status in statuses
    ]
    columns = ["user", "item", "quantity", "date", "order_id", "event"]
    return RatingGraph.from_frame(pd.DataFrame(rows, columns=columns), basket="order_id")


def together(model, item):
    return [
        (found.item, round(found.score, 9), found.baskets) for found in model.bought_together(item)
    ]


@pytest.fixture
def orders(store):
    run(store, SHOP, orders=[list(order) for order in ORDERS])
    return store


@pytest.fixture
def shop(orders):
    run(orders, "MATCH (item:Product {sku: 'dune'}) REMOVE item:Product SET item:Book")
    return Neo4jStore(orders.driver, **NAMES)


@pytest.mark.changes_indexes
def test_every_query_and_an_update_follow_the_pattern(store, shop):
    graph = shop.read()
    assert edges_of(graph) == edges_of(as_a_file())
    assert "Did not use 'orderId', 'status' of the events." in graph.notes
    model = graphcf.ItemKNN().fit(graph)
    shop.publish(model, "shop")
    served = store.open("shop")  # which needs no schema
    for ask in (
        lambda m: m.recommend("ann"),
        lambda m: m.ratings_of("ann"),
        lambda m: m.audience("dune"),
    ):
        assert_same(ask(served), ask(model))
    assert together(served, "mug") == together(graphcf.Popular().fit(as_a_file()), "mug")
    short = run(store, served.cypher("recommend"), model="shop", user="ann")
    assert listed(short) == listed(model.recommend("ann"))
    paths = run(store, served.cypher("explain"), model="shop", user="ann", item="dune")
    assert [hop.type for hop in paths[0]["path"]] == ["PLACED_BY", "HAS_LINE", "OF", "SIMILAR"]

    run(store, "MATCH (o:Order {orderId: 2}) SET o.status = 'paid'")
    assert {rated.item for rated in served.ratings_of("ann")} == {"mug", "tea", "lamp", "dune"}
    served.update()
    assert_same(
        served.similar_items("lamp"), graphcf.ItemKNN().fit(shop.read()).similar_items("lamp")
    )


@pytest.mark.changes_indexes
def test_forgetting_everything_deletes_the_users_orders_alone(store, shop):
    shop.publish(graphcf.ItemKNN().fit(shop.read()), "shop").forget("ann", everything=True)
    assert [census(store)[label] for label in ("Customer", "Order", "Product")] == [2, 5, 4]


@pytest.mark.changes_indexes
def test_changes_stay_out_of_the_owners_types_and_one_call_removes_them(store, shop):
    before, kinds = snapshot(store), census(store)
    model = graphcf.ItemKNN().fit(shop.read())
    served = shop.publish(model, "shop")
    for home in (served, model):
        home.record("ann", "dune", event="click")
        home.record("zoe", "new", amount=2, basket=9)
        home.unrate("bob", "mug")
        home.merge("cy", into="zoe")
        home.set_items({"mug": {"in_stock": True}})
    assert edges_of(shop.read()) == edges_of(model.graph)
    assert [census(store)[kind] for kind in ("OF", "HAS_LINE")] == [kinds["OF"], kinds["HAS_LINE"]]
    assert served.attributes_of("mug") == {"title": "MUG", "in_stock": True}

    with pytest.raises(InputError, match="--force"):
        store.uninstall()
    store.uninstall(force=True)
    assert snapshot(store) == before
    assert [row for row in run(store, "SHOW INDEXES YIELD name") if "graphcf" in row["name"]] == []


def test_with_no_schema_the_refusal_has_flags_that_work(orders, neo4j_environment, capsys):
    assert main(["neo4j", "publish", "shop"]) == 2
    flags = shlex.split(capsys.readouterr().err.partition("may be its schema: ")[2])
    assert main(["neo4j", "publish", "shop", "--method", "popular", *flags]) == 0
    graph = orders.read(model="shop")
    assert edges_of(graph) == edges_of(as_a_file(("paid", "cancelled")))
    assert (graph.title("mug"), graph.calendar) == ("MUG", True)

    assert main(["neo4j", "publish", "shop", "--title-property", "sku"]) == 0
    assert orders.open("shop").schema.to_dict()["amount"] == "n2.quantity"  # the rest is kept


def test_properties_that_would_matter_are_named_and_a_missing_one_is_refused(orders):
    names = {"pattern": PATH, "user_id": "id", "item_id": "sku"}
    flags = "--time-property orderDate --amount-property quantity --title-property productName"
    assert any(flags in note for note in Neo4jStore(orders.driver, **names).read().notes)
    with pytest.raises(InputError, match="amount 'qty'"):
        Neo4jStore(orders.driver, amount="qty", **names).read()


def test_a_rating_may_be_on_the_node_in_the_middle(store):
    reviews = """UNWIND [['ann', 'x', 2], ['ann', 'y', 5], ['bob', 'x', 4]] AS row
    MERGE (user:User {userId: row[0]}) MERGE (item:Item {itemId: row[1]})
    CREATE (user)-[:WROTE]->(:Review {stars: row[2]})-[:ABOUT]->(item)"""
    run(store, reviews)
    graph = Neo4jStore(store.driver, relationship="WROTE/ABOUT", rating="stars").read()
    assert (graph.scale, graph.ratings_of("ann")) == ((1, 5), {"x": 2, "y": 5})


def test_a_hop_that_all_orders_share_is_no_event(store):
    variants = """CREATE (red:Variant)-[:OF]->(:Item {itemId: 'mug'})
    WITH red UNWIND ['a', 'b'] AS id
    CREATE (:User {userId: id})-[:PLACED]->(:Order)-[:CONTAINS]->(red)"""
    run(store, variants)
    pattern = "(user)-[:PLACED]->()-[:CONTAINS]->()-[:OF]->(item)"
    with pytest.raises(InputError, match="`event`"):
        Neo4jStore(store.driver, pattern=pattern).read()
    graph = Neo4jStore(store.driver, pattern=pattern.replace(":CON", "event:CON")).read()
    assert graph.ratings_of("b") == {"mug": 1}


def test_a_click_is_no_rating(store):
    run(store, "CREATE (:User {userId: 'a'})-[:RATED {rating: 4}]->(:Item {itemId: 'x'})")
    served = store.publish(graphcf.ItemKNN().fit(store.read(scale=(1, 5))), "home")
    served.record("a", "y", event="click")
    store.write(pd.DataFrame({"user": ["b"], "item": ["x"], "event": ["rating"], "rating": [5]}))
    assert (census(store)["RATED"], census(store)["GRAPHCF_EVENT"]) == (2, 1)
    assert [rated.verb for rated in served.ratings_of("a")] == ["rated", "clicked"]


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ({"pattern": "(u:User)-[:R]->(item)"}, "called user"),
        ({"pattern": "(user)-[:R*1..2]->(item)"}, "no length"),
        ({"pattern": "(user)-->(item)"}, "one path"),
        ({"pattern": "(user)-[:R]->(item) DETACH DELETE user"}, "one path"),
        ({"pattern": "(user)-[:R]->(item) WHERE true) DELETE (user"}, "closes nothing"),
        ({"pattern": "(user)-[:R]->(item) WHERE item.x = $x"}, "cannot hold"),
        ({"pattern": "(user)-[:R]->(item) WHERE item.x = 'open"}, "cannot hold"),
        ({"pattern": "(user)-[:SIMILAR]->(item)"}, "keeps the name"),
        ({"pattern": PATH, "time": "order.date"}, "no 'order'"),
        ({"pattern": PATH, "relationship": "A/B"}, "only one"),
    ],
)
def test_a_wrong_pattern_is_refused_with_its_cause(names, cause):
    with pytest.raises(InputError, match=cause):
        Schema(**names)


def test_a_pattern_survives_storage_and_its_texts_stay_as_written():
    schema = Schema(**NAMES | {"pattern": f"{PATH} WHERE o.status <> 'o; user // (item'"})
    assert Schema.from_json(schema.to_json()) == schema
    assert "path_o.status <> 'o; user // (item'" in schema.cypher("ratings")
