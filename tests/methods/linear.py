"""Dense arrays in and out, for the tests of methods that learn item links."""

import numpy as np

import graphcf


def random_weights(users, items, seed=0):
    """Ranking weights with three tastes, uneven degrees and no ties."""
    rng = np.random.default_rng(seed)
    suits = (np.arange(users)[:, None] - np.arange(items)) % 3 == 0
    chance = np.where(suits, 0.75, 0.2) * rng.uniform(0.6, 1.3, items)
    return (rng.random((users, items)) < chance) * rng.uniform(0.2, 1, (users, items))


def links_of(method, weights):
    """The links, as sources × targets. On a scale of 0 to 4, a rating of 1 + 3·w weighs w."""
    ratings = [(int(u), int(i), 1 + 3 * weights[u, i]) for u, i in np.argwhere(weights)]
    graph = graphcf.RatingGraph.from_edges(ratings, scale=(0, 4))
    return method.fit(graph).shape.links.matrix.toarray()


def largest(links, count):
    """Each row's entries of largest magnitude, off the diagonal."""
    links = links * (1 - np.eye(len(links)))
    ranks = np.argsort(np.argsort(-abs(links), axis=1, kind="stable"), axis=1)
    return links * (ranks < count)
