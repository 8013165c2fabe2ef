"""graphcf is a guest in someone's database: it leaves their indexes and quota as it found them."""

import pytest
from neo4j.exceptions import Neo4jError

import graphcf
from graphcf import InputError, Neo4jStore, StoreError
from tests.graphs import SAMPLE
from tests.neo4j_home.database import census, listed, run
from tools.neo4j_server import USERNAME


def index_names(store):
    return {row["name"] for row in run(store, "SHOW INDEXES YIELD name")}


@pytest.mark.changes_indexes
def test_an_index_of_the_owners_that_has_failed_is_no_obstacle(store):
    run(store, "CREATE (:Note {text: $text})", text="x" * 20_000)
    run(store, "CREATE INDEX notes FOR (n:Note) ON (n.text)")
    run(store, "CREATE FULLTEXT INDEX names FOR (n:Ware) ON EACH [n.title]")
    try:
        with pytest.raises(Neo4jError, match="failed state"):
            run(store, "CALL db.awaitIndex('notes', 60)")
        wares = Neo4jStore(store.driver, item_label="Ware")
        wares.write(SAMPLE)
        assert not wares.publish(graphcf.ItemKNN().fit(SAMPLE), "home").recommend("u00")[0].fallback
        assert {"notes", "names"} <= index_names(store)
    finally:
        run(store, "DROP INDEX notes")
        run(store, "DROP INDEX names")


@pytest.mark.changes_indexes
def test_a_duplicate_id_is_named_and_costs_no_index(store):
    run(store, "CREATE (:User {userId: 'ada'})-[:RATED {rating: 4}]->(:Book {itemId: 'Emma'})")
    books = Neo4jStore(store.driver, item_label="Book")
    model = graphcf.Popular().fit(books.read(scale=(1, 5)))
    books.publish(model, "home")
    before = index_names(store)
    run(store, "CREATE (:Book {itemId: 'Emma'})")
    for call in (books.read, lambda: books.write(model.graph), lambda: books.publish(model, "b")):
        with pytest.raises(InputError, match=r"\(:Book {itemId}\) have the id 'Emma'"):
            call()
    assert before <= index_names(store)


@pytest.mark.changes_indexes
def test_a_publish_that_the_server_refuses_clears_its_draft(store):
    old = graphcf.Popular().fit(SAMPLE)
    store.write(SAMPLE)
    served, before = store.publish(old, "home"), census(store)
    run(store, "CREATE CONSTRAINT quota FOR ()-[link:SIMILAR]-() REQUIRE link.model IS UNIQUE")
    try:
        with pytest.raises(StoreError, match="already exists"):
            store.publish(graphcf.ItemKNN().fit(SAMPLE), "home")
    finally:
        run(store, "DROP CONSTRAINT quota")
    assert census(store) == before
    assert listed(served.recommend("u00")) == listed(old.recommend("u00"))


def test_the_footprint_is_what_a_publish_writes(store):
    store.write(SAMPLE)
    model = graphcf.fit(SAMPLE, task="rating")
    count = "RETURN COUNT { (n) WHERE NOT n:Graphcf AND NOT n:GraphcfModel } AS nodes, "
    count += "COUNT { ()-->() } AS relationships"
    (before,) = run(store, count)
    store.publish(model, "home")
    (after,) = run(store, count)
    assert vars(store.footprint(model)) == {name: after[name] - before[name] for name in after}


def test_auras_credentials_file_works_as_it_is_downloaded(store, neo4j_server, tmp_path):
    lines = [
        "# Wait 60 seconds before connecting using these details",
        f"NEO4J_URI={neo4j_server.uri}",
        f"NEO4J_USERNAME={USERNAME}",
        f"NEO4J_PASSWORD={neo4j_server.password}",
        "NEO4J_DATABASE=neo4j",
        "AURA_INSTANCEID=0a1b2c3d",
        "AURA_INSTANCENAME=Free instance",
    ]
    file = tmp_path / "Neo4j-0a1b2c3d-Created-2026-01-01.txt"
    file.write_bytes("\r\n".join(lines).encode())
    with Neo4jStore.connect(credentials=file) as aura:
        assert aura.status() == store.status()
    file.write_text("user,item\n")
    with pytest.raises(InputError, match="no line NEO4J_URI"):
        Neo4jStore.connect(credentials=file)
