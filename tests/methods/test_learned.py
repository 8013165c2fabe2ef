"""Regression, reduced spaces, clusters and blends against small dense solutions."""

import numpy as np
import pytest
from pytest import approx
from scipy.sparse import csr_array

import graphcf
from graphcf.methods.neighbours.clusters import k_means
from graphcf.methods.neighbours.spaces import shared_covariance
from tests.datasets import ROOT
from tests.graphs import as_edges, random_ratings

R = random_ratings(15, 15, density=0.6, seed=2)
EDGES, RATED = as_edges(R), ~np.isnan(R)
PAIRS = [(u, i) for u in range(15) for i in range(15)]
BY_USER_MEAN = np.nan_to_num(R - np.nanmean(R, axis=1, keepdims=True))


def predicted(method, edges=EDGES):
    return method.fit(edges).predict_many(PAIRS).values.reshape(15, 15)


def ridge(design, targets, penalty):
    return np.linalg.solve(
        design.T @ design + penalty * np.eye(design.shape[1]), design.T @ targets
    )


def baselines():
    users, items = np.nonzero(RATED)
    biases = ridge(np.hstack([np.eye(15)[users], np.eye(15)[items]]), R[RATED] - np.nanmean(R), 10)
    return np.nanmean(R) + biases[:15, None] + biases[15:]


def cosines(centred, rated):
    """Between rows, with the norms over what both have."""
    squares = centred**2 @ rated.T
    return centred @ centred.T / np.maximum(np.sqrt(squares * squares.T), 1e-300) * (1 - np.eye(15))


def design(votes, rated, similarities, root):
    """[row, column, neighbour]: the vote that a weight multiplies, for each row's 5 nearest."""
    near = np.zeros((15, 15))
    np.put_along_axis(near, np.argsort(-similarities + 9 * np.eye(15), kind="stable")[:, :5], 1, 1)
    divisors = np.sqrt(np.maximum(near @ rated, 1)) if root else np.ones((15, 15))
    return near[:, None, :] * votes.T[None] / divisors[:, :, None]


PEARSON = cosines(BY_USER_MEAN, RATED)
ADJUSTED = cosines(BY_USER_MEAN.T, RATED.T)


@pytest.mark.parametrize("biases", [True, False])
@pytest.mark.parametrize("side", ["user", "item"])
def test_one_sided_regression_is_least_squares(side, biases):
    plain = np.nanmean(R, axis=1, keepdims=True) if side == "user" else 0
    centres = baselines() if biases else plain + np.zeros((15, 15))
    turn = (lambda array: array) if side == "user" else np.transpose
    votes, rated = turn(np.nan_to_num(R - centres)), turn(RATED)
    features = design(votes, rated, PEARSON if side == "user" else ADJUSTED, biases)
    penalty = 2 * np.mean(votes[rated] ** 2)
    fitted = [
        x @ ridge(x[has], y[has], penalty) for x, y, has in zip(features, votes, rated, strict=True)
    ]
    method = graphcf.UserRegression if side == "user" else graphcf.ItemRegression
    found, voted = (
        predicted(method.textbook(links=5, penalty=2, biases=biases)),
        turn(features.any(axis=2)),
    )
    assert found[voted] == approx((centres + turn(np.array(fitted)))[voted], abs=1e-5)


def test_combined_regression_fits_both_sides_at_once():
    votes = np.nan_to_num(R - baselines())
    item_pearson = cosines(np.nan_to_num(R - np.nanmean(R, axis=0)).T, RATED.T)
    users, items = design(votes, RATED, PEARSON, True), design(votes.T, RATED.T, item_pearson, True)
    own = np.eye(15)
    features = np.array(
        [[*np.kron(own[u], users[u, i]), *np.kron(own[i], items[i, u])] for u, i in PAIRS]
    )
    weights = ridge(features[RATED.ravel()], votes[RATED], 2 * np.mean(votes[RATED] ** 2))
    found = predicted(graphcf.CombinedRegression.textbook(links=5, penalty=2))
    assert found == approx(baselines() + (features @ weights).reshape(15, 15), abs=1e-5)


def test_joint_interpolation_minimises_the_cosine_weighted_squares():
    features = design(BY_USER_MEAN, RATED, PEARSON, False)
    found = predicted(graphcf.JointInterpolation.textbook(links=5, penalty=2))
    for user in range(15):
        rated, other = np.nonzero(RATED[user][:, None] & (ADJUSTED > 0))
        roots = np.sqrt(ADJUSTED[rated, other])
        cases = (roots[:, None] * features[user, other], roots * BY_USER_MEAN[user, rated])
        weights = ridge(*cases, 2 * np.mean(BY_USER_MEAN[RATED] ** 2))
        assert found[user] == approx(np.nanmean(R[user]) + features[user] @ weights, abs=1e-6)


def test_failing_to_converge_is_reported():
    with pytest.warns(graphcf.GraphcfWarning, match="did not converge in 1 iterations"):
        graphcf.ItemRegression.textbook(iterations=1).fit(EDGES)


