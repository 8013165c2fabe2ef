"""Ratings as a bipartite graph."""

from graphcf.graph.feedback import Feedback
from graphcf.graph.ids import Ids
from graphcf.graph.rating_graph import RatingGraph

__all__ = ["Feedback", "Ids", "RatingGraph"]
