"""Events and catalogues from files, databases and Python objects."""

from graphcf.ids import plain_id
from graphcf.read.options import CatalogueOptions, ReadOptions
from graphcf.read.readers import (
    edge_records,
    networkx_records,
    read_attributes,
    read_catalogue,
    read_events,
    read_friends,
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
    "is_calendar",
    "networkx_records",
    "plain_id",
    "read_attributes",
    "read_catalogue",
    "read_events",
    "read_friends",
    "sparse_records",
    "without_examples",
]
