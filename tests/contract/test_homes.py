"""A model says the same wherever it lives, and however it got there."""

import random

import networkx as nx
import numba
import pytest

import graphcf
from graphcf.methods import METHODS
from tests.contract.checks import answers, assert_same, items_of, rate_live
from tests.contract.traversal import traversed_scores
from tests.graphs import SAMPLE, as_edges, random_ratings
from tests.roster import ROSTER

LIVE = {"users": ["u00", "a newcomer", "u07", "u18"], "items": [105, 104, 107, 7]}


def test_every_method_is_on_the_roster():
    assert {entry.method.name for entry in ROSTER} == set(METHODS)


def test_neo4j_gives_the_answers_of_memory(published, reference):
    assert_same(answers(published), answers(reference))


def test_a_rating_changes_the_next_answer_and_can_be_undone(reference):
    rate_and_undo(reference, reference.shape)


def test_neo4j_follows_new_ratings_as_memory_does(published, reference):
    for model in (published, reference):
        rate_and_undo(model, reference.shape)
        rate_live(model)
    assert_same(answers(published, **LIVE), answers(reference, **LIVE))


def rate_and_undo(model, shape):
    before = model.recommend("u00", 100)
    model.rate("u00", before[0].item, 5)
    assert before[0].item not in items_of(model.recommend("u00", 100))
    model.unrate("u00", before[0].item)
    assert_same(model.recommend("u00", 100), before)

    model.rate("a newcomer", 100, 5)
    newcomer = model.recommend("a newcomer", 3)
    ranking = [part.shape for part in getattr(shape, "parts", ()) if part.weight]
    assert newcomer[0].fallback != any(s.takes_history for s in ranking or [shape])
    assert len(newcomer) == 3


def test_a_saved_model_is_the_same_model(reference, tmp_path):
    rate_live(reference)
    reference.save(tmp_path / "model.graphcf")
    loaded = graphcf.load(tmp_path / "model.graphcf")
    assert loaded.about == reference.about
    assert nx.utils.graphs_equal(loaded.nx, reference.nx)
    assert_same(answers(loaded, **LIVE), answers(reference, **LIVE))


def test_the_derived_graphs_hold_the_nearest_of_every_node(reference):
    items, users = reference.item_graph(k=3), reference.user_graph(k=3)
    assert set(items) == set(reference.graph.items) and set(users) == set(reference.graph.users)
    nearest = {found.item: {"weight": found.score} for found in reference.similar_items(100, 3)}
    peers = {found.user: {"weight": found.score} for found in reference.similar_users("u00", 3)}
    assert (dict(items[100]), dict(users["u00"])) == (nearest, peers)
    assert peers


def test_scores_equal_a_brute_force_traversal(reference):
    for live in (False, True):
        if live:
            rate_live(reference)
        for user in ("u00", "u07", "u18"):
            expected = traversed_scores(reference, user)
            listed = reference.recommend(user, 100, fill=False, repeats=True)
            positive = {item: score for item, score in expected.items() if score >= 5e-10}
            assert {r.item: r.score for r in listed} == pytest.approx(positive, abs=1e-9)


def test_row_order_and_threads_change_nothing(entry, monkeypatch):
    rows = as_edges(random_ratings(90, 70, density=0.15))
    lists = []
    for threads in (1, 3):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        random.Random(threads).shuffle(rows)
        lists.append(entry.fit(rows).recommend_all(5))
    assert lists[0].equals(lists[1])


def test_fitting_and_rating_leave_the_callers_graph_alone(entry):
    graph = graphcf.RatingGraph.from_edges(SAMPLE)
    before = graph.to_frame()
    rate_live(entry.fit(graph))
    assert graph.to_frame().equals(before)
