"""What the first release left in a database still opens. Never make schema-1.json again."""

import json
from pathlib import Path

import pytest

import graphcf
from tests.contract.checks import assert_same
from tests.datasets import ROOT
from tests.neo4j_home.database import census, run

STORED = json.loads(Path(__file__).with_name("schema-1.json").read_text())
SAVED = ROOT / "tests" / "core" / "format-1.graphcf"  # the model that was published


@pytest.fixture
def old_store(store):
    for kind in ("CONSTRAINT", "RANGE INDEX"):
        for row in run(store, f"SHOW {kind} YIELD name"):
            run(store, f"DROP {kind.split()[-1]} `{row['name']}`")
    for rule in STORED["indexes"]:
        run(store, rule)
    run(store, "CALL db.awaitIndexes(60)")
    nodes = [f"(n{at}:{label} $n{at})" for at, (label, _) in enumerate(STORED["nodes"])]
    edges = [
        f"(n{start})-[:{kind} $r{at}]->(n{end})"
        for at, (start, kind, end, _) in enumerate(STORED["relationships"])
    ]
    properties = {
        f"{name[0]}{at}": entry[-1]
        for name in ("nodes", "relationships")
        for at, entry in enumerate(STORED[name])
    }
    run(store, "CREATE " + ", ".join(nodes + edges), **properties)
    return store


def test_a_graph_of_schema_1_answers_as_it_did_and_can_be_published_over(old_store):
    served, expected = old_store.open("home"), json.loads(SAVED.with_suffix(".json").read_text())
    asked = {"context": {"mood": "sad"}}
    assert_same(served.recommend("a", utility="profit", **asked), expected["list"])
    assert_same(served.explain("a", "t", task="rating", **asked), expected["prediction"])

    graph, saved = old_store.read(), graphcf.load(SAVED).graph
    for context in ({}, asked["context"]):
        assert graph.in_context(context).to_frame().equals(saved.in_context(context).to_frame())
    assert (graph.friends, graph.item_attributes) == (saved.friends, saved.item_attributes)

    assert old_store.publish(graphcf.Popular().fit(graph), "home").hidden == ["w"]
    old_store.drop("home")
    assert set(census(old_store)) == {"User", "Item", "RATED", "TRUSTS", "GraphcfRatings"}
