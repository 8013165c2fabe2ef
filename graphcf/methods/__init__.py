"""The methods. Each is a frozen set of parameters whose `fit` returns a model."""

from graphcf.methods.base import METHODS, Method, named
from graphcf.methods.blend import Blend
from graphcf.methods.content import Content, Demographic
from graphcf.methods.default import default_method, fit
from graphcf.methods.ease import EASE
from graphcf.methods.factors import Factors
from graphcf.methods.horting import Horting
from graphcf.methods.hybrid import Hybrid
from graphcf.methods.knn import ItemKNN, UserKNN
from graphcf.methods.naive_bayes import NaiveBayes
from graphcf.methods.popular import Popular
from graphcf.methods.regression import (
    CombinedRegression,
    ItemRegression,
    JointInterpolation,
    UserRegression,
)
from graphcf.methods.ridge import Ridge
from graphcf.methods.rp3beta import RP3Beta
from graphcf.methods.slim import SLIM
from graphcf.methods.social import Social
from graphcf.methods.stumps import Stumps
from graphcf.methods.unified import Unified
from graphcf.methods.walks import ItemRank, Katz, PageRank

__all__ = [
    "EASE",
    "METHODS",
    "SLIM",
    "Blend",
    "CombinedRegression",
    "Content",
    "Demographic",
    "Factors",
    "Horting",
    "Hybrid",
    "ItemKNN",
    "ItemRank",
    "ItemRegression",
    "JointInterpolation",
    "Katz",
    "Method",
    "NaiveBayes",
    "PageRank",
    "Popular",
    "RP3Beta",
    "Ridge",
    "Social",
    "Stumps",
    "Unified",
    "UserKNN",
    "UserRegression",
    "default_method",
    "fit",
    "named",
]
