"""Fitted models: how they score, explain and are stored."""

from graphcf.model.model import Model, load
from graphcf.model.recommender import About, Recommender

__all__ = ["About", "Model", "Recommender", "load"]
