"""Steering over HTTP and on the command line gives what Python gives."""

import json
import shlex

import pytest

import graphcf
from graphcf.cli import main
from graphcf.model.serialisation import as_json
from tests.contract.checks import assert_same
from tests.datasets import ROOT
from tests.server.hosts import client_of, in_memory

SHOP = ROOT / "examples" / "shop"
OPTIONS = {
    "boost": {"MUG1": 5, "category": {"bags": 1.5}},
    "pin": {"CAN1": 2},
    "without": ["POST"],
    "now": "2026-01-01",
}
IN_A_URL = "boost=MUG1=5&boost=category=bags=1.5&pin=CAN1=2&without=POST&now=2026-01-01"
AS_FLAGS = "--boost MUG1=5 --boost category=bags=1.5 --pin CAN1=2 --without POST --now 2026-01-01"
FOUND = ["ZZ9", "CAN1", "MUG1", "TEA2"]


@pytest.fixture(scope="module")
def model():
    return graphcf.fit(
        graphcf.RatingGraph.read(SHOP / "orders.csv").with_items(SHOP / "products.csv")
    )


@pytest.fixture
def http(model, tmp_path):
    with client_of(in_memory(model, tmp_path)) as client:
        yield client


@pytest.fixture
def ask(model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    model.save("shop.graphcf")

    def ask(command, line):
        assert main([command, "shop.graphcf", *shlex.split(line), "--format", "json"]) == 0
        return json.loads(capsys.readouterr().out)

    return ask


def test_a_list_a_reranking_and_why_not(model, http, ask):
    expected = model.recommend("c01", new_in="category", **OPTIONS)
    body = {"user": "c01", **OPTIONS}
    assert_same(
        http.post("/recommend", json=body | {"new_in": "category"}).json()["items"], expected
    )
    assert_same(
        http.get(f"/recommend?user=c01&new_in=category&{IN_A_URL}").json()["items"], expected
    )
    assert_same(ask("recommend", f"--user c01 --new-in category {AS_FLAGS}"), expected)

    expected = model.rerank("c01", FOUND, weight=0.2, reasons=5, **OPTIONS)
    reply = http.post("/rerank", json=body | {"items": FOUND, "weight": 0.2, "reasons": 5}).json()
    assert_same(reply["items"], expected)
    assert not reply["unknown_user"]
    assert_same(
        ask("rerank", f"--user c01 --item {' '.join(FOUND)} --weight 0.2 {AS_FLAGS}"), expected
    )
    reply = http.post("/rerank", json={"user": "nobody", "items": FOUND}).json()
    assert ([result["item"] for result in reply["items"]], reply["unknown_user"]) == (FOUND, True)
    assert (
        http.post("/rerank", json={"user": "c01", "items": FOUND, "weight": 2}).status_code == 422
    )

    assert http.get("/explain?user=c01&item=CAN1&where=category=tea").json()["rule"] == "where"
    assert ask("explain", f"--user c01 --item CAN1 {AS_FLAGS}")["rank"] == 2


def test_scores_and_each_users_options_from_files(model, http, ask, tmp_path):
    pairs = [("c01", "MUG1"), ("c02", "TEA1")]
    expected = model.score(pairs).tolist()
    assert_same(http.post("/score", json={"pairs": pairs}).json()["scores"], expected)
    (tmp_path / "pairs.csv").write_text("item,user\nMUG1,c01\nTEA1,c02\n")
    assert_same([row["score"] for row in ask("score", "--pairs pairs.csv")], expected)

    (tmp_path / "users.csv").write_text("user,category,exclude\nc02,bags,\nc01,,TEA3|PAP1\n")
    lists = [
        model.recommend("c02", 2, where={"category": "bags"}),
        model.recommend("c01", 2, exclude=["TEA3", "PAP1"]),
    ]
    found = ask("recommend", "--user-options users.csv -n 2")
    assert [row["item"] for row in found] == [
        result.item for results in lists for result in results
    ]
    assert main(["recommend", "shop.graphcf", "--user-options", "missing.csv"]) == 2


def test_links_and_graphs(model, http, ask, monkeypatch):
    nearest = model.similar_items("TEA1", 3)
    links = [model.explain_link("TEA1", similar.item) for similar in nearest]
    assert "in common" in links[0].sentence
    assert_same(ask("links", "--item TEA1 -n 3"), links)
    assert_same(http.get(f"/link?source=TEA1&target={nearest[0].item}").json(), links[0])
    scored = [as_json(link) | {"score": to.score} for link, to in zip(links, nearest, strict=True)]
    assert_same(http.get("/links?item=TEA1&n=3").json()["links"], scored)

    edges = model.item_graph(2).edges(data="weight")
    expected = [dict(zip(("source", "target", "weight"), edge, strict=True)) for edge in edges]
    assert_same(http.get("/item-graph?k=2").json()["edges"], expected)
    assert_same(ask("graph", "-k 2"), expected)
    assert len(ask("graph", "--side user -k 1")) == model.user_graph(1).number_of_edges()
    assert http.get("/user-graph").status_code == 403
    monkeypatch.setattr("graphcf.server.questions.MOST_EDGES", len(expected))
    assert "graphcf graph" in http.get("/item-graph?k=3").json()["detail"]
    assert http.get("/about").json()["evidence"] == model.about.evidence


def test_the_example_of_unrate_names_no_real_user(model, http):
    body = http.get("/openapi.json").json()["paths"]["/unrate"]["post"]["requestBody"]
    assert body["content"]["application/json"]["example"]["user"] not in model.graph.users
