"""What the report's plots draw. A curve is two rows, x and y, at points that all folds share."""

import numpy as np

from graphcf.evaluation.criteria import exposure
from graphcf.evaluation.trial import Trial
from graphcf.types import Floats

CATALOGUE_SHARES = np.linspace(0, 1, 101) ** 2  # closer together where the curve is steep


def curves(trial: Trial) -> dict[str, Floats]:
    found = {}
    if trial.ranks:
        recalls = (trial.hits / trial.holdout.relevant[:, np.newaxis]).mean(axis=0).cumsum()
        found["recall"] = np.array([np.arange(trial.at + 1), np.append(0, recalls)])
        places = np.append(0, np.sort(exposure(trial))[::-1].cumsum())
        items = np.linspace(0, 1, len(places))
        shares = np.interp(CATALOGUE_SHARES, items, places / max(places[-1], 1))
        found["exposure"] = np.array([CATALOGUE_SHARES, shares])
    if trial.predicts and np.ptp(support := trial.predictions.support):
        squares = (trial.predictions.values - trial.holdout.ratings) ** 2
        # Ratings with equal support share their mean, so that the order among them plays no part.
        _, level, counts = np.unique(support, return_inverse=True, return_counts=True)
        ordered = np.repeat(np.bincount(level, squares) / counts, counts)[::-1]
        shares = np.linspace(0.1, 1, 19)
        sizes = np.ceil(shares * len(ordered)).astype(np.intp)
        found["support"] = np.array([shares, np.sqrt(ordered.cumsum()[sizes - 1] / sizes)])
    return found
