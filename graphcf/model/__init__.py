"""Fitted models: how they score, explain and are stored."""

from graphcf.model.home import About
from graphcf.model.model import Model, load
from graphcf.model.recommender import Recommender

__all__ = ["About", "Model", "Recommender", "load"]
