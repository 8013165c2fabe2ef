"""Small graphs for tests."""

import re

import numpy as np

# Table 2.1 of Aggarwal, Recommender Systems: The Textbook (2016).
TEXTBOOK_TABLE = [
    [7, 6, 7, 4, 5, 4],
    [6, 7, None, 4, 3, 4],
    [None, 3, 3, 1, 1, None],
    [1, 2, 2, 3, 3, 4],
    [1, None, 1, 2, 3, 3],
]
TEXTBOOK_EDGES = [
    (user, item, rating)
    for user, row in enumerate(TEXTBOOK_TABLE, start=1)
    for item, rating in enumerate(row, start=1)
    if rating is not None
]


def edges(text):
    """`a{x=4,y=1} b{x}` as [("a", "x", 4.0), ("a", "y", 1.0), ("b", "x")]."""
    return [
        (user, item, *map(float, rating))
        for user, entries in re.findall(r"(\w+)\{(.*?)\}", text)
        for item, *rating in (entry.split("=") for entry in entries.split(","))
    ]


def random_ratings(users, items, density=0.45, seed=0):
    """An irregular users × items array of half stars, NaN where missing, with two tastes:
    a user rates items of their own parity more often, and higher."""
    rng = np.random.default_rng(seed)
    suits = (np.arange(users)[:, None] - np.arange(items)) % 2 == 0
    chance = density * np.where(suits, 1.5, 0.5) * rng.uniform(0.7, 1.2, items)
    stars = np.where(suits, 4.2, 1.8) + rng.normal(0, 0.6, (users, items))
    stars = np.clip(np.round(2 * stars) / 2, 0.5, 5)
    rated = rng.random((users, items)) < chance
    rated[np.arange(users), np.arange(users) % items] = True
    rated[np.arange(items) % users, np.arange(items)] = True
    return np.where(rated, stars, np.nan)


def as_edges(ratings):
    """The observed entries of an array, with positions for ids."""
    return [(int(u), int(i), ratings[u, i]) for u, i in np.argwhere(~np.isnan(ratings))]


def with_side_data(graph):
    """Attributes and friends that echo who liked what, so that they suit any small graph."""
    liked = graph.evidence.toarray() > 0.5

    def described(ids, rows):
        tags = ([f"t{at}" for at in np.flatnonzero(row)] for row in rows)
        return {label: {"shop": "main", "tag": own} for label, own in zip(ids, tags, strict=True)}

    graph = graph.with_items(described(graph.items, liked.T))
    graph = graph.with_users(described(graph.users, liked))
    shared = 1.0 * liked @ liked.T
    np.fill_diagonal(shared, -1)
    closest = np.argsort(-shared, axis=1, kind="stable")[:, : min(3, len(shared) - 1)]
    friends = [
        (graph.users[user], graph.users[friend], shared[user, friend] + 0.01)
        for user, theirs in enumerate(closest)
        for friend in theirs
    ]
    return graph.with_friends(friends) if friends else graph


# Square, so that a transposition cannot hide behind a shape error; text ids beside integer ones.
SAMPLE = [(f"u{u:02}", 100 + i, rating) for u, i, rating in as_edges(random_ratings(24, 24))]
