"""A recommender backed by a graph: every answer comes with the paths that add up to its score."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.3.0"

if TYPE_CHECKING:
    from graphcf import datasets as datasets
    from graphcf.errors import *  # noqa: F403
    from graphcf.evaluation import *  # noqa: F403
    from graphcf.graph import *  # noqa: F403
    from graphcf.methods import *  # noqa: F403
    from graphcf.model import Model as Model
    from graphcf.model import Recommender as Recommender
    from graphcf.model.explain.wording import WORDING as WORDING
    from graphcf.neo4j import *  # noqa: F403
    from graphcf.parallel.cluster import cluster as cluster
    from graphcf.refitting import refit as refit
    from graphcf.refitting import republish as republish
    from graphcf.store import load as load

# Each public name is imported on first use, so that the command line starts at once.
_MODULES = {
    "GraphcfError": "errors",
    "GraphcfWarning": "errors",
    "InputError": "errors",
    "TooLargeError": "errors",
    "UnknownIdError": "errors",
    "UnsupportedError": "errors",
    "RatingGraph": "graph",
    "cluster": "parallel.cluster",
    "Model": "model",
    "Recommender": "model",
    "WORDING": "model.explain.wording",
    "load": "store",
    "refit": "refitting",
    "republish": "refitting",
    "Neo4jStore": "neo4j",
    "Schema": "neo4j",
    "StoreError": "neo4j",
    "evaluate": "evaluation",
    "split": "evaluation",
    "tune": "evaluation",
    "Report": "evaluation",
    "experiment": "evaluation",
    "Experiment": "evaluation",
    "Split": "evaluation",
    "fit": "methods",
    "Method": "methods",
    "Popular": "methods",
    "Ridge": "methods",
    "SLIM": "methods",
    "EASE": "methods",
    "RP3Beta": "methods",
    "NaiveBayes": "methods",
    "Stumps": "methods",
    "ItemKNN": "methods",
    "UserKNN": "methods",
    "Unified": "methods",
    "UserRegression": "methods",
    "JointInterpolation": "methods",
    "ItemRegression": "methods",
    "CombinedRegression": "methods",
    "Factors": "methods",
    "Blend": "methods",
    "PageRank": "methods",
    "Katz": "methods",
    "ItemRank": "methods",
    "Horting": "methods",
    "Content": "methods",
    "Demographic": "methods",
    "Social": "methods",
    "Hybrid": "methods",
}

# A type checker that saw these would accept any name.
if not TYPE_CHECKING:
    __all__ = list(_MODULES)

    def __getattr__(name: str) -> Any:
        if name == "datasets":
            return import_module("graphcf.datasets")
        if name not in _MODULES:
            raise AttributeError(f"module 'graphcf' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"graphcf.{_MODULES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__all__, "datasets", "__version__"]
