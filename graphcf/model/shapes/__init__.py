"""The forms that a model's paths can take. Scoring and explaining are written once for each."""

from graphcf.model.shapes.base import Shape
from graphcf.model.shapes.blend import Part, Sum
from graphcf.model.shapes.factors import Factors
from graphcf.model.shapes.item_links import ItemLinks
from graphcf.model.shapes.popularity import Popularity
from graphcf.model.shapes.timed_links import TimedLinks
from graphcf.model.shapes.user_links import UserLinks
from graphcf.model.shapes.walk import Walk

__all__ = [
    "Factors",
    "ItemLinks",
    "Part",
    "Popularity",
    "Shape",
    "Sum",
    "TimedLinks",
    "UserLinks",
    "Walk",
]
