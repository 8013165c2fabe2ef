"""Events and catalogues from files, databases and Python objects."""

from graphcf.ids import id_text, plain_id
from graphcf.read.options import CatalogueOptions, ReadOptions
from graphcf.read.readers import (
    edge_records,
    frame_records,
    networkx_records,
    read_attributes,
    read_catalogue,
    read_events,
    read_friends,
    read_ratings,
    sparse_records,
)
from graphcf.read.records import Coded, Records, is_calendar
from graphcf.read.report import without_examples

__all__ = [
    "CatalogueOptions",
    "Coded",
    "ReadOptions",
    "Records",
    "edge_records",
    "frame_records",
    "id_text",
    "is_calendar",
    "networkx_records",
    "plain_id",
    "read_attributes",
    "read_catalogue",
    "read_events",
    "read_friends",
    "read_ratings",
    "sparse_records",
    "without_examples",
]
