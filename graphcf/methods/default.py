"""The methods used when none is named."""

from typing import Any

from graphcf.methods.base import Method
from graphcf.methods.blend import Blend
from graphcf.methods.factors import Factors
from graphcf.methods.knn import ItemKNN
from graphcf.methods.ridge import Ridge
from graphcf.model import Model
from graphcf.model.questions import checked_task
from graphcf.types import Task


def default_method(task: Task = "ranking") -> Method:
    """The best ranker, or the best predictor of ratings."""
    if checked_task(task) == "ranking":
        return Ridge()
    methods = [Factors(), ItemKNN(task=task)]
    return Blend(methods=methods, weights=[1, 0], shares=[0.7, 0.3], task=task)


def fit(source: Any, task: Task = "ranking", memory: int | str | None = None) -> Model:
    """Fit the default method.

    Args:
        source: A RatingGraph, a file, a data frame, a list of edges or a NetworkX graph.
        task: "ranking" for lists, or "rating" to predict ratings.
        memory: The most to use, such as "4G"; by default half of what is free.
    """
    return default_method(task).fit(source, task, memory)
