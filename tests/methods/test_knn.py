"""Similarities and predictions against their formulas, written out pair by pair."""

import tracemalloc

import numpy as np
import pytest
from pytest import approx

import graphcf
from graphcf import ItemKNN, UserKNN
from tests.datasets import data_file
from tests.graphs import as_edges, edges, random_ratings

RATINGS = random_ratings(17, 13, density=0.55, seed=3)
RATED = ~np.isnan(RATINGS)
WEIGHTS = np.nan_to_num(np.maximum((RATINGS - 0.5) / 4.5 - 0.25, 0) / 0.75)
USER_MEANS, ITEM_MEANS = np.nanmean(RATINGS, 1, keepdims=True), np.nanmean(RATINGS, 0)
SIDES = pytest.mark.parametrize("knn", [UserKNN, ItemKNN])


def baselines():
    """The ridge solution, with both penalties 10."""
    users, items = np.nonzero(RATED)
    design = np.hstack([np.eye(17)[users], np.eye(13)[items]])
    mean = RATINGS[RATED].mean()
    biases = np.linalg.solve(
        design.T @ design + 10 * np.eye(30), design.T @ (RATINGS[RATED] - mean)
    )
    return mean + biases[:17, None] + biases[17:]


def nodes_of(knn, matrix):
    return matrix if knn is UserKNN else matrix.T


def pairwise(vectors, similarity):
    table = np.array([[similarity(a, b) for b in vectors] for a in vectors])
    np.fill_diagonal(table, 0)
    return table


def fitted(knn, **parameters):
    """Row a holds the similarities of the neighbours that a keeps."""
    links = knn(**parameters).fit(as_edges(RATINGS)).shape.links.matrix.toarray()
    return nodes_of(knn, links)


def shared_cosine(a, b, recentre=False):
    both = ~np.isnan(a + b)
    x, y = (v[both] - (v[both].mean() if recentre and both.any() else 0) for v in (a, b))
    norms = np.linalg.norm(x) * np.linalg.norm(y)
    return x @ y / norms if norms > 1e-9 else 0


@SIDES
@pytest.mark.parametrize("similarity", ["cosine", "pearson", "adjusted-cosine", "residual-cosine"])
def test_correlations(knn, similarity):
    own, other = (USER_MEANS, ITEM_MEANS) if knn is UserKNN else (ITEM_MEANS, USER_MEANS)
    centres = {"pearson": own, "adjusted-cosine": other, "residual-cosine": baselines()}
    expected = pairwise(nodes_of(knn, RATINGS - centres.get(similarity, 0)), shared_cosine)
    exact = {"task": "rating", "links": "all", "shrinkage": 0, "min_similarity": -1}
    assert fitted(knn, similarity=similarity, norms="shared", **exact) == approx(expected, abs=1e-7)


@SIDES
def test_shared_means_shrinkage_discount_amplification_and_filters(knn):
    def similarity(a, b):
        overlap = np.count_nonzero(~np.isnan(a + b))
        value = shared_cosine(a, b, recentre=True) * overlap / (overlap + 2) * min(overlap / 6, 1)
        return value**2.5 if overlap >= 3 and value >= 0.1 else 0

    found = fitted(
        knn,
        similarity="pearson",
        means="shared",
        shrinkage=2,
        discount=6,
        amplification=2.5,
        min_overlap=3,
        min_similarity=0.1,
    )
    assert found == approx(pairwise(nodes_of(knn, RATINGS), similarity))
    assert found.any()


OVERLAPS = {
    "cosine": lambda a, b: a @ b / (np.sqrt((a @ a) * (b @ b)) + 1),
    "asymmetric-cosine": lambda a, b: a @ b / ((a @ a) ** 0.8 * (b @ b) ** 0.2 + 1),
    "jaccard": lambda a, b: np.sum(a * b > 0) / (np.sum(a + b > 0) + 1),
    "confidence": lambda a, b: np.sum(a * b > 0) / (np.sum(b > 0) + 1),
    "lift": lambda a, b: np.sum(a * b > 0) / (np.sum(a > 0) * np.sum(b > 0) / len(a) + 1),
}


@SIDES
@pytest.mark.parametrize("similarity", OVERLAPS)
@pytest.mark.parametrize("min_overlap", [1, 3])
def test_measures_of_overlap(knn, similarity, min_overlap):
    vectors = nodes_of(knn, WEIGHTS)
    overlaps = pairwise(vectors, lambda a, b: np.sum(a * b > 0))
    expected = pairwise(vectors, OVERLAPS[similarity]) * (overlaps >= min_overlap)
    own = {"asymmetry": 0.2} if similarity == "asymmetric-cosine" else {}
    found = fitted(knn, similarity=similarity, smoothing=1, min_overlap=min_overlap, **own)
    assert found == approx(expected)


def test_bm25():
    counts = WEIGHTS.T
    owners, lengths = (counts > 0).sum(0), counts.sum(1, keepdims=True)
    rarity = np.log(1 + (13 - owners + 0.5) / (owners + 0.5))
    vectors = rarity * counts * 2.2 / (counts + 1.2 * (0.25 + 0.75 * lengths / lengths.mean()))
    assert fitted(ItemKNN, similarity="bm25", smoothing=0) == approx(pairwise(vectors, np.dot))


def test_inverse_frequency_in_a_plain_cosine():
    vectors = WEIGHTS * np.sqrt(np.log(17 / RATED.sum(0)))
    expected = pairwise(vectors, OVERLAPS["cosine"])
    assert fitted(UserKNN, inverse_frequency=True, smoothing=1) == approx(expected)


