"""The forms that a model's paths can take. Scoring and explaining are written once for each."""

from graphcf.model.shapes.base import Shape
from graphcf.model.shapes.blend import Part, Sum
from graphcf.model.shapes.item_links import ItemLinks
from graphcf.model.shapes.popularity import Popularity
from graphcf.model.shapes.user_links import UserLinks

__all__ = ["ItemLinks", "Part", "Popularity", "Shape", "Sum", "UserLinks"]
