"""Walks and horting against NetworkX, the dense inverse and a brute-force search."""

from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
from pytest import approx

import graphcf
from graphcf.model.shapes.walker import series
from tests.graphs import TEXTBOOK_EDGES, as_edges, edges, random_ratings

RATINGS = random_ratings(13, 13, density=0.35, seed=3)
EDGES = graphcf.RatingGraph.from_edges(as_edges(RATINGS), scale=(0.5, 5))
WEIGHTS = np.nan_to_num(np.maximum((RATINGS - 0.5) / 4.5 - 0.25, 0) / 0.75)
NETWORK = nx.Graph(
    (("user", int(u)), ("item", int(i)), {"weight": WEIGHTS[u, i]}) for u, i in np.argwhere(WEIGHTS)
)
EXACT = {"tol": 1e-14, "max_iter": 5000}


def every_score(model, user):
    return [model.explain(user, item, limit=0).score for item in range(13)]


def links_of(model):
    return model.shape.links.matrix.toarray()


@pytest.mark.parametrize("compiled_from", [0, 10**9])
def test_pagerank_agrees_with_networkx(compiled_from, monkeypatch):
    monkeypatch.setattr("graphcf.model.shapes.walker.FEWEST_FOR_KERNEL", compiled_from)
    batch = graphcf.PageRank.textbook(restart=0.15).fit(EDGES).recommend_all(1, repeats=True)
    model = graphcf.PageRank.textbook(restart=0.15).fit(EDGES)
    for user in (0, 5):
        ranks = nx.pagerank(NETWORK, 0.85, {("user", user): 1}, **EXACT)
        expected = [ranks.get(("item", item), 0) for item in range(13)]
        assert every_score(model, user) == approx(expected, abs=1e-10)
        assert batch.score[user] == approx(max(expected), abs=1e-10)


def test_itemrank_is_pagerank_on_co_rater_counts():
    liked = 1.0 * (WEIGHTS > 0)
    correlation = nx.from_numpy_array(liked.T @ liked * (1 - np.eye(13)))
    ranks = nx.pagerank(correlation, 0.6, dict(enumerate(WEIGHTS[4])), **EXACT)
    model = graphcf.ItemRank.textbook(restart=0.4).fit(EDGES)
    assert every_score(model, 4) == approx(list(ranks.values()), abs=1e-10)


def test_katz_agrees_with_the_dense_inverse():
    adjacency = np.block([[np.zeros((13, 13)), WEIGHTS], [WEIGHTS.T, np.zeros((13, 13))]])
    beta = 0.6 / np.linalg.norm(WEIGHTS, 2)
    katz = np.linalg.inv(np.eye(26) - beta * adjacency)
    assert every_score(graphcf.Katz.textbook(beta=beta).fit(EDGES), 2) == approx(
        katz[2, 13:], abs=1e-10
    )
    between_items = graphcf.ItemKNN.textbook(similarity="katz", beta=beta).fit(EDGES)
    assert links_of(between_items) == approx(katz[13:, 13:] * (1 - np.eye(13)), abs=1e-10)


def test_katz_gives_the_worked_values_and_refuses_to_diverge():
    events = [edge[:2] for edge in TEXTBOOK_EDGES]
    model = graphcf.Katz.textbook(beta=0.1).fit(events)
    assert [model.explain(3, item).score for item in (1, 6)] == approx([0.018510] * 2, abs=1e-6)
    peers = graphcf.UserKNN.textbook(similarity="katz", beta=0.1).fit(events).similar_users(3)
    expected = {1: 0.052241, 2: 0.040308, 4: 0.052241, 5: 0.040308}
    assert {one.user: one.score for one in peers} == approx(expected, abs=1e-6)
    with pytest.raises(graphcf.InputError, match=r"below 0\.207592"):
        graphcf.Katz(beta=0.21).fit(events)


@pytest.mark.parametrize("side", ["user", "item"])
def test_walked_neighbours_agree_with_networkx(side):
    knn = graphcf.UserKNN if side == "user" else graphcf.ItemKNN
    nodes = [(side, at) for at in range(13)]

    def found(**options):
        links = links_of(knn.textbook(**options).fit(EDGES))
        return links if side == "user" else links.T

    def table(row_of):
        return np.array([[row_of(a).get(b, 0) * (a != b) for b in nodes] for a in nodes])

    simrank = nx.simrank_similarity(NETWORK, importance_factor=0.7, tolerance=1e-12)
    assert found(similarity="simrank", decay=0.7) == approx(table(simrank.get), abs=1e-5)
    ranks = {node: nx.pagerank(NETWORK, 0.7, {node: 1}, **EXACT) for node in nodes}
    assert found(similarity="pagerank", restart=0.3) == approx(table(ranks.get), abs=1e-10)