@SIDES
def test_each_target_keeps_its_best_links_with_ties_by_id(knn):
    whole = fitted(knn, similarity="jaccard", links="all")
    best = np.argsort(-whole, axis=1, kind="stable")[:, :3]
    expected = np.zeros_like(whole)
    np.put_along_axis(expected, best, np.take_along_axis(whole, best, 1), 1)
    assert (fitted(knn, similarity="jaccard", links=3) == expected).all()


FRAMES = {
    "none": (0, 1),
    "user-mean": (USER_MEANS, 1),
    "item-mean": (ITEM_MEANS, 1),
    "user-z": (USER_MEANS, np.nanstd(RATINGS, 1, ddof=1, keepdims=True)),
    "item-z": (ITEM_MEANS, np.nanstd(RATINGS, 0, ddof=1)),
    "baseline": (baselines(), 1),
}


@SIDES
@pytest.mark.parametrize("normalisation", FRAMES)
def test_predictions(knn, normalisation):
    centres, spreads = (np.broadcast_to(part, RATINGS.shape) for part in FRAMES[normalisation])
    deviations = nodes_of(knn, (RATINGS - centres) / spreads)
    method = knn.textbook(k=3, normalisation=normalisation, damping=0.2)
    similarities = fitted(knn, **method.parameters())
    pairs = np.argwhere(~RATED).tolist()
    for (user, item), found in zip(
        pairs, method.fit(as_edges(RATINGS)).predict_many(pairs), strict=True
    ):
        node, line = (user, item) if knn is UserKNN else (item, user)
        able = np.flatnonzero((similarities[node] != 0) & ~np.isnan(deviations[:, line]))
        voters = sorted(able, key=lambda voter: -similarities[node, voter])[:3]
        weights = similarities[node, voters]
        shift = weights @ deviations[voters, line] / (abs(weights).sum() + 0.2)
        assert found.value == approx(centres[user, item] + spreads[user, item] * shift, abs=1e-7)
        assert found.support == len(voters) > 0


def test_a_link_knows_its_co_raters():
    model = ItemKNN(links=4).fit(as_edges(RATINGS))
    links = [(a[1], b[1], n) for a, b, n in model.nx.edges(data="support") if a[0] == "item"]
    assert len(links) == 4 * 13
    assert all(n == np.sum(RATED[:, a] & RATED[:, b]) for a, b, n in links)


def test_constant_ratings_correlate_with_nothing():
    rows = edges("a{v=2.3,w=2.3,x=2.3,y=2.3,z=2.3} b{v=1,w=2,x=3,y=4,z=5,t=1}")
    for means in ("all", "shared"):
        model = UserKNN.textbook(means=means, normalisation="user-z").fit(rows)
        assert model.similar_users("a") == []
        assert (model.predict("a", "t").value, model.predict("a", "t").fallback) == (
            approx(2.3),
            True,
        )


@pytest.mark.parametrize("task", ["ranking", "rating"])
def test_one_shared_item_is_not_perfect_similarity(task):
    (peer,) = UserKNN(task=task).fit(edges("a{x=5,y=1} b{x=5,z=1}")).similar_users("a")
    assert 0 < peer.score < 0.9


def test_an_opposite_taste_votes_only_if_allowed():
    rows = edges("a{x=1,y=5} b{x=5,y=1,z=5}")
    assert UserKNN(similarity="pearson").fit(rows).predict("a", "z").fallback
    assert UserKNN.textbook().fit(rows).predict("a", "z").value == approx(3 - (5 - 11 / 3))


def test_nobody_is_their_own_neighbour():
    model = UserKNN.textbook(k=1, similarity="cosine").fit(edges("a{x=5,y=1} b{x=5,y=5}"))
    assert [peer.user for peer in model.similar_users("a")] == ["b"]
    assert model.predict("a", "y").value == 3


@SIDES
def test_a_hundred_thousand_strangers_stay_small(knn):
    graph = graphcf.RatingGraph.from_edges((n, n) for n in range(100_000))
    knn().fit(edges("a{x}"))  # so that compiling is not counted
    tracemalloc.start()
    model = knn().fit(graph)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 200e6
    assert [result.fallback for result in model.recommend(5, 2)] == [True, True]


def test_item_knn_on_the_movielens_100k_folds():
    errors = []
    for fold in range(1, 6):
        test = np.loadtxt(data_file(f"ml-100k/u{fold}.test"), int)
        model = ItemKNN(task="rating").fit(data_file(f"ml-100k/u{fold}.base"))
        predicted = model.predict_many(test.tolist(), strict=False).values
        errors.append(np.sqrt(np.mean((predicted - test[:, 2]) ** 2)))
    assert np.mean(errors) <= 0.916


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"link": 5}, "no parameter 'link'; did you mean 'links'"),
        ({"links": 0}, "links of item-knn cannot be 0"),
        ({"similarity": "cosin"}, "'cosine'"),
        ({"shrinkage": float("nan")}, "finite"),
    ],
)
def test_a_bad_parameter_is_named(parameters, message):
    with pytest.raises(graphcf.InputError, match=message):
        ItemKNN(**parameters)


@SIDES
def test_computing_one_triangle_changes_nothing(knn, monkeypatch):
    rows = as_edges(random_ratings(150, 110))
    whole = knn(links=7).fit(rows).shape.links.matrix
    monkeypatch.setattr("graphcf.methods.neighbours.nearest.FEWEST_PATHS", 0)
    monkeypatch.setattr("graphcf.methods.neighbours.nearest.PATHS_PER_PAIR", 0)
    assert (knn(links=7).fit(rows).shape.links.matrix != whole).nnz == 0
