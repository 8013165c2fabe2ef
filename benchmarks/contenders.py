"""What speed.py races. A contender takes a training graph and returns two functions: the work
to time, and one that turns its result into figures that can be compared with a peer's."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import block_array, csr_matrix

import graphcf
from benchmarks.accuracy_peers import surprise_predictor
from graphcf import RatingGraph
from graphcf.evaluation import metrics
from graphcf.methods import named
from graphcf.parallel.blocks import threads

Prepared = tuple[Callable[[], Any], Callable[[Any], Any]]

LINKS = 100
USERS_ONE_BY_ONE = 1000
RESTART, TOLERANCE, PEERS_USERS = 0.15, 1e-6, 40
COSINE = graphcf.ItemKNN(similarity="cosine", links=LINKS, smoothing=0)


def our_cosine(train: RatingGraph, _: Any) -> Prepared:
    return _fitting(COSINE, train), lambda model: _link_sums(model.shape.links.matrix.T)


def similaripy_cosine(train: RatingGraph, _: Any) -> Prepared:
    from similaripy import cosine

    items = csr_matrix(train.evidence.T, dtype=np.float32)
    options = {"verbose": False, "num_threads": threads(), "format_output": "csr"}
    return lambda: cosine(items, k=LINKS + 1, **options), _link_sums


def implicit_cosine(train: RatingGraph, _: Any) -> Prepared:
    from implicit.nearest_neighbours import CosineRecommender

    model, weights = CosineRecommender(LINKS + 1, threads()), csr_matrix(train.evidence)
    return lambda: model.fit(weights, show_progress=False), lambda _: _link_sums(model.similarity)


def sparse_dot_topn_cosine(train: RatingGraph, _: Any) -> Prepared:
    from sklearn.preprocessing import normalize
    from sparse_dot_topn import sp_matmul_topn

    items = csr_matrix(train.evidence.T, dtype=np.float32)

    def work() -> Any:
        unit = normalize(items)
        return sp_matmul_topn(unit, unit.T.tocsr(), top_n=LINKS + 1, n_threads=threads())

    return work, _link_sums


def our_predictions(method: graphcf.Method, train: RatingGraph, test: RatingGraph) -> Prepared:
    fit, pairs = _fitting(method, train), test.to_frame()
    return (
        lambda: fit().predict_many(pairs, strict=False),
        lambda predicted: metrics.rmse(predicted, pairs.rating),
    )


def surprise_predictions(train: RatingGraph, test: RatingGraph) -> Prepared:
    pairs, options = test.to_frame(), {"name": "pearson_baseline", "user_based": False}
    return (
        lambda: surprise_predictor("KNNBaseline", train, pairs, sim_options=options),
        lambda predicted: metrics.rmse(predicted, pairs.rating),
    )


def our_ranker(name: str, train: RatingGraph, test: RatingGraph) -> Prepared:
    fit = _fitting(named(name), train)
    return fit, lambda model: _ndcg(model.shape.links.matrix, train, test)


def irspack_ranker(name: str, settings: dict, train: RatingGraph, test: RatingGraph) -> Prepared:
    import irspack

    weights = csr_matrix(train.evidence)
    return (
        lambda: getattr(irspack, name)(weights, **settings).learn(),
        lambda model: _ndcg(model.W, train, test),
    )


def our_lists(train: RatingGraph, _: Any) -> Prepared:
    model = COSINE.fit(train)
    return (
        lambda: model.recommend_all(10),
        lambda lists: np.bincount(train.users.indices(lists.user), lists.score),
    )


def implicit_lists(train: RatingGraph, _: Any) -> Prepared:
    model, weights = _implicit_with_our_links(train)
    users = np.arange(len(train.users))
    return (
        lambda: model.recommend(users, weights, N=10),
        lambda found: np.maximum(found[1], 0).sum(axis=1),
    )


def our_list(train: RatingGraph, _: Any) -> Prepared:
    model, users = COSINE.fit(train), train.users.at(some_users(train))
    return (
        lambda: [model.recommend(user, 10, reasons=0)[0].score for user in users],
        np.array,
    )


def implicit_list(train: RatingGraph, _: Any) -> Prepared:
    model, weights = _implicit_with_our_links(train)
    users = some_users(train).tolist()
    return (
        lambda: [model.recommend(user, weights[user], N=10)[1].max(initial=0) for user in users],
        np.array,
    )


def our_pagerank(count: int, train: RatingGraph, _: Any) -> Prepared:
    """For the first `count` users. Every walk stops where what it leaves out is under 1e-6."""
    model = graphcf.PageRank.textbook(restart=RESTART, tolerance=TOLERANCE).fit(train)
    users = train.users[:count]
    if count == 1:
        return (
            lambda: model.recommend(users[0], 1, reasons=0, repeats=True),
            lambda best: np.array([best[0].score]),
        )
    return (
        lambda: model.recommend_all(1, users=users, repeats=True),
        lambda best: best.score.to_numpy()[:PEERS_USERS],
    )


def networkx_pagerank(train: RatingGraph, _: Any) -> Prepared:
    import networkx as nx

    network = nx.from_scipy_sparse_array(_adjacency(train))
    options = {"tol": TOLERANCE / len(network), "max_iter": 1000}  # it multiplies by the size
    return (
        lambda: nx.pagerank(network, 1 - RESTART, {0: 1}, **options),
        lambda ranks: np.array([max(list(ranks.values())[len(train.users) :])]),
    )


def sknetwork_pagerank(train: RatingGraph, _: Any) -> Prepared:
    """It walks from one user at a time, so a sample stands for all."""
    from sknetwork.ranking import PageRank

    ranker, adjacency = PageRank(1 - RESTART, n_iter=1000, tol=TOLERANCE), _adjacency(train)
    users = range(min(PEERS_USERS, len(train.users)))
    return (
        lambda: [ranker.fit_predict(adjacency, {user: 1}) for user in users],
        lambda ranks: np.array(ranks)[:, len(train.users) :].max(axis=1),
    )


def _adjacency(train: RatingGraph) -> csr_matrix:
    return csr_matrix(block_array([[None, train.evidence], [train.evidence.T, None]]))


def some_users(train: RatingGraph) -> np.ndarray:
    return np.random.default_rng(0).integers(len(train.users), size=USERS_ONE_BY_ONE)


def _fitting(method: graphcf.Method, train: RatingGraph) -> Callable[[], graphcf.Model]:
    """A copy of the graph has none of the matrices that an earlier fit derived from it."""
    return lambda: method.fit(replace(train))


def _link_sums(links: Any) -> np.ndarray:
    """Each row's weights, added up, less the link of 1 that a peer gives an item to itself."""
    links = csr_matrix(links, dtype=float)
    return np.ravel(links.sum(axis=1)) - links.diagonal()


def _implicit_with_our_links(train: RatingGraph) -> tuple[Any, csr_matrix]:
    from implicit.nearest_neighbours import ItemItemRecommender, NearestNeighboursScorer

    model = ItemItemRecommender(LINKS, threads())
    model.similarity = csr_matrix(COSINE.fit(train).shape.links.matrix)
    model.scorer = NearestNeighboursScorer(model.similarity)
    return model, csr_matrix(train.weights)


def _ndcg(links: Any, train: RatingGraph, test: RatingGraph) -> float:
    """NDCG@20 of any item × item matrix."""
    scores = train.evidence @ links
    scores = scores if isinstance(scores, np.ndarray) else scores.toarray()
    scores[train.rows.owners(), train.rows.indices] = -np.inf
    lists = np.argsort(-scores, axis=1, kind="stable")[:, :20]
    held = test.to_frame()[test.feedback.liked(test.rows.data)]
    hits, relevant = [], []
    for user, items in held.groupby("user")["item"]:
        if user in train.users:
            hits.append(np.isin(train.items.array[lists[train.users.index(user)]], items))
            relevant.append(len(items))
    return float(metrics.ndcg(np.array(hits), np.array(relevant)).mean())