def test_enough_links_rank_as_the_walk_does():
    walked, linked = (graphcf.PageRank(links=links).fit(EDGES) for links in (None, 13))
    for user in range(13):
        pairs = zip(
            walked.recommend(user, fill=False), linked.recommend(user, fill=False), strict=True
        )
        assert all(
            (a.item, a.score) == (b.item, approx(b.score / WEIGHTS[user].sum())) for a, b in pairs
        )


def test_katz_converges_on_a_complete_graph():
    everyone = [(user, item) for user in range(12) for item in range(12)]
    (best,) = graphcf.Katz().fit(everyone[1:]).recommend(0)
    assert best.item == 0 and 0 < best.score < 1000


def test_a_chain_is_unchanged_by_unrelated_edges():
    chain = edges("a{x} b{x,y} c{y,z}")
    alone = graphcf.PageRank().fit(chain).recommend("a", fill=False)
    beside = graphcf.PageRank().fit(chain + [(f"u{at}", f"i{at}") for at in range(50_000)])
    assert beside.recommend("a", fill=False) == alone
    assert beside.explain("a", "i7").score == 0


@pytest.mark.parametrize("method", [graphcf.PageRank, graphcf.Katz, graphcf.ItemRank])
def test_a_dislike_starts_and_carries_no_walk(method):
    model = method().fit(edges("a{x=1,y=5} b{x=5,p=5} c{y=1,q=5} d{y=5,r=5}"))
    assert [one.item for one in model.recommend("a", fill=False)] == ["r"]


def predictability(ratings, overlap, share, error):
    """u → v with the map from v's ratings to u's, wherever v predicts u."""
    found = nx.DiGraph()
    for u, v in np.argwhere(~np.eye(len(ratings), dtype=bool)).tolist():
        both = ~np.isnan(ratings[u] + ratings[v])
        if both.sum() >= overlap or both.sum() >= share * np.isfinite(ratings[u]).sum():
            x, y = ratings[v, both], ratings[u, both]
            line = np.polyfit(x, y, 1) if np.ptp(x) else np.array([1, (y - x).mean()])
            if abs(np.polyval(line, x) - y).mean() <= error + 1e-9:
                found.add_edge(u, v, line=line)
    return found


def test_horting_agrees_with_a_brute_force_search():
    ratings = random_ratings(16, 20, density=0.3, seed=1)
    limits = {"overlap": 4, "share": 0.6, "error": 0.35}
    model = graphcf.Horting.textbook(length=3, **limits).fit(as_edges(ratings))
    network, far = predictability(ratings, **limits), 0
    for user, item in np.argwhere(np.isnan(ratings)).tolist():
        reach = nx.single_source_shortest_path_length(network, user, 3) if user in network else {}
        votes = []
        for rater in (rater for rater in reach if not np.isnan(ratings[rater, item])):
            chain = min(nx.all_shortest_paths(network, user, rater), key=lambda nodes: nodes[::-1])
            vote = ratings[rater, item]
            for edge in reversed(list(pairwise(chain))):
                vote = np.polyval(network.edges[edge]["line"], vote)
            votes.append(vote)
            far += len(chain) > 2
        prediction = model.predict(user, item)
        assert prediction.support == len(votes)
        assert not votes or prediction.value == approx(np.mean(votes))
    assert far > 20


@pytest.mark.parametrize("steps", [5, 40, 300])
def test_a_walk_that_has_settled_is_summed_without_further_steps(steps):
    chances = np.random.default_rng(0).dirichlet(np.ones(30), 30).T
    start, taken = np.eye(30)[:, :3], []

    def step(mass):
        taken.append(mass)
        return chances @ mass

    expected = sum(np.linalg.matrix_power(0.97 * chances, k) for k in range(steps + 1)) @ start
    assert series(step, start, 0.97, steps) == pytest.approx(expected, abs=1e-12)
    assert len(taken) < 30
