"""The daily commands on a model in Neo4j."""

import pytest

from graphcf.refitting import republish

SHOP = """
CREATE (ann:Customer {id: 'ann'}), (bob:Customer {id: 'bob'}), (cy:Customer {id: 'cy'}),
       (mug:Product {sku: 'mug', name: 'Mug'}), (cup:Product {sku: 'cup', name: 'Cup'}),
       (lamp:Product {sku: 'lamp', name: 'Lamp'}), (bulb:Product {sku: 'bulb', name: 'Bulb'}),
       (ann)-[:BOUGHT]->(mug), (ann)-[:VIEWED]->(lamp),
       (bob)-[:BOUGHT]->(mug), (bob)-[:BOUGHT]->(cup),
       (cy)-[:PLACED]->(order:Order), (order)-[:CONTAINS]->(lamp), (order)-[:CONTAINS]->(bulb)
"""
NAMES = (
    "--user-label Customer --item-label Product --user-id-property id --item-id-property sku "
    "--title-property name --relationship BOUGHT --relationship VIEWED=0.25 "
    "--relationship PLACED/CONTAINS"
)


@pytest.fixture
def uri(neo4j_environment):
    return neo4j_environment["NEO4J_URI"]


def test_a_name_keeps_its_method_its_schema_and_its_rules(do, run, ask, items, store, uri):
    store.driver.execute_query(SHOP)
    assert "Writing " in do(f"neo4j publish home {NAMES} --method item-knn --set links=3")
    assert "lamp" in items(f"recommend {uri} --user ann --no-fill")  # which she only viewed
    question = f"recommend {uri} --user ann --no-fill --exclude lamp"
    assert items(question) == ["cup", "bulb"]
    assert run(f"hide {uri} --item Cup")[1] == "cup\n"

    assert "Kept the method item-knn (links=3), 1 hidden item" in do("neo4j publish home")
    status = ask("neo4j status")
    assert (status["ratings"], status["models"][0]["method"]) == (6, "item-knn")
    do(f"fit {uri} -o m.graphcf")
    assert items(question) == items(f"{question} --method rp3beta") == ["bulb"]
    assert items("recommend m.graphcf --user ann --no-fill --exclude lamp") == ["bulb"]
    assert republish(store, "home", settings={"k": 2}).about.settings == {"links": 3, "k": 2}

    do(f"neo4j publish home --fresh {NAMES}")
    assert (store.open("home").about.method, store.open("home").hidden) == ("ridge", [])


def test_a_day_in_neo4j_equals_a_day_on_a_file(do, run, ask, items, store, uri, shop):
    for added in ("683 were new", "0 were new"):
        assert added in do("neo4j import shop/orders.csv --items shop/products.csv")
    do("neo4j publish home")
    for home in (uri, shop):
        do(f"ignore {home} --item POST")
        do(f"set-items {home} --item TEA2 --set in_stock=false")
        do(f"forget {home} --user c35")
        for said in ("Recorded 2 events", "Recorded 0 events"):
            assert said in do(f"record {home} --user new --item TEA1 SEE1 --basket b1")
    for question in (
        "recommend {} --user new --where in_stock=true",
        "recommend {} --user c08 --repeats only",
        "together {} --item 'loose tea assam'",
        "trending {} --user c08",
    ):
        assert items(question.format(uri)) == items(question.format(shop)) != []
    do(f"update {uri}")
    assert ask(f"info {uri} --model home")["events_since"] == 0

    status, query, _ = run("neo4j cypher recommend --model home --short --options exclude")
    rows = store.driver.execute_query(query, model="home", user="c08", exclude=["TEA3"]).records
    expected = items(f"recommend {uri} --user c08 --exclude TEA3")
    assert (status, [row["item"] for row in rows]) == (0, expected)


def test_the_login_may_come_from_a_credentials_file(do, write, neo4j_server):
    lines = [f"{name}={value}" for name, value in neo4j_server.environment.items()]
    write("aura.txt", " / ".join(["# Wait 60 seconds", *lines, "AURA_INSTANCENAME=My shop"]))
    do("neo4j status --credentials aura.txt")
