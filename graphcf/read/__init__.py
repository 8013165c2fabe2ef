"""Events and catalogues from files, databases and Python objects."""

from graphcf.read.options import CatalogueOptions, ReadOptions
from graphcf.read.readers import read_attributes, read_catalogue, read_events, read_friends
from graphcf.read.records import Coded, Records, is_calendar
from graphcf.read.report import without_examples

__all__ = [
    "CatalogueOptions",
    "Coded",
    "ReadOptions",
    "Records",
    "is_calendar",
    "read_attributes",
    "read_catalogue",
    "read_events",
    "read_friends",
    "without_examples",
]
