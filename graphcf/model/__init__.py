"""Fitted models: how they score, explain and are stored."""

from graphcf.model.backend import ModelInfo
from graphcf.model.model import Model
from graphcf.model.recommender import Recommender

__all__ = ["Model", "ModelInfo", "Recommender"]
