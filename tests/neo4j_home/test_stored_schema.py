"""What each release left in a database still opens. Never make a schema-*.json again."""

import json
from pathlib import Path

import pytest

import graphcf
from graphcf.model.serialisation import as_json
from graphcf.refitting import republish
from tests.contract.checks import assert_same
from tests.core.test_model_file import fields_of, unworded
from tests.datasets import ROOT
from tests.graphs import SAMPLE
from tests.neo4j_home.database import census, listed, run, values

pytestmark = pytest.mark.changes_indexes

SAVED = ROOT / "tests" / "core" / "format-1.graphcf"  # the model that schema 1 has published


def restore(store, version):
    """Put a fixture into the database, with its indexes and no others. Returns the fixture."""
    stored = json.loads(Path(__file__).with_name(f"schema-{version}.json").read_text())
    rules = {rule.split("`")[1]: rule for rule in stored["indexes"]}
    for index in run(
        store, "SHOW INDEXES YIELD name, type, owningConstraint WHERE type <> 'LOOKUP'"
    ):
        if not rules.pop(index["name"], None):
            kind = "CONSTRAINT" if index["owningConstraint"] else "INDEX"
            run(store, f"DROP {kind} `{index['name']}`")
    for rule in rules.values():
        run(store, rule)
    run(store, "CALL db.awaitIndexes(60)")
    nodes = [
        [label, own | {"bytes": bytes.fromhex(own["bytes"])} if "bytes" in own else own]
        for label, own in stored["nodes"]
    ]
    create = """UNWIND $nodes AS node CREATE (n:$(node[0])) SET n = node[1]
                WITH collect(n) AS nodes UNWIND $edges AS edge
                WITH nodes[edge[0]] AS start, nodes[edge[2]] AS end, edge
                CREATE (start)-[r:$(edge[1])]->(end) SET r = edge[3]"""
    run(store, create, nodes=nodes, edges=stored["relationships"])
    return stored


def test_a_graph_of_schema_1_answers_as_it_did_and_can_be_published_over(store):
    restore(store, 1)
    served, asked = store.open("home"), {"context": {"mood": "sad"}}
    expected = json.loads(SAVED.with_suffix(".json").read_text(), object_hook=unworded)
    answers = {
        "list": served.recommend("a", utility="profit", **asked),
        "prediction": served.explain("a", "t", task="rating", **asked),
    }
    for name, answer in answers.items():
        assert_same(fields_of(expected[name], as_json(answer)), expected[name])

    graph, saved = store.read(), graphcf.load(SAVED).graph
    for context in ({}, asked["context"]):
        assert graph.in_context(context).to_frame().equals(saved.in_context(context).to_frame())
    assert (graph.friends, graph.item_attributes) == (saved.friends, saved.item_attributes)

    assert store.publish(graphcf.Popular().fit(graph), "home").hidden == ["w"]
    store.drop("home")
    assert set(census(store)) == {"User", "Item", "RATED", "TRUSTS", "GraphcfRatings"}


def test_a_relationship_that_schema_1_merged_covers_the_events_up_to_its_time(store, export):
    known = {"pattern": str(store.schema), "version": 1, "kind": "counts", "bottom": 0.0}
    merged = "(:User {userId: 'ada'})-[:RATED {rating: 7.0, timestamp: 1704153600}]->"
    run(store, f"CREATE (:GraphcfRatings $known), {merged}(:Item {{itemId: 'mug'}})", known=known)
    rows = "user,item,quantity,date ada,mug,6,2024-01-01 ada,mug,1,2024-01-02"
    store.write(export(rows))
    assert values(store, "ada") == {"mug": 7}
    for _ in range(2):
        store.write(export(rows + " ada,mug,2,2024-01-03"))
        assert values(store, "ada") == {"mug": 9}


@pytest.mark.parametrize("version", [3, 2])
def test_a_later_graph_answers_as_it_did_and_can_be_updated(store, export, version):
    stored = restore(store, version)
    served = store.open("home")
    for user, expected in stored["lists"].items():
        assert listed(served.recommend(user, repeats=True)) == list(map(tuple, expected))
    assert (served.hidden, served.ignored) == (["jam"], ["post"])
    for _ in range(2):
        assert {user: values(store, user) for user in stored["values"]} == stored["values"]
        assert store.write(export(stored["export"])).added == 0
    served.update()
    assert store.status().models[0].events_since == 0


def test_a_query_that_schema_2_printed_gives_rows_or_the_publish_is_refused(store):
    restore(store, 2)
    printed, served = Path(__file__).with_name("short-2.cypher").read_text(), store.open("home")
    for change in (served.update, lambda: republish(store, "home")):
        change()
        rows = run(store, printed, model="home", user="ada")
        assert listed(rows) == listed(served.recommend("ada", fill=False)) != []
    other = graphcf.Popular().fit(store.read())
    with pytest.raises(graphcf.InputError, match=r"would stop working.*--force"):
        store.publish(other, "home")
    assert run(store, printed, model="home", user="ada") == rows
    store.publish(other, "home", force=True)
    store.publish(graphcf.ItemKNN().fit(store.read()), "home")


def test_what_schema_2_decided_by_its_own_rules_stays_decided(store, export):
    """Today's rules would void the total of tea, and count the mug's row at noon and the cup's."""
    known = {"pattern": str(store.schema), "version": 2, "kind": "counts", "bottom": 0.0}
    removed = "graphcfReplaced: 'unrated', graphcfType: 'RATED'"
    graph = f"""
        CREATE (:GraphcfRatings $known), (ada:User {{userId: 'ada'}})
        WITH ada UNWIND [['tea', null, 1704103200], ['mug', 1704067200, 1704103200],
                         ['cup', 4e9, 4e9 + 1]] AS row
        CREATE (item:Item {{itemId: row[0]}}),
          (ada)-[:GRAPHCF_REPLACED {{graphcf: 'unrated', timestamp: row[2], {removed}}}]->(item)
        FOREACH (_ IN CASE row[0] WHEN 'tea' THEN [1] END |
          CREATE (ada)-[:RATED {{graphcf: 'imported', rating: 21}}]->(item))
        FOREACH (_ IN CASE WHEN row[0] <> 'tea' THEN [1] END | CREATE (ada)-[:GRAPHCF_REPLACED {{
          graphcf: 'imported', rating: 5, timestamp: row[1], {removed}}}]->(item))"""
    run(store, graph, known=known)
    rows = "user,item,quantity,time ada,tea,21, ada,mug,5,1704067200 ada,cup,5,4000000000"
    assert store.write(export(rows)).added == 0
    served = store.publish(graphcf.Popular().fit(store.read()), "home")
    for item in ("tea", "mug", "cup"):
        served.record("ada", item)
    assert values(store, "ada") == {"tea": 22, "mug": 1, "cup": 1}
    served.forget("ada")  # without a question, since graphcf wrote all of her


@pytest.mark.parametrize("kind", ["interval", "counts"])
def test_a_query_that_was_pasted_under_schema_1_still_runs(store, kind):
    pasted = Path(__file__).with_name("recommend-1.cypher").read_text()
    store.write(graphcf.RatingGraph.from_edges(SAMPLE, kind=kind))
    served = store.publish(graphcf.ItemKNN().fit(store.read()), "home")
    first, second, *_ = served.ratings_of("u00")
    served.rate("u00", first.item, 3)
    served.unrate("u00", second.item)
    assert listed(run(store, pasted, model="home", user="u00")) == listed(served.recommend("u00"))
