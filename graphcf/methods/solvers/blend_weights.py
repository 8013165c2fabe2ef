"""A blend's weights, from how its methods do on ratings that they were not fitted on."""

from collections.abc import Sequence

import numpy as np

from graphcf.graph import RatingGraph
from graphcf.methods.base import Method
from graphcf.model.ranking import NO_FILL, NO_GAINS, dense, rank
from graphcf.model.shapes import Shape
from graphcf.model.user_batch import UserBatch
from graphcf.sparse import divided, with_data
from graphcf.types import Floats

HELD_OUT = 0.1
FEWEST_HELD_OUT = 30  # fewer say nothing about the methods, which then count alike
MOST_RATINGS = 200_000  # that the shares are fitted on
MOST_SCORES = 4_000_000  # users × items, for each method
LIST_LENGTH = 20
STEPS = (0.0, 0.1, 0.25, 0.5, 1.0, 2.0, 4.0)  # for a weight, once scores have the same size


def fitted_weights(
    methods: Sequence[Method], graph: RatingGraph, seed: int
) -> tuple[list[float], list[float]]:
    """The ranking weights with the best NDCG, and the shares with the least squared error."""
    random = np.random.default_rng(seed)
    held = random.random(graph.matrix.nnz) < HELD_OUT
    if held.sum() < FEWEST_HELD_OUT:
        return [1.0] * len(methods), [1.0] * len(methods)
    train, validation = graph.subgraph(~held), graph.subgraph(held)
    shapes = [one.build(train) for one in methods]
    sample = random.random(held.sum()) < MOST_RATINGS / held.sum()
    weights = _ranking_weights(shapes, train, validation, random)
    return weights.tolist(), _shares(shapes, train, validation.subgraph(sample)).tolist()


def can_average(shape: Shape) -> bool:
    """Whether it predicts a number made of terms. A vote picks a level instead."""
    return shape.predicts and getattr(getattr(shape, "predictor", None), "combine", "") != "vote"


def _shares(shapes: Sequence[Shape], train: RatingGraph, validation: RatingGraph) -> Floats:
    from scipy.optimize import nnls

    from graphcf.parallel.blocks import map_blocks

    users, (_, items, ratings) = validation.rows.owners(), validation.rows
    usable = [place for place, shape in enumerate(shapes) if can_average(shape)]

    def errors_of(start: int, stop: int) -> Floats:
        who, rows = np.unique(users[start:stop], return_inverse=True)
        pairs = (UserBatch.known(train, who), rows, items[start:stop].astype(np.intp))
        return np.array([shapes[p].estimates(*pairs).values - ratings[start:stop] for p in usable])

    if not usable or train.kind == "unary":
        return np.ones(len(shapes))
    errors = np.hstack(list(map_blocks(errors_of, len(users), "Weighing predictions"))).T
    # Minimising ‖errors·x‖² + (1 − Σx)² gives a multiple of the best shares that add up to 1.
    system = np.vstack([divided(errors, np.linalg.norm(errors)), np.ones(len(usable))])
    shares = np.zeros(len(shapes))
    shares[usable] = nnls(system, np.append(np.zeros(len(errors)), 1))[0]
    return shares / shares.sum()


def _ranking_weights(
    shapes: Sequence[Shape],
    train: RatingGraph,
    validation: RatingGraph,
    random: np.random.Generator,
) -> Floats:
    """Try each weight at a few steps in turn, on a sample of the users."""
    width = len(train.items)
    liked = with_data(validation.matrix, validation.feedback.liked(validation.matrix.data))
    judged = np.flatnonzero((liked.sum(axis=1) > 0) & (train.rows.lengths > 0))
    if not len(judged):
        return np.ones(len(shapes))
    batch = UserBatch.known(train, np.sort(random.permutation(judged)[: MOST_SCORES // width + 1]))
    relevant = liked[batch.users].toarray()
    discounts = 1 / np.log2(np.arange(LIST_LENGTH) + 2)
    ideals = discounts.cumsum()[np.minimum(relevant.sum(axis=1), LIST_LENGTH) - 1]
    scores = np.array([dense(shape.scores(batch), width) for shape in shapes])
    sizes = scores.max(axis=2).clip(0).mean(axis=1)
    units = divided(1, sizes) if sizes.any() else np.ones(len(shapes))

    def ndcg(steps: Floats) -> float:
        total = np.tensordot(steps * units, scores, 1)
        ranked = rank(total, batch.ratings, NO_GAINS, train.items, NO_FILL, LIST_LENGTH)
        rows, places, items = ranked.entries()
        gain = (relevant[rows, items] * discounts[places] / ideals[rows]).sum()
        return float(gain) if (steps * units).any() else -1.0

    best = np.ones(len(shapes))
    for place in 2 * list(range(len(shapes))):
        others = (np.where(np.arange(len(shapes)) == place, step, best) for step in STEPS)
        best = max([best, *others], key=ndcg)
    return best * units / (best * units).sum()
