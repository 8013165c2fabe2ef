"""Ratings as a bipartite graph."""

from graphcf.events.feedback import Feedback
from graphcf.graph.rating_graph import RatingGraph
from graphcf.id_index import Ids

__all__ = ["Feedback", "Ids", "RatingGraph"]
