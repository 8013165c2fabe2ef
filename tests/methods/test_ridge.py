"""The default ranker against its recipe in dense NumPy, and on graphs of awkward shapes."""

from dataclasses import replace

import numba
import numpy as np
import pytest
from pytest import approx
from scipy.linalg import block_diag
from scipy.sparse import csr_array

import graphcf
from graphcf import Ridge
from graphcf.methods import ridge
from graphcf.methods.solvers import local_regression, pruning
from graphcf.methods.solvers.pruning import Square, most_useful, pruned
from tests.methods.linear import largest, links_of, random_weights

WEIGHTS = random_weights(90, 60)


def in_own_units(weights):
    weights = weights * weights.sum() / (weights**2).sum()
    return weights, np.maximum(weights.sum(1), 1), np.maximum(weights.sum(0), 1)


def direct_links(weights, neighbours):
    weights, users, items = in_own_units(weights)
    user_weights = users**-0.3 / np.average(users**-0.3, weights=weights.sum(1))
    gram = weights.T @ np.diag(user_weights) @ weights
    own = gram.diagonal()
    cosines = gram / np.sqrt(np.outer(own + 10, own + 10))
    base = 14 + 0.6 * own
    links = np.zeros_like(gram)
    for target, near in enumerate(largest(cosines, neighbours) > 0):
        penalties = base[near] / (cosines[target, near] + 0.02) ** 0.75
        system = gram[np.ix_(near, near)] + np.diag(penalties)
        links[near, target] = np.linalg.solve(system, gram[near, target])
    diagonal = own + 5 * base
    links = (links + 0.3 * links.T * diagonal / diagonal[:, None]) / 1.15
    return links * (items[:, None] / items) ** 0.05


def low_rank_links(weights, rank):
    weights, users, items = in_own_units(weights)
    _, values, vectors = np.linalg.svd(weights / np.sqrt(np.outer(users, items)))
    edge = (users.mean() ** -0.5 + items.mean() ** -0.5) ** 2
    shares = np.sqrt(np.maximum(1 - 0.6 * edge / values[:rank] ** 2, 0))
    return (vectors[:rank].T * shares) @ vectors[:rank] * np.sqrt(items / items[:, None])


def test_it_is_the_default():
    assert graphcf.fit([("a", "x")]).about.method == "ridge"


@pytest.mark.parametrize("neighbours", [1, 3, 4, 17, 32, 100])
def test_direct_links_solve_their_regressions(neighbours):
    found = links_of(Ridge(neighbours=neighbours, broad=0), WEIGHTS)
    assert found == approx(direct_links(WEIGHTS, neighbours), abs=1e-7)


@pytest.mark.parametrize("weights", [WEIGHTS, WEIGHTS.T], ids=["tall", "wide"])
def test_the_sum_with_the_broad_term_is_pruned_per_source(weights):
    expected = largest(direct_links(weights, 12) + 0.8 * low_rank_links(weights, 3), 9)
    assert links_of(Ridge(neighbours=12, rank=3, links=9), weights) == approx(expected, abs=1e-4)


def test_directions_within_the_noise_are_dropped():
    weights = random_weights(90, 40)
    expected = largest(direct_links(weights, 12) + 0.8 * low_rank_links(weights, 10), 40)
    assert links_of(Ridge(neighbours=12), weights) == approx(expected, abs=1e-3)
    everyone_likes_everything = links_of(Ridge(), np.ones((50, 50)))
    assert np.ptp(everyone_likes_everything[~np.eye(50, dtype=bool)]) < 1e-6


def test_pruning_equals_sorting():
    rng = np.random.default_rng(0)
    sparse = rng.integers(-3, 4, (150, 150)) * (rng.random((150, 150)) < 0.4)
    dense = rng.integers(-3, 4, (90, 90)).astype(np.float32)
    square = Square(20, 90, lambda start, stop: dense[start:stop].copy())
    found = pruned(csr_array(sparse.astype(float)), 5, [square]).toarray()
    assert (found == largest(sparse + np.pad(dense, (20, 40)), 5)).all()


