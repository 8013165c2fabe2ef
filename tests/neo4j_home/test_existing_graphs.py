"""A graph that someone else built works in place, and stays theirs."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

import graphcf
from graphcf import Neo4jStore, RatingGraph, Schema
from tests.contract.checks import assert_same
from tests.graphs import SAMPLE, edges
from tests.neo4j_home.database import census, listed, run, snapshot

MOVIES = """
UNWIND $rows AS row
MERGE (user:Viewer {userId: row[0]})
MERGE (movie:Movie {movieId: toString(row[1]), name: 'Film ' + row[1]})
CREATE (user)-[:RATED {stars: row[2], timestamp: datetime('2020-01-01')}]->(movie)
"""
PURCHASES = """
UNWIND $rows AS row
MERGE (customer:Customer {userId: row[0]}) MERGE (item:Item {itemId: row[1]})
CREATE (customer)-[:BOUGHT {order: randomUUID()}]->(item)
"""


@pytest.fixture
def movies(store):
    """String ids, no index, and links of its own."""
    run(store, MOVIES, rows=SAMPLE)
    run(store, "MATCH (a:Movie), (b:Movie {movieId: '100'}) CREATE (a)-[:SIMILAR {weight: 9}]->(b)")
    names = {"user_label": "Viewer", "item_label": "Movie", "item_id": "movieId"}
    return Neo4jStore(store.driver, rating="stars", title="name", **names)


@pytest.mark.changes_indexes
def test_a_graph_with_its_own_names_is_served_and_left_as_it_was(store, movies):
    def indexes():
        return [row["name"] for row in run(store, "SHOW INDEXES YIELD name")]

    before = snapshot(store)
    others = {name for name in indexes() if not name.startswith("graphcf_models")}
    model = graphcf.ItemKNN().fit(movies.read())
    movies.publish(model, "home")
    movies.publish(graphcf.UserKNN().fit(SAMPLE), "from a file with integer ids")

    served = store.open("home")  # which needs no schema
    assert_same(served.recommend("u00", exclude=[101]), model.recommend("u00", exclude=[101]))
    assert served.recommend("u00")[0].title.startswith("Film 1")
    pasted = run(store, served.schema.cypher("recommend"), model="home", user="u07")
    assert listed(pasted) == listed(model.recommend("u07"))
    assert not store.open("from a file with integer ids").recommend("u00")[0].fallback

    for status in store.status().models:
        store.drop(status.name)
    assert snapshot(store) == before
    assert set(indexes()) == others


@pytest.mark.changes_indexes
def test_writers_who_add_the_same_user_make_one_node_without_a_constraint(store, movies):
    served = movies.publish(graphcf.Popular().fit(movies.read()), "home")
    start = Barrier(4)

    def rate(stars):
        for user in range(8):
            start.wait(60)
            served.rate(f"new {user}", f"film {user % 2}", stars)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(rate, [2, 3, 4, 5]))
    counts = census(store)
    assert (counts["Viewer"], counts["Movie"], counts["RATED"]) == (32, 26, len(SAMPLE) + 8)
    clocks = run(store, "MATCH ()-[r:RATED]->() RETURN DISTINCT valueType(r.timestamp) AS type")
    assert clocks == [{"type": "ZONED DATETIME NOT NULL"}]


def test_repeated_purchases_add_up_and_survive_a_rating(store):
    rows = edges("a{x,x,x,y} b{x,y,z,z} c{x,z} d{y,w}")
    run(store, PURCHASES, rows=rows)
    names = {"user_label": "Customer", "relationship": "BOUGHT", "rating": None, "time": None}
    shop = Neo4jStore(store.driver, **names)
    model = graphcf.ItemKNN().fit(shop.read())
    served = shop.publish(model, "shop")
    assert listed(served.recommend("a")) == listed(graphcf.ItemKNN().fit(rows).recommend("a"))
    assert_same(served.recommend("a"), model.recommend("a"))

    for home in (served, model):
        home.rate("a", "x", 2)
    assert_same(served.recommend("a"), model.recommend("a"))
    assert shop.read().ratings_of("a") == {"x": 2, "y": 1}
    assert run(store, "MATCH ()-[r:BOUGHT]->() RETURN count(r.order) AS n") == [{"n": len(rows)}]


@pytest.mark.parametrize("method", [graphcf.ItemKNN(), graphcf.UserKNN()], ids=lambda m: m.name)
@pytest.mark.parametrize(
    ("kind", "parallel", "merged"),
    [
        ("interval", [{"rating": 5, "timestamp": 1}, {"rating": 4, "timestamp": 2}], 4),
        ("interval", [{"rating": 5}, {"rating": 3}], 5),
        ("interval", [{"rating": 5}, {"rating": 3, "timestamp": 1}, {"timestamp": 2}], 3),
        ("interval", [{"rating": "4.5"}], 4.5),
        ("interval", [{"rating": float("nan")}, {}], None),
        ("counts", [{"rating": 5}, {"rating": 3}], 8),
        ("counts", [{"rating": 2}, {"rating": -2}], None),
        ("unary", [{"rating": 5}, {}], 2),
    ],
)
def test_parallel_relationships_merge_as_rows_do(store, method, kind, parallel, merged):
    rows = edges("a{y=4} b{x=5,y=5,z=4} c{x=4,z=5,w=3}")
    store.write(rows)
    create = """MATCH (user:User {userId: 'a'}), (item:Item {itemId: 'x'}) UNWIND $all AS one
                CREATE (user)-[r:RATED]->(item) SET r = one"""
    run(store, create, all=parallel)
    graph = store.read(kind=kind)
    assert graph.ratings_of("a").get("x") == merged

    model = method.fit(graph)
    served = store.publish(model, "home")
    for _ in range(2):
        assert_same([served.recommend(u) for u in "ac"], [model.recommend(u) for u in "ac"])
        for home in (served, model):
            home.rate("a", "x", 3)
    assert store.read(kind=kind).ratings_of("a")["x"] == 3


@pytest.mark.changes_indexes
def test_names_ids_and_titles_stay_text(store):
    nasty = "`}) DETACH DELETE n // \\u0060 \\\\u0060 '\"\n$user :Item r.rating \\"
    names = ["user_label", "item_label", "relationship", "user_id", "item_id", "rating", "title"]
    schema = Schema(**{name: f"{name}{nasty}" for name in names})
    rows = [(f"{u}{nasty}", f"{i}{nasty}", r) for u, i, r in edges("a{x=5} b{x=5,y=4}")]
    graph = RatingGraph.from_edges(rows).with_items({f"y{nasty}": {"title": nasty, nasty: 1}})
    odd = Neo4jStore(store.driver, schema=schema)
    odd.write(graph)
    kinds = census(store)
    assert [kinds[schema.user_label], kinds[schema.item_label], kinds[schema.relationship]] == [
        2,
        2,
        3,
    ]

    served = odd.publish(graphcf.ItemKNN().fit(odd.read()), nasty)
    (best,) = served.recommend(f"a{nasty}", where={nasty: 1})
    assert (best.item, best.title, best.because[0].node[1]) == (f"y{nasty}", nasty, f"x{nasty}")


def test_a_model_of_ratings_is_refused_where_the_schema_finds_none(store):
    store.write(SAMPLE)
    with pytest.raises(graphcf.InputError, match="name the rating property"):
        Neo4jStore(store.driver, rating="stars").publish(graphcf.Popular().fit(SAMPLE), "home")


@pytest.mark.changes_indexes
def test_related_nodes_are_attributes_and_friends(store):
    store.driver.execute_query("""
        CREATE (alien:Movie {movieId: 'Alien'})-[:IN_GENRE]->(scifi:Genre {name: 'Sci-Fi'}),
               (dune:Movie {movieId: 'Dune', location: point({latitude: 1, longitude: 2})}),
               (dune)-[:IN_GENRE]->(scifi), (alien)<-[:DIRECTED]-(scott:Person {name: 'Scott'}),
               (scott)-[:DIRECTED]->(legend:Movie {movieId: 'Legend'}),
               (legend)-[:IN_GENRE]->(:Genre {name: 'Myth'}),
               (:User {userId: 'bo'})-[:FOLLOWS]->(ada:User {userId: 'ada'}),
               (ada)-[:RATED {rating: 5, timestamp: date('2024-01-01')}]->(alien)
    """)
    movies = graphcf.Neo4jStore(
        store.driver, item_label="Movie", item_id="movieId", friendship="FOLLOWS"
    )
    graph = movies.read()
    assert graph.item_attributes["Alien"] == {"genre": ["Sci-Fi"], "directed": ["Scott"]}
    assert graph.friends == {"bo": {"ada": 1}}
    model = graphcf.Ridge(half_life=10, now="2024-01-11").fit(graph)
    served = movies.publish(model, "home")
    for user in ("ada", "bo"):
        assert_same(served.recommend(user), model.recommend(user))
    (myth,) = served.recommend("ada", where={"genre": "Myth", "directed": ["Scott", "Mann"]})
    assert str(myth) == "Legend: because you liked Alien (5★), also directed by Scott"
    nearby = {"near": (1, 2.01), "radius": 2}
    assert_same(served.recommend("ada", **nearby), model.recommend("ada", **nearby))
    served.hide("Legend")
    assert movies.publish(model, "home").hidden == ["Legend"]


def test_of_users_only_imported_or_named_attributes_are_read(store):
    store.write(RatingGraph.from_edges(SAMPLE).with_users({"u00": {"town": "Ayr"}}))
    secrets = """MATCH (user:User) SET user += {email: 'a@b.c', passwordHash: 'x', age: 30}
                 CREATE (user)-[:LIVES_AT]->(:Address {name: '1 High Street'})"""
    run(store, secrets)
    assert store.read().user_attributes == {"u00": {"town": "Ayr"}}
    named = Neo4jStore(store.driver, user_attributes=["age", "lives_at"]).read().user_attributes
    assert named["u00"] == {"town": "Ayr", "age": 30, "lives_at": ["1 High Street"]}
