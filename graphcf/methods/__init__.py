"""The methods. Each is a frozen set of parameters whose `fit` returns a model."""

from graphcf.methods.base import METHODS, Method, named
from graphcf.methods.blend import Blend
from graphcf.methods.default import default_method, fit
from graphcf.methods.factors import Factors
from graphcf.methods.horting import Horting
from graphcf.methods.knn import ItemKNN, UserKNN
from graphcf.methods.popular import Popular
from graphcf.methods.walks import ItemRank, Katz, PageRank

__all__ = [
    "METHODS",
    "Blend",
    "Factors",
    "Horting",
    "ItemKNN",
    "ItemRank",
    "Katz",
    "Method",
    "PageRank",
    "Popular",
    "UserKNN",
    "default_method",
    "fit",
    "named",
]
