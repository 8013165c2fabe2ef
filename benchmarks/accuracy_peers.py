"""Other libraries' models, behind the two calls that the accuracy benchmark makes.

A ranker takes the training graph and returns a function from users to their scores. It is given
the same ranking weights as graphcf. A predictor takes the training graph and the test pairs.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from graphcf import RatingGraph
from graphcf.types import Floats, Ints

Scorer = Callable[[Ints], Floats]


def irspack_ranker(model: str, train: RatingGraph, **settings: Any) -> Scorer:
    import irspack

    return getattr(irspack, model)(csr_matrix(train.evidence), **settings).learn().get_score


def implicit_als(train: RatingGraph, **settings: Any) -> Scorer:
    from implicit.cpu.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, "blas"):  # as its manual asks
        model = AlternatingLeastSquares(random_state=0, **settings)
        model.fit(csr_matrix(train.evidence), show_progress=False)
    return lambda users: model.user_factors[users] @ model.item_factors.T


def surprise_predictor(
    model: str, train: RatingGraph, test: pd.DataFrame, **settings: Any
) -> Floats:
    import surprise

    ratings = train.to_frame()[["user", "item", "rating"]]
    data = surprise.Dataset.load_from_df(ratings, surprise.Reader(rating_scale=train.scale))
    fitted = getattr(surprise, model)(verbose=False, **settings).fit(data.build_full_trainset())
    return np.array([fitted.predict(*pair).est for pair in zip(test.user, test.item, strict=True)])


def lenskit_predictor(
    model: str, train: RatingGraph, test: pd.DataFrame, **settings: Any
) -> Floats:
    from lenskit import als, knn, predict
    from lenskit.data import ItemList, from_interactions_df
    from lenskit.pipeline import predict_pipeline
    from lenskit.training import TrainingOptions

    scorer = getattr(knn if hasattr(knn, model) else als, model)(**settings)
    pipeline = predict_pipeline(scorer)  # it falls back on biases
    ratings = train.to_frame()[["user", "item", "rating"]]
    names = {"user": "user_id", "item": "item_id"}
    pipeline.train(from_interactions_df(ratings.rename(columns=names)), TrainingOptions(rng=0))
    values, items = np.empty(len(test)), test.item.to_numpy()
    for user, places in test.groupby("user").indices.items():
        values[places] = predict(pipeline, user, ItemList(item_ids=items[places])).scores()
    return train.feedback.clip(values)