def test_no_link_joins_what_no_path_joins():
    parts = [WEIGHTS, random_weights(6, 5), random_weights(50, 70, seed=1)]
    together = block_diag(*(np.ones((part.shape[1],) * 2) for part in parts))
    links = links_of(Ridge(), block_diag(*parts))
    assert not links[together == 0].any()
    added = links != links_of(Ridge(broad=0), block_diag(*parts))
    assert added[:60].any() and added[65:].any() and not added[60:65].any()


def test_isolated_pairs_change_no_other_link():
    beside = links_of(Ridge(), block_diag(np.eye(400), WEIGHTS))
    assert beside[400:, 400:] == approx(links_of(Ridge(), WEIGHTS), abs=1e-7)
    assert not beside[:400].any()


def test_the_unit_of_the_weights_does_not_matter():
    assert links_of(Ridge(), WEIGHTS / 7) == approx(links_of(Ridge(), WEIGHTS), abs=1e-6)


def test_batches_and_threads_change_nothing(monkeypatch):
    expected = links_of(Ridge(), WEIGHTS)
    monkeypatch.setattr(local_regression, "FEWEST_CELLS", 1)
    monkeypatch.setattr(local_regression, "CELLS_PER_RATING", 2)
    for threads in (1, 5):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        assert (links_of(Ridge(), WEIGHTS) == expected).all()


def test_the_broad_term_covers_only_the_most_popular_items(monkeypatch):
    monkeypatch.setattr(ridge, "THOROUGH", replace(ridge.THOROUGH, broad_items=45))
    added = links_of(Ridge(), WEIGHTS) != links_of(Ridge(broad=0), WEIGHTS)
    head = WEIGHTS.sum(0) >= np.sort(WEIGHTS.sum(0))[-45]
    assert (added.any(0) == head).all() and (added.any(1) == head).all()


def test_a_long_history_keeps_its_most_popular_items(monkeypatch):
    monkeypatch.setattr(ridge, "LONGEST_HISTORY", 60)
    everything = np.vstack([np.pad(WEIGHTS, ((0, 0), (500, 0))), np.ones(560)])
    links = links_of(Ridge(), everything)
    assert links[500:, 500:] == approx(links_of(Ridge(), everything[:, 500:]), abs=1e-7)
    assert not links[:500].any()


def test_an_item_that_everyone_has_does_not_flood_the_graph():
    ratings = [(user, item) for user in range(3000) for item in (-1, user)]
    model = Ridge(links=50).fit(ratings)
    assert np.diff(model.shape.links.matrix.indptr).max() == 50
    assert model.recommend(history=[7])[0].item == -1


def test_a_budget_keeps_a_few_links_of_each_source_and_then_the_most_useful():
    links, raters = links_of(Ridge(), WEIGHTS), (WEIGHTS > 0).sum(0)
    uses = abs(links) * raters[:, None] ** 0.25 * raters**0.5
    firsts = largest(uses * (links > 0), 4) > 0
    others = np.where(firsts, 0, uses)
    expected = firsts | (others >= np.sort(others, axis=None)[firsts.sum() - 400])
    kept = links * expected
    lost = (raters @ np.maximum(links, 0)) / np.maximum(raters @ np.maximum(kept, 0), 1e-9)
    assert links_of(Ridge(budget=400), WEIGHTS) == approx(kept * np.minimum(lost, 4) ** 0.5)


def test_a_budget_holds_among_equals():
    links = csr_array(1 - np.eye(20))
    assert most_useful(links, links.data, 33).nnz == 33


def test_a_huge_catalogue_shares_out_the_work_by_the_root_of_the_raters(monkeypatch):
    monkeypatch.setattr(pruning, "FULL_ITEMS", 3)
    assert pruning.quotas(60, np.array([9999, 99, 24, 24, 0])).tolist() == [60, 57, 29, 29, 6]
    monkeypatch.setattr(pruning, "FULL_ITEMS", 20)
    limits = pruning.quotas(30, np.count_nonzero(WEIGHTS, axis=0))
    assert (np.count_nonzero(links_of(Ridge(links=30), WEIGHTS), axis=1) == limits).all()
