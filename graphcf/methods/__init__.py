"""The methods. Each is a frozen set of parameters whose `fit` returns a model."""

from graphcf.methods.base import METHODS, Method, named
from graphcf.methods.default import default_method, fit
from graphcf.methods.knn import ItemKNN, UserKNN
from graphcf.methods.popular import Popular

__all__ = [
    "METHODS",
    "ItemKNN",
    "Method",
    "Popular",
    "UserKNN",
    "default_method",
    "fit",
    "named",
]