def test_the_covariance_example():
    films = [(1, 1, 1), (7, 7, 7), (3, 1, 1), (5, 7, 7), *[(3, 1, 0), (5, 7, 0)] * 4]
    shared = shared_covariance(csr_array(np.array(films, float)))
    assert shared[np.triu_indices(3, 1)] == approx([4.363636, 8, 12])
    assert np.linalg.eigvalsh(shared) == approx([-3.003938, 1.085315, 26.282259])
    filled = shared_covariance(csr_array(np.where(films, films, 4.0)))
    assert filled[np.triu_indices(3, 1)] == approx([4.363636, 2.181818, 3.272727])


@pytest.mark.parametrize("space", ["svd", "pca", "covariance"])
def test_neighbours_in_a_reduced_space(space):
    import pandas as pd

    if space == "covariance":
        axes = np.linalg.eigh(pd.DataFrame(R).cov().fillna(0)).eigenvectors[:, -3:]
        places = np.nan_to_num(R) @ axes
    else:
        filled = np.where(RATED, R, np.nanmean(R, axis=0)) - (space == "pca") * np.nanmean(
            R, axis=0
        )
        places = filled @ np.linalg.svd(filled).Vh[:3].T
    units = places / np.linalg.norm(places, axis=1, keepdims=True)
    model = graphcf.UserKNN.textbook(similarity=space, dimensions=3).fit(EDGES)
    assert model.shape.links.matrix.toarray() == approx(units @ units.T - np.eye(15), abs=1e-8)


def test_factors_reach_the_optimum_of_alternating_least_squares():
    unit, rng = np.sqrt(np.nanmean(R**2)), np.random.default_rng(0)
    users, items = np.zeros((15, 2)), rng.normal(size=(15, 2))
    for _ in range(400):
        for own, other, values in ((users, items, R / unit), (items, users, R.T / unit)):
            own[:] = [ridge(other[~np.isnan(row)], row[~np.isnan(row)], 0.5) for row in values]
    method = graphcf.Factors(
        factors=2, penalty=0.5, biases=False, rounds=400, sweeps=100, clip=False
    )
    assert predicted(method) == approx(unit * users @ items.T, abs=1e-5)


def test_neighbours_among_factors_share_a_taste():
    graph = graphcf.RatingGraph.from_edges(as_edges(random_ratings(60, 40)))
    model = graphcf.UserKNN(similarity="factors", dimensions=4, links=5).fit(graph)
    assert all(
        peer.user % 2 == user % 2 for user in range(60) for peer in model.similar_users(user)
    )


def test_k_means_on_incomplete_rows_settles_and_confines_the_search():
    ratings = random_ratings(40, 30)
    graph = graphcf.RatingGraph.from_edges(as_edges(ratings))
    groups = k_means(graph.matrix, 2, incomplete=True, seed=0)
    centroids = [np.ma.masked_invalid(ratings[groups == group]).mean(axis=0) for group in (0, 1)]
    distances = [
        abs(np.ma.masked_invalid(ratings) - centroid).mean(axis=1) for centroid in centroids
    ]
    assert groups.tolist() == np.argmin(distances, axis=0).tolist()
    whole, confined = (
        graphcf.UserKNN.textbook(similarity="cosine", clusters=count).fit(graph).shape.links.matrix
        for count in (1, 2)
    )
    assert confined.toarray() == approx(whole.toarray() * (groups[:, None] == groups))


def test_unified_is_the_weighted_mean_of_both_sides():
    same = {"similarity": "pearson", "normalisation": "user-mean", "k": 4}
    users, items = (predicted(knn.textbook(**same)) for knn in (graphcf.UserKNN, graphcf.ItemKNN))
    unified = predicted(graphcf.Unified.textbook(user_share=0.25, **same))
    assert unified == approx(0.25 * users + 0.75 * items)


def test_a_blend_learns_to_trust_the_better_method():
    ratings = as_edges(random_ratings(80, 60))
    fitted = graphcf.Blend(["popular", "item-knn"], task="rating").fit(ratings).about.parameters
    assert fitted["shares"][1] > 0.8 and sum(fitted["shares"]) == approx(1)


@pytest.mark.parametrize(("stretch", "shift"), [(20, 0), (0.01, -3)])
def test_the_default_predictor_follows_a_change_of_scale(stretch, shift):
    ratings = as_edges(random_ratings(40, 30))

    def predictions(stretch, shift):
        moved = [(user, item, stretch * rating + shift) for user, item, rating in ratings]
        graph = graphcf.RatingGraph.from_edges(
            moved, scale=(0.5 * stretch + shift, 5 * stretch + shift)
        )
        return (graphcf.fit(graph, "rating").predict_many(PAIRS).values - shift) / stretch

    assert predictions(stretch, shift) == approx(predictions(1, 0), abs=1e-6)


def test_a_blend_keeps_the_time_of_its_first_timed_method():
    graph = graphcf.RatingGraph.read(ROOT / "examples" / "shop" / "orders.csv")
    timed = graphcf.Ridge(time=True, recency=0.5, repeat=1)
    blend = graphcf.Blend([timed, graphcf.Hybrid(timed)], weights=[2, 3]).fit(graph)
    parts = timed.fit(graph), graphcf.Ridge(time=False).fit(graph)
    for best in blend.recommend("c08", repeats=True, fill=False):
        first, second = (part.explain("c08", best.item).score for part in parts)
        assert best.score == approx(2 * first + 3 * second)
