"""No default gives away one person's ratings, and a forgotten user leaves nothing behind."""

import json
import re

import networkx as nx
import numpy as np
import pytest

import graphcf
from graphcf import RatingGraph
from graphcf.model.explain.picture import picture
from graphcf.model.explain.table import term_rows
from graphcf.model.serialisation import as_json
from tests.contract.checks import assert_same
from tests.graphs import SAMPLE
from tests.neo4j_home.database import executed
from tests.roster import ROSTER

FRIENDS = ["u01", "u02", "u03"]


def newcomer_with(kind, people):
    graph = RatingGraph.from_edges(SAMPLE)
    if kind == "social":
        return graph.with_friends([("new", person) for person in people])
    return graph.with_users({person: {"job": "pilot"} for person in ["new", *people]})


@pytest.mark.parametrize("kind", ["social", "demographic"])
def test_one_person_is_no_reason(kind):
    results = graphcf.Hybrid().fit(newcomer_with(kind, FRIENDS[:1])).recommend("new")
    assert len(results) == 10 and all(result.fallback for result in results)


@pytest.mark.parametrize("kind", ["social", "demographic"])
def test_three_people_are_one_reason_that_shows_nothing_of_any(kind):
    model = graphcf.Hybrid().fit(newcomer_with(kind, FRIENDS))
    results = model.recommend("new", fill=False)
    assert results
    for result in results:
        why = model.explain("new", result.item)
        (reason,) = why.reasons
        assert reason.node == ("people", kind)
        assert reason.contribution == pytest.approx(result.score)
        assert nx.is_path(model.nx, reason.paths[0].nodes)
        shown = json.dumps([as_json(result), as_json(why), term_rows(why)], ensure_ascii=False)
        assert not any(secret in shown + picture(why) for secret in [*FRIENDS, "★", "pilot"])
        assert {(step.rating, step.support) for step in reason.paths[0].steps} == {(None, None)}


@pytest.mark.parametrize("kind", ["social", "demographic"])
def test_neo4j_pools_them_too_and_plain_cypher_sees_no_more(kind, store):
    graph = newcomer_with(kind, FRIENDS)
    model = graphcf.Hybrid().fit(graph)
    store.write(graph)
    served = store.publish(model, "home")
    best = model.recommend("new", 3)
    assert_same(served.recommend("new", 3), best)
    assert_same(served.explain("new", best[0].item), model.explain("new", best[0].item))
    for name in ("recommend", "explain"):
        question = {"model": "home", "user": "new", "item": best[0].item}
        rows = executed(store, store.schema.cypher(name), question).records
        shown = json.dumps([row.data() for row in rows])
        assert rows and not re.search(r'u0\d|pilot|"rating": \d', shown)


@pytest.mark.parametrize("kind", ["social", "demographic"])
def test_the_default_has_no_paths_through_other_users(kind):
    model = graphcf.fit(newcomer_with(kind, FRIENDS))
    model.update()
    assert all(result.fallback for result in model.recommend("new"))


def test_a_social_method_that_was_asked_for_shows_its_neighbours():
    best = graphcf.Social().fit(newcomer_with("social", FRIENDS[:1])).recommend("new")[0]
    assert best.sentence == "because someone in your circle liked it (5★)"


@pytest.mark.parametrize(
    "label", ["user-knn-textbook", "horting", "demographic", "social", "hybrid", "blend"]
)
def test_forgetting_takes_a_user_out_and_leaves_the_other_links_alone(label, tmp_path):
    model = next(entry for entry in ROSTER if entry.label == label).fit(SAMPLE)

    def direct_links():
        edges = model.nx.edges(data=True)
        return {
            (one, other): data
            for one, other, data in edges
            if one[0] == other[0] == "user" and data.get("length", 1) == 1
        }

    gone, before = ("user", "u05"), direct_links()
    assert any(gone in ends for ends in before)
    model.forget("u05")
    assert direct_links() == {ends: data for ends, data in before.items() if gone not in ends}

    model.save(tmp_path / "model.graphcf")
    assert b"u05" not in (tmp_path / "model.graphcf").read_bytes()
    loaded = graphcf.load(tmp_path / "model.graphcf")
    for user in model.graph.users:
        results = model.recommend(user, 3, reasons=None)
        assert_same(loaded.recommend(user, 3, reasons=None), results)
        for path in (path for one in results for reason in one.because for path in reason.paths):
            if path.nodes[1][0] == "user":
                assert all(map(model.nx.has_edge, path.nodes, path.nodes[1:]))


def test_a_vote_keeps_each_remaining_neighbours_own_mean():
    model = graphcf.UserKNN.textbook(k=30).fit(SAMPLE)
    model.forget("u05")
    means = [np.mean(list(model.graph.ratings_of(user).values())) for user in model.graph.users]
    assert model.shape.peers.offsets + model.shape.predictor.normaliser.mean == pytest.approx(means)


def test_an_attribute_goes_with_the_last_user_who_had_it():
    graph = RatingGraph.from_edges(SAMPLE).with_users(
        {user: {"town": "Ystad" if user in FRIENDS[:2] else "Lund"} for user, _, _ in SAMPLE}
    )
    model = graphcf.Demographic().fit(graph)
    for user in FRIENDS[:2]:
        model.forget(user)
    assert model.shape.links.attribute_vectors.labels == ["town: Lund"]
