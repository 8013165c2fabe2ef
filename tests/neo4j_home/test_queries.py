"""The files of cypher/, as a client in another language runs them."""

import re

import neo4j.graph
import pytest

import graphcf
from tests.contract.checks import answers, assert_same
from tests.datasets import ROOT
from tests.graphs import SAMPLE
from tests.neo4j_home.database import listed, query_file, run

LINKS = [graphcf.ItemKNN(), graphcf.UserKNN()]
FILES = sorted((ROOT / "cypher").glob("*.cypher"))
# The three-hop walks need no model, so their graph may have no index.
SERVING = [file for file in FILES if file.stem not in ("katz", "random_walk")]


def published(store, method, name="home"):
    model = method.fit(SAMPLE)
    store.write(SAMPLE)
    store.publish(model, name)
    return model


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_a_file_has_a_header_and_is_the_default_schemas_query(file):
    text = file.read_text()
    assert "\n// Parameters " in text
    assert "\n// Columns " in text
    assert graphcf.Schema().cypher(file.stem) == text


@pytest.mark.parametrize("method", LINKS, ids=lambda method: method.name)
def test_the_files_run_as_they_stand(store, method):
    model = published(store, method)
    best = model.recommend("u00")

    def ask(name, **more):
        return run(store, query_file(name), model="home", user="u00", item=best[0].item, **more)

    assert listed(ask("recommend")) == listed(best)
    assert listed(ask("similar_items")) == listed(model.similar_items(best[0].item))
    assert ask("predict")[0]["value"] == pytest.approx(model.predict("u00", best[0].item).value)

    drawn, reasons = ask("explain"), model.explain("u00", best[0].item, limit=10).reasons
    assert [row["contribution"] for row in drawn] == pytest.approx(
        [r.contribution for r in reasons]
    )
    assert isinstance(drawn[0]["path"], neo4j.graph.Path)
    ids = [node.get("userId", node.get("itemId")) for node in drawn[0]["path"].nodes]
    assert ids == [label for _, label in reasons[0].paths[0]]

    assert ask("rate", rating=99) == []
    assert ask("rate", rating=5) != []
    assert best[0].item not in dict(listed(ask("recommend")))
    assert ask("unrate") == [{"removed": 1}]


def test_another_clients_rating_changes_the_next_answer(store):
    model = published(store, graphcf.ItemKNN())
    rate = "MATCH (i:Item {itemId: 104}) CREATE (:User {userId: 'new'})-[:RATED {rating: 5}]->(i)"
    run(store, rate)
    model.rate("new", 104, 5)
    assert_same(store.open("home").recommend("new"), model.recommend("new"))


def test_models_side_by_side_keep_to_their_own_links(store):
    methods = {"few": graphcf.ItemKNN(links=3), "many": graphcf.ItemKNN(), "users": LINKS[1]}
    models = {name: published(store, method, name) for name, method in methods.items()}
    store.drop("many")
    for name in ("few", "users"):
        assert_same(answers(store.open(name)), answers(models[name]))


def steps(plan):
    yield plan
    for child in plan.get("children", ()):
        yield from steps(child)


@pytest.mark.parametrize("name", ["recommend", "predict", "explain", "similar_items", "rate"])
def test_no_request_scans_a_label_or_a_type(store, name):
    published(store, graphcf.ItemKNN())
    asked = {"model": "home", "user": "u00", "item": 105, "rating": 5}
    profile = store.driver.execute_query("PROFILE " + query_file(name), asked).summary.profile
    scans = [step for step in steps(profile) if "Scan" in step["operatorType"] and step["dbHits"]]
    # The planner may read the index of generations whole, as it has one entry for each model.
    details = [step["args"]["Details"] for step in scans]
    assert [one for one in details if not one.startswith("RANGE INDEX model:GraphcfGen")] == []


@pytest.mark.parametrize("file", SERVING, ids=lambda file: file.stem)
def test_every_look_up_insists_on_a_seek(file):
    """A plan that is made while Neo4j samples an index may scan it, even under USING INDEX."""
    query = file.read_text()
    look_ups = re.findall(r"MATCH [^{\n]*[(\[](\w*):\w+ \{[^}]*(?:userId|itemId|source):", query)
    assert re.findall(r"USING INDEX SEEK (\w+):", query) == look_ups != []


def test_the_answer_comes_from_links_and_not_from_three_hop_paths(store):
    rows = [(u, f"shared {i}") for u in range(200) for i in range(20)]
    rows += [(u, f"own {u} {i}") for u in range(200) for i in range(5)]
    store.write(rows)
    store.publish(graphcf.ItemKNN(links=5).fit(rows), "home")
    query = "PROFILE " + query_file("recommend").replace("{n: 10,", "{n: 3, fill: false,")
    profile = store.driver.execute_query(query, model="home", user=0).summary.profile
    three_hop_paths = 20 * 199 * 24
    assert sum(step["dbHits"] for step in steps(profile)) < three_hop_paths / 3
